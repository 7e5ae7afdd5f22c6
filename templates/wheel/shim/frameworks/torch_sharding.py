"""Calls with DTensors, whose dispatch takes every custom operator for a pure function of tensors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from .. import short_cuts
from .definitions import Definition, listed
from .scalars import Scalar
from .torch_compiler import described
from .torch_modes import Modes
from .torch_passing import passed_on

CACHE_KEYS = "_op_dispatcher.sharding_propagator.op_to_schema_info"


class Sharding:
    def __init__(self, modes: Modes, definition: Definition) -> None:
        self._modes = modes
        self._definition = definition
        self._cached: dict[str, object] = {}  # what DTensor's cache has assumed for each key

    def key_cache(self, overload: Any, args: Sequence[Any], trace: Callable[..., Any]) -> None:
        """Keep DTensor from reusing the shapes and placements of a call with other scalars.

        Its cache ignores the scalars before the first int or dtype.
        """
        scalars = [each.scalar for each in self._definition.parameters]
        first = next((at for at, each in enumerate(scalars) if _is_keyed(each)), len(args))
        ignored = [at for at in range(first) if scalars[at]]
        if not ignored:
            return
        arrays = [each for each in self._modes.tensors(args) if hasattr(each, "placements")]
        keys = short_cuts.find(arrays[0], CACHE_KEYS, lambda f: f[overload].static_argnum >= 0)
        if keys:
            keys[overload].static_argnum = 0
            return
        layouts = [(each.device_mesh, each.placements, each.stride()) for each in arrays]
        keyed = [args[at] for at in range(first, len(args)) if scalars[at]]
        key = repr((overload, described(arrays), layouts, keyed))
        # A float is taken for a factor, unless it changes a shape.
        flags = [args[at] for at in ignored if type(args[at]) is not float]
        assumed = (flags, described(listed(trace(args).result)))
        if self._cached.setdefault(key, assumed) != assumed:
            name = self._definition.parameters[ignored[0]].name
            raise RuntimeError(
                f"DTensor would shard {self._definition.name} as in an earlier call with other "
                "scalars, since its cache ignores those before the first int. Put an int "
                f"parameter before {name!r}"
            )

    def call(self, below: Callable[..., Any], *args: Any) -> Any:
        """Go on to DTensor's dispatch, and raise if it has mutated a redistributed copy."""
        returned, shards = passed_on(self._definition, below, args)
        for at in self._definition.mutated:
            if shards and args[at] is not None and self._is_copy(shards[at], args[at]):
                name = self._definition.parameters[at].name
                raise RuntimeError(
                    f"{self._definition.name} mutates {name!r}, and its sharding rule has chosen "
                    f"other placements than {args[at].placements}, so the write went to a copy. "
                    "Redistribute the arguments to placements that the rule lists"
                )
        return returned

    def _is_copy(self, shard: Any, whole: Any) -> bool:
        local = whole.to_local() if hasattr(whole, "placements") else whole
        # A wrapper hides its memory. A compiler has seen plain fake tensors before it wraps them.
        is_bare = type(local) in self._modes.plain_types or type(local).__name__ == "FakeTensor"
        return is_bare and not self._modes.share_memory(shard, local)


def _is_keyed(scalar: Scalar | None) -> bool:
    return bool(scalar and not scalar.container and scalar.elements[0] in ("int", "dtype"))
