"""From a type annotation: its JSON Schema, its description in words, and a checked value of it.

cattrs does the converting. pydantic's TypeAdapter could do all three, but takes twice as long to load, knows no attrs
class, and writes schemas with titles and references that cost tokens in every request.
"""

import dataclasses
import enum
import json
import math
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, time
from pathlib import Path
from typing import Any, Literal

import attrs
import cattrs
from cattrs.errors import CattrsError
from cattrs.strategies import configure_union_passthrough

_FORMATS: dict[Any, str] = {date: "date", time: "time", datetime: "date-time"}
_SCALARS: dict[Any, str] = {str: "string", Path: "string", int: "integer", float: "number", bool: "boolean"}
_WORDS = {"string": "text", "integer": "a whole number", "number": "a number", "boolean": "true or false"}
_FORMATS_IN_WORDS = {
    "date": 'a date such as "2026-12-25"',
    "time": 'a time such as "18:30"',
    "date-time": 'a date and time such as "2026-12-25T18:30"',
}
_TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def json_schema(hint: Any) -> dict[str, Any]:
    """As short as it can be, since a model reads it in every request. Raises TypeError."""
    origin = typing.get_origin(hint) or hint
    arguments = typing.get_args(hint)
    if hint is Any:
        return {}
    if origin in (typing.Union, types.UnionType):
        options = [json_schema(option) for option in arguments if option is not types.NoneType]
        return options[0] if len(options) == 1 else {"anyOf": options}
    if hint in _SCALARS:
        return {"type": _SCALARS[hint]}
    if hint in _FORMATS:
        return {"type": "string", "format": _FORMATS[hint]}
    if origin is Literal or isinstance(hint, enum.EnumType):
        values = list(arguments) or [member.value for member in hint]
        return {"type": _SCALARS[type(values[0])], "enum": values}
    if origin in (list, tuple, Sequence):
        size = len(arguments) if origin is tuple and ... not in arguments else 0
        bounds = {"minItems": size, "maxItems": size} if size else {}
        return {"type": "array", "items": json_schema(arguments[0] if arguments else Any), **bounds}
    if origin in (dict, Mapping):
        return {"type": "object", "additionalProperties": json_schema(arguments[1] if arguments else Any)}
    if attrs.has(hint) or dataclasses.is_dataclass(hint):
        hints = typing.get_type_hints(hint)
        fields = _fields_of(hint)
        return {
            "type": "object",
            "properties": {name: json_schema(hints[name]) for name in fields},
            "required": [name for name, is_required in fields.items() if is_required],
        }
    usable = "str, int, float, bool, date, time, datetime, Literal, an enum, list, dict, a dataclass or an attrs class"
    raise TypeError(f"{hint!r} has no JSON form; use {usable}")


def _fields_of(cls: Any) -> dict[str, bool]:
    """Those of an attrs class or a dataclass, and whether each must be given."""
    if attrs.has(cls):
        return {field.name: field.default is attrs.NOTHING for field in attrs.fields(cls)}
    missing = dataclasses.MISSING
    return {each.name: each.default is missing and each.default_factory is missing for each in dataclasses.fields(cls)}


def in_words(schema: Mapping[str, Any]) -> str:
    """What a value must be, to follow "must be" in a message."""
    if "enum" in schema:
        return "one of " + ", ".join(json.dumps(value) for value in schema["enum"])
    if "anyOf" in schema:
        return " or ".join(map(in_words, schema["anyOf"]))
    if "format" in schema:
        return _FORMATS_IN_WORDS[schema["format"]]
    if "items" in schema:
        size = f"{schema['maxItems']} " if "maxItems" in schema else ""
        return f"a list of {size}items, each {in_words(schema['items'])}"
    if "properties" in schema:
        fields = (f"{name} ({in_words(each)})" for name, each in schema["properties"].items())
        return f"an object with {', '.join(fields)}"
    if "additionalProperties" in schema:
        return f"an object whose values are each {in_words(schema['additionalProperties'])}"
    words = _WORDS.get(schema.get("type", ""), "anything")
    if "minimum" in schema and "maximum" in schema:
        return f"{words} from {schema['minimum']:g} to {schema['maximum']:g}"
    if "minimum" in schema:
        return f"{words}, at least {schema['minimum']:g}"
    if "maximum" in schema:
        return f"{words}, at most {schema['maximum']:g}"
    return words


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
    number = float(value)
    if isinstance(value, bool) or not math.isfinite(number):
        raise ValueError(value)
    return number


def _whole_number(value: Any, _: Any) -> int:
    if isinstance(value, bool) or (isinstance(value, float) and not value.is_integer()):
        raise ValueError(value)
    number = int(value)
    if abs(number) >= 2**64:  # no id is larger, and sums with floats would overflow
        raise ValueError(value)
    return number


def _choice(value: Any, hint: Any) -> Any:
    choices = {str(choice).casefold(): choice for choice in typing.get_args(hint)}
    return choices[str(value).strip().casefold()]


def _sequence(value: Any, hint: Any) -> Any:
    if isinstance(value, str):  # as variables and flags give lists
        value = [item.strip() for item in value.split(",") if item.strip()]
    elif type(value) is int:  # one id
        value = [value]
    if not isinstance(value, list | tuple):
        raise ValueError(value)
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    has_fixed_size = origin is tuple and ... not in arguments
    hints = arguments if has_fixed_size else [arguments[0] for _ in value]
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
_converter.register_structure_hook_func(lambda hint: hint in _FORMATS, lambda value, hint: hint.fromisoformat(value))
_converter.register_unstructure_hook_func(lambda hint: hint in _FORMATS, lambda value: value.isoformat())
