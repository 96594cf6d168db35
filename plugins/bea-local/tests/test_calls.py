import json
from typing import Any, Literal

import anyio
import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bea
from bea.llm import ToolSpec
from bea_local.llama import Llama, Slot
from bea_local.prompting.calls import CallReader, show_call
from bea_local.prompting.grammar import grammar, narrowed, remark_after


@attrs.frozen
class Spot:
    x: int
    label: str = ""


def build(what: Literal["hut", "true"], at: Spot, size: tuple[int, int], note: Any = None) -> None: ...
def roll(sides: int = 6, weight: float = 1, loud: bool = False) -> None: ...
def sort(by: Literal["a b", 'say "x"'], tags: list[str | int], counts: dict[str, bool]) -> None: ...
def wait() -> None: ...
def send_message(conversation: str, text: str) -> None: ...


def spec(function):
    tool = bea.tool(function)
    return ToolSpec(tool.name, tool.description, tool.parameters)


FOREIGN = ToolSpec(
    "mcp-find",
    "",
    {
        "properties": {"max-age": {"type": ["integer", "null"]}, "where": {"$ref": "#/x"}, "v": {"const": 2}},
        "required": ["v"],
    },
)
TOOLS = [*map(spec, (build, roll, sort, wait)), narrowed(spec(send_message), ["chat:1", "chat:é/2"]), FOREIGN]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


def fits(value, schema):
    if "enum" in schema or "const" in schema:
        return value in schema.get("enum", [schema.get("const")])
    if "anyOf" in schema:
        return any(fits(value, option) for option in schema["anyOf"])
    if "properties" in schema:
        known = schema["properties"]
        return {*schema["required"]} <= {*value} <= {*known} and all(fits(value[k], known[k]) for k in value)
    if "additionalProperties" in schema:
        return all(fits(each, schema["additionalProperties"]) for each in value.values())
    if "items" in schema:
        counted = schema.get("minItems", 0) <= len(value) <= schema.get("maxItems", len(value))
        return counted and all(fits(each, schema["items"]) for each in value)
    kinds = {str: ["string"], int: ["integer", "number"], float: ["number"], bool: ["boolean"]}
    return "type" not in schema or any(kind in schema["type"] for kind in kinds.get(type(value), ["null"]))


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)
async def test_whatever_the_grammar_allows_is_a_valid_call(tiny_gguf, tool):
    llama = await anyio.to_thread.run_sync(Llama, tiny_gguf, 2048, 1)
    reader = CallReader(TOOLS)

    async def feed(text):
        reader.feed(text)

    for seed in range(25):
        prompt = {
            "messages": [{"role": "user", "content": "go"}],
            "grammar": grammar([tool], most_calls=2),
            "logit_bias": [[ord(each), 3] for each in '"\\]}'] + [[byte, False] for byte in range(245, 256)],
            "samplers": ["temperature"],
            "max_tokens": 1500,
            "seed": seed,
        }
        await llama.write(Slot.TALK, prompt, feed)
        assert reader.finish()
    await llama.close()
    written = [json.loads(call.arguments) for call in reader.calls]
    assert len(written) > 25
    assert [arguments for arguments in written if not fits(arguments, tool.parameters)] == []
    assert {name for arguments in written for name in arguments} == set(tool.parameters["properties"])


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.sampled_from(["hut", "true"]), JSON, JSON, st.integers(1, 9))
def test_a_call_survives_being_written_and_read_in_any_pieces(what, at, note, step):
    arguments = {"what": what, "at": at, "size": [1, 2], "note": note}
    text, reader = f"{show_call(TOOLS[0], arguments)}\nwait()", CallReader(TOOLS)
    deltas = [delta for start in range(0, len(text), step) for delta in reader.feed(text[start : start + step])]
    assert [(call.name, json.loads(call.arguments)) for call in reader.calls] == [
        ("build", arguments),
        ("wait", {}),
    ]
    assert "".join(delta.arguments for delta in deltas if delta.index == 0) == reader.calls[0].arguments


def test_words_come_out_before_the_call_ends():
    reader = CallReader(TOOLS)
    (delta,) = reader.feed('send_message("chat:1", "Hello, the')
    assert (delta.name, delta.arguments) == ("send_message", '{"conversation": "chat:1", "text": "Hello, the')
    assert not reader.finish()
    assert reader.calls[0].arguments == delta.arguments


async def test_a_remark_has_three_sentences_at_most_and_a_fresh_start(tiny_gguf):
    llama = await anyio.to_thread.run_sync(Llama, tiny_gguf, 2048, 1)
    pieces = []

    async def keep(text):
        pieces.append(text)

    for seed in range(60):
        prompt = {
            "messages": [{"role": "user", "content": "go"}],
            "grammar": remark_after("\\", ["a", "bb", "b a"]),
            "logit_bias": [*([ord(each), 20] for each in "ab. "), [ord('"'), 18]],
            "samplers": ["temperature"],
            "seed": seed,
        }
        await llama.write(Slot.TALK, prompt, keep)
    await llama.close()
    remarks = [json.loads(each) for each in "".join(pieces).split("\\")[1:]]
    assert not [each for each in remarks if each.startswith(("a", "bb", "b a", " ", "."))]
    assert [each for each in remarks if each.startswith("b b")]
    assert max(each[4:].count(". ") for each in remarks) == 2
