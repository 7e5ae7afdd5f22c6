"""Triton's kernels in operators, against fake drivers and with none."""

import importlib
import struct

import pytest
from support.optional import needs_module
from support.triton_launches import SCALE, bump, bumping, form, shifted


@pytest.fixture
def arch():
    return "sm_90"


@pytest.fixture
def k(start_triton):
    return start_triton()


@pytest.fixture
def ops(k):
    return importlib.import_module("..ops", k.__name__)


def test_each_call_launches_once_with_the_code_that_suits_it(k, ops):
    k.fake.sizes = SCALE
    x = k.floats()
    for count in range(1, 9):
        given = x if count % 2 else shifted(x, 1)
        out = ops.scaled(given, 0.5)
        assert len(k.fake.launches) == count and form(k)["#aligned"] == count % 2
        expected = struct.pack("<QQqifQQ", out.address, given.address, 1, *given.shape, 0.5, 0, 0)
        assert b"".join(k.fake.launches[-1].args) == expected


def test_the_real_call_tunes(k, ops):
    x, _, _ = bumping(k)
    _, total = ops.bumped(x)
    assert len(k.fake.launches) > 6 and form(k)["BLOCK"] == 128
    assert set(x.to_host()) == {4} and total.to_host() == 3 * 512


def test_a_body_is_held_to_the_rules_after_a_kernel_has_its_fast_paths(k):
    outer = k.floats()

    def launch(out):
        k.scale[(1,)](out, out, None, 1, 32, 1.0, BLOCK=128)

    for _ in range(4):
        launch(outer)
    with pytest.raises(TypeError, match="neither an argument of the operator"):
        k.gpu.operator(lambda x: launch(outer))(k.floats())
    with pytest.raises(TypeError, match=r"'out' .* may write to 'out'"):
        k.gpu.operator(launch)(k.floats())
    assert len(k.fake.launches) == 4


def compile_for_three_sizes(ops):
    torch = needs_module("torch")
    from torch._dynamo.testing import CompileCounterWithBackend

    def function(x, counts):
        return ops.scaled(x, 3.0), ops.bumped(counts)[1]

    torch.compiler.reset()
    counter = CompileCounterWithBackend("aot_eager")
    compiled = torch.compile(function, backend=counter, fullgraph=True, dynamic=True)
    for n in (512, 77, 4000):
        x = torch.empty(n, device="meta", requires_grad=True)
        result, total = compiled(x, torch.empty(n, device="meta", dtype=torch.int32))
        (gradient,) = torch.autograd.grad(result.sum(), x)
        assert (result.shape, gradient.shape, total.shape) == ((n,), (n,), (1,))
    assert counter.frame_count == 1


@pytest.mark.parametrize("launcher", ["by_python"])
def test_pytorch_traces_one_graph_for_all_sizes_and_runs_nothing(k, ops, tmp_path):
    compile_for_three_sizes(ops)
    assert not k.fake.launches and not (tmp_path / "tuning").exists()


@pytest.mark.no_gpu
def test_pytorch_traces_without_a_gpu(load):
    compile_for_three_sizes(load("triton_by_python", "ops"))


@pytest.fixture
def trace_in_jax(k, monkeypatch):
    """Gives a function that runs the traced launch as XLA would, given the kernel's arrays."""
    jax = needs_module("jax")
    xla = importlib.import_module(f"{type(k.gpu).__module__}.frameworks.xla")
    plans = []
    monkeypatch.setattr(xla, "likely_devices", lambda jax, devices: [devices.pick()])
    monkeypatch.setattr(xla, "handler", lambda jax: xla.Handler.__new__(xla.Handler))
    monkeypatch.setattr(xla.Handler, "hold", lambda self, plan: plans.append(plan))

    def trace(operator, n, dtype):
        jax.eval_shape(operator, jax.ShapeDtypeStruct((n,), dtype))
        (step,) = plans[-1].steps
        return lambda *arrays: step.run(arrays[0].device, [each.address for each in arrays], 0)

    return trace


def test_jax_gets_aligned_code_whose_promise_is_checked_when_it_runs(k, ops, trace_in_jax):
    x, out = k.floats(), k.floats()
    run = trace_in_jax(ops.scaled, 256, "float32")
    run(out, x)
    assert form(k)["#aligned"] == 1 and k.fake.launches[-1].shape[0] == 2
    with pytest.raises(ValueError, match=r"'x' .* aligned to 16 bytes"):
        run(out, shifted(x, 1))
    trace_in_jax(ops.scaled, 77, "float32")(out, shifted(x, 1))
    assert form(k)["#aligned"] == 0 and len(k.fake.launches) == 2


def test_jax_traces_a_backward_function(k, ops, trace_in_jax):
    jax = needs_module("jax")
    trace_in_jax(jax.grad(lambda x: ops.scaled(x).sum()), 256, "float32")(k.floats(), k.floats())
    assert form(k)["#aligned"] == 1 and len(k.fake.launches) == 1


def test_jax_times_nothing_and_takes_a_choice_that_was_made_before(k, ops, trace_in_jax, tmp_path):
    x, total, _ = bumping(k)
    trace_in_jax(ops.bumped, 512, "int32")(x, total)
    assert len(k.fake.launches) == 1 and form(k)["BLOCK"] == 64
    assert not (tmp_path / "tuning").exists()
    bump(k, x, total, n=256)
    trace_in_jax(ops.bumped, 256, "int32")(x, total)
    assert form(k)["BLOCK"] == 128 and k.fake.launches[-1].shape[0] == 2
