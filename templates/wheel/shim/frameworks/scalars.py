"""An operator's parameters that are no arrays: what an annotation means, and the values it takes."""

from __future__ import annotations

import builtins
import enum
import inspect
import numbers
import typing
from collections import ChainMap
from collections.abc import Callable
from typing import Any, NamedTuple

from ..errors import show
from ..values import SYMBOLS

# Types are known by name, since their libraries may be imported only for a type checker.
ELEMENTS = {
    name: element
    for element, names in {
        "int": "int Integral SupportsIndex SupportsInt SymInt integer int32 int64 uint32 uint64",
        "float": "float Real SupportsFloat SymFloat floating float32 float64",
        "bool": "bool bool_ SymBool",
        "number": "Number",  # an int stays an int, and a float a float
        "str": "str LiteralString",
        "dtype": "dtype DTypeLike",
    }.items()
    for name in names.split()
}
NUMBERS = {"int", "float", "bool", "number"}
SEQUENCES = "tuple Tuple list List Sequence Collection Iterable".split()
NO_ARRAYS = "complex bytes dict Dict Mapping set Set frozenset Callable slice range type".split()
ANNOTATIONS = "int, float, bool, str, a Literal, a dtype, a tuple or list of those, or `... | None`"


class StaticList(list[Any]):
    """The value of a parameter that is annotated as a list. Caches use it in their keys."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self))


class Scalar(NamedTuple):
    """The type of a parameter that is no array."""

    elements: tuple[str, ...]  # values of ELEMENTS; several only for a tuple of a fixed length
    container: type | None = None
    has_any_length: bool = False
    is_optional: bool = False
    choices: tuple[Any, ...] = ()  # of a Literal

    def convert(self, value: Any, dtype_of: Callable[[Any], Any]) -> Any:
        """Return the value as the body gets it, or raise TypeError. The result is hashable."""
        if value is None and self.is_optional:
            return None
        if not self.container:
            return self._element(self.elements[0], value, dtype_of)
        if not isinstance(value, (tuple, list, range)):
            raise TypeError(f"expects a tuple or a list, and got {show(value)}")
        elements = self.elements * len(value) if self.has_any_length else self.elements
        if len(elements) != len(value):
            raise TypeError(f"expects {len(elements)} items, and got {len(value)}")
        pairs = zip(elements, value, strict=True)
        return self.container([self._element(element, each, dtype_of) for element, each in pairs])

    def _element(self, element: str, value: Any, dtype_of: Callable[[Any], Any]) -> Any:
        if element == "dtype":
            return _dtype(value, dtype_of)
        plain = _text(value) if element == "str" else number(element, value)
        if self.choices and plain not in self.choices:
            wanted = " or ".join(map(repr, self.choices))
            raise TypeError(f"expects {wanted}, and got {plain!r}")
        return plain


def number(element: str, value: Any) -> Any:
    """Return a number as one of Python's own, and a symbol as it is."""
    kind = type(value).__name__
    if kind in SYMBOLS:
        return value
    if kind in ("bool", "bool_"):
        return {"int": int, "float": float}.get(element, bool)(value)
    if isinstance(value, numbers.Integral) and element in ("int", "number"):
        return int(value)
    if isinstance(value, numbers.Real) and element in ("float", "number"):
        return float(value)
    message = f"expects a Python {element}, and got {show(value)}"
    if hasattr(value, "shape"):
        message += (
            ". Pass its .item(), or name it in jax.jit's static_argnames. A value that is "
            "computed on the device must be an array parameter, with no annotation"
        )
    raise TypeError(message)


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expects a str, and got {show(value)}")
    return str.__str__(value)  # str() gives an enum member's name


def _dtype(value: Any, dtype_of: Callable[[Any], Any]) -> Any:
    if value is None:  # which NumPy would read as float64
        raise TypeError("expects a dtype, and got None")
    try:
        return dtype_of(value)
    except (TypeError, ValueError) as error:
        raise TypeError(f"expects a dtype of its arrays' library, or its name: {error}") from None


class Unresolved:
    """Stands for a name in an annotation's text that exists only for a type checker."""

    def __init__(self, name: str, args: tuple[Any, ...] = ()) -> None:
        self.parts = (name, args)

    def __getattr__(self, name: str) -> Unresolved:
        if name.startswith("_"):
            raise AttributeError(name)
        return Unresolved(name)

    def __getitem__(self, args: Any) -> Unresolved:
        return Unresolved(self.parts[0], args if isinstance(args, tuple) else (args,))

    def __call__(self, *args: object, **named: object) -> Unresolved:
        return self

    def __or__(self, other: object) -> Unresolved:
        return Unresolved("Union", (self, other))

    __ror__ = __or__


class _Names(ChainMap[str, Any]):
    def __missing__(self, name: str) -> Unresolved:
        return Unresolved(name)


class Annotations:
    """Reads the annotations of one function."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._names = _Names(inspect.unwrap(function).__globals__, vars(builtins))

    def scalar(self, parameter: inspect.Parameter) -> Scalar | None:
        """Return the parameter's type, or None for an array. Raise TypeError if it is neither."""
        members = self._members(parameter.annotation)
        given = [each for each in members if each[0] != "NoneType"]
        found = self._of_union(given)
        is_optional = len(given) < len(members) or parameter.default is None
        return found and found._replace(is_optional=is_optional)

    def _members(self, annotation: Any) -> list[tuple[str, tuple[Any, ...]]]:
        """Return the name and the arguments of each type that the annotation allows."""
        name, args = self._parts(annotation)
        if name in ("Annotated", "Final"):
            return self._members(args[0])
        if name == "Optional":
            return [*self._members(args[0]), ("NoneType", ())]
        if name in ("Union", "UnionType"):
            return [member for each in args for member in self._members(each)]
        if name == "Literal" and None in args:
            return [(name, tuple(each for each in args if each is not None)), ("NoneType", ())]
        return [(name, args)]

    def _parts(self, annotation: Any) -> tuple[str, tuple[Any, ...]]:
        annotation = getattr(annotation, "__forward_arg__", annotation)
        if isinstance(annotation, str):
            try:
                return self._parts(eval(annotation, {}, self._names))
            except Exception:  # any text may describe an array
                return "Any", ()
        if isinstance(annotation, Unresolved):
            return annotation.parts
        if annotation is None:
            return "NoneType", ()
        origin = typing.get_origin(annotation) or annotation
        name = getattr(origin, "__name__", "")
        if isinstance(origin, enum.EnumMeta):
            raise TypeError(f"is the enum {name}")
        if name not in ELEMENTS:
            for attribute in ("__value__", "__supertype__"):  # `type X = ...`, and NewType
                if hasattr(origin, attribute):
                    return self._parts(getattr(origin, attribute))
        return name, typing.get_args(annotation)

    def _of_union(self, members: list[tuple[str, tuple[Any, ...]]]) -> Scalar | None:
        names = {name for name, _ in members}
        if names & {"dtype", "DTypeLike"}:  # DTypeLike is a union of many things
            return Scalar(("dtype",))
        if not names or names - {*ELEMENTS, *SEQUENCES, *NO_ARRAYS, "Literal", "Size"}:
            return None
        first, *others = found = [self._of_member(*each) for each in members]
        if not others:
            return first
        if len({bool(each.container) for each in found}) > 1:
            raise TypeError("may be a sequence or a single value")
        element = _common([element for each in found for element in each.elements])
        choices = [each.choices for each in found]
        container = tuple if first.container else None
        merged = sum(choices, ()) if all(choices) else ()
        return Scalar((element,), container, has_any_length=bool(container), choices=merged)

    def _of_member(self, name: str, args: tuple[Any, ...]) -> Scalar:
        if name in ELEMENTS:
            return Scalar((ELEMENTS[name],))
        if name == "Size":
            return Scalar(("int",), tuple, has_any_length=True)
        if name == "Literal":
            kinds = [ELEMENTS.get(type(each).__name__, type(each).__name__) for each in args]
            return Scalar((_common(kinds),), choices=args)
        if name not in SEQUENCES:
            raise TypeError(f"is a {name}")
        container = StaticList if name.lower() == "list" else tuple
        if not args:
            return Scalar(("number",), container, has_any_length=True)
        items = [self._item(each) for each in args if each is not ...]
        elements = tuple(each.elements[0] for each in items)
        _common(list(elements))
        has_any_length = name.lower() != "tuple" or args[-1] is ...
        choices = items[0].choices if len(items) == 1 else ()
        return Scalar(elements, container, has_any_length, choices=choices)

    def _item(self, annotation: Any) -> Scalar:
        found = self._of_union(self._members(annotation))
        if not found or found.container:
            raise TypeError("is a sequence of arrays, sequences or None")
        return found


def _common(elements: list[str]) -> str:
    """Return the one element type that holds all of these."""
    kinds = set(elements)
    if len(kinds) == 1 and kinds <= set(ELEMENTS.values()):
        return elements[0]
    if kinds <= NUMBERS:
        return "number"
    raise TypeError(f"mixes {' and '.join(sorted(kinds))}")
