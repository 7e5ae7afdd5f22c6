"""Operators under JAX's transformations."""

import ctypes
import importlib
import re
import struct
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import projects
from support.optional import needs_module

jax = needs_module("jax")
jnp = jax.numpy
X = np.linspace(-1, 2, 70, dtype="f4")


def close(ours, theirs):
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, rtol=1e-5, atol=1e-6), ours, theirs)


@pytest.fixture
def x(ops):
    with jax.default_device(jax.devices("gpu" if ops.on_gpu else "cpu")[0]):
        yield jnp.asarray(X)


def test_values_with_and_without_jit(ops, x):
    for function in (ops.cube, jax.jit(ops.cube)):
        result = function(x)
        assert isinstance(result, jax.Array) and result.devices() == x.devices()
        close(result, X**3)
    close(
        jax.jit(lambda x: ops.multiply(X.reshape(7, 10).T, x.reshape(7, 10).T))(x).T.ravel(), X * X
    )
    close(ops.walk(x[::2], 5), X[::2][:5] + 100)
    assert ops.multiply(x[:0]).shape == (0,)
    for zero in (0.0, -0.0):
        assert np.signbit(ops.multiply(x, scale=zero)[-1]) == np.signbit(zero)


def test_zeros_are_new_at_each_call(ops, x):
    twice = jax.jit(lambda x: (ops.summary(x), ops.summary(2 * x)[0]))
    for _ in range(3):
        close(twice(x), ((X.sum(), None, X < 0), 2 * X.sum()))


def test_grad_and_vmap(ops, x):
    def loss(x, y):
        return ops.summary(ops.multiply(ops.multiply(x, y, scale=3.0)))[0]

    with jax.checking_leaks():
        close(jax.grad(loss, (0, 1))(x, x + 1), (3 * (X + 1), 3 * X))
    rows = x.reshape(7, 10)
    batched = jax.jit(jax.vmap(jax.grad(jax.checkpoint(loss), 1), (1, None)))
    close(batched(rows, rows[:, 0]), 3 * rows.T)
    with pytest.raises(RuntimeError, match=r"@cube\.backward"):
        jax.grad(lambda x: ops.cube(x).sum())(x)


def test_a_backward_function_mixes_launches_with_jax(ops, x):
    operator = ops.gpu.operator(lambda x: ops.multiply(x))

    @operator.backward
    def backward(inputs, output, grad):
        total = ops.gpu.zeros_like(grad)
        ops.accumulate(output, total)
        sine = jnp.sin(total)
        ops.kernels.add_to[3, 32](70, sine * grad, total)
        return grad * total + total.sum(0)

    expected = X + np.sin(X)
    close(jax.grad(lambda x: operator(x).sum())(x), expected + expected.sum())


def test_a_write_that_only_other_libraries_would_see_is_refused(ops, x):
    def through_an_operator(inputs, output, grad):
        total = grad * 1
        ops.accumulate(grad, total)
        return total

    def past_a_view(inputs, output, grad):
        total = ops.gpu.zeros_like(grad, shape=(7, 10))
        flat = total.reshape(70)
        ops.accumulate(grad, total)
        return flat

    def before_a_view(inputs, output, grad):
        total = ops.gpu.zeros_like(grad, shape=(7, 10))
        ops.accumulate(grad, total)
        return total.reshape(70)

    def gradient(backward):
        operator.backward(backward)
        return jax.grad(lambda x: operator(x).sum())(x)

    operator = ops.gpu.operator(lambda x: ops.multiply(x))
    with pytest.raises(TypeError, match="did not allocate with"):
        gradient(through_an_operator)
    with pytest.raises(TypeError, match="has taken reshape"):
        gradient(past_a_view)
    close(gradient(before_a_view), np.ones(70))


def test_a_write_through_another_wheels_operator_is_refused(ops, x, load):
    load("operators_checked")
    other = sys.modules["operators_checked"]
    operator = ops.gpu.operator(lambda x: ops.multiply(x))
    operator.backward(lambda inputs, output, grad: other.accumulate(grad, 0 * grad))
    with pytest.raises(TypeError, match="did not allocate with"):
        jax.grad(lambda x: operator(x).sum())(x)


def test_a_launch_in_a_loop_or_a_branch_writes_only_to_an_array_of_its_own(ops, x):
    def gradient(backward):
        operator = ops.gpu.operator(lambda x: ops.multiply(x))
        operator.backward(lambda inputs, output, grad: backward(grad, ops.gpu.zeros_like(grad)))
        return jax.grad(lambda x: operator(x).sum())(x)

    def in_a_loop(grad, total):
        return jax.lax.fori_loop(0, 3, lambda *_: 1 * ops.accumulate(grad, total), grad)

    def in_a_branch(grad, total):
        jax.lax.cond(grad[0] < 0, lambda: ops.kernels.add_to[3, 32](70, grad, total), lambda: None)
        return total

    def with_its_own(grad, total):
        def add(_, so_far):
            return so_far + ops.accumulate(grad, ops.gpu.zeros_like(grad))

        return jax.lax.fori_loop(0, 3, add, 0 * grad)

    for backward in (in_a_loop, in_a_branch):
        with pytest.raises(TypeError, match="would happen just once"):
            gradient(backward)
    close(gradient(with_its_own), np.full(70, 3))


def test_a_new_backward_function_replaces_the_old(ops, x):
    operator = ops.gpu.operator(lambda x: ops.multiply(x))
    for factor in (3, 2):
        operator.backward(lambda inputs, output, grad, factor=factor: factor * grad)
        close(jax.grad(lambda x: operator(x).sum())(x), np.full(70, factor))


def test_complex_gradients(ops, x):
    def gradient(times_i):
        return jax.grad(lambda z: (times_i(z) * (3 + 4j) * z).real.sum())(x + 2j)

    close(gradient(ops.times_i), gradient(lambda z: 1j * z))


def test_loops(ops, x):
    def scanned(x):
        return jax.lax.scan(lambda c, _: (ops.multiply(c, x), None), x, length=3)[0].sum()

    close(jax.jit(jax.value_and_grad(scanned))(x), ((X**4).sum(), 4 * X**3))
    close(jax.lax.fori_loop(0, 20, lambda _, total: ops.accumulate(x, total), x), 21 * X)


def test_an_input_never_changes(ops, x):
    close(ops.accumulate(x, x), 2 * X)
    close(jax.jit(lambda x: (ops.accumulate(x, x), x + 0))(x), (2 * X, X))
    close(x, X)
    close(jax.grad(lambda x: ops.accumulate(x, 2 * x).sum())(x), np.full(70, 3))
    with pytest.raises(TypeError, match="Return 'out' from the body"):
        ops.accumulate_quietly(x, x)


def test_a_launch_with_no_array_is_part_of_the_program(ops, x):
    function = jax.jit(lambda x: ops.through_a_variable(x, 7.0))
    for _ in range(3):
        for _ in range(3):
            ops.kernels.remember[1, 1](1.0)
        ops.gpu.synchronize()
        close(function(x), np.full(1, 7))


def test_a_long_program_follows_its_buffers(ops, x):
    """On a GPU, XLA makes a command buffer of it."""

    @jax.jit
    def chain(x):
        total = x
        for _ in range(12):
            total = ops.accumulate(ops.multiply(x, scale=2.0), total)
        return total

    inputs = [x + step for step in range(8)]
    with ThreadPoolExecutor(4) as pool:
        close(list(pool.map(chain, inputs * 3)), [25 * each for each in inputs * 3])


def test_faults_are_refused_while_tracing(ops, x):
    too_long = ops.gpu.operator(lambda x: ops.gpu.empty_like(x, dtype="float64"))
    for function, message in (
        (lambda x: ops.multiply(x, x[:5]), "needs `n` = 70 elements, and the array has 5"),
        (lambda x: ops.summary(x.astype("int32")), "expects an array of float32"),
        (lambda x: ops.multiply(x, scale=x[0]), "static_argnames"),
        (lambda x: ops.kernels.add_to[1, 1](1, x, x), r"@gpu\.operator"),
        (lambda x: ops.gpu.empty_like(x), r"gpu\.operator"),
        (ops.gpu.operator(lambda x: jnp.sin(x)), "may read shapes"),
        (ops.gpu.operator(lambda x: ops.kernels.recall[1, 1](4096)), "plain address"),
        (ops.gpu.operator(lambda x: ops.kernels.remember[1, 1](1.0)), "drop the launch"),
        (too_long, "jax_enable_x64"),
    ):
        with pytest.raises((TypeError, ValueError), match=message):
            jax.eval_shape(function, x)


def test_element_types_that_xla_would_store_in_less_room_are_refused(ops, x):
    with jax.enable_x64():
        wide = x.astype("float64")
        close(ops.multiply(wide, scale=2.0), 2 * X)
    for function in (ops.multiply, jax.jit(ops.multiply)):
        with pytest.raises(TypeError, match="jax_enable_x64"):
            function(wide)
    like = ops.gpu.operator(lambda x: ops.gpu.zeros_like(x))
    assert not like(x > 0).any()
    with pytest.raises(TypeError, match="packs the elements of int4"):
        like(jnp.zeros(4, "int4"))
    with pytest.raises(TypeError, match="key_data"):
        like(jax.random.key(0))


def test_a_kernels_fault_is_an_error_of_the_call(load):
    load("operators_checked")
    ops = sys.modules["operators_checked"]
    with jax.default_device(jax.devices("cpu")[0]):
        close(ops.cube(jnp.asarray(X)), X**3)
        with pytest.raises(Exception, match=r"add_to.*'out'"):
            ops.accumulate(jnp.ones(40), jnp.ones(8)).block_until_ready()


def test_an_unknown_version_of_the_ffi_is_refused(load, monkeypatch, tmp_path):
    load("operators_on_cpu")
    header = "#define XLA_FFI_API_MAJOR 1\n#define XLA_FFI_API_MINOR 0\n"
    projects.write(tmp_path, {"xla/ffi/api/c_api.h": header})
    monkeypatch.setattr(jax.ffi, "include_dir", lambda: str(tmp_path))
    monkeypatch.setattr(jax.ffi, "gpu_build_handlers", {}, raising=False)
    with jax.default_device(jax.devices("cpu")[0]), pytest.raises(RuntimeError, match=r"has 1\.0"):
        sys.modules["operators_on_cpu"].cube(jnp.ones(1))


@pytest.mark.parametrize("count", [1, 2])
def test_a_launch_goes_to_the_stream_and_device_that_xla_names(
    load, attach, monkeypatch, tmp_path, count
):
    kernels = load("operators")
    driver = attach(kernels, *["sm_90"] * count)
    driver.sizes = [8, 4, 8, 8, 8]
    xla = importlib.import_module(f"{type(kernels.gpu).__module__}.frameworks.xla")
    monkeypatch.setattr(xla, "likely_devices", lambda *_: [])
    monkeypatch.setattr(jax.ffi, "gpu_build_handlers", {}, raising=False)
    targets = {}
    monkeypatch.setattr(jax.ffi, "pycapsule", lambda callback: callback)
    monkeypatch.setattr(
        jax.ffi,
        "register_ffi_target",
        lambda _, target, platform: targets.update({platform: target}),
    )
    program = str(jax.make_jaxpr(sys.modules["operators"].multiply)(X))
    plan = int(re.search(r"'plan', \D*(?:64\()?(\d+)", program)[1])
    source = projects.KERNELS / "xla_call.c"
    library = tmp_path / "xla_call.so"
    projects.run("gcc", "-shared", "-fPIC", "-I", jax.ffi.include_dir(), source, "-o", library)

    def fails(*numbers):
        return ctypes.CDLL(library).call(targets["CUDA"], *map(ctypes.c_uint64, numbers))

    for turn in range(1, 5):
        device, stream, source, result = turn % count, turn << 40, turn << 41, turn << 42
        assert not fails(plan, device, stream, source, result)
        launch = driver.launches[turn - 1]
        assert (launch.device, launch.stream) == (device, stream)
        assert b"".join(launch.args) == struct.pack("<qf3Q", 70, 1, source, 0, result)
    assert len(driver.launches) == 4 and not driver.count("StreamSynchronize")
    assert fails(plan + 1, 0, 0, 0, 0)


def test_the_persistent_cache_serves_another_process(ops, site, tmp_path):
    code = f"""
        import {ops.__name__} as ops, jax, os
        hits = []
        jax.monitoring.register_event_listener(lambda name, **_: hits.append("cache_hits" in name))
        x = jax.device_put(jax.numpy.ones(2))
        scales = os.environ["SCALES"].split()
        print(*[ops.multiply(x, scale=float(each)).tolist()[0] for each in scales], sum(hits) > 1)
        for _ in range(100):
            x = ops.multiply(x, scale=2.0)  # still running at exit
    """
    env = {
        "JAX_COMPILATION_CACHE_DIR": tmp_path,
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": 0,
        "JAX_PLATFORMS": None if ops.on_gpu else "cpu",
    }
    for scales, expected in (("2 3", "2.0 3.0 False\n"), ("5 3 2", "5.0 3.0 2.0 True\n")):
        done = projects.python(code, site(ops.__name__), env=env | {"SCALES": scales}, timeout=100)
        assert done.stdout == expected


def test_several_devices(site):
    code = """
        import jax, numpy as np, operators_on_cpu as ops
        mesh = jax.make_mesh((2,), ("rows",))
        rows, whole = jax.P("rows"), jax.P()
        x = jax.device_put(np.arange(4, dtype="f4"), jax.NamedSharding(mesh, rows))
        def local(x):
            return jax.lax.psum(ops.summary(ops.multiply(x, x))[0], "rows")
        with jax.set_mesh(mesh):
            total, grad = jax.value_and_grad(jax.shard_map(local, in_specs=rows, out_specs=whole))(x)
        print(total, grad, ops.cube(x))
    """
    env = {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": 2}
    done = projects.python(code, site("operators_on_cpu"), env=env)
    assert done.stdout == "14.0 [0. 2. 4. 6.] [ 0.  1.  8. 27.]\n"


def test_gradients_of_arrays_that_are_spread_unlike_each_other(site):
    code = """
        import jax, numpy as np, operators_on_cpu as ops
        mesh = jax.make_mesh((2,), ("rows",))
        rows, whole = jax.P("rows"), jax.P()
        x = jax.device_put(np.arange(4, dtype="f4"), jax.NamedSharding(mesh, rows))
        with jax.set_mesh(mesh):
            mapped = jax.shard_map(ops.multiply, in_specs=(rows, whole), out_specs=rows)
            for function, weight in ((mapped, [5.0, 7.0]), (ops.multiply, [5.0, 7.0, 5.0, 7.0])):
                gradients = jax.grad(lambda x, weight: function(x, weight).sum(), (0, 1))
                print(*gradients(x, jax.numpy.array(weight)))
    """
    env = {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": 2}
    done = projects.python(code, site("operators_on_cpu"), env=env)
    assert done.stdout == "[5. 7. 5. 7.] [2. 4.]\n[5. 7. 5. 7.] [0. 1. 2. 3.]\n"
