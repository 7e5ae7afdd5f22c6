"""A wheel's shim never changes, so it may reach a library's private name only through the probe."""

import ast

from gpu_build_backend.emit.parts import FOLDER

# These are documented parts of the standard library, although they start with an underscore.
OF_PYTHON = {
    "_replace",
    "_asdict",
    "_fields",
    "_fields_",
    "_getframe",
    "_thread",
    "_local",
    "_type_",
}
BY_NAME = ("getattr", "hasattr", "setattr", "attrgetter", "methodcaller", "Attribute", "Method")


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and name not in OF_PYTHON


def own_names(tree):
    """Return the names that a file gives to its functions, classes and attributes."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            names.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            names.update([node.attr] if ast.unparse(node.value) in ("self", "cls") else [])
    return names


def texts(nodes):
    constants = [each.value for each in nodes if isinstance(each, ast.Constant)]
    return [part for each in constants if isinstance(each, str) for part in each.split(".")]


def used_names(node):
    if isinstance(node, ast.Attribute):
        return [] if ast.unparse(node.value) in ("self", "cls") else [node.attr]
    if isinstance(node, ast.Import):
        return [part for each in node.names for part in each.name.split(".")]
    if isinstance(node, ast.ImportFrom) and not node.level:
        return [*node.module.split("."), *(each.name for each in node.names)]
    if isinstance(node, ast.Call) and ast.unparse(node.func).endswith((*BY_NAME, "import_module")):
        return texts(node.args)
    if isinstance(node, ast.Subscript) and ast.unparse(node.value).startswith(("vars(", "sys.mod")):
        return texts([node.slice])
    return []


def private_names(text):
    """Return the private names that a file uses and does not define."""
    tree = ast.parse(text)
    used = {name for node in ast.walk(tree) for name in used_names(node)}
    return set(filter(is_private, used)) - own_names(tree)


def test_the_search_finds_each_way_to_a_private_name():
    text = """
import torch._dynamo
from jax._src import core
class Own:
    def _helper(self, other, tensor):
        self._kept = other._kept, other._helper, tensor._version, getattr(tensor, "_base")
        vars(tensor)["_marked"] = import_module("torch._ops"), short_cuts.find(tensor, "_C")
"""
    assert private_names(text) == {"_dynamo", "_src", "_version", "_base", "_marked", "_ops"}


def test_the_shim_has_no_private_name_outside_the_probe():
    found = {str(path): private_names(path.read_text()) for path in FOLDER.rglob("*.py")}
    assert len(found) > 50 and {name: each for name, each in found.items() if each} == {}
