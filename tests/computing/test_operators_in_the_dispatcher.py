"""Rules that users register for an operator in PyTorch, and gradients beyond the plain first."""

import pytest
from support.optional import needs_module

torch = needs_module("torch")
close = torch.testing.assert_close
pytestmark = pytest.mark.usefixtures("short_cuts")


def needs(name):
    if not hasattr(torch.library, name):
        pytest.skip(f"this PyTorch has no {name}")
    return getattr(torch.library, name)


def compiled(function):
    return torch.compile(function, backend="aot_eager", fullgraph=True)


@pytest.fixture
def times(ops):
    """An operator whose backward function is made of operators."""

    @ops.gpu.operator
    def times(a, b):
        return ops.multiply(a, b)

    @times.backward
    def _(inputs, output, grad):
        return times(grad, inputs[1]), times(grad, inputs[0])

    return times


@pytest.mark.parametrize("by_name", [False, True])
def test_an_autocast_rule(ops, rand, times, by_name):
    register_autocast = needs("register_autocast")
    outer = ops.gpu.operator(lambda x: times(x, x))
    x = rand(4, dtype=torch.double).float()
    for _ in range(3):
        assert times(x, x).dtype == torch.float32
    name = times.for_torch().name().partition(".")[0] if by_name else times.for_torch()
    register_autocast(name, x.device.type, torch.double)
    with torch.autocast(x.device.type):
        for wrap in (lambda function: function, compiled):
            close(wrap(times)(x, x), x.double() ** 2)
            close(wrap(outer)(x), x * x)  # a body is one operator, whatever it calls
    close(times(x, x), x * x)


def test_an_autocast_rule_for_a_type_that_no_kernel_takes(ops, rand, times):
    x = rand(4, dtype=torch.double).float()
    narrow = x.bfloat16()
    for each in (times, ops.accumulate):
        needs("register_autocast")(each.for_torch(), x.device.type, torch.float32)
    with torch.autocast(x.device.type):
        for wrap in (lambda function: function, compiled):
            close(wrap(times)(narrow, x), narrow.float() * x)
            close(wrap(ops.accumulate)(narrow, x.clone()), narrow.float() + x)
            with pytest.raises(RuntimeError, match=r"accumulate mutates 'out', .* went to a copy"):
                wrap(ops.accumulate)(x, narrow)


@pytest.mark.filterwarnings("ignore:(?s).*Overriding a previously registered kernel")
def test_a_kernel_and_a_gradient_of_the_user(ops, rand, times):
    x = rand(4, grad=True)
    for _ in range(3):
        times(x, x)
    torch.library.register_kernel(times.for_torch(), x.device.type, lambda a, b: a + b)
    for function in (times, times, compiled(times)):
        close(function(x, x), x + x)
    if torch.__version__ >= "2.13":  # older releases refuse to replace a kernel from Python
        square = ops.gpu.operator(lambda x: ops.multiply(x, x))
        square(x)
        torch.library.register_autograd(square.for_torch(), lambda context, grad: 7 * grad)
        close(torch.autograd.grad(square(x).sum(), x), (torch.full_like(x, 7),))


def test_vmap_takes_a_rule_and_is_refused_without(rand, times):
    x = rand(3, 4)
    with pytest.raises(RuntimeError, match=r"times does not run under .*register_vmap"):
        torch.vmap(times)(x, x)
    needs("register_vmap")(times.for_torch(), lambda info, axes, a, b: (times(a, b), 0))
    close(torch.vmap(times)(x, x), x * x)
    with pytest.raises(RuntimeError, match=r"times does not run under torch\.func"):
        torch.func.grad(lambda x: times(x, x).sum())(x)


def test_the_schema_has_the_real_results(ops, rand):
    x = rand(4)
    total, signs = ops.summary.for_torch()(x)
    close((total, signs), (x.sum(), (x < 0).int()))
    close(ops.double_and_count.for_torch()(x, rand(4)), 2 * x)
    close(ops.multiply.for_torch().overloadpacket(x, None, 2.0), [2 * x])
    with pytest.raises(TypeError, match=r"Use summary\.for_torch\(results=2\)"):
        ops.summary.for_torch(results=1)(x)


def test_a_number_of_results_that_depends_on_a_size(ops, rand):
    @ops.gpu.operator(mutates=["seen"])
    def varying(x, seen):
        ops.accumulate(x, seen)
        return (ops.cube(x),) if x.shape[0] > 2 else (ops.cube(x), ops.multiply(x))

    modes = needs_module("torch.utils.flop_counter")
    varying.backward(lambda inputs, output, grad: (grad[0], None))
    for size, grad in ((1, False), (3, False), (2, True), (4, True)):
        x, seen = rand(size, grad=grad), rand(size).zero_()
        with modes.FlopCounterMode(display=False):
            close(varying(x, seen), (x**3,) if size > 2 else (x**3, x))
        close(seen, x.detach())
    torch.library.register_kernel(varying.for_torch(results=1), x.device.type, lambda x, seen: -x)
    with pytest.raises(RuntimeError, match=r"varying\.for_torch\(results=2\) too"):
        compiled(varying)(rand(2), rand(2))


@pytest.fixture
def mesh(rand):
    sharding = needs_module("torch.distributed.tensor")
    if not hasattr(sharding, "DTensor"):
        pytest.skip("this PyTorch has no public DTensor")
    store = needs_module("torch.testing._internal.distributed.fake_pg").FakeStore()
    torch.distributed.init_process_group("fake", rank=0, world_size=2, store=store)  # no socket
    yield torch.distributed.device_mesh.init_device_mesh(rand(1).device.type, (2,))
    torch.distributed.destroy_process_group()


def test_a_sharding_rule(ops, rand, times, mesh):
    from torch.distributed.tensor import DTensor, Partial, Shard
    from torch.distributed.tensor.experimental import register_sharding

    rows = Shard(0)
    register_sharding(times.for_torch())(lambda a, b: [([rows], [rows, rows])])
    register_sharding(ops.summary.for_torch())(lambda x: [([Partial(), rows], [rows])])
    local = rand(2, 3, grad=True)
    for function in (times, compiled(times)):
        x = DTensor.from_local(local, mesh, [rows])
        result = function(x, x).to_local()
        close((result, *torch.autograd.grad(result.sum(), local)), (local * local, 2 * local))
    close(ops.summary(x)[2].to_local(), (local < 0).int())


def test_a_compiled_call_on_dtensors_runs_the_body_once(ops, rand, mesh):
    from torch.distributed.tensor import DTensor, Shard
    from torch.distributed.tensor.experimental import register_sharding

    shapes = []

    @ops.gpu.operator
    def cube(x):
        if isinstance(x, torch.Tensor):  # and not traced
            shapes.append(tuple(x.shape))
        return ops.cube(x)

    register_sharding(cube.for_torch())(lambda x: [([Shard(0)], [Shard(0)])])
    compiled(cube)(DTensor.from_local(rand(2), mesh, [Shard(0)]))
    assert shapes == [(2,)]


def test_a_mutated_dtensor_is_not_redistributed(ops, rand, mesh):
    from torch.distributed.tensor import DTensor, Replicate, Shard
    from torch.distributed.tensor.experimental import register_sharding

    register_sharding(ops.accumulate.for_torch())(lambda x, total: [([], [Shard(0), Shard(0)])])
    x = DTensor.from_local(rand(2), mesh, [Shard(0)])
    for function in (ops.accumulate, compiled(ops.accumulate)):
        total = DTensor.from_local(rand(2).zero_(), mesh, [Shard(0)])
        function(x, total)
        close(total.to_local(), x.to_local())
        with pytest.raises(RuntimeError, match=r"accumulate mutates .* went to a copy"):
            function(x, DTensor.from_local(rand(4), mesh, [Replicate()]))


def test_a_name_that_ends_in_an_underscore(ops, rand, mesh):
    from torch.distributed.tensor import DTensor, Shard
    from torch.distributed.tensor.experimental import register_sharding

    @ops.gpu.operator(mutates=["total"])
    def add_(x, total):
        return ops.accumulate(x, total)

    @ops.gpu.operator(mutates=["total"])
    def add_and_cube_(x, total):
        return ops.cube(add_(x, total))

    rows = Shard(0)
    register_sharding(add_.for_torch())(lambda x, total: [([], [rows, rows])])
    register_sharding(add_and_cube_.for_torch())(lambda x, total: [([rows], [rows, rows])])
    local = rand(2)
    x, total = (DTensor.from_local(local.clone(), mesh, [rows]) for _ in range(2))
    close(add_(x, total).to_local(), 2 * local)
    close(add_and_cube_(x, total).to_local(), (3 * local) ** 3)


def test_a_sharding_follows_each_scalar(ops, rand, mesh, short_cuts):
    from torch.distributed.tensor import DTensor, Partial, Shard
    from torch.distributed.tensor.experimental import register_sharding

    @ops.gpu.operator
    def reduce(x, mode: str, width: float):
        return ops.gpu.zeros_like(x, int(width))

    register_sharding(reduce.for_torch())(
        lambda x, mode, width: [([Partial(mode)], [Shard(0), None, None])]
    )
    x = DTensor.from_local(rand(2), mesh, [Shard(0)])
    assert reduce(x, "sum", 1.0).shape == reduce(x, "sum", 1.5).shape == (1,)
    for mode, width in (("max", 1.0), ("sum", 2.0)):
        if not short_cuts:
            with pytest.raises(RuntimeError, match="Put an int parameter before 'mode'"):
                reduce(x, mode, width)
        else:
            result = reduce(x, mode, width)
            assert (result.placements, result.shape) == ((Partial(mode),), (width,))


def test_an_unused_result_that_is_a_dtensor(ops, rand, times, mesh):
    from torch.distributed.tensor import DTensor, Shard
    from torch.distributed.tensor.experimental import register_sharding

    pair = ops.gpu.operator(lambda x: (ops.multiply(x), ops.multiply(x)))
    pair.backward(lambda inputs, output, grad: grad[0] + grad[1])
    register_sharding(pair.for_torch())(lambda x: [([Shard(0), Shard(0)], [Shard(0)])])
    local = rand(2, grad=True)
    pair(DTensor.from_local(local, mesh, [Shard(0)]))[1].to_local().sum().backward()
    close(local.grad, torch.ones_like(local))


@pytest.mark.filterwarnings("ignore:.*(nested tensors|Sparse CSR)")
def test_what_pytorch_cannot_pass_on_is_named(ops, rand, times):
    x = rand(2, 2)
    for function in (times, ops.multiply):
        for _ in range(2):
            with pytest.raises(RuntimeError, match=r"backward function of .* vectorize=True"):
                torch.autograd.functional.jacobian(function, (x, x), vectorize=True)
            torch.autograd.functional.jacobian(function, (x, x))
    for sparse in (x.to_sparse(), x.to_sparse_csr()):
        with pytest.raises(TypeError, match=r"times: 'b' has torch.sparse.*to_dense"):
            times(x, sparse)
    for layout in (torch.strided, torch.jagged):
        with pytest.raises(TypeError, match=r"multiply: '.*' is nested"):
            ops.multiply(torch.nested.nested_tensor([x, x[:1]], layout=layout, device=x.device))
    with pytest.raises(ValueError, match=r"accumulate: .* lazily negated"):
        ops.accumulate(rand(1), torch.complex(rand(1), rand(1)).conj().imag)

    @ops.gpu.operator
    def seeded(x, seed: int):
        return ops.cube(x)

    with pytest.raises(ValueError, match=r"seeded: 'seed' .* signed 64-bit"):
        seeded(x.to("meta"), 2**63)


def test_a_backward_function_that_launches_takes_no_dtensor(ops, rand, times, mesh):
    from torch.distributed.tensor import DTensor, Shard
    from torch.distributed.tensor.experimental import register_sharding

    register_sharding(times.for_torch())(lambda a, b: [([Shard(0)], [Shard(0), Shard(0)])])
    times.backward(lambda inputs, output, grad: ops.multiply_backward((*inputs, 1.0), None, grad))
    x = DTensor.from_local(rand(2, 3, grad=True), mesh, [Shard(0)])
    with pytest.raises(RuntimeError, match="times cannot take a DTensor's gradient"):
        times(x, x).to_local().sum().backward()


def test_compiled_autograd(ops, rand, times):
    compiled_autograd = needs_module("torch._dynamo.compiled_autograd")
    enable = getattr(compiled_autograd, "_enable", None) or compiled_autograd.enable
    for size in (3, 3, 5):
        x = rand(size, grad=True)
        loss = ops.summary(ops.multiply(ops.triple_in_place(times(x, x)), scale=0.5))[0]
        with enable(torch.compile(backend="aot_eager", fullgraph=True)):
            loss.backward()
        close(x.grad, 3 * x)


def test_higher_derivatives(ops, rand, times):
    @ops.gpu.operator
    def power(x, exponent: int):
        return ops.multiply(x, power(x, exponent - 1) if exponent > 1 else None)

    power.backward(lambda inputs, output, grad: inputs[1] * times(grad, output) / inputs[0])
    x, y = (rand(3, dtype=torch.double).abs().add(1).requires_grad_() for _ in range(2))
    assert torch.autograd.gradgradcheck(lambda x, y: times(x, times(x, y)), (x, y))
    derivative = power(x, 4)
    for expected in (4 * x**3, 12 * x**2, 24 * x):
        (derivative,) = torch.autograd.grad(derivative.sum(), x, create_graph=True)
        close(derivative, expected)


def test_second_derivatives_through_a_mutated_view(ops, rand):
    @ops.gpu.operator(mutates=["out"])
    def add_square(x, out):
        return ops.accumulate(ops.multiply(x, x), out)

    def second(add_square):
        base = x * 1
        add_square(base[:2], base[2:])
        (first,) = torch.autograd.grad(base[2:].sum(), x, create_graph=True)
        return torch.autograd.grad(first.pow(2).sum(), x)

    add_square.backward(lambda inputs, output, grad: (2 * inputs[0] * grad, grad))
    x = rand(4, grad=True)
    close(second(add_square), second(lambda x, out: out.add_(x.clone() ** 2)))


def test_a_launch_in_a_backward_function_is_never_taken_for_a_constant(ops, rand, times, load):
    wheels = {"operators": "operators_by_python", "operators_on_cpu": "operators_checked"}
    other = load(wheels.get(ops.__name__, "operators"))
    for _ in range(3):
        other.add_to[1, 32](4, rand(4), rand(4))

    def backward(kernels, inputs, output, grad):
        share = torch.zeros(4, device=grad.device)
        kernels.add_to[1, 32](4, inputs[0], share)
        return share * grad, None

    x = rand(4, grad=True)
    for kernels in (ops.kernels, other):
        times.backward(lambda *given, kernels=kernels: backward(kernels, *given))
        (first,) = torch.autograd.grad(times(x, x).sum(), x, create_graph=True)
        close(first, x)
        with pytest.raises(RuntimeError, match=r"times has no second derivative, .* launches"):
            (first + x).sum().backward()


def test_a_late_branch_of_a_backward_function_cannot_write(ops, rand, times):
    for write, is_in_time in (
        (lambda grad, x: ops.kernels.add_to[1, 32](5, grad, x), True),
        (lambda grad, x: ops.accumulate(x, grad), True),
        (lambda grad, x: grad[1:].mul_(2), False),
        (lambda grad, x: torch.add(x, x, out=grad), False),
    ):

        @times.backward
        def _(inputs, output, grad, write=write):
            if len(grad) > 4:
                write(grad, inputs[0])
            return grad, None

        for _ in range(3):
            times(rand(2, grad=True), rand(2)).backward(rand(2))
        x, grad = rand(5, grad=True), rand(5)
        before = x.tolist(), grad.tolist()
        with pytest.raises(TypeError, match=r"backward function of times (was given|wrote to)"):
            times(x, rand(5)).backward(grad)
        assert not is_in_time or (x.tolist(), grad.tolist()) == before


def test_a_plain_call_goes_past_the_dispatcher_only_with_short_cuts(rand, times, short_cuts):
    x = rand(4)
    for _ in range(3):
        times(x, x)
    with torch.autograd.profiler.profile() as profile, torch.device(x.device):
        times(x, x)
    assert any("times" in event.name for event in profile.function_events) != short_cuts
