"""The API reference, from the docstrings of Bea's public names."""

import ast
from collections.abc import Iterator
from functools import cache
from typing import cast

import griffe

MODULES = ("bea", "bea.llm", "bea.testing", "bea.testing.privacy")
_INTRODUCTION = """\
# API reference

These are all the names that a skill may import. [Writing a skill](plugins.md) shows how they fit together, and the
[glossary](architecture.md#glossary) explains the words. `nox -s docs` writes this page from the code.
"""
_SECTIONS = {"Attributes:": "Attributes", "Args:": "Arguments"}


def api_page() -> str:
    lines = [_INTRODUCTION]
    for module in MODULES:
        lines += [f"## `{module}`\n", *_prose(_load(module))]
        for name, definition in public_names(module).items():
            lines += _entry(name, definition)
    return "\n".join(lines)


def public_names(module: str) -> dict[str, griffe.Object]:
    """What the module exports, and where each name is defined."""
    loaded = _load(module)
    members = [loaded.members[str(name)] for name in sorted(map(str, loaded.exports or ()), key=str.casefold)]
    return {each.name: each.final_target if isinstance(each, griffe.Alias) else each for each in members}


def public_members(definition: griffe.Object) -> list[griffe.Object]:
    """The methods and properties of a class, and the attributes that have a docstring of their own."""
    members = [cast(griffe.Object, each) for name, each in definition.members.items() if not name.startswith("_")]
    return [each for each in members if each.is_function or "property" in each.labels or each.docstring]


@cache
def _package() -> griffe.Module:
    return cast(griffe.Module, griffe.load("bea"))


def _load(module: str) -> griffe.Module:
    below = module.partition(".")[2]
    return cast(griffe.Module, _package()[below]) if below else _package()


def _entry(name: str, definition: griffe.Object) -> Iterator[str]:
    yield f"### `{name}`\n"
    yield f"```python\n{_declaration(definition)}\n```\n"
    yield from _prose(definition)
    members = public_members(definition) if definition.is_class else []
    for member in members:
        first, *more = _prose(member) or [""]
        yield f"- `{_declaration(member)}`<br>{first}"
        yield from ("\n".join(f"    {line}" for line in block.splitlines()) + "\n" for block in more)


def _declaration(definition: griffe.Object) -> str:
    """As the source has it, without bodies, `self`, decorators or private fields."""
    if isinstance(definition, griffe.Function):
        keyword = "async " if "async" in definition.labels else ""
        return f"{keyword}{_signature(definition)}"
    if isinstance(definition, griffe.Class):
        return "\n".join(_class_lines(definition))
    attribute = cast(griffe.Attribute, definition)
    if attribute.parent and attribute.parent.is_class:
        return f"{attribute.name}: {attribute.annotation}" if attribute.annotation else attribute.name
    return f"{attribute.name} = {attribute.value}"


def _signature(function: griffe.Function) -> str:
    node = _syntax_of(function)
    assert isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    node.args.args = [each for each in node.args.args if each.arg not in ("self", "cls")]
    node.args.posonlyargs = [each for each in node.args.posonlyargs if each.arg != "self"]
    returns = "" if str(function.returns) == "None" else f" -> {function.returns}"
    return f"{function.name}({ast.unparse(node.args)}){returns}"


def _class_lines(cls: griffe.Class) -> Iterator[str]:
    bases = f"({', '.join(map(str, cls.bases))})" if cls.bases else ""
    yield f"class {cls.name}{bases}"
    for name, member in cls.members.items():
        if isinstance(member, griffe.Attribute) and "property" not in member.labels and not name.startswith("_"):
            yield f"    {name}: {member.annotation}" if member.annotation else f"    {name}"
    constructor = cls.members.get("__init__")
    if isinstance(constructor, griffe.Function) and is_made_by_skills(cls):
        yield f"    {_signature(constructor)}"


def is_made_by_skills(cls: griffe.Object) -> bool:
    """The engine makes the others, such as the host, and their constructors are its own business."""
    return not cls.path.startswith("bea._core.") and cls.name != "Harness"


def _syntax_of(definition: griffe.Object) -> ast.stmt:
    return ast.parse(definition.source).body[0]


def _prose(definition: griffe.Object) -> list[str]:
    """Its docstring as blocks of Markdown. A section of attributes or arguments becomes a list."""
    paragraphs = definition.docstring.value.split("\n\n") if definition.docstring else []
    blocks = []
    for paragraph in paragraphs:
        heading, _, items = paragraph.partition("\n")
        if heading in _SECTIONS:
            blocks.append("".join(_list_items(items)))
        else:
            blocks.append(" ".join(paragraph.split()) + "\n")
    return blocks


def _list_items(items: str) -> Iterator[str]:
    on_one_line_each = items.replace("\n        ", " ")
    for item in on_one_line_each.splitlines():
        name, _, meaning = item.strip().partition(": ")
        yield f"- `{name}`: {meaning}\n"
