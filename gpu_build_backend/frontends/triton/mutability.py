"""Classifies a global's value by how it could be changed. An unknown value counts as mutable."""

from __future__ import annotations

import ast
import enum
import sys
from collections.abc import Iterable

from gpu_build_backend.frontends.triton import statements
from gpu_build_backend.frontends.triton.modules import (
    EVERY_NAME,
    LIBRARY,
    Module,
    Project,
    Variable,
)

# These read their arguments, and their results hold no reference to them.
_READERS = frozenset(
    """abs all any bool callable float format hasattr hash id int isinstance issubclass len print
    range repr round str json.dumps os.getenv os.environ.get triton.cdiv triton.next_power_of_2
    warnings.warn""".split()
)
_READING_LIBRARIES = ("math.", "logging.", "packaging.", "os.path.", "torch.")
# Their results hold no mutable value that a kernel could read.
_HANDLES = tuple(
    """ctypes.CDLL enum.auto pathlib.Path re.compile threading.Lock threading.RLock
    triton.runtime.driver.""".split()
)
_ITERATORS = ("iter", "map", "filter", "zip", "enumerate", "reversed", "open")
# Reading their results leaves those as they are. That is not known of the standard library's others.
_MAKERS_OF_DATA = tuple(
    """ast. collections.OrderedDict collections.namedtuple copy. dataclasses. enum. functools.
    importlib. inspect. json. operator. os. platform. sys. types. typing.""".split()
)
_KERNEL_DECORATORS = ("triton.jit", "triton.autotune", "triton.heuristics")
_DECORATOR_LIBRARIES = ("triton.", "torch.", "functools.", "contextlib.", "typing.", "dataclasses.")
READING_METHODS = frozenset("all_kwargs copy count get index items keys values".split())
_CONSTRUCTORS = ("__new__", "__init__", "__post_init__")
_BUILT_IN_DECORATORS = ("staticmethod", "classmethod", "property")


class Kind(enum.IntEnum):
    CONSTANT = 0  # a number, a string, a dtype, an enum, or a constexpr or tuple of those
    CODE = 1  # a function, a kernel or a stateless class, which changes only through its attributes
    FLAT = 2  # a dict, list or set of those, whose items may be handed out
    DATA = 3  # anything else, which any call that gets it may change
    ITERATOR = 4  # reading it may change it, as with an iterator, a queue or a defaultdict


def only_reads(function: str) -> bool:
    """Return whether the library's function of this name leaves its arguments alone."""
    return function in _READERS or function.startswith(_READING_LIBRARIES)


class Kinds:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._known: dict[Variable, Kind] = {}
        # The functions whose results are being looked at, each with the kind of its arguments.
        self._calls: dict[ast.AST, Kind] = {}
        self._closures: set[ast.AST] = set()  # the closures that are being looked at
        self._assignments: dict[object, Kind] = {}  # by the target, and the calls that it is within

    def of(self, variable: Variable) -> Kind:
        if variable.stem == LIBRARY:
            return Kind.CONSTANT
        if variable not in self._known:
            self._known[variable] = Kind.DATA  # ends the recursion of circular definitions
            module = self._project.module(variable.stem)
            if variable.name != EVERY_NAME:
                nodes = ast.walk(module.tree) if variable.name in module.rebound else ()
                declaring = [each for each in nodes if _declares(each, variable)]
                scopes = [*self._project.binders(variable), *declaring]
                calls, self._calls = self._calls, {}  # a global outlives any one call
                self._known[variable] = self._of_name(module, variable.name, scopes)
                self._calls = calls
        return self._known[variable]

    def starts_flat(self, variable: Variable, aliases: tuple[Variable, ...] = ()) -> bool:
        """Return whether the variable is only ever bound to literals of constants or code.

        It may get one through another such variable, whose own changes are followed too.
        """
        if variable.stem == LIBRARY or variable in aliases:
            return False
        module = self._project.module(variable.stem)
        values = []
        for binder in self._project.binders(variable):
            match binder:
                case ast.Assign([ast.Name()], value) | ast.AnnAssign(
                    ast.Name(), _, ast.expr() as value
                ):
                    values.append(value)
                case _:
                    return False
        is_flat = bool(values) and all(
            self._is_flat(module, each, (*aliases, variable)) for each in values
        )
        return is_flat and variable.name not in module.rebound

    def _is_flat(self, module: Module, node: ast.expr, aliases: tuple[Variable, ...]) -> bool:
        match node:
            case ast.IfExp(_, first, second):
                return all(self._is_flat(module, each, aliases) for each in (first, second))
            case ast.Name(name):
                found = self._project.resolve(module.stem, (name,))
                return bool(found) and all(
                    not attributes and self.starts_flat(each, aliases) for each, attributes in found
                )
            case ast.List(items) | ast.Set(items) | ast.Dict(_, items):
                return self._of_all(module, items) <= Kind.CODE
        return False

    def stays_flat(self, module: Module, node: ast.AST) -> bool:
        """Return whether `node` is the `table` of `table[key] = value`, with a constant or code."""
        item = module.parents[node]
        match module.parents[item]:
            case ast.Assign([target], value) if target is item and isinstance(item, ast.Subscript):
                return self._of_value(module, value) <= Kind.CODE
        return False

    def has_own_decorator(self, module: Module, definition: statements.Definition) -> bool:
        """Return whether a decorator might call the definition, or wrap it in state."""
        for decorator in definition.decorator_list:
            name = self._project.library_name(module, statements.callee(decorator))
            if name not in _BUILT_IN_DECORATORS and not name.startswith(_DECORATOR_LIBRARIES):
                return True
        return False

    def of_result(
        self, module: Module, function: statements.Function, arguments: Kind = Kind.DATA
    ) -> Kind:
        """Return the kind of what a function returns, for arguments of at most this kind."""
        if function in self._calls:
            return Kind.DATA
        self._calls[function] = Kind.DATA if function.args.kwarg else arguments
        nodes = [each for each in ast.walk(function) if _function_around(module, each) is function]
        returned = [each.value for each in nodes if isinstance(each, ast.Return) and each.value]
        kind = self._of_all(module, returned)
        del self._calls[function]
        is_generator = any(isinstance(each, ast.Yield | ast.YieldFrom) for each in nodes)
        return Kind.ITERATOR if is_generator else kind

    def _of_name(self, module: Module, name: str, scopes: Iterable[ast.AST]) -> Kind:
        """Return the widest kind among the name's bindings in these statements and functions."""
        kinds = [Kind.CONSTANT]
        for scope in scopes:
            is_function = isinstance(scope, statements.Function) and scope.name != name
            parts = ast.iter_child_nodes(scope) if is_function else [scope]
            found = [pair for part in parts for pair in statements.bindings(part)]
            kinds += [self._of_binding(module, node) for each, node in found if each == name]
        return max(kinds)

    def _of_binding(self, module: Module, node: ast.AST) -> Kind:
        if isinstance(node, ast.alias):
            return Kind.CONSTANT  # what it imports is another variable
        if isinstance(node, ast.ClassDef):
            return self._of_class(module, node)
        if statements.is_jit(node):  # whatever wraps a kernel, its launches leave it as it is
            return Kind.CODE
        if isinstance(node, statements.Function):
            has_state = self._has_state(module, node) or self._remembers(module, node)
            return Kind.DATA if has_state or self.has_own_decorator(module, node) else Kind.CODE
        assignment = module.parents[node]
        if isinstance(assignment, ast.Tuple):
            assignment = module.parents[assignment]
        is_plain = isinstance(assignment, ast.Assign | ast.AnnAssign | ast.AugAssign)
        if not is_plain:
            return Kind.DATA
        key = (node, *map(self._calls.get, module.around(node)))
        if key not in self._assignments:
            self._assignments[key] = Kind.DATA  # ends the recursion of circular assignments
            values = filter(None, [getattr(assignment, "value", None)])
            self._assignments[key] = self._of_all(module, values)
        return self._assignments[key]

    def _of_class(self, module: Module, node: ast.ClassDef) -> Kind:
        """Return a class's kind. It is CODE if its instances and methods cannot change it."""
        bound = [each for part in node.body for _, each in statements.bindings(part)]
        members = [self._of_binding(module, each) for each in bound]
        if any(self._project.library_name(module, each).startswith("enum.") for each in node.bases):
            return Kind.DATA if max(members, default=0) > Kind.CODE else Kind.CONSTANT
        kind = max([self._of_all(module, node.bases), *members])
        is_plain = not node.keywords and not self.has_own_decorator(module, node)
        is_stateless = kind <= Kind.CODE and not any(map(_may_write_to_class, ast.walk(node)))
        return Kind.CODE if is_plain and is_stateless else Kind.DATA

    def _remembers(self, module: Module, function: statements.Function) -> bool:
        """Return whether one of functools' decorators makes the function depend on earlier uses."""
        decorators = map(statements.callee, function.decorator_list)
        names = {self._project.library_name(module, each) for each in decorators}
        if "functools.singledispatch" in names:
            return True
        if names.isdisjoint(("functools.cache", "functools.lru_cache")):
            return False
        # A cached result shows when it was made only if the function reads something that changes.
        paths = statements.read(function)
        read = {
            each.variable for path in paths for each in self._project.resolve(module.stem, path)
        }
        return any(map(self._may_vary, read - {Variable(module.stem, function.name)}))

    def _may_vary(self, variable: Variable) -> bool:
        if variable.stem == LIBRARY:
            return False
        is_rebound = variable.name in self._project.module(variable.stem).rebound
        has_several_values = is_rebound or len(self._project.binders(variable)) > 1
        return has_several_values or self.of(variable) > Kind.CODE

    def _of_all(self, module: Module, nodes: Iterable[ast.expr]) -> Kind:
        return max((self._of_value(module, each) for each in nodes), default=Kind.CONSTANT)

    def _of_value(self, module: Module, node: ast.expr) -> Kind:
        match node:
            case ast.Constant() | ast.JoinedStr() | ast.Compare() | ast.UnaryOp():
                return Kind.CONSTANT
            case ast.Lambda():
                return Kind.DATA if self._has_state(module, node) else Kind.CODE
            case ast.GeneratorExp():
                return Kind.ITERATOR
            case ast.Tuple(parts) | ast.BoolOp(_, parts):
                return self._of_all(module, parts)
            case ast.BinOp(first, _, second) | ast.IfExp(_, first, second):
                return self._of_all(module, [first, second])
            case ast.Call(ast.Attribute(_, "startswith" | "endswith")):
                return Kind.CONSTANT
            case ast.Call(ast.Attribute(text, "lower" | "upper" | "strip")) | ast.Subscript(
                ast.Call(ast.Attribute(text, "split")), ast.Constant()
            ) if self._of_value(module, text) == Kind.CONSTANT:
                return Kind.CONSTANT
            case ast.Call():
                return self._of_call(module, node)
            case ast.Name() | ast.Attribute() if statements.dotted(node):
                return self._of_dotted(module, node)
            case ast.Attribute(whole) | ast.Subscript(whole):
                kind = self._of_value(module, whole)
                return max(kind, Kind.DATA) if kind else kind
            case ast.List(items) | ast.Set(items) | ast.Dict(_, items):
                return max(self._of_all(module, items), Kind.DATA)
        return Kind.DATA

    def _of_dotted(self, module: Module, node: ast.expr) -> Kind:
        path = statements.dotted(node)
        if scope := module.scope_of(statements.root_of(node)):
            if not isinstance(scope, statements.Function):
                return Kind.DATA
            parameters = [each.arg for each in ast.walk(scope.args) if isinstance(each, ast.arg)]
            kind = self._of_name(module, path[0], [scope])
            if path[0] in parameters:
                kind = max(kind, self._calls.get(scope, Kind.DATA))
            return Kind.DATA if kind and path[1:] else kind
        kinds = [Kind.CONSTANT]
        for variable, attributes in self._project.resolve(module.stem, path):
            kind = self.of(variable)
            kinds.append(Kind.DATA if kind and attributes else kind)
        return max(kinds)

    def _of_call(self, module: Module, call: ast.Call) -> Kind:
        name = self._project.library_name(module, statements.callee(call))
        if name in _KERNEL_DECORATORS:
            return Kind.CODE
        if only_reads(name) or name.startswith(_HANDLES):
            return Kind.CONSTANT
        match call.args:
            case [owner, _, *default] if name == "getattr":
                # As `torch.cuda` is, any other part of PyTorch is only a mock.
                if self._project.library_name(module, owner).partition(".")[0] == "torch":
                    return self._of_all(module, default)
            case [ast.GeneratorExp() as choices, *default] if name == "next":
                return self._of_all(module, [*_possible_items(choices), *default])
        arguments = self._of_all(module, [*call.args, *(each.value for each in call.keywords)])
        if name in ("min", "max") or name.endswith(".constexpr"):
            return arguments
        if name in _ITERATORS or _may_change_when_read(name):
            return Kind.ITERATOR
        if any(map(_changes_when_read, self._classes(module, call.func))):
            return Kind.ITERATOR
        kinds = [
            self.of_result(home, function, max(arguments, self._of_defaults(home, function)))
            for home, function in self.functions(module, call.func)
        ]
        return max(kinds, default=Kind.DATA)

    def _classes(self, module: Module, node: ast.expr) -> list[ast.ClassDef]:
        """Return the project's classes that a name may mean, with their bases."""
        waiting = [(module, node)]
        found = []
        for home, name in waiting:
            path = statements.dotted(name)
            for variable, _ in self._project.resolve(home.stem, path) if path else ():
                for binder in self._project.binders(variable):
                    if isinstance(binder, ast.ClassDef) and binder not in found:
                        found.append(binder)
                        owner = self._project.module(variable.stem)
                        waiting += [(owner, base) for base in binder.bases]
        return found

    def _has_state(self, module: Module, function: statements.Function | ast.Lambda) -> bool:
        """Return whether a function has mutable defaults, or captures variables that may change."""
        outer = set(module.around(function)) if _function_around(module, function) else set()
        nodes = list(ast.walk(function)) if outer else []
        if any(isinstance(each, ast.Nonlocal) for each in nodes):
            return True
        names = [each for each in nodes if isinstance(each, ast.Name)]
        captured = [each for each in names if module.scope_of(each) in outer]
        if function in self._closures:
            return True
        self._closures.add(function)
        kind = max(self._of_all(module, captured), self._of_defaults(module, function))
        self._closures.remove(function)
        return kind > Kind.CODE

    def _of_defaults(self, module: Module, function: statements.Function | ast.Lambda) -> Kind:
        defaults = (*function.args.defaults, *function.args.kw_defaults)
        return self._of_all(module, filter(None, defaults))

    def functions(self, module: Module, node: ast.expr) -> list[tuple[Module, statements.Function]]:
        """Return the project's functions that a name means, or none if it may mean anything else."""
        path = statements.dotted(node)
        if not path or module.scope_of(statements.root_of(node)):
            return []
        found = []
        for variable, attributes in self._project.resolve(module.stem, path):
            if variable.stem == LIBRARY or attributes or self.of(variable) > Kind.CODE:
                return []
            home = self._project.module(variable.stem)
            for binder in self._project.binders(variable):
                if not isinstance(binder, statements.Function) or variable.name in home.rebound:
                    return []
                found.append((home, binder))
        return found


def _possible_items(generator: ast.GeneratorExp) -> list[ast.expr]:
    """Return the expressions that give a generator's items: `a` and `b` of `x for x in (a, b)`."""
    match generator.elt, generator.generators:
        case ast.Name(item), [
            ast.comprehension(ast.Name(target), ast.Tuple(items) | ast.List(items))
        ]:
            if item == target:
                return items
    return [generator.elt]


def _may_change_when_read(function: str) -> bool:
    """Return whether a library function's result may be like a queue or a defaultdict."""
    library, dot, _ = function.partition(".")
    is_standard = bool(dot) and library in sys.stdlib_module_names
    return is_standard and not function.startswith(_MAKERS_OF_DATA)


def _changes_when_read(node: ast.ClassDef) -> bool:
    """Return whether an instance may change in a method that looks like a read to its caller."""
    for method in node.body:
        if not isinstance(method, statements.Function) or method.name in _CONSTRUCTORS:
            continue
        decorators = {part for each in method.decorator_list for part in statements.dotted(each)}
        if "cached_property" in decorators:
            return True
        is_implicit = "property" in decorators or method.name.startswith("__")
        if (is_implicit or method.name in READING_METHODS) and any(map(_writes, ast.walk(method))):
            return True
    return False


def _writes(node: ast.AST) -> bool:
    """Return whether the node sets an item or an attribute, or calls a method that may."""
    match node:
        case ast.Attribute(ctx=context) | ast.Subscript(ctx=context):
            return not isinstance(context, ast.Load)
        case ast.Call(ast.Name("next" | "setattr")):
            return True
        case ast.Call(function):
            path = statements.dotted(function)
            return len(path) > 1 and path[-1] not in READING_METHODS and path[0] != "math"
    return False


def _may_write_to_class(node: ast.AST) -> bool:
    """Return whether the node sets an attribute of anything but `self`."""
    match node:
        case ast.Attribute(owner, _, ast.Store() | ast.Del()) | ast.Call(
            ast.Name("setattr"), [owner, *_]
        ):
            path = statements.dotted(owner)
            return path[:1] != ("self",) or "__class__" in path
    return False


def _function_around(module: Module, node: ast.AST) -> ast.AST | None:
    functions = (each for each in module.around(node) if isinstance(each, statements.Function))
    return next(functions, None)


def _declares(node: ast.AST, variable: Variable) -> bool:
    is_function = isinstance(node, statements.Function)
    return is_function and variable.name in statements.declared_global(node)
