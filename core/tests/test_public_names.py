"""Whatever a skill may import is documented, and complete in itself."""

import importlib
import runpy
from pathlib import Path

import griffe
import pytest

API = runpy.run_path(str(Path(__file__).parents[2] / "scripts/api_page.py"))
PUBLIC = {
    f"{module}.{name}": definition
    for module in API["MODULES"]
    for name, definition in API["public_names"](module).items()
}


def types_in(annotation):
    if isinstance(annotation, griffe.Expr):
        yield from (each.canonical_path for each in annotation.iterate(flat=True) if isinstance(each, griffe.ExprName))


def annotations_of(definition):
    if definition.is_function:
        return [definition.returns, *(parameter.annotation for parameter in definition.parameters)]
    if definition.is_attribute:
        return [definition.annotation]
    members = [member for name, member in definition.members.items() if not name.startswith("_")]
    if "__init__" in definition.members and API["is_made_by_skills"](definition):
        members.append(definition.members["__init__"])
    return [annotation for member in members for annotation in annotations_of(member)]


@pytest.mark.parametrize("module", API["MODULES"])
def test_the_reference_has_every_name_that_the_module_exports(module):
    assert sorted(API["public_names"](module)) == sorted(importlib.import_module(module).__all__)


def test_every_public_name_and_method_has_a_docstring():
    undocumented = [name for name, definition in PUBLIC.items() if not definition.docstring]
    for name, definition in PUBLIC.items():
        if definition.is_class:
            undocumented += [f"{name}.{each.name}" for each in API["public_members"](definition) if not each.docstring]
    assert undocumented == []


def test_every_type_in_a_public_signature_is_public():
    exported = {definition.path for definition in PUBLIC.values()} | set(PUBLIC)
    mentioned = {
        path for each in PUBLIC.values() for annotation in annotations_of(each) for path in types_in(annotation)
    }
    package = PUBLIC["bea.Host"].package
    hidden = {path for path in mentioned - exported if path.startswith("bea.")}
    is_type_variable = {path: "TypeVar(" in package[path.removeprefix("bea.")].source for path in hidden}
    assert sorted(path for path in hidden if not is_type_variable[path] and not path.endswith(".P")) == []
