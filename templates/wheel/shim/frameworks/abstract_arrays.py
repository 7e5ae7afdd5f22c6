"""Abstract arrays: a shape and an element type, which a body gets while it is traced."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any, NoReturn

from . import Framework, Shape, dense_strides

BINARY = "add sub mul truediv floordiv mod pow matmul and or xor".split()
OTHERS = "neg abs invert lt le gt ge eq ne getitem setitem".split()
OF_VALUES = "bool int float index iter array dlpack".split()
# The attributes that return a view in other libraries, and a copy in JAX.
VIEWS = (
    "__getitem__ T mT diagonal flatten imag ravel real reshape squeeze swapaxes transpose view"
).split()
RULE = (
    "An operator's body may read shapes and element types, allocate with gpu.empty_like, "
    "zeros_like or full_like, launch, and call other operators. Do the rest before or after the call"
)


class Memory:
    """One traced array. Each operator that it is passed to gets its own AbstractArray for it."""

    def __init__(self, framework: Framework, shape: Shape, dtype: Any) -> None:
        self.framework = framework
        self.shape = shape
        self.dtype = dtype
        self.strides = dense_strides(shape)
        self.fill: Any = None  # the number in each element at first, if it is initialised
        self.layouts: set[bool] = set()  # whether each pointer that it was passed to is `strided`
        self.viewed_by = ""  # one of VIEWS, if a backward function has used one on it
        self.value: Any = None  # the framework's array, where there is one


class AbstractArray:
    gpu_build_trace: Any = None  # other wheels' shims recognise an abstract array by this

    def __init__(self, trace: Any, memory: Memory, keeper: str = "") -> None:
        """Wrap `memory`. If the array must not be written, `keeper` describes it for the error."""
        self.gpu_build_trace = trace
        self.memory = memory
        self.keeper = keeper
        self.shape = memory.shape
        self.dtype = memory.dtype
        self.ndim = len(memory.shape)
        self.itemsize = memory.framework.item_size(memory.dtype)

    def __repr__(self) -> str:
        return f"<traced {self.dtype} array of shape {self.shape}>"

    def __len__(self) -> int:
        return operator.index(self.shape[0])

    @property
    def nbytes(self) -> Any:
        return math.prod(self.shape) * self.itemsize

    def __getattr__(self, name: str) -> Any:
        facts = self._facts()
        if name in facts:
            return facts[name]
        if name.startswith("_") or not self.gpu_build_trace.gives_values:
            raise AttributeError(self._refusal(f".{name}"))
        return self._attribute(name)

    def _attribute(self, name: str) -> Any:
        found = getattr(self._value(name), name)
        if name in VIEWS:
            self.memory.viewed_by = name
        return found

    def _facts(self) -> dict[str, Any]:
        """Return the shape and stride attributes, as the caller's library spells them."""
        shape = self.shape
        strides = self.memory.strides
        if self.memory.framework.name != "PyTorch":
            in_bytes = tuple(stride * self.itemsize for stride in strides)
            return {"size": math.prod(shape), "strides": in_bytes}
        return {
            "numel": lambda: math.prod(shape),
            "dim": lambda: self.ndim,
            "element_size": lambda: self.itemsize,
            "size": lambda dim=None: shape if dim is None else shape[dim],
            "stride": lambda dim=None: strides if dim is None else strides[dim],
        }

    def __jax_array__(self) -> Any:
        return self._value("a function of JAX")

    @classmethod
    def __torch_function__(cls, function: Any, *args: object, **named: object) -> NoReturn:
        raise TypeError(f"{function.__name__}() was given an array of an operator's body. {RULE}")

    def _value(self, use: str) -> Any:
        if not self.gpu_build_trace.gives_values:
            raise TypeError(self._refusal(use))
        return self.gpu_build_trace.value_of(self)

    def _refusal(self, use: str) -> str:
        return f"{self.gpu_build_trace.name} uses {use} on an array. {RULE}"


def _forwarder(name: str) -> Callable[..., Any]:
    def forward(abstract: AbstractArray, /, *args: Any, **named: Any) -> Any:
        return abstract._attribute(name)(*args, **named)

    return forward


for _name in [*BINARY, *(f"r{each}" for each in BINARY), *OTHERS, *OF_VALUES]:
    setattr(AbstractArray, f"__{_name}__", _forwarder(f"__{_name}__"))
