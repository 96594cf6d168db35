"""GBNF grammars that let a model write valid calls and nothing else."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from bea.llm import ToolSpec
from bea_local.prompting.calls import Parameter, parameters_of

_MOST_COUNTED_ITEMS = 64  # llama.cpp unrolls counted repetitions
_SCALARS = ("string", "integer", "number", "boolean", "null")

_COMMON = r"""
string ::= "\"" ([^"\\\x00-\x1f] | "\\" ["\\nt])* "\""
integer ::= "-"? ("0" | [1-9] [0-9]{0,17})
number ::= integer ("." [0-9]{1,9})?
boolean ::= "true" | "false"
null ::= "null"
array ::= "[" (any (", " any)*)? "]"
object ::= "{" (string ": " any (", " string ": " any)*)? "}"
any ::= string | number | boolean | null | array | object
"""
_REMARK = r"""
letter ::= [^ .!?"\\\x00-\x1f]
stop ::= [.!?] | "..."
rest ::= (letter | " " | stop letter)*
last ::= letter (letter | " " | [0-9] "." [0-9])* stop?
remark ::= "\"" start rest (stop (" " letter rest stop)? (" " last)?)? "\""
"""


def grammar(tools: Sequence[ToolSpec], *, most_calls: int = 1) -> str:
    """Calls of these tools, one to a line."""
    rules = _Rules()
    calls = " | ".join(map(rules.call, tools))
    more = f' ("\\n" call){{0,{most_calls - 1}}}' if most_calls > 1 else ""
    return "\n".join([f"root ::= call{more}", f"call ::= {calls}", *rules.lines, _COMMON])


def remark_after(opening: str, worn_starts: Collection[str] = ()) -> str:
    """At most three sentences in quotes: a small model that goes on longer loses its thread."""
    start = _avoiding({*worn_starts, *" .!?"})
    return f"root ::= {_literal(opening)} remark\nstart ::= {start}{_REMARK}"


def _avoiding(starts: Collection[str]) -> str:
    """Characters, up to the first that shows that the text begins with none of these."""
    firsts = sorted({start[0] for start in starts})
    excluded = "".join(f"\\U{ord(first):08x}" for first in firsts)
    ways = [rf'[^"\\\x00-\x1f{excluded}]']
    for first in firsts:
        if first not in starts:
            ways.append(f"{_literal(first)} {_avoiding({start[1:] for start in starts if start[0] == first})}")
    return f"({' | '.join(ways)})"


def narrowed(tool: ToolSpec, conversations: Sequence[str]) -> ToolSpec:
    """The tool for these conversations only: left alone, models invent them."""
    properties = {**tool.parameters["properties"], "conversation": {"enum": list(conversations)}}
    return ToolSpec(tool.name, tool.description, {**tool.parameters, "properties": properties})


class _Rules:
    def __init__(self) -> None:
        self.lines: list[str] = []

    def call(self, tool: ToolSpec) -> str:
        members = [(self._argument(each), each.required) for each in parameters_of(tool)]
        return self._rule(f'{_literal(tool.name + "(")} {_listed(members)} ")"')

    def _argument(self, parameter: Parameter) -> str:
        if parameter.words:
            value = self._rule(" | ".join(map(_literal, parameter.words)))
        else:
            value = self._value(parameter.schema)
        return value if parameter.required else f"{_literal(parameter.label + '=')} {value}"

    def _value(self, schema: Any) -> str:
        """A rule's name. What it cannot express, such as a reference or a range, the tool checks itself."""
        if not isinstance(schema, Mapping):
            return "any"
        kind = schema.get("type")
        if choices := [schema["const"]] if "const" in schema else schema.get("enum"):
            return self._rule(" | ".join(_literal(json.dumps(each, ensure_ascii=False)) for each in choices))
        if options := schema.get("anyOf") or schema.get("oneOf"):
            return self._rule(" | ".join(map(self._value, options)))
        if kind and isinstance(kind, list):
            return self._rule(" | ".join(self._value({**schema, "type": each}) for each in kind))
        if kind == "array":
            return self._array(schema)
        if kind == "object":
            return self._object(schema)
        return kind if kind in _SCALARS else "any"

    def _array(self, schema: Mapping[str, Any]) -> str:
        item = self._value(schema.get("items"))
        least, most = min(schema.get("minItems", 0), _MOST_COUNTED_ITEMS), schema.get("maxItems")
        limit = "" if most is None or most > _MOST_COUNTED_ITEMS else max(0, most - 1)
        items = f'({item} (", " {item}){{{max(0, least - 1)},{limit}}})'
        return self._rule(f'"[" {items}{"" if least else "?"} "]"')

    def _object(self, schema: Mapping[str, Any]) -> str:
        if properties := schema.get("properties"):
            members = [
                (
                    f"{_literal(json.dumps(name) + ': ')} {self._value(each)}",
                    name in schema.get("required", ()),
                )
                for name, each in properties.items()
            ]
            return self._rule(f'"{{" {_listed(members)} "}}"')
        entry = f'string ": " {self._value(schema.get("additionalProperties"))}'
        return self._rule(f'"{{" ({entry} (", " {entry})*)? "}}"')

    def _rule(self, body: str) -> str:
        name = f"r{len(self.lines)}"
        self.lines.append(f"{name} ::= {body}")
        return name


def _listed(members: Sequence[tuple[str, bool]]) -> str:
    """The required members, then any of the others in their order, with commas between."""
    required = [rule for rule, needed in members if needed]
    optional = [rule for rule, needed in members if not needed]
    later = [f'(", " {rule})?' for rule in optional]
    if required:
        return " ".join([' ", " '.join(required), *later])
    starts = [" ".join([rule, *later[place + 1 :]]) for place, rule in enumerate(optional)]
    return f"({' | '.join(starts)})?" if starts else ""


def _literal(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
