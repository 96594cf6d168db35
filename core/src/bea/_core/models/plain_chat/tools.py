"""Skills' tools as a small model is shown them."""

from collections.abc import Mapping
from typing import Any

from bea._core.models.turn_request import TurnRequest
from bea._core.text.clauses import sentences_of
from bea.llm import ToolSpec

_WAYS_TO_ANSWER = ("speak", "send_message", "react", "stay_silent")


def skill_tools(request: TurnRequest) -> list[ToolSpec]:
    return [tool for tool in request.tools if tool.name not in _WAYS_TO_ANSWER]


def summary_of(tool: ToolSpec) -> str:
    return "".join(sentences_of(tool.description)[:1]).strip() or tool.name


def signature(tool: ToolSpec, *, described: bool = False) -> str:
    shown = []
    for name, schema in _parameters(tool).items():
        choices = "|".join(map(str, schema.get("enum", ())))
        shown.append(f"{name}: {choices}" if choices else name)
    call = f"{tool.name}({', '.join(shown)})"
    return f"{call}: {summary_of(tool)}" if described else call


def arguments_schema(tool: ToolSpec) -> dict[str, Any]:
    return _simplified({**tool.parameters, "properties": _parameters(tool)})


def _parameters(tool: ToolSpec) -> dict[str, Mapping[str, Any]]:
    """A small model fills in whatever it is shown. So it is not shown optional text, which it would invent."""
    properties = {name: _as_mapping(each) for name, each in tool.parameters.get("properties", {}).items()}
    required = tool.parameters.get("required") or list(properties)[:1]
    return {
        name: schema
        for name, schema in properties.items()
        if name in required or schema.get("type") != "string" or "enum" in schema
    }


def _simplified(schema: Any) -> dict[str, Any]:
    """Only what every server can make a grammar of. The tool itself checks the rest."""
    schema = _as_mapping(schema)
    if schema.get("enum"):
        return {"enum": list(schema["enum"])}
    if "anyOf" in schema:
        return {"anyOf": [_simplified(option) for option in schema["anyOf"]]}
    if "properties" in schema:
        properties = {name: _simplified(each) for name, each in schema["properties"].items()}
        required = [name for name in schema.get("required", ()) if name in properties]
        return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
    if schema.get("type") == "array":
        return {"type": "array", "items": _simplified(schema.get("items"))}
    return {"type": schema["type"]} if "type" in schema else {}


def _as_mapping(schema: Any) -> Mapping[str, Any]:
    """`true` is a schema too."""
    return schema if isinstance(schema, Mapping) else {}
