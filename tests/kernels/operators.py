"""Operators over operators.cu. This file is the __init__.py of the wheels that have them."""

import math

from . import kernels

gpu = kernels.gpu


def over(x):
    n = math.prod(x.shape)
    return n, ((n + 31) // 32, 32)


@gpu.operator
def multiply(x, y=None, *, scale: float = 1.0):
    out = gpu.empty_like(x)
    n, shape = over(x)
    kernels.product[shape](n, scale, x, y, out)
    return out


@multiply.backward
def multiply_backward(inputs, output, grad):
    x, y, scale = inputs
    dx = gpu.empty_like(x)
    n, shape = over(x)
    kernels.product.configure(*shape)(n, 1.0, grad, y, dx)
    return dx * scale, None if y is None else multiply(grad, x, scale=scale), None


@gpu.operator
def cube(x):
    """With a temporary, and with no backward function."""
    return multiply(multiply(x, x), x)


@gpu.operator(mutates=["out"])
def accumulate(x, out):
    n, shape = over(x)
    kernels.add_to[shape](n, x, out)
    return out


@accumulate.backward
def accumulate_backward(inputs, output, grad):
    return grad, grad


@gpu.operator(mutates=["out"])
def accumulate_quietly(x, out):
    accumulate(x, out)


@gpu.operator(mutates=["seen"])
def double_and_count(x, seen):
    accumulate(x, seen)
    return multiply(x, scale=2.0)


@double_and_count.backward
def double_and_count_backward(inputs, output, grad):
    return 2 * grad, None


@gpu.operator
def summary(x):
    total = gpu.zeros_like(x, shape=())
    signs = gpu.empty_like(x, dtype="int32")
    n, shape = over(x)
    kernels.sum_and_sign[shape](n, x, total, signs)
    return total, None, signs


@summary.backward
def summary_backward(inputs, output, grad):
    assert grad[1:] == (None, None)
    return grad[0] + 0 * output[2]


@gpu.operator
def ticket(x):
    """Counts its calls in a variable."""
    out = gpu.empty_like(x, shape=())
    kernels.take_ticket[1, 1](x, out)
    return out


@ticket.backward
def ticket_backward(inputs, output, grad):
    return None


@gpu.operator
def at_volume(x):
    out = gpu.empty_like(x)
    n, shape = over(x)
    kernels.at_volume[shape](n, x, out)
    return out


@at_volume.backward
def at_volume_backward(inputs, output, grad):
    return at_volume(grad)


@gpu.operator
def at_least(x, least: float):
    kernels.stop_below[1, 1](least, x)


@gpu.operator
def walk(x, count: int):
    out = gpu.empty_like(x, shape=count)
    settings = kernels.walk.params[0].new(n=count, x=x, stride=gpu.strides(x)[0], out=out)
    kernels.walk.configure(grid=((count + 31) // 32, 1), block=32)(settings)
    return out


@gpu.operator
def through_a_variable(x, value: float):
    out = gpu.empty_like(x, shape=1)
    kernels.remember[1, 1](value)
    kernels.recall[1, 1](out)
    return out


@gpu.operator(mutates=["x"])
def triple_in_place(x):
    """Its gradient is not the identity, so a backward function that is left out shows."""
    n, shape = over(x)
    kernels.product[shape](n, 3.0, x, None, x)
    return x


@triple_in_place.backward
def triple_in_place_backward(inputs, output, grad):
    return 3 * grad


@gpu.operator
def times_i(x):
    out = gpu.empty_like(x)
    n, shape = over(x)
    kernels.times_i[shape](n, x, out)
    return out


@times_i.backward
def times_i_backward(inputs, output, grad):
    return grad * -1j


@gpu.operator
def draw(x):
    """Its result is the number of draws so far."""
    out = gpu.zeros_like(x, shape=1)
    kernels.draw[1, 1](out)
    return out


@gpu.operator
def check_positive(x):
    n, shape = over(x)
    kernels.check_positive[shape](n, x)
