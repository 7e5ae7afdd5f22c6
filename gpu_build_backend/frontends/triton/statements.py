"""Finds the names that a Python statement defines and reads, as far as its text shows."""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterator

Dotted = tuple[str, ...]  # a name, and the attributes that are read from it
Import = ast.Import | ast.ImportFrom
Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def top_level(
    body: list[ast.stmt], tests: tuple[ast.expr, ...] = ()
) -> Iterator[tuple[ast.AST, tuple[ast.expr, ...]]]:
    """Yield the statements and `if` tests that an import may run, with the tests around each."""
    for statement in body:
        if not isinstance(statement, ast.If):
            yield statement, tests
            continue
        yield statement.test, tests
        if ast.unparse(statement.test) != "__name__ == '__main__'":
            yield from top_level(statement.body, (*tests, statement.test))
        yield from top_level(statement.orelse, (*tests, statement.test))


def alias_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def imports_in(node: ast.AST) -> list[Import]:
    return [each for each in _statements_in(node) if isinstance(each, Import)]


def defined(node: ast.AST) -> set[str]:
    """Return the names that the node binds or deletes in its own scope."""
    return {name for name, _ in bindings(node)}


def assigned(node: ast.AST) -> set[str]:
    """Return the names that the node binds or deletes in its own scope, except by an import."""
    return {name for name, binder in bindings(node) if not isinstance(binder, ast.alias)}


def bindings(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """Yield each name that the node binds in its own scope, with the inner node that binds it."""
    match node:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            yield name, node
            return
        case ast.Lambda():
            return
        case ast.comprehension():  # its target is its own, but a `:=` in it binds outside
            for part in (node.iter, *node.ifs):
                yield from bindings(part)
            return
        case ast.alias():
            yield alias_name(node), node
        case ast.Name(name, ast.Store() | ast.Del()):
            yield name, node
        case (
            ast.MatchAs(name=str(name))
            | ast.MatchStar(str(name))
            | ast.MatchMapping(rest=str(name))
        ):
            yield name, node
    for child in ast.iter_child_nodes(node):
        yield from bindings(child)


def is_local(name: str, scope: ast.AST, part: ast.AST) -> bool:
    """Return whether `name` is local to `scope` where it occurs in `part`, a child of that scope.

    An imported name does not count as local.
    """
    if isinstance(scope, Function | ast.Lambda):
        is_body = part is scope.body or isinstance(part, ast.stmt)
        return is_body and name in _local_names(scope)
    if isinstance(scope, Comprehension):
        first = scope.generators[0]
        is_outer = part is first and any(path[0] == name for path in read(first.iter))
        return not is_outer and any(name in defined(each.target) for each in scope.generators)
    return False


@functools.lru_cache(maxsize=4096)
def _local_names(function: Function | ast.Lambda) -> set[str]:
    body = [function.body] if isinstance(function, ast.Lambda) else function.body
    own = {each.arg for each in ast.walk(function.args) if isinstance(each, ast.arg)}
    inherited = [each.names for each in body if isinstance(each, ast.Nonlocal)]
    return own.union(*map(assigned, body)).difference(declared_global(function), *inherited)


def read(node: ast.AST) -> set[Dotted]:
    """Return the dotted names that the node reads from the scope around it, now or when called."""
    if path := dotted(node):
        return {path}
    match node:
        case ast.Call(ast.Name("getattr" | "hasattr"), [owner, ast.Constant(str(name)), *rest]):
            if path := dotted(owner):
                return {(*path, name)}.union(*map(read, rest))
    if isinstance(node, Function | ast.Lambda):
        body: list[ast.AST] = [node.body] if isinstance(node, ast.Lambda) else [*node.body]
        head = [child for child in ast.iter_child_nodes(node) if child not in body]
        own = _local_names(node).union(*map(defined, body)) - declared_global(node)
        inside = {path for child in body for path in read(child) if path[0] not in own}
        return inside.union(*map(read, head))
    found = set[Dotted]().union(*map(read, ast.iter_child_nodes(node)))
    if isinstance(node, Comprehension):
        own = set[str]().union(*(defined(each.target) for each in node.generators))
        return {path for path in found if path[0] not in own} | read(node.generators[0].iter)
    return found


def dotted(node: ast.AST) -> Dotted:
    """Return the parts of `a` or `a.b.c`, and nothing for any other expression."""
    if isinstance(node, ast.Name):
        return (node.id,)
    if isinstance(node, ast.Attribute) and (start := dotted(node.value)):
        return (*start, node.attr)
    return ()


def dotted_names(node: ast.AST) -> Iterator[ast.expr]:
    """Yield each complete dotted name in the node: `a.b.c`, but not also `a.b`."""
    if isinstance(node, ast.expr) and dotted(node):
        yield node
        return
    for child in ast.iter_child_nodes(node):
        yield from dotted_names(child)


def root_of(node: ast.AST) -> ast.Name:
    """Return the `a` of `a.b.c`."""
    while isinstance(node, ast.Attribute):
        node = node.value
    assert isinstance(node, ast.Name)
    return node


def head_of(function: ast.AST) -> list[ast.AST]:
    """Return a function's parameters, decorators and annotation, which run when it is defined."""
    return [each for each in ast.iter_child_nodes(function) if not isinstance(each, ast.stmt)]


@functools.lru_cache(maxsize=4096)
def names_in(scope: ast.AST) -> dict[str, list[ast.Name]]:
    """Return every occurrence of each name within a function or a comprehension."""
    found: dict[str, list[ast.Name]] = {}
    for node in ast.walk(scope):
        if isinstance(node, ast.Name):
            found.setdefault(node.id, []).append(node)
    return found


def is_jit(node: ast.AST) -> bool:
    if not isinstance(node, ast.FunctionDef):
        return False
    return any(dotted(callee(each))[-1:] == ("jit",) for each in node.decorator_list)


def callee(node: ast.expr) -> ast.expr:
    """Return the `f` of `f`, `f(x)` or `f(x)(y)`."""
    return callee(node.func) if isinstance(node, ast.Call) else node


def declared_global(node: ast.AST) -> set[str]:
    found = [each for each in _statements_in(node) if isinstance(each, ast.Global)]
    return {name for each in found for name in each.names}


def _statements_in(node: ast.AST) -> Iterator[ast.AST]:
    """Yield the node and the statements within it. Expressions are many, and are not visited."""
    yield node
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt | ast.excepthandler | ast.match_case):
            yield from _statements_in(child)
