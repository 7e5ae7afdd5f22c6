"""swish(x) = x * sigmoid(x), as a PyTorch custom op that autograd and torch.compile can use."""

import torch

from torch_op_sample import kernels


def _elementwise(kernel, *inputs):
    out = inputs[0].new_empty(inputs[0].shape)
    if n := out.numel():
        kernel[(n + 255) // 256, 256](n, *(each.contiguous() for each in inputs), out)
    return out


@torch.library.custom_op("torch_op_sample::swish", mutates_args=())
def swish(x: torch.Tensor) -> torch.Tensor:
    return _elementwise(kernels.forward, x)


@torch.library.custom_op("torch_op_sample::swish_backward", mutates_args=())
def _swish_backward(x: torch.Tensor, dy: torch.Tensor) -> torch.Tensor:
    return _elementwise(kernels.backward, x, dy)


# torch.compile traces with tensors that have no memory, and needs only the result's shape.
swish.register_fake(lambda x: x.new_empty(x.shape))
_swish_backward.register_fake(lambda x, dy: x.new_empty(x.shape))
swish.register_autograd(
    lambda ctx, dy: _swish_backward(*ctx.saved_tensors, dy),
    setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*inputs),
)
