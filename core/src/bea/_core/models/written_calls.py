"""Tool calls that a model wrote as text, because its server did not recognise them. They are run, never read out."""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from attrs import frozen

from bea._contract.events import new_id
from bea._core.models.turn_request import new_call
from bea.llm import ToolCall, ToolSpec

_MAX_CHARACTERS = 20_000
_MOST_CALLS = 32
_MOST_BRACKETS_TRIED = 16
_MARKUP = r"<\|?(?:tool_calls?|function_calls?|python_tag)\b|<function=|\[TOOL_(?:CALLS|REQUEST)\]"
_CALL_KEY = r'"(?:name|tool|function|action|tool_calls|type|mood|message|conversation|speak|send_message)"\s*:'
_CORE_CALL = r"(?:speak|send_message|react|stay_silent)\("
_NAMED_OBJECT = re.compile(r"(?:<function=|\[TOOL_CALLS\])([\w-]+)(?:>|\[ARGS\])?\s*(?=\{)")
_XML_CALL = re.compile(r"<function=([\w-]+)>(?!\s*\{)(.*?)(?:</function>|\Z)", re.DOTALL)
_XML_ARGUMENT = re.compile(r"<parameter=([\w-]+)>(.*?)</parameter>", re.DOTALL)
_NAME_KEYS = ("name", "tool", "function", "action")
_JSON = json.JSONDecoder(strict=False)


@frozen
class _Parsed:
    """An object that was read out of a text, and how many characters it took."""

    value: dict[str, Any]
    length: int


def start_of_call(text: str, tools: Sequence[ToolSpec]) -> int | None:
    """Where a text, whole or still being written, turns from words into a call."""
    names = "|".join(re.escape(tool.name) for tool in tools) or "speak"
    opens_json = rf"(?:\[\s{{0,20}})?\{{\s{{0,20}}{_CALL_KEY}"
    opens_python = rf"(?<![\w.]){_CORE_CALL}|^[ \t`]{{0,20}}(?:{names})\("
    match = re.search(rf"(?m){_MARKUP}|(?:```\w{{0,20}}\s{{0,20}})?(?:{opens_json}|{opens_python})", text)
    return match.start() if match else None


def read_calls(text: str, tools: Sequence[ToolSpec]) -> tuple[ToolCall, ...]:
    """In order. A call that cannot be read comes back broken, so that the model is told and tries again."""
    text = text[:_MAX_CHARACTERS]
    by_name = {tool.name: tool for tool in tools}
    for reader in (_in_tags, _in_json, _in_python):
        calls = tuple(reader(text, by_name))[:_MOST_CALLS]
        if calls:
            return calls
    # After words, a piece of JSON may just be what she was asked to show.
    opens_with_call = start_of_call(text.lstrip(), tools) == 0
    if not (opens_with_call or re.search(rf'{_MARKUP}|(?<![\w.]){_CORE_CALL}|"arguments"\s*:', text)):
        return ()
    name = next((name for name in by_name if name in text), "unreadable")
    return (ToolCall(f"call_{new_id()}", name, text),)


def _in_tags(text: str, tools: dict[str, ToolSpec]) -> Iterator[ToolCall]:
    """The name stands in a tag, as Llama, Mistral and Qwen's coders write it."""
    for match in _NAMED_OBJECT.finditer(text):
        if arguments := _object_at(text, match.end()):
            yield new_call(match[1], arguments.value)
    for name, body in _XML_CALL.findall(text):
        yield new_call(name, {key: value.strip() for key, value in _XML_ARGUMENT.findall(body)})


def _in_json(text: str, tools: dict[str, ToolSpec]) -> Iterator[ToolCall]:
    end = 0
    for opening in islice(re.finditer(r'\{\s*"', text), _MOST_CALLS * 4):
        if opening.start() >= end:
            parsed = _object_at(text, opening.start())
            call = _call_of(parsed.value, tools) if parsed else None
            if parsed and call:  # otherwise it may be a wrapper, with calls inside
                end = opening.start() + parsed.length
                yield call


def _object_at(text: str, brace: int) -> _Parsed | None:
    try:
        value, end = _JSON.raw_decode(text, brace)
    except (ValueError, RecursionError):
        return None
    return _Parsed(value, end - brace)


def _call_of(value: dict[str, Any], tools: dict[str, ToolSpec]) -> ToolCall | None:
    name = next((value[key] for key in _NAME_KEYS if isinstance(value.get(key), str)), None)
    arguments = next((value[key] for key in ("arguments", "parameters", "args") if key in value), None)
    if name and isinstance(arguments, str):
        return ToolCall(f"call_{new_id()}", name, arguments)
    if name and (isinstance(arguments, dict) or name in tools):
        beside_name = {key: each for key, each in value.items() if key not in (*_NAME_KEYS, "type")}
        return new_call(name, arguments if isinstance(arguments, dict) else beside_name)
    if len(value) == 1:
        ((name, arguments),) = value.items()
        if name in tools and isinstance(arguments, dict):
            return new_call(name, arguments)
    if value.keys() - {"mood"} == {"message"}:
        return new_call("speak", value)
    if value.keys() - {"reply_to"} == {"conversation", "text"}:
        return new_call("send_message", value)
    return None


def _in_python(text: str, tools: dict[str, ToolSpec]) -> Iterator[ToolCall]:
    """A skill's tool counts only at the start of a line: in a sentence, she may just be talking about it."""
    end = 0
    openings = re.finditer(rf"(?m)(?:^|(?<=>))[ \t`\[]*(\w+)\(|(?<![\w.])(?={_CORE_CALL})(\w+)\(", text)
    for match in islice(openings, _MOST_CALLS):
        group = 1 if match[1] else 2
        tool = tools.get(match[group])
        if tool and match.start(group) >= end:
            written = _python_call(text[match.start(group) :], tool)
            if written:
                end = match.start(group) + written.length
                yield new_call(tool.name, written.value)


def _python_call(text: str, tool: ToolSpec) -> _Parsed | None:
    """The arguments of the call at the start of the text, if it can be read."""
    for bracket in islice(re.finditer(r"\)", text), _MOST_BRACKETS_TRIED):
        try:
            call = ast.parse(text[: bracket.end()], mode="eval").body
            if not isinstance(call, ast.Call):
                break
            values = [_literal(each) for each in call.args]
            named = {each.arg: _literal(each.value) for each in call.keywords if each.arg}
            json.dumps([values, named])
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            continue
        if len(values) == 1 and not named:
            if isinstance(values[0], dict):
                return _Parsed(values[0], bracket.end())
            if tool.name == "speak":
                return _Parsed({"mood": "neutral", "message": values[0]}, bracket.end())
        by_position = dict(zip(tool.parameters.get("properties", ()), values, strict=False))
        return _Parsed(by_position | named, bracket.end())
    return None


def _literal(node: ast.expr) -> Any:
    """A bare word, such as a mood, counts as text."""
    if isinstance(node, ast.Name):
        return {"true": True, "false": False, "null": None}.get(node.id, node.id)
    return ast.literal_eval(node)
