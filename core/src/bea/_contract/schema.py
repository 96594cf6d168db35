"""From a type annotation: its JSON Schema, its description in words, and a checked value of it."""

import enum
import json
import math
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import attrs
import cattrs
from cattrs.errors import CattrsError
from cattrs.strategies import configure_union_passthrough

_SCALARS: dict[Any, str] = {str: "string", Path: "string", int: "integer", float: "number", bool: "boolean"}
_WORDS = {"string": "text", "integer": "a whole number", "number": "a number", "boolean": "true or false"}
_TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def json_schema(hint: Any) -> dict[str, Any]:
    origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if hint is Any:
        return {}
    if origin in (typing.Union, types.UnionType):
        options = [json_schema(option) for option in arguments if option is not types.NoneType]
        return options[0] if len(options) == 1 else {"anyOf": options}
    if hint in _SCALARS:
        return {"type": _SCALARS[hint]}
    if origin is Literal or isinstance(hint, enum.EnumType):
        values = list(arguments) or [member.value for member in hint]
        return {"type": _SCALARS[type(values[0])], "enum": values}
    if origin in (list, tuple, Sequence):
        size = len(arguments) if origin is tuple and ... not in arguments else 0
        bounds = {"minItems": size, "maxItems": size} if size else {}
        return {"type": "array", "items": json_schema(arguments[0] if arguments else Any), **bounds}
    if origin in (dict, Mapping):
        return {"type": "object", "additionalProperties": json_schema(arguments[1] if arguments else Any)}
    if attrs.has(hint):
        hints, fields = typing.get_type_hints(hint), attrs.fields(hint)
        return {
            "type": "object",
            "properties": {field.name: json_schema(hints[field.name]) for field in fields},
            "required": [field.name for field in fields if field.default is attrs.NOTHING],
        }
    raise TypeError(f"{hint!r} has no JSON form; use str, int, float, bool, Literal, list, dict or an attrs class")


def in_words(schema: Mapping[str, Any]) -> str:
    if "enum" in schema:
        return "one of " + ", ".join(json.dumps(value) for value in schema["enum"])
    if "anyOf" in schema:
        return " or ".join(map(in_words, schema["anyOf"]))
    if "items" in schema:
        size = f"{schema['maxItems']} " if "maxItems" in schema else ""
        return f"a list of {size}items, each {in_words(schema['items'])}"
    if "properties" in schema:
        return "an object with " + ", ".join(f"{k} ({in_words(v)})" for k, v in schema["properties"].items())
    if "additionalProperties" in schema:
        return f"an object whose values are each {in_words(schema['additionalProperties'])}"
    words = _WORDS.get(schema.get("type", ""), "anything")
    if "minimum" in schema and "maximum" in schema:
        return f"{words} from {schema['minimum']:g} to {schema['maximum']:g}"
    if "minimum" in schema:
        return f"{words}, at least {schema['minimum']:g}"
    return f"{words}, at most {schema['maximum']:g}" if "maximum" in schema else words


def convert(value: Any, hint: Any) -> Any:
    """The value as that type. People and models may write 5 as "5", but nothing is guessed. Raises ValueError."""
    try:
        return _converter.structure(value, hint)
    except (TypeError, KeyError, AttributeError, OverflowError, CattrsError) as error:
        raise ValueError(str(error)) from None


def plain(value: Any) -> Any:
    """The value as JSON holds it."""
    return json.loads(json.dumps(_converter.unstructure(value), default=str))


def _text(value: Any, _: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):  # ids are often typed unquoted
        raise ValueError(value)
    return str(value)


def _number(value: Any, _: Any) -> float:
    if isinstance(value, bool) or not math.isfinite(number := float(value)):
        raise ValueError(value)
    return number


def _whole_number(value: Any, _: Any) -> int:
    if isinstance(value, bool) or (isinstance(value, float) and not value.is_integer()):
        raise ValueError(value)
    if abs(number := int(value)) >= 2**64:  # no id is larger, and sums with floats would overflow
        raise ValueError(value)
    return number


def _choice(value: Any, hint: Any) -> Any:
    return {str(choice).casefold(): choice for choice in typing.get_args(hint)}[str(value).strip().casefold()]


def _sequence(value: Any, hint: Any) -> Any:
    if isinstance(value, str):  # as variables and flags give lists
        value = [item.strip() for item in value.split(",") if item.strip()]
    elif type(value) is int:  # one id
        value = [value]
    if not isinstance(value, list | tuple):
        raise ValueError(value)
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    hints = arguments if origin is tuple and ... not in arguments else [arguments[0]] * len(value)
    items = [_converter.structure(item, item_hint) for item, item_hint in zip(value, hints, strict=True)]
    return items if origin is list else tuple(items)


def _made_from(*origins: object) -> Callable[[Any], bool]:
    return lambda hint: typing.get_origin(hint) in origins


_converter = cattrs.Converter(detailed_validation=False, forbid_extra_keys=True)
configure_union_passthrough(str | int | float | bool | None, _converter)
_converter.register_structure_hook(str, _text)
_converter.register_structure_hook(float, _number)
_converter.register_structure_hook(int, _whole_number)
_converter.register_structure_hook(bool, lambda value, _: _TRUTH[str(value).strip().casefold()])
_converter.register_structure_hook_func(_made_from(Literal), _choice)
_converter.register_structure_hook_func(_made_from(list, tuple, Sequence), _sequence)
