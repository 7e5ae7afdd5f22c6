"""Kernels that use variables or only assert, under JAX, and the host's access to those variables."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from support import projects
from support.optional import needs_module

jax = needs_module("jax")
jnp = jax.numpy
lax = jax.lax


@pytest.fixture
def x(ops):
    with jax.default_device(jax.devices("gpu" if ops.on_gpu else "cpu")[0]):
        yield jnp.ones(3)


@pytest.fixture
def on_cpu(load):
    """For kernels that fail, which would end a GPU's context."""
    load("operators_on_cpu")
    with jax.default_device(jax.devices("cpu")[0]):
        yield sys.modules["operators_on_cpu"]


@jax.jit
def slowly(x):
    """Return x, after work that is still going on when the next statements run."""
    matrix = jnp.full((400, 400), x[0] / 400)
    return x + 0 * jnp.tanh(matrix @ matrix @ matrix).sum()


def counted(ops, function, *args):
    """Return a function's result, and how many tickets it took."""
    ops.gpu.globals["tickets"] = 0
    result = jax.tree.map(lambda each: each.tolist(), function(*args))
    return result, ops.gpu.globals["tickets"].read()


def test_a_kept_launch_without_arrays_runs_in_each_call(ops, x):
    remember = ops.kernels.remember[1, 1]

    @ops.gpu.operator
    def seven(x):
        out = ops.gpu.zeros_like(x, shape=())
        remember(7.0)
        ops.kernels.recall[1, 1](out)
        return out

    for _ in range(3):
        remember(0.0)
    jitted = jax.jit(seven)
    for _ in range(2):
        assert jitted(x) == 7
        ops.gpu.globals["remembered"] = 0


def test_calls_are_not_merged_dropped_or_reordered(ops, x):
    def three(x):
        first = ops.ticket(slowly(x))
        ops.ticket(x)
        return jax.jit(ops.ticket)(x), first

    for function in (three, jax.jit(three)):
        for _ in range(3):
            assert counted(ops, function, x) == ((2, 0), 3)


def test_a_read_of_a_variable_keeps_its_place_among_writes(ops, x):
    store = ops.gpu.operator(lambda x: ops.kernels.remember[1, 1](float(len(x))))

    @ops.gpu.operator
    def fetch(x):
        out = ops.gpu.empty_like(x, shape=())
        ops.kernels.recall[1, 1](out)
        return out

    @jax.jit
    def program(x):
        store(slowly(x))
        first = fetch(x)
        store(x[:2])
        return jnp.stack([first, fetch(x)])

    assert program(x).tolist() == [3, 2]


def test_each_turn_of_a_loop_and_each_element_of_a_vmap_makes_its_own_call(ops, x):
    def draw(_):
        return ops.ticket(x)

    def in_a_while_loop(_):
        return lax.while_loop(lambda last: last < 2, draw, -1.0)

    assert counted(ops, lambda: lax.map(draw, x)) == ([0, 1, 2], 3)
    assert counted(ops, jax.vmap(draw), x) == ([0, 1, 2], 3)
    assert counted(ops, jax.jit(jax.vmap(jax.vmap(ops.ticket))), jnp.ones((2, 2))) == (
        [[0, 1], [2, 3]],
        4,
    )
    assert counted(ops, in_a_while_loop, x) == (2, 3)
    assert counted(ops, lambda: lax.cond(x[0] > 1, draw, lambda _: 7.0, x)) == (7, 0)


def same(function):
    return function


@pytest.mark.parametrize(
    ("around_loop", "around_turn", "around_call"),
    [
        (same, same, same),
        (jax.jit, same, jax.jit),
        (same, jax.checkpoint, same),
        (jax.checkpoint, same, same),
        (jax.checkpoint, jax.checkpoint, jax.jit),
        (same, same, jax.checkpoint),
    ],
)
def test_a_gradient_sees_the_same_draws_as_its_value(ops, x, around_loop, around_turn, around_call):
    """JAX moves what does not vary out of a loop, and a checkpoint computes things again."""

    def loss(weight):
        def turn(total, _):
            return total + weight * around_call(ops.ticket)(x) ** 2, None

        return lax.scan(around_turn(turn), 0.0, length=4)[0]

    assert counted(ops, jax.value_and_grad(around_loop(loss)), 2.0) == ((28, 14), 4)


def test_effects_of_a_backward_function_and_of_a_rule_for_tangents(ops, x):
    operator = ops.gpu.operator(lambda x: ops.multiply(x))

    @operator.backward
    def backward(inputs, output, grad):
        ops.kernels.remember[1, 1](5.0)
        out = ops.gpu.empty_like(grad, shape=())
        ops.kernels.recall[1, 1](out)
        return grad * out + ops.ticket(grad)

    twice = jax.grad(lambda x: operator(operator(x)).sum())
    for function in (twice, jax.jit(twice)):
        assert counted(ops, function, x) == ([26] * 3, 2)

    louder = jax.custom_jvp(lambda x: ops.at_volume(x))
    louder.defjvp(lambda inputs, tangents: (louder(*inputs) + ops.ticket(x), 3 * tangents[0]))
    assert counted(ops, jax.value_and_grad(lambda x: louder(x).sum()), x) == ((3, [3] * 3), 1)


def test_only_calls_with_effects_have_any(ops, x):
    assert not jax.make_jaxpr(jax.grad(lambda x: ops.multiply(x, x).sum()))(x).effects
    assert jax.make_jaxpr(ops.at_volume)(x).effects
    unused = jax.jit(lambda x: (ops.cube(x), x)[1])
    assert "custom_call" not in unused.lower(x).as_text()


def test_an_operator_that_only_asserts_runs(on_cpu):
    def checked(x):
        on_cpu.at_least(x, 0.0)
        return (2 * x).sum()

    def in_a_loop(x):
        return lax.scan(lambda total, each: (total + checked(each), None), 0.0, x)[0]

    good = jnp.ones(2)
    for function in (
        checked,
        jax.jit(checked),
        jax.jit(lambda x: checked(slowly(x))),
        jax.grad(checked),
        jax.jit(jax.grad(jax.checkpoint(checked))),
        jax.jit(jax.vmap(checked)),
        jax.jit(jax.grad(in_a_loop)),
    ):
        with pytest.raises(Exception, match=r"stop_below.*>= least"):
            jax.block_until_ready(function(-good))
        with suppress(on_cpu.gpu.Error):  # it reports a jitted call's fault too
            on_cpu.gpu.synchronize()
        jax.block_until_ready(function(good))
        on_cpu.gpu.synchronize()


def test_a_fault_that_no_result_carries_is_not_lost(on_cpu):
    good = jnp.ones(2)
    check = jax.jit(on_cpu.at_least, static_argnums=1)
    for _ in range(2):
        with pytest.raises(on_cpu.gpu.Error, match="stop_below"):
            on_cpu.at_least(slowly(good), 2.0)
        on_cpu.gpu.synchronize()
        with suppress(jax.errors.JaxRuntimeError):  # if XLA runs it at once
            check(slowly(good), 2.0)
        check(good, 0.0)
        with pytest.raises(on_cpu.gpu.Error, match="stop_below"):
            on_cpu.gpu.synchronize()
        assert on_cpu.at_volume(good).tolist() == [1, 1]


def test_the_host_waits_for_xla_before_it_uses_a_variable(ops, x):
    for function in (ops.at_volume, jax.jit(lambda x: ops.at_volume(slowly(x)))):
        results = []
        for volume in (1, 2, 3):
            ops.gpu.globals["volume"] = volume
            results.append(function(slowly(x)))
        assert [each[0] for each in results] == [1, 2, 3]
    tickets = ops.gpu.globals["tickets"]
    placed = jax.device_put(x, *x.devices())

    def drop_a_ticket(function):
        function(slowly(placed))

    with ThreadPoolExecutor(1) as pool:
        for count, function in enumerate([ops.ticket, jax.jit(ops.ticket)] * 4, start=1):
            pool.submit(drop_a_ticket, function).result()
            assert tickets.read() == count


def test_synchronize_waits_for_calls_without_effects_too(ops, x):
    function = jax.jit(lambda x: ops.cube(slowly(x)))
    for _ in range(3):
        result = function(x)
        ops.gpu.synchronize()
        assert result.is_ready()


def test_a_variable_can_be_read_in_a_trace_and_in_a_callback(on_cpu):
    seen = []

    @jax.jit
    def program(x):
        taken = on_cpu.ticket(x) + on_cpu.gpu.globals["volume"].read()
        jax.debug.callback(lambda _: seen.append(on_cpu.gpu.globals["tickets"].read()), taken)
        return taken

    assert [program(each) for each in (jnp.ones(1), slowly(jnp.ones(1)))] == [1, 2]
    jax.effects_barrier()
    assert seen == [1, 2]


def test_a_script_with_queued_work_ends_with_its_status(ops, site):
    code = f"""
        import {ops.__name__} as ops, jax
        step = jax.jit(lambda a: ops.multiply(jax.numpy.tanh(a @ a)))
        a = jax.numpy.ones((600, 600))
        for _ in range(10):
            a = step(a)
        del a
        raise SystemExit(7)
    """
    env = {"JAX_PLATFORMS": None if ops.on_gpu else "cpu"}
    done = projects.python(code, site(ops.__name__), env=env, check=False, timeout=100)
    assert done.returncode == 7 and "Traceback" not in done.stderr


def test_effects_on_several_devices(site):
    code = """
        import contextlib, jax, numpy as np, operators_on_cpu as ops
        from jax.sharding import AxisType
        rows = jax.P("rows")

        def check(x):
            ops.at_least(x, 0.0)
            return x

        def local(x):
            check(x)
            return ops.at_volume(x)

        def fault(function, x):
            try:
                jax.block_until_ready(function(x))
                ops.gpu.synchronize()
            except Exception as error:
                with contextlib.suppress(ops.gpu.Error):
                    ops.gpu.synchronize()
                return "stop_below" in str(error)

        ops.gpu.globals["volume"] = 2
        for kind in (AxisType.Explicit, AxisType.Auto):
            mesh = jax.make_mesh((2,), ("rows",), axis_types=(kind,))
            x = jax.device_put(np.arange(4, dtype="f4"), jax.NamedSharding(mesh, rows))
            with jax.set_mesh(mesh):
                mapped = jax.shard_map(in_specs=rows, out_specs=rows)
                around = mapped if kind is AxisType.Explicit else lambda function: function
                function = around(local)
                print(function(x), jax.jit(jax.grad(lambda x: (function(x) * x).sum()))(x))
                print(fault(jax.jit(around(check)), x - 1))
        mesh = jax.make_mesh((1, 2), ("one", "rows"), axis_types=(AxisType.Auto,) * 2)
        one = jax.P("one")
        partly = jax.shard_map(local, mesh=mesh, in_specs=one, out_specs=one, axis_names={"one"})
        print(jax.jit(partly)(np.ones(1, "f4")))
        second = jax.device_put(np.ones(1, "f4"), jax.devices()[1])
        gradient = jax.grad(lambda x: local(x).sum())(second)
        print(gradient, gradient.devices() == second.devices())
        try:
            ops.ticket(x)
        except TypeError as error:
            print("ticket" in str(error), "shard_map" in str(error))
    """
    env = {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": 2}
    done = projects.python(code, site("operators_on_cpu"), env=env, timeout=100)
    each = "[0. 2. 4. 6.] [ 0.  4.  8. 12.]\nTrue\n"
    assert done.stdout == f"{each}{each}[2.]\n[2.] True\nTrue True\n"
