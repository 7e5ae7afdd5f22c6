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


def product_of(ops):
    """Return an operator whose backward function is made of operators and jax.numpy."""
    product = ops.gpu.operator(lambda x, y: ops.multiply(x, y))

    @product.backward
    def backward(inputs, output, grad):
        x, y = inputs
        return ops.accumulate(product(grad, y), ops.gpu.zeros_like(x)), grad * output / y

    return product


def test_higher_derivatives(ops, x):
    product = product_of(ops)

    def derivative(function):
        return jax.grad(lambda x: function(x).sum())

    def cube(x):
        return product(product(x, x), x)

    x = x[:4] + 3
    close(derivative(derivative(cube))(x), 6 * x)
    close(jax.jit(derivative(derivative(jax.checkpoint(cube))))(x), 6 * x)
    third = jax.jit(jax.vmap(derivative(derivative(derivative(cube)))))
    np.testing.assert_allclose(third(x.reshape(2, 2)), 6, rtol=1e-4)
    close(jax.jacrev(jax.jacrev(lambda x: cube(x).sum()))(x), np.diag(6 * x))


def test_a_derivative_that_is_missing_names_the_operator_and_the_way_out(ops, x):
    def loss(x):
        return ops.multiply(x, x).sum()

    with pytest.raises(RuntimeError, match=r"function of multiply.*kernel product.*in an operator"):
        jax.grad(lambda x: jax.grad(loss)(x).sum())(x)
    for function in (jax.jacfwd(loss), jax.jit(jax.jacfwd(loss)), jax.hessian(loss)):
        with pytest.raises(TypeError, match=r"multiply has no derivative in forward.*jacrev"):
            function(x)


def test_the_gradient_of_a_vmap(ops, x):
    rows = x.reshape(7, 10)

    def gradients(multiply, accumulate):
        def loss(rows, weight):
            scaled = jax.vmap(multiply, (0, None))(rows, weight)
            totals = jax.vmap(jax.vmap(accumulate, (0, None)), (1, None))(scaled, weight[0])
            return (totals**2).sum()

        return jax.grad(loss, (0, 1))(rows, rows[0])

    expected = gradients(jnp.multiply, jnp.add)
    for ours, theirs in zip(gradients(ops.multiply, ops.accumulate), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4)


def test_outside_jit_a_body_and_its_backward_function_see_the_present(ops, x):
    operator = ops.gpu.operator(lambda x: ops.multiply(x, scale=scale))
    operator.backward(lambda inputs, output, grad: scale * grad)
    for scale in (2.0, 3.0, 2.0):
        for function in (operator, jax.vmap(operator)):
            close(function(x), scale * X)
            close(jax.grad(lambda x, function=function: function(x).sum())(x), np.full(70, scale))


def test_outside_jit_an_operator_follows_a_reload(ops, x):
    ops.gpu.globals["volume"] = 2
    close(ops.at_volume(x), 2 * X)
    importlib.reload(ops.kernels)
    close(ops.at_volume(x), X)
    ops.kernels.gpu.globals["volume"] = 3
    close(ops.at_volume(x), 3 * X)


def test_an_unchanged_call_is_compiled_once_and_old_ones_are_forgotten(ops, x, monkeypatch):
    def calls():
        jax.grad(lambda x: jax.vmap(ops.multiply)(x, x).sum() + ops.multiply(x).sum())(x)
        ops.gpu.operator(lambda x: ops.gpu.full_like(x, float("nan")))(x)

    def note(event, duration, **_):
        compiled.extend([event] * ("backend_compile" in event))

    compiled = []
    jax.monitoring.register_event_duration_secs_listener(note)
    try:
        calls()
        assert compiled
        compiled.clear()
        calls()
        assert not compiled
    finally:
        jax.monitoring.unregister_event_duration_listener(note)

    package = f"{type(ops.gpu).__module__}.frameworks"
    monkeypatch.setattr(sys.modules[f"{package}.jax_primitives"], "MAX_PROGRAMS", 1)
    plans = sys.modules[f"{package}.xla"].handler(jax)._plans
    jitted = jax.jit(lambda x: ops.multiply(x, scale=11.0))
    close(jitted(x), 11 * X)
    count = len(plans)
    scales = [11.0, 12.0, 13.0, 14.0, 12.0]
    close([ops.multiply(x, scale=each) for each in scales], [each * X for each in scales])
    assert len(plans) <= count + 1
    close(jitted(x), 11 * X)


def test_each_kind_of_scalar_reaches_the_body_and_its_backward_function(ops, x):
    @ops.gpu.operator
    def filled(x, start: float | None, shape: tuple[int, ...], mode: str, dtype: np.dtype):
        total = ops.gpu.full_like(x, 5 if start is None else start, shape)
        total = ops.accumulate(x, total) if mode == "add" else total
        return total, ops.gpu.full_like(x, 3, 2, dtype)

    @filled.backward
    def backward(inputs, output, grad):
        x, start, shape, mode, dtype = inputs
        assert (shape, dtype) == ((7, 10), np.dtype("int8"))
        return ops.accumulate(grad[0], ops.gpu.full_like(x, start or 0)) if mode == "add" else None

    for start, mode, value, gradient in (
        (None, "add", X + 5, 1),
        (2, "add", X + 2, 3),
        (2, "", 2, 0),
    ):

        def call(x, start=start, mode=mode):
            return filled(x, start, [7, 10], mode, jnp.int8)

        for total, threes in (call(x), jax.jit(call)(x)):
            close(total.ravel(), np.broadcast_to(value, 70))
            assert (threes.dtype, threes.tolist()) == (np.int8, [3, 3])
        close(jax.grad(lambda x, call=call: call(x)[0].sum())(x), np.full(70, gradient))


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
        (ops.gpu.operator(lambda x: ops.kernels.add_to[1, 1](0, x, None)), "drop the launch"),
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
    plan = int(re.search(r"plan=(\d+)", program)[1])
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
        print(total, grad)
        in_rows = jax.device_put(np.ones((2, 3), "f4"), jax.NamedSharding(mesh, rows))
        for function in (ops.cube, jax.jit(ops.cube), jax.vmap(ops.cube)):
            try:
                function(in_rows)
            except TypeError as error:
                print(str(error).startswith("cube "), "jax.shard_map" in str(error))
        with jax.set_mesh(mesh):
            print(ops.cube(jax.reshard(x, whole)))
        with jax.set_mesh(jax.make_mesh((1,), ("rows",))):
            x = jax.device_put(np.arange(4, dtype="f4").reshape(2, 2), rows)
            for function in (ops.multiply, jax.vmap(ops.multiply)):
                print(jax.grad(lambda x: function(x, x).sum())(x).tolist())
    """
    env = {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": 2}
    done = projects.python(code, site("operators_on_cpu"), env=env)
    assert done.stdout.splitlines() == [
        "14.0 [0. 2. 4. 6.]",
        *["True True"] * 3,
        "[ 0.  1.  8. 27.]",
        *["[[0.0, 2.0], [4.0, 6.0]]"] * 2,
    ]


def test_gradients_of_arrays_that_are_spread_unlike_each_other(site):
    code = """
        import jax, numpy as np, operators_on_cpu as ops
        mesh = jax.make_mesh((2,), ("rows",))
        rows, whole = jax.P("rows"), jax.P()
        x = jax.device_put(np.arange(4, dtype="f4"), jax.NamedSharding(mesh, rows))
        with jax.set_mesh(mesh):
            mapped = jax.shard_map(ops.multiply, in_specs=(rows, whole), out_specs=rows)
            gathered = lambda x, weight: ops.multiply(jax.reshard(x, whole), weight)
            for function, weight in ((mapped, [5.0, 7.0]), (gathered, [5.0, 7.0, 5.0, 7.0])):
                gradients = jax.grad(lambda x, weight: function(x, weight).sum(), (0, 1))
                print(*gradients(x, jax.numpy.array(weight)))
    """
    env = {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": 2}
    done = projects.python(code, site("operators_on_cpu"), env=env)
    assert done.stdout == "[5. 7. 5. 7.] [2. 4.]\n[5. 7. 5. 7.] [0. 1. 2. 3.]\n"
