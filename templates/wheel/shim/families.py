"""A kernel with variants, and the shards of large families. Only in wheels that have one."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from io import FileIO  # the builtin open is gone while Python exits
from math import prod
from types import MethodType
from typing import Any, NoReturn

from . import arguments, manifest
from .arrays import View
from .kernel import Kernel, Launchable
from .manifest import Json, Layout, Param
from .modules import Module

MAX_CHOICES = 4096
VARIANTS_IN_A_MESSAGE = 12
ANY_ARRAY = Layout({"kind": "pointer", "size": 8, "const": True, "strided": True})
# A variant is the manifest's own list, since a record for each of thousands would slow the start.
Variant = list[Any]
VALUES, OUTLINE, SHARDS = range(3)


class Shards:
    """Reads the records of each shard when one of its variants is first used."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._unread = dict(enumerate(module.manifest.shards))

    def open(self, number: int) -> None:
        origin = self._module.manifest.origin
        path = origin.path(manifest.IMAGES_FILE)
        with self._module.lock:
            if number not in self._unread:
                return
            try:
                offset, size = self._unread[number]
                with FileIO(path) as file:
                    file.seek(offset)
                    packed = file.read(min(size, manifest.MAX_IMAGE_BYTES))
                keys = json.loads(manifest.unpack_record(packed, manifest.MAX_IMAGE_BYTES))
                self._module.add(self._module.manifest.add(keys))
            except manifest.FAULTS as error:
                raise origin.damaged(path, error) from None
            del self._unread[number]

    def open_all(self) -> None:
        for number in list(self._unread):
            self.open(number)


class Family(Launchable):
    """A kernel with variants, chosen by a call's keywords and its arrays' element types."""

    def __init__(self, module: Module, name: str, shards: Shards, make: Callable[[str], Any]):
        super().__init__(module.name, name)
        keys = module.manifest.families[name]
        self._owner = module
        self._shards = shards
        self._make_kernel = make
        self._variables: list[str] = keys["variables"]
        self._variants: list[Variant] = keys["variants"]
        self._deciding: list[int] = keys["deciding"]  # the parameters whose arrays' types differ
        self._dtypes: dict[str, str] = keys["dtypes"]  # of the values that are well-known types
        self._by_keywords: dict[object, Kernel] = {}
        self._by_call: dict[object, Kernel] = {}

    def __repr__(self) -> str:
        return f"<{self.name}, with {self._described(self._variants)}>"

    def __getitem__(self, shape: Any) -> Callable[..., None]:
        return MethodType(self._call, shape)

    @cached_property
    def variants(self) -> tuple[Kernel, ...]:
        return tuple(map(self._kernel, self._variants))

    @cached_property
    def param_count(self) -> int:
        return self._kernel(self._variants[0]).param_count

    @cached_property
    def params(self) -> tuple[Param, ...]:
        if any(variant[OUTLINE] for variant in self._variants):
            raise AttributeError(self._ask_a_variant("params"))
        return self._kernel(self._variants[0]).params

    @property
    def constants(self) -> NoReturn:
        raise AttributeError(self._ask_a_variant("constants"))

    def handle(self, *args: object, **named: object) -> NoReturn:
        raise TypeError(self._ask_a_variant("handle and resources"))

    occupancy = max_threads = resources = handle

    def variant(self, /, **values: object) -> Kernel:
        """Return the variant with these values. A variable may be left out if the others fix it."""
        key = (*values.items(), *map(type, values.values()))  # members of two enums may be equal
        try:
            return self._by_keywords[key]
        except (KeyError, TypeError):
            pass
        for name in values.keys() - self._variables:
            raise TypeError(
                f"{self.name} has no variable {name!r}. It has: {', '.join(self._variables)}"
            )
        kernel = self._only(self._matching(values))
        _remember(self._by_keywords, key, kernel)
        return kernel

    def _ask_a_variant(self, what: str) -> str:
        keywords = ", ".join(f"{variable}=..." for variable in self._variables)
        return (
            f"each variant of {self.name} has its own {what}. Ask {self.name}.variant({keywords})"
        )

    def _call(self, shape: Any, /, *args: Any, **named: Any) -> None:
        key: list[object] = [*named.items(), *map(type, named.values())]
        try:
            for index in self._deciding:
                value = args[index]
                key += type(value), getattr(value, "dtype", None) or _kinds_inside(value)
            kernel = self._by_call[tuple(key)]
        except (LookupError, TypeError):
            pass
        else:
            return kernel[shape](*args)
        return self._choose_and_call(shape, args, named, tuple(key))

    def _choose_and_call(self, shape: Any, args: Sequence[Any], named: Json, key: object) -> None:
        values = {name: named.pop(name) for name in self._variables if name in named}
        if named:
            try:
                ordered = arguments.in_order(self._signature, args, named)
            except TypeError as error:
                raise TypeError(
                    f"{error}. Its variables are {', '.join(self._variables)}"
                ) from None
            return self._call(shape, *ordered, **values)
        candidates = self._matching(values)
        views: dict[int, View | None] = {}
        if len(candidates) > 1:
            first = self._kernel(candidates[0])
            if len(args) != first.param_count:
                arguments.in_order(self._signature, args, {})
            candidates = self._fitting(candidates, args, views)
        kernel = self._only(candidates)
        if all(hasattr(view.value, "dtype") for view in views.values() if view):
            _remember(self._by_call, key, kernel)
        return kernel[shape](*args)

    @cached_property
    def _signature(self) -> manifest.Signature:
        """Return a signature with the parameter names, which are the same in all variants."""
        signature = self._owner.manifest.signature(self._kernel(self._variants[0]).name)
        signature.name = self.name
        return signature

    def _kernel(self, variant: Variant) -> Kernel:
        for number in variant[SHARDS]:
            self._shards.open(number)
        values = dict(zip(self._variables, variant[VALUES], strict=True))
        kernel: Kernel = self._make_kernel(manifest.variant_name(self.name, values))
        return kernel

    def _matching(self, given: Json) -> list[Variant]:
        found = self._variants
        for name, value in given.items():
            column = self._variables.index(name)
            listed = {variant[VALUES][column] for variant in found}
            is_listed = type(value) in (int, bool, str) and value in listed
            meant = {value} if is_listed else {each for each in listed if self._means(value, each)}
            found = [variant for variant in found if variant[VALUES][column] in meant]
        if not found:
            asked = ", ".join(f"{name}={value!r}" for name, value in given.items())
            raise ValueError(
                f"{self.name} has no variant with {asked}. It has {self._described(self._variants)}"
            )
        return found

    def _means(self, given: Any, listed: object) -> bool:
        """Return whether a given value names a listed one.

        A type may be given as a dtype, and an enumerator without its scope or as a Python enum.
        """
        if not isinstance(listed, str):
            number = getattr(given, "value", given)
            is_number = hasattr(number, "__float__") or hasattr(number, "__index__")
            return is_number and not getattr(number, "shape", None) and bool(number == listed)
        name = getattr(given, "name", None) or getattr(given, "__name__", None) or str(given)
        names = (listed, listed.rpartition("::")[2], self._dtypes.get(listed))
        return name.removeprefix("torch.") in names

    def _fitting(
        self, candidates: list[Variant], args: Sequence[Any], views: dict[int, View | None]
    ) -> list[Variant]:
        """Return the variants whose pointers suit the arrays best.

        The view of each array is added to `views`.
        """
        scores = {}
        for variant in candidates:
            if variant[OUTLINE] not in scores:
                scores[variant[OUTLINE]] = self._score(self._kernel(variant), args, views)
        best = max(scores.values())
        if best >= 0:
            return [variant for variant in candidates if scores[variant[OUTLINE]] == best]
        if not any(views.values()):  # a struct is at fault, and any variant will report it
            return candidates[:1]
        dtypes = " and ".join(dict.fromkeys(str(view.dtype) for view in views.values() if view))
        raise TypeError(
            f"no variant of {self.name} takes these arrays of {dtypes}. "
            f"It has {self._described(self._variants)}"
        )

    def _score(self, kernel: Kernel, args: Sequence[Any], views: dict[int, View | None]) -> int:
        """Return how well the arrays match the types pointed to, or -1 if one does not fit."""
        score = 0
        for index in self._deciding:
            param = kernel.params[index]
            try:
                pointers = list(self._pointers(param.layout, args[index]))
            except (TypeError, ValueError):
                return -1
            for pointer, value in pointers:
                if id(value) not in views:
                    views[id(value)] = self._view(param, value)
                view = views[id(value)]
                if not view or not view.dtype or not pointer.dtypes:
                    continue
                if view.dtype not in pointer.dtypes:
                    return -1
                score += pointer.stride == view.item_size
                score += pointer.dtypes[0] == view.dtype and pointer.stride == view.item_size
        return score

    def _pointers(self, layout: Layout, value: object) -> Iterator[tuple[Layout, Any]]:
        if layout.kind == "pointer":
            yield layout, value
        elif self._owner.pointer_values:
            for member in self._owner.pointer_values(layout, value, 0):
                yield member.layout, member.value

    def _view(self, param: Param, value: object) -> View | None:
        reader = arguments.Arguments(self._owner, self.name)
        reader.add(f"parameter {param.name!r}", ANY_ARRAY, value)
        return reader.uses[0].view if reader.uses else None

    def _only(self, candidates: list[Variant]) -> Kernel:
        if len(candidates) > 1:
            choices = self._choices(candidates)
            missing = " and ".join(f"{name}=" for name in choices if len(choices[name]) > 1)
            raise TypeError(
                f"{self.name} needs {missing} to choose among {self._described(candidates)}"
            )
        return self._kernel(candidates[0])

    def _choices(self, variants: list[Variant]) -> dict[str, list[Any]]:
        columns = zip(*(variant[VALUES] for variant in variants), strict=True)
        pairs = zip(self._variables, columns, strict=True)
        return {name: list(dict.fromkeys(column)) for name, column in pairs}

    def _described(self, variants: list[Variant]) -> str:
        choices = self._choices(variants)
        is_product = prod(map(len, choices.values())) == len(variants)
        count = f"{len(variants)} variant{'' if len(variants) == 1 else 's'}"
        if not is_product and len(variants) <= VARIANTS_IN_A_MESSAGE:
            rows = [zip(self._variables, variant[VALUES], strict=True) for variant in variants]
            listed = [", ".join(f"{name}={value!r}" for name, value in row) for row in rows]
            return f"{count}: {'; '.join(listed)}"
        text = f"{count}: {', '.join(f'{name} in {values}' for name, values in choices.items())}"
        return text if is_product else f"{text}, in the combinations of {self.name}.variants"


def _kinds_inside(value: Any) -> object:
    """Return a key that is equal for structs whose arrays have the same types."""
    members = getattr(value, "gpu_build_pointers", value)
    if not isinstance(members, (tuple, list)):
        is_mapping = hasattr(members, "keys")  # asking Mapping would slow each call
        return (*members, _kinds_inside([*members.values()])) if is_mapping else None
    kinds: list[object] = []
    for each in members:
        kinds += type(each), getattr(each, "dtype", None) or _kinds_inside(each)
    return tuple(kinds)


def _remember(choices: dict[object, Kernel], key: object, kernel: Kernel) -> None:
    try:
        if len(choices) < MAX_CHOICES:
            choices[key] = kernel
    except TypeError:  # a value has no hash
        pass
