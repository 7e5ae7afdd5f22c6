"""Follows a value from one place where it is read, to prove that nothing there changes it."""

from __future__ import annotations

import ast
from collections.abc import Callable

from gpu_build_backend.frontends.triton import mutability, statements
from gpu_build_backend.frontends.triton.modules import Module, Project, Variable
from gpu_build_backend.frontends.triton.mutability import Kind, Kinds

# These leave their arguments alone, and their results may hold them or their items.
_COPYING_FUNCTIONS = frozenset(
    """dict enumerate frozenset list max min reversed set sorted sum tuple zip copy.copy
    copy.deepcopy itertools.chain itertools.product""".split()
)
_SCALAR_METHODS = frozenset("bit_length endswith format lower split startswith strip upper".split())
_CONTAINERS = ast.Tuple | ast.List | ast.Set | ast.Dict | statements.Comprehension
_WRITING_FUNCTIONS = ("setattr", "delattr", "vars")


class Uses:
    """The use analysis of a value. Each method returns whether it may be changed or may escape."""

    def __init__(
        self, project: Project, kinds: Kinds, note_alias: Callable[[Variable, Kind], None]
    ) -> None:
        """`note_alias` is called for each global that comes to hold the value, or a part of it."""
        self._project = project
        self._kinds = kinds
        self._note_alias = note_alias
        self._followed: set[tuple[ast.AST, str, Kind]] = set()  # locals, by scope and name

    def may_change(self, module: Module, node: ast.AST, kind: Kind) -> bool:
        """Return whether any use of `node`, an expression that holds the value, may change it."""
        self._followed.clear()
        return self._follow(module, node, kind)

    def _follow(self, module: Module, node: ast.AST, kind: Kind) -> bool:
        is_data = kind >= Kind.FLAT
        parent = module.parents[node]
        match parent:
            case _ if kind == Kind.ITERATOR:
                return True
            case ast.Attribute() | ast.Subscript() if parent.value is node:
                return self._through_part(module, parent, kind)
            case ast.Call() if parent.func is node:
                return is_data or self._through_result(module, parent)
            case ast.Starred() | ast.keyword(None) | ast.BinOp() if kind == Kind.FLAT:
                return self._follow(module, node, Kind.CODE)  # only its items go on
            case ast.Dict(keys, values) if kind == Kind.FLAT and _is_unpacked(node, keys, values):
                return self._follow(module, parent, Kind.CODE)
            case ast.Call():
                return self._as_argument(module, parent, node, kind)
            case ast.keyword():
                call = module.parents[parent]
                return not isinstance(call, ast.Call) or self._as_argument(
                    module, call, parent, kind
                )
            case ast.Assign(targets):
                return any(self._stored(module, each, kind) for each in targets)
            case ast.AugAssign(target) if target is node:
                return is_data
            case ast.AnnAssign(target) | ast.AugAssign(target) if parent.value is node:
                return self._stored(module, target, kind)
            case ast.For(target) | ast.comprehension(target) if parent.iter is node:
                return self._stored(module, target, _of_item(kind))
            case ast.NamedExpr(target):
                return self._stored(module, target, kind) or self._follow(module, parent, kind)
            case ast.IfExp(test) if test is node:
                return False
            case ast.BinOp(left, operator, right):
                # Only sequences, sets and dicts give results that hold their operands' items.
                joins = isinstance(operator, ast.Add | ast.Mult | ast.BitOr)
                is_sum = isinstance(operator, ast.Add) and ast.Constant in map(type, (left, right))
                return is_data and joins and not is_sum and self._follow(module, parent, kind)
            case ast.BoolOp() | ast.IfExp() | ast.Starred():
                return self._follow(module, parent, kind)
            case _ if isinstance(parent, _CONTAINERS):
                return self._follow(module, parent, _of_holder(kind))
            case ast.FunctionDef() | ast.ClassDef() if node in parent.decorator_list:
                return self._as_decorator(module, parent, node, kind)
            case (
                ast.Compare() | ast.UnaryOp() | ast.FormattedValue() | ast.Subscript() | ast.Slice()
            ):
                return False
            case ast.If() | ast.While() | ast.Assert() | ast.Expr() | ast.comprehension():
                return False
            case ast.arg() | ast.AnnAssign() | ast.FunctionDef():  # in an annotation
                return False
        return is_data

    def _through_part(
        self, module: Module, part: ast.Attribute | ast.Subscript, kind: Kind
    ) -> bool:
        is_data = kind >= Kind.FLAT
        name = part.attr if isinstance(part, ast.Attribute) else ""
        if not isinstance(part.ctx, ast.Load):
            # A constexpr's value is all that can be set in a constant.
            return is_data or name == "value" or (kind == Kind.CODE and bool(name))
        call = module.parents[part]
        if isinstance(call, ast.Call) and call.func is part:
            if name in mutability.READING_METHODS:
                return self._follow(module, call, _of_item(kind))
            return name == "register" or (is_data and name not in _SCALAR_METHODS)
        # A tuned kernel's `fn` is the kernel within it.
        is_attribute = name not in ("", "fn") and kind != Kind.CONSTANT
        return self._follow(module, part, Kind.DATA if is_attribute else _of_item(kind))

    def _through_result(self, module: Module, call: ast.Call) -> bool:
        """Return whether a call's result is shared between callers, and may be changed here.

        A function with a decorator such as functools.cache gives each caller the same object.
        """
        functions = self._kinds.functions(module, call.func)
        kinds = [self._kinds.of_result(*each) for each in functions if each[1].decorator_list]
        return max(kinds, default=0) >= Kind.DATA and self._follow(module, call, max(kinds))

    def _as_argument(self, module: Module, call: ast.Call, argument: ast.AST, kind: Kind) -> bool:
        name = self._project.library_name(module, statements.callee(call))
        if name in _WRITING_FUNCTIONS and call.args[:1] == [argument]:
            return True
        if mutability.only_reads(name) or self._is_launch(module, call):
            return False
        if name == "getattr":
            return self._follow(module, call, Kind.DATA if kind else kind)
        calls_back = any(each.arg == "key" for each in call.keywords)
        if name.startswith("triton.") or (name in _COPYING_FUNCTIONS and not calls_back):
            return self._follow(module, call, _of_holder(kind))
        functions = self._kinds.functions(module, call.func)
        if not functions:
            return kind >= Kind.FLAT
        return any(
            self._through_local(home, function, parameter, kind)
            for home, function in functions
            for parameter in _receivers(function, call, argument)
        )

    def _is_launch(self, module: Module, call: ast.Call) -> bool:
        if not isinstance(call.func, ast.Subscript):
            return False
        functions = self._kinds.functions(module, call.func.value)
        return any(statements.is_jit(function) for _, function in functions)

    def _as_decorator(
        self, module: Module, definition: statements.Definition, node: ast.AST, kind: Kind
    ) -> bool:
        if isinstance(node, ast.Call):  # as triton.autotune(CONFIGS) is, so the kernel holds it
            self._note_alias(Variable(module.stem, definition.name), Kind.CODE)
            return False
        return kind >= Kind.FLAT

    def _stored(self, module: Module, target: ast.expr, kind: Kind) -> bool:
        match target:
            case ast.Tuple(parts) | ast.List(parts):
                return any(self._stored(module, each, kind) for each in parts)
            case ast.Starred(inner):
                return self._stored(module, inner, kind)
            case ast.Name(name) if scope := module.scope_of(target):
                return self._through_local(module, scope, name, kind)
            case ast.Name(name) if not _is_class_attribute(module, target):
                self._note_alias(Variable(module.stem, name), kind)
                return False
        return kind >= Kind.FLAT

    def _through_local(self, module: Module, scope: ast.AST, name: str, kind: Kind) -> bool:
        if (scope, name, kind) in self._followed or statements.is_jit(scope):
            return False
        self._followed.add((scope, name, kind))
        uses = statements.names_in(scope).get(name, ())
        return any(self._follow(module, each, kind) for each in uses if is_read(module, each))


def _is_unpacked(node: ast.AST, keys: list[ast.expr | None], values: list[ast.expr]) -> bool:
    return any(key is None and value is node for key, value in zip(keys, values, strict=True))


def _of_item(kind: Kind) -> Kind:
    return Kind.CODE if kind == Kind.FLAT else kind


def _of_holder(kind: Kind) -> Kind:
    return Kind.DATA if kind == Kind.FLAT else kind


def is_read(module: Module, node: ast.Name | ast.Attribute) -> bool:
    """Return whether the node's value is read, as it also is on the left of `+=`."""
    return isinstance(node.ctx, ast.Load) or isinstance(module.parents[node], ast.AugAssign)


def is_never_a_module(module: Module, node: ast.expr) -> bool:
    """Return whether the node is called or indexed, as no module can be.

    After `from .scan import scan` in a package, `scan` may mean the function or its module.
    """
    match module.parents[node]:
        case ast.Call(used) | ast.Subscript(used):
            return used is node
    return False


def holders(module: Module, node: ast.expr) -> list[ast.expr]:
    """Return the reads of the local variable that the node is assigned to, or else the node."""
    match module.parents[node]:
        case ast.Assign([ast.Name(name) as target]) if scope := module.scope_of(target):
            return [each for each in statements.names_in(scope)[name] if is_read(module, each)]
    return [node]


def _is_class_attribute(module: Module, node: ast.AST) -> bool:
    scopes = (each for each in module.around(node) if isinstance(each, statements.Definition))
    return isinstance(next(scopes, None), ast.ClassDef)


def _receivers(function: statements.Function, call: ast.Call, argument: ast.AST) -> list[str]:
    """Return the parameters that may get an argument, which is a keyword or an expression."""
    everyone = [each.arg for each in ast.walk(function.args) if isinstance(each, ast.arg)]
    if isinstance(argument, ast.keyword):
        return [argument.arg] if argument.arg in everyone else everyone
    positional = [each.arg for each in (*function.args.posonlyargs, *function.args.args)]
    index = next(index for index, each in enumerate(call.args) if each is argument)
    is_unpacked = any(isinstance(each, ast.Starred) for each in call.args[: index + 1])
    return everyone if is_unpacked or index >= len(positional) else [positional[index]]
