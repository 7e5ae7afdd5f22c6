"""Operators on arrays that have memory: NumPy's, CuPy's and those of `gpu`. And a body's rules."""

import gc
import pickle
import sys
import threading
import weakref

import numpy as np
import pytest
from support import projects
from support.optional import needs_module

X = np.arange(-3, 67, dtype="f4")


@pytest.fixture
def xp(ops):
    return needs_module("cupy") if ops.on_gpu else np


@pytest.fixture
def on_cpu(load):
    load("operators_on_cpu")
    return sys.modules["operators_on_cpu"]


def test_results_are_of_the_callers_library(ops, xp):
    for dtype in ("f4", "f8") * 3:
        values = X.astype(dtype)
        for make in (xp.asarray, ops.gpu.to_device):
            x = make(values)
            result = ops.cube(x)
            assert type(result) is type(x)
            assert xp.asarray(result).tolist() == (values**3).tolist()


def test_several_results_and_zeros(ops, xp):
    for make in (xp.asarray, ops.gpu.to_device) * 3:
        total, nothing, signs = ops.summary(make(X))
        assert (total.shape, nothing, str(signs.dtype)) == ((), None, "int32")
        assert xp.asarray(total) == X.sum() and xp.asarray(signs).sum() == 3


def test_defaults_keywords_and_empty_arrays(ops, xp):
    x = xp.asarray(X)
    assert ops.multiply(y=x, x=x, scale=np.int8(2)).tolist() == (2 * X * X).tolist()
    assert ops.multiply(x[:0].reshape(0, 4)).shape == (0, 4)
    assert pickle.loads(pickle.dumps(ops.multiply)) is ops.multiply


def test_only_an_input_that_must_be_dense_is_copied(ops, xp):
    x = xp.asarray(X)
    assert ops.multiply(x.reshape(7, 10).T).tolist() == X.reshape(7, 10).T.tolist()
    assert ops.walk(x[::3], 4).tolist() == (X[::3][:4] + 300).tolist()
    with pytest.raises(ValueError, match="contiguous"):
        ops.accumulate(x[:35], x[::2])


def test_a_trace_launches_nothing_and_the_call_launches_once(ops, xp):
    out = xp.zeros(70, "f4")
    assert ops.accumulate(xp.asarray(X), out) is out
    assert out.tolist() == X.tolist()


def test_a_trace_leaves_other_threads_launches_alone(on_cpu):
    out = np.zeros(70, "f4")

    @on_cpu.gpu.operator
    def waits(x):
        launch = on_cpu.kernels.add_to[3, 32]
        other = threading.Thread(target=lambda: on_cpu.kernels.add_to[3, 32](70, X, out))
        other.start()
        other.join()
        launch(70, x, on_cpu.gpu.zeros_like(x))

    waits(X)
    assert out.tolist() == (2 * X).tolist()  # while it was traced, and while it ran


def test_a_trace_takes_a_kept_launch_that_has_a_fast_path(on_cpu):
    remember, add = on_cpu.kernels.remember[1, 1], on_cpu.kernels.add_to[3, 32]
    out = np.zeros(70, "f4")
    for _ in range(3):
        remember(1.0)
        add(70, X, out)

    @on_cpu.gpu.operator
    def adds_to_another_array(x):
        remember(2.0)
        add(70, X, out)

    with pytest.raises(TypeError, match="neither an argument"):
        adds_to_another_array(X)
    assert on_cpu.gpu.globals["remembered"].read() == 1 and out.tolist() == (3 * X).tolist()


def test_a_trace_refuses_a_kernel_of_another_wheel(on_cpu, load):
    other = load("operators_checked")
    with pytest.raises(TypeError, match="remember, a kernel of another wheel"):
        on_cpu.gpu.operator(lambda x: other.remember[1, 1](1.0))(X)
    assert other.gpu.globals["remembered"].read() == 0


def test_an_operator_calls_one_of_another_wheel(on_cpu, load):
    load("operators_checked")
    other = sys.modules["operators_checked"]

    @on_cpu.gpu.operator
    def both(x):
        return on_cpu.multiply(other.cube(x), scale=2.0)

    assert both(X).tolist() == (2 * X**3).tolist()
    assert both(on_cpu.gpu.to_device(X)).to_host().tolist() == (2 * X**3).tolist()


BODIES = {
    "uses __mul__ on an array": lambda ops, x: x * 2,
    r"uses \.sum on an array": lambda ops, x: x.sum(),
    "uses __array__ on an array": lambda ops, x: np.asarray(x),
    "uses __getitem__ on an array": lambda ops, x: x[0],
    "uses gpu.empty": lambda ops, x: ops.gpu.empty(3, "float32"),
    "uses gpu.globals": lambda ops, x: ops.gpu.globals["remembered"].write(1),
    "an input that is not in its `mutates`": lambda ops, x: x,
    "one array twice": lambda ops, x: (ops.cube(x),) * 2,
    "returned int 3": lambda ops, x: 3,
    "'out'.* may write to 'x', which is not in the `mutates`": lambda ops, x: ops.accumulate(x, x),
    "neither an argument": lambda ops, x: ops.multiply(x, X),
    "a stream or a device": lambda ops, x: ops.kernels.remember.configure(1, 1, stream=0)(1.0),
}


@pytest.mark.parametrize("message", BODIES)
def test_what_a_body_may_not_do(on_cpu, message):
    operator = on_cpu.gpu.operator(lambda x: BODIES[message](on_cpu, x))
    x = X.copy()
    for _ in range(2):
        with pytest.raises((TypeError, AttributeError), match=message):
            operator(x)
    assert x.tolist() == X.tolist()


def test_an_empty_first_call_hides_no_fault(on_cpu):
    operator = on_cpu.gpu.operator(lambda x: on_cpu.accumulate_quietly(x, x) if x.size else None)
    operator(X[:0])
    with pytest.raises(TypeError, match="mutates"):
        operator(X.copy())


def test_bad_definitions_and_calls(on_cpu):
    operator = on_cpu.gpu.operator
    for fault, message in (
        (lambda: operator(lambda *x: None), "Name each parameter"),
        (lambda: operator(mutates=["y"])(lambda x: None), "no array 'y'"),
        (lambda: operator(["out"]), "mutates="),
        (lambda: on_cpu.cube.backward(lambda grad: grad), r"\(inputs, output, grad\)"),
        (lambda: on_cpu.multiply(X, 2.0), "'y' expects an array.*annotated"),
        (lambda: on_cpu.multiply(None), "got None for each"),
        (lambda: on_cpu.walk(X, 2.5), "'count' expects a Python int"),
        (lambda: on_cpu.multiply(X, on_cpu.gpu.to_device(X)), "one library at a time"),
    ):
        with pytest.raises(TypeError, match=message):
            fault()


def test_dlpack_lends_an_array_until_its_consumer_lets_go(ops, xp):
    array = ops.gpu.to_device(X.reshape(7, 10))
    lent = xp.from_dlpack(array)
    lent[0, 0] = 99
    assert array.to_host()[0, 0] == 99
    array.__dlpack__()  # which nobody consumes
    alive = weakref.ref(array)
    del array
    ops.gpu.empty(1, "u1")
    assert alive() and lent.tolist()[1] == X[10:20].tolist()
    del lent
    gc.collect()
    ops.gpu.empty(1, "u1")
    assert not alive()


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "complex64"])
def test_dlpack_keeps_the_element_type(ops, dtype):
    values = np.arange(6).astype(dtype)
    lent = needs_module("torch").from_dlpack(ops.gpu.to_device(values)).cpu().numpy()
    assert lent.dtype == dtype and lent.tolist() == values.tolist()


def test_defining_operators_imports_no_framework_and_needs_none(site):
    code = f"""
        import array, sys
        sys.path.insert(0, {str(site("operators_on_cpu"))!r})
        import operators_on_cpu as ops
        print(*array.array("f", ops.cube(ops.gpu.to_device(array.array("f", [2]))).tobytes()))
        print({{"torch", "jax", "cupy", "numpy"}} & set(sys.modules))
    """
    for python in projects.PYTHONS:
        assert projects.python(code, interpreter=python).stdout == "8.0\nset()\n"


def test_the_key_ships_the_part_for_operators_that_are_defined_elsewhere(load, tmp_path):
    with pytest.raises(RuntimeError, match=r"built without operators. Set operators = true"):
        load("elsewhere").gpu.operator(lambda x: None)
    folder = projects.make(tmp_path / "p", project="operators = true")
    installed = projects.install(projects.build(folder), tmp_path / "site")
    assert load("demo", folder=installed).gpu.zeros_like(X, shape=2).tolist() == [0, 0]


@pytest.mark.parametrize("name", ["operators", "operators_by_python"])
def test_no_fast_path_launches_during_a_trace(load, attach, name):
    kernels = load(name)
    driver = attach(kernels, "sm_90")
    ops = sys.modules[name]
    x = ops.gpu.to_device(X)
    for _ in range(4):
        kernels.remember[1, 1](1.0)
        kernels.recall[1, 1](x)
    for _ in range(4):
        driver.launches.clear()
        ops.through_a_variable(x, 2.0)
        assert len(driver.launches) == 2
    driver.launches.clear()
    ops.cube(x)
    assert len(driver.launches) == 2
