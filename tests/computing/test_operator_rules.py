"""The rules that hold at every call of a body, in each library whose arrays have memory."""

import sys

import numpy as np
import pytest
from support.optional import needs_module


@pytest.fixture(params=["numpy", "gpu", "torch", "torch's public API"])
def library(request, monkeypatch):
    if request.param.endswith("API"):
        monkeypatch.setenv("GPU_BUILD_SHORT_CUTS", "0")
    return request.param.partition("'")[0]


@pytest.fixture
def ops(library, load):
    load("operators_on_cpu")
    return sys.modules["operators_on_cpu"]


@pytest.fixture
def numbers(library, ops):
    make = ops.gpu.to_device if library == "gpu" else needs_module(library).asarray
    return lambda count: make(np.arange(count, dtype="f4"))


def values(array):
    return np.asarray(array).tolist()


def with_late_branch(ops, branch, **options):
    """Return an operator that takes this branch only for large arrays."""

    def late(x, y):
        return branch(x, y) if x.shape[0] > 4 else ops.multiply(x, y)

    return ops.gpu.operator(late, **options)


def test_a_late_branch_cannot_write_to_an_input(ops, numbers, load):
    other = load("operators_checked")
    for write in (
        lambda x, y: ops.kernels.add_to[1, 32](5, y, x),
        lambda x, y: other.add_to[1, 32](5, y, x),
        lambda x, y: ops.accumulate(y, x),
        lambda x, y: ops.kernels.product[1, 32](5, 2.0, y, None, x),
    ):
        for mutates in ([], ["y"]):
            operator = with_late_branch(ops, write, mutates=mutates)
            x, y = numbers(5), numbers(5)
            for _ in range(3):
                write(numbers(5), y)
                operator(numbers(2), numbers(2))
            with pytest.raises(TypeError, match=r"may write to 'x', which is not .* of late"):
                operator(x, y)
            assert values(x) == [0, 1, 2, 3, 4]
            write(x, y)  # the rule has ended with the body


def test_a_late_branch_cannot_write_to_a_view_of_an_input(ops, numbers, library):
    if library == "gpu":
        pytest.skip("its arrays have no views")
    for write in (
        lambda x, y: ops.kernels.add_to[1, 32](4, y, x[1:]),
        lambda x, y: ops.accumulate(y[1:], x[1:]),
    ):
        operator = with_late_branch(ops, write)
        x, y = numbers(5), numbers(5)
        for _ in range(3):
            write(numbers(5), y)
            operator(numbers(2), numbers(2))
        with pytest.raises((TypeError, AttributeError), match="late uses __getitem__"):
            operator(x, y)
        assert values(x) == values(y) == [0, 1, 2, 3, 4]


def test_a_late_branch_has_its_results_checked(ops, numbers):
    elsewhere = numbers(5)
    for branch, message in (
        (lambda x, y: x, "an input that is not in its `mutates`"),
        (lambda x, y: (ops.cube(x),) * 2, "one array twice"),
        (lambda x, y: [ops.cube(x)], "late returned list"),
        (lambda x, y: elsewhere, "late returned .* that it has allocated"),
        (lambda x, y: ops.gpu.empty(1, "float32"), "late uses gpu.empty"),
        *([(lambda x, y: x[:2], "late uses __getitem__")] * hasattr(elsewhere, "__getitem__")),
    ):
        operator = with_late_branch(ops, branch)
        for _ in range(3):
            operator(numbers(2), numbers(2))
        with pytest.raises((TypeError, AttributeError), match=message):
            operator(numbers(5), numbers(5))


def test_a_new_size_or_seed_is_not_traced(ops, numbers, library):
    runs = []

    @ops.gpu.operator(mutates=["total"])
    def noisy(x, total, seed: int):
        runs.append(seed)
        return ops.multiply(x, ops.accumulate(x, total))

    def call(seed):
        x = numbers(seed) if library == "gpu" or seed % 2 else numbers(2 * seed)[::2]
        noisy(x, numbers(seed), seed)

    for seed in (1, 2):
        call(seed)
    runs.clear()
    for seed in range(3, 9):
        call(seed)
    assert runs == list(range(3, 9))


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_arguments_that_overlap(ops, numbers):
    @ops.gpu.operator(mutates=["first", "second"])
    def triple_both(first, second):
        ops.triple_in_place(first)
        ops.triple_in_place(second)

    for _ in range(3):
        z = numbers(6)
        ops.accumulate(z[:-1], z[1:])
        assert values(z) == [0, 1, 3, 5, 7, 9]
        ops.accumulate(z, z)
        ops.accumulate(z[:], z[:])
        triple_both(z[:3], z[3:])
        assert values(z) == [0, 12, 36, 60, 84, 108]
        with pytest.raises(
            ValueError, match="triple_both mutates 'first' and 'second', which over"
        ):
            triple_both(z[:4], z[3:])
        assert values(z) == [0, 12, 36, 60, 84, 108]


@pytest.mark.parametrize("library", ["torch"])
def test_tensors_that_overlap_in_two_storages(ops):
    torch = needs_module("torch")
    z = np.arange(6, dtype="f4")
    ops.accumulate(torch.from_numpy(z[:-1]), torch.from_numpy(z[1:]))
    assert values(z) == [0, 1, 3, 5, 7, 9]


def test_an_operator_is_defined_in_a_notebook(library, ops, numbers, load):
    cell = compile("@gpu.operator\ndef cubed(x): return ops.cube(x)", "<cell 1>", "exec")
    scope = {"__name__": "__main__", "gpu": ops.gpu, "ops": ops}
    for _ in range(2):
        exec(cell, scope)
        assert values(scope["cubed"](numbers(3))) == [0, 1, 8]
    with pytest.raises(RuntimeError, match="Set operators = true"):
        exec(cell, {**scope, "gpu": load("elsewhere").gpu})
