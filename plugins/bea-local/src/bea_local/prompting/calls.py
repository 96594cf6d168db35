"""The compact form of a call, `speak(happy, "Hi!")`, to and from JSON.

Required arguments come first and bare, in order; the others follow as name=value. Values are JSON,
except that a choice among plain words has no quotes. It takes about half of JSON's tokens.
"""

import json
import re
import uuid
from collections.abc import Iterable, Mapping
from typing import Any

import attrs

from bea.llm import CallDelta, ToolCall, ToolSpec

_WORD = re.compile(r"[A-Za-z_]\w*", re.ASCII)


@attrs.frozen
class Parameter:
    name: str
    schema: Mapping[str, Any]
    required: bool

    @property
    def label(self) -> str:
        return re.sub(r"\W", "_", self.name)

    @property
    def words(self) -> list[str]:
        """Its choices, if they need no quotes."""
        choices = self.schema.get("enum", [])
        return choices if all(isinstance(each, str) and _WORD.fullmatch(each) for each in choices) else []


def parameters_of(tool: ToolSpec) -> list[Parameter]:
    required = tool.parameters.get("required", ())
    parameters = [
        Parameter(name, schema if isinstance(schema, Mapping) else {}, name in required)
        for name, schema in tool.parameters.get("properties", {}).items()
    ]
    return sorted(parameters, key=lambda parameter: not parameter.required)


def signature(tool: ToolSpec) -> str:
    names = (parameter.label + "=" * (not parameter.required) for parameter in parameters_of(tool))
    return f"{tool.name}({', '.join(names)}): {tool.description}"


def show_call(tool: ToolSpec, arguments: Mapping[str, Any]) -> str:
    shown = []
    for parameter in parameters_of(tool):
        if parameter.name in arguments:
            value = arguments[parameter.name]
            text = value if value in parameter.words else json.dumps(value, ensure_ascii=False)
            shown.append(text if parameter.required else f"{parameter.label}={text}")
    return f"{tool.name}({', '.join(shown)})"


class CallReader:
    """Turns calls into JSON while they are written. It relies on the grammar: it checks nothing."""

    def __init__(self, tools: Iterable[ToolSpec]) -> None:
        self._parameters = {tool.name: parameters_of(tool) for tool in tools}
        self.calls: list[ToolCall] = []
        self._reset()

    def feed(self, text: str) -> list[CallDelta]:
        pieces: dict[int, tuple[str, str]] = {}
        for character in text:
            if piece := self._read(character):
                index = len(self.calls)
                pieces[index] = (self._name, pieces.get(index, ("", ""))[1] + piece)
                self._json += piece
                if not self._depth:
                    self._keep()
        return [CallDelta(index, name, piece) for index, (name, piece) in pieces.items()]

    def finish(self) -> bool:
        """False if a call was left open. It is kept as far as it got."""
        if is_open := self._depth > 0:
            self._keep()
        return not is_open

    def _keep(self) -> None:
        self.calls.append(ToolCall(f"call_{uuid.uuid4().hex[:16]}", self._name, self._json))
        self._reset()

    def _reset(self) -> None:
        self._name = self._json = self._word = self._label = ""
        self._depth = self._count = 0
        self._quoted = self._escaped = False

    def _read(self, character: str) -> str:
        """The JSON that this character settles."""
        if not self._depth:
            if character == "(":
                self._depth = 1
                return "{"
            self._name += character.strip()
            return ""
        if self._quoted:
            self._quoted = self._escaped or character != '"'
            self._escaped = not self._escaped and character == "\\"
            return character
        if self._depth > 1 or character in '"[{':
            key = self._key()[1] if self._depth == 1 else ""
            self._quoted = character == '"'
            self._depth += (character in "[{") - (character in "]}")
            return key + character
        if character in ",)":
            self._depth -= character == ")"
            return self._bare_value() + "}" * (character == ")")
        if character == "=":
            self._label, self._word = self._word, ""
        else:
            self._word += character.strip()
        return ""

    def _bare_value(self) -> str:
        word, self._word = self._word, ""
        if not word:
            return ""
        parameter, key = self._key()
        return key + (json.dumps(word) if parameter.words else word)

    def _key(self) -> tuple[Parameter, str]:
        parameters = self._parameters[self._name]
        named = (parameter for parameter in parameters if parameter.label == self._label)
        parameter = next(named) if self._label else parameters[self._count]
        self._label, self._count = "", self._count + 1
        return parameter, f"{', ' * (self._count > 1)}{json.dumps(parameter.name)}: "
