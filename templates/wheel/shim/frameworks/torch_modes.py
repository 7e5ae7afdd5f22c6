"""Tells what PyTorch is doing around a call. Each use of its private names is here."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from .definitions import Definition

# True if a tracer, a mode or a transform would miss a launch. It is text so that the fast path can
# include it.
IS_WATCHED = """
    count_modes()
    or is_transformed()
    or is_tracing()
    or forward_mode._current_level >= 0
    or (has_function_mode() and count_early_modes())
"""
# True if a tensor's values differ from those in its memory. Autograd itself makes such gradients.
IS_LAZY = "each.is_sparse or each.is_neg() or each.is_conj() or each._is_zerotensor()"


class Modes:
    def __init__(self, torch: Any) -> None:
        self.torch = torch
        self.plain_types = frozenset((torch.Tensor, torch.nn.Parameter))
        self.below_autograd = torch._C._AutoDispatchBelowAutograd
        self.share_memory = torch._C._is_alias_of
        self.watchers = {
            "count_modes": torch._C._len_torch_dispatch_stack,
            "is_transformed": torch._C._are_functorch_transforms_active,
            "is_tracing": torch._C._is_tracing,
            "has_function_mode": torch._C._is_torch_function_mode_enabled,
            "count_early_modes": torch._ops._len_torch_dispatch_stack_pre_dispatch,
            "forward_mode": torch.autograd.forward_ad,
        }
        self.is_watched = eval(f"lambda: ({IS_WATCHED})", dict(self.watchers))
        self._is_lazy = eval(f"lambda each: {IS_LAZY}")

    def node(self, name: str, forward: Callable[..., Any], backward: Callable[..., Any]) -> Any:
        methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
        return type(name, (self.torch.autograd.Function,), methods)

    def apply_untransformed(self, node: Any) -> Any:
        """Return the node's `apply`, without the Python wrapper that only torch.func needs."""
        base: Any = super(self.torch.autograd.Function, node)
        return base.apply

    def tensors(self, values: Iterable[Any]) -> list[Any]:
        return [each for each in values if isinstance(each, self.torch.Tensor)]

    def are_plain(self, values: Iterable[Any]) -> bool:
        """Return whether kernels may be launched on these values without PyTorch's dispatcher."""
        for each in values:
            if type(each) in self.plain_types:
                if each.is_meta or each.is_neg() or each.is_conj():
                    return False
            elif isinstance(each, self.torch.Tensor):
                return False
        return not self.is_watched()

    def resolved(self, tensor: Any) -> Any:
        """Return the tensor, or a copy with its real values if it is lazy."""
        if tensor is None or not self._is_lazy(tensor):
            return tensor
        return (
            tensor.to_dense() if tensor.is_sparse else tensor.new_empty(tensor.shape).copy_(tensor)
        )

    def is_view(self, tensor: Any) -> bool:
        return tensor is not None and bool(tensor._is_view())

    def is_of_a_leaf(self, tensor: Any) -> bool:
        """Return whether the tensor is a leaf that requires a gradient, or a view of one."""
        base = tensor._base if self.is_view(tensor) else tensor
        return bool(tensor.requires_grad and (tensor.is_leaf or base.is_leaf))

    def need_gradient(self, args: Iterable[Any]) -> bool:
        wanted = any(each.requires_grad for each in self.tensors(args))
        return wanted and bool(self.torch.is_grad_enabled())

    def note_writes(self, definition: Definition, args: Sequence[Any]) -> None:
        """Increment each mutated tensor's version.

        A backward pass then refuses the tensor if it had saved it before the write.
        """
        for at in definition.mutated:
            if args[at] is not None:
                self.torch.autograd.graph.increment_version(args[at])

    def versions(self, tensors: Iterable[Any]) -> list[int]:
        return [each._version for each in tensors if not each.is_inference()]

    def refuse_transforms(self, name: str, args: Iterable[Any]) -> None:
        if self.torch._C._are_functorch_transforms_active():
            raise RuntimeError(
                f"{name} does not run under torch.func or torch.vmap. Use torch.autograd, and a "
                "loop"
            )
        if self.torch._C._is_tracing():
            raise RuntimeError(f"{name} does not run under torch.jit.trace. Use torch.export")
        self.refuse_tangents(name, args)

    def refuse_tangents(self, name: str, args: Iterable[Any]) -> None:
        forward_mode = self.torch.autograd.forward_ad
        if forward_mode._current_level < 0:
            return
        if any(forward_mode.unpack_dual(each).tangent is not None for each in self.tensors(args)):
            raise RuntimeError(f"{name} has no forward-mode gradient. Use backward()")
