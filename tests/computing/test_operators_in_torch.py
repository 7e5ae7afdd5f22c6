"""Operators under PyTorch's autograd, compiler and tracers."""

import sys

import pytest
from support.optional import needs_module

torch = needs_module("torch")
close = torch.testing.assert_close
pytestmark = pytest.mark.usefixtures("short_cuts")


def test_values_and_gradients(ops, rand):
    x, y = rand(5, 7, grad=True, dtype=torch.double), rand(7, 5, grad=True, dtype=torch.double)
    assert torch.autograd.gradcheck(lambda x, y: ops.multiply(x, y.t(), scale=0.5), (x, y))
    for _ in range(4):
        result = ops.multiply(x, scale=3)
        result += 1  # its backward function does not read it, so it is not saved
        close(torch.autograd.grad(result.sum(), x), (torch.full_like(x, 3),))
        with torch.no_grad():
            assert not ops.multiply(x).requires_grad


def test_complex_gradients(ops, rand):
    def gradient(times_i):
        return torch.autograd.grad((times_i(z) * (3 + 4j) * z).real.sum(), z)

    z = rand(5, grad=True, dtype=torch.complex64)
    close(gradient(ops.times_i), gradient(lambda z: 1j * z))


def test_several_results(ops, rand):
    x = rand(40, grad=True)
    for _ in range(3):
        total, nothing, signs = ops.summary(x)
        close((total, nothing, signs), (x.sum(), None, (x < 0).int()))
        close(torch.autograd.grad(2 * total, x), (torch.full_like(x, 2),))


def test_the_usual_node_keeps_every_rule(ops, rand):
    x, y = rand(3, 3, grad=True), rand(3, 3)
    for _ in range(3):
        close(torch.autograd.grad(ops.multiply(x, y).t(), x, y), (y.t() * y,))
    transposed = (lambda each: each.t().contiguous(), lambda each: each.t())
    with torch.autograd.graph.saved_tensors_hooks(*transposed):
        close(torch.autograd.grad(ops.multiply(x, y).sum(), x), (y,))
    loss = ops.multiply(x, y).sum()
    y += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_the_usual_node_hands_on_the_output_and_checks_the_shape(ops, rand):
    operator = ops.gpu.operator(lambda x: ops.multiply(x, x))
    operator.backward(lambda inputs, output, grad: (output * grad)[:4])
    for _ in range(3):
        x = rand(4, grad=True)
        close(torch.autograd.grad(operator(x).sum(), x), (x * x,))
    with pytest.raises(ValueError, match="returned the shape"):
        operator(rand(5, grad=True)).sum().backward()


def negated_view(y):
    return (torch.complex(torch.ones_like(y), y).conj() * (1 + 2j)).real


@pytest.mark.parametrize("then", [torch.sgn, negated_view])
def test_the_lazy_gradients_that_autograd_makes(ops, rand, then):
    def loss(x):
        return then(ops.multiply(x, scale=3.0)).sum()

    if then is negated_view and torch.__version__ < "2.5":
        pytest.skip("this PyTorch cannot compile the gradient of a complex product")
    x = rand(1, grad=True)
    expected = torch.autograd.grad(then(3 * x).sum(), x)
    for function in (loss, loss, loss, torch.compile(loss, backend="aot_eager", fullgraph=True)):
        close(torch.autograd.grad(function(x), x), expected)
        ops.multiply(x).sum().backward()


def test_a_sparse_gradient(ops, rand):
    x = rand(3, 2, grad=True)
    rows = torch.tensor([1], device=x.device)
    for _ in range(3):
        picked = torch.nn.functional.embedding(rows, ops.multiply(x, scale=2.0), sparse=True)
        assert torch.autograd.grad(picked.sum(), x)[0].tolist() == [[0, 0], [2, 2], [0, 0]]


def test_gradients_that_do_not_exist_are_refused(ops, rand):
    x = rand(4, grad=True)
    with pytest.raises(RuntimeError, match=r"@cube\.backward"):
        ops.cube(x).sum().backward()
    out = rand(4)
    ops.accumulate_quietly(x, out)
    with pytest.raises(RuntimeError, match=r"@accumulate_quietly\.backward"):
        (out * x).sum().backward()
    (first,) = torch.autograd.grad(ops.multiply(x, x).sum(), x, create_graph=True)
    close(first, 2 * x)
    with pytest.raises(RuntimeError, match="second derivative"):
        (first + x).sum().backward()
    plain = ops.multiply(rand(4))
    forward_mode = torch.autograd.forward_ad
    with forward_mode.dual_level(), pytest.raises(RuntimeError, match="forward-mode"):
        ops.multiply(forward_mode.make_dual(plain, plain))
    with pytest.raises(RuntimeError, match=r"torch\.func"):
        torch.func.grad(lambda x: ops.multiply(x).sum())(plain)


def test_a_write_bumps_the_version(ops, rand):
    for _ in range(4):
        saved = rand(4)
        loss = (rand(4, grad=True) * saved).sum()
        ops.accumulate(rand(4), saved)
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            loss.backward()
    with pytest.raises(RuntimeError, match="leaf"):
        ops.accumulate(rand(4), rand(4, grad=True))


def test_a_saved_input_that_changes_is_noticed(ops, rand):
    y = rand(4)
    loss = ops.multiply(rand(4, grad=True), y).sum()
    y += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.parametrize("compiled", [False, True])
def test_gradients_go_through_mutated_arrays(ops, rand, compiled):
    def function(x, y, seen):
        out = y * 3
        ops.accumulate(x, out)
        return (out * out).sum() + ops.double_and_count(x, seen).sum()

    x, y, seen = rand(6, grad=True), rand(6, grad=True), rand(6).zero_()
    if compiled:
        function = torch.compile(function, backend="aot_eager", fullgraph=True)
    expected = torch.autograd.grad(((x + 3 * y) ** 2).sum() + 2 * x.sum(), (x, y))
    close(torch.autograd.grad(function(x, y, seen), (x, y)), expected)
    assert not seen.requires_grad
    close(seen, x.detach())


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("base_has_gradient", [False, True])
def test_gradients_go_through_a_mutated_view(ops, rand, compiled, base_has_gradient):
    def loss(accumulate, x, y):
        base = y * 3
        accumulate(2 * x, base[2:6])
        return (base * base).sum()

    x, y = rand(4, grad=True), rand(8, grad=base_has_gradient)
    inputs = (x, y) if base_has_gradient else (x,)
    expected = torch.autograd.grad(loss(lambda x, out: out.add_(x), x, y), inputs)
    if compiled:
        loss = torch.compile(loss, backend="aot_eager", fullgraph=True)
    for _ in range(3):
        close(torch.autograd.grad(loss(ops.accumulate, x, y), inputs), expected)


@pytest.mark.parametrize("returns_it", [False, True])
@pytest.mark.parametrize("part", [slice(None), slice(2, 5)], ids=["whole", "view"])
def test_gradients_go_through_a_mutated_input_of_a_graph(ops, rand, part, returns_it):
    def function(triple, hidden):
        result = triple(hidden if part == slice(None) else hidden[part])
        return result if returns_it else result * result

    def gradient(function, triple):
        hidden = x * 2
        result = function(triple, hidden)
        return hidden, torch.autograd.grad(result.sum() + hidden.sin().sum(), x)

    x = rand(6, grad=True)
    expected = gradient(function, lambda hidden: hidden.mul_(3))
    compiled = torch.compile(function, backend="aot_eager", fullgraph=True)
    for _ in range(3):
        close(gradient(compiled, ops.triple_in_place), expected)


def test_a_compiled_function_returns_the_mutated_input_itself(ops, rand):
    x = rand(4, grad=True)
    hidden = x * 1
    result = torch.compile(ops.triple_in_place, backend="aot_eager", fullgraph=True)(hidden)
    hidden.mul_(2)
    close((result, *torch.autograd.grad(result.sum(), x)), (6 * x, torch.full_like(x, 6)))


@pytest.mark.parametrize("compiled", [False, True])
def test_views_of_one_base_are_read_and_overwritten(ops, rand, compiled):
    @ops.gpu.operator(mutates=["squares", "triples"])
    def fill(x, squares, triples):
        ops.kernels.product[1, 32](2, 1.0, x, x, squares)
        ops.kernels.product[1, 32](2, 3.0, x, None, triples)
        return squares, triples

    def natively(x, squares, triples):
        x = x.clone()
        return squares.copy_(x * x), triples.copy_(3 * x)

    def loss(fill, x):
        base = x * 1
        fill(base[:2], base[2:4], base[4:6])
        return base.sin().sum()

    fill.backward(lambda inputs, output, grad: (2 * inputs[0] * grad[0] + 3 * grad[1], None, None))
    x = rand(8, grad=True)
    expected = torch.autograd.grad(loss(natively, x), x)
    if compiled:
        loss = torch.compile(loss, backend="aot_eager", fullgraph=True)
    for _ in range(3):
        close(torch.autograd.grad(loss(fill, x), x), expected)


def test_a_gradient_of_none_for_a_view_keeps_that_of_its_base(ops, rand):
    overwrite = ops.gpu.operator(lambda x, out: ops.accumulate(x, out), mutates=["out"])
    overwrite.backward(lambda inputs, output, grad: (grad, None))
    x = rand(4, grad=True)
    base = x * 1
    overwrite(rand(2), base[:2])
    assert torch.autograd.grad(base.sum(), x)[0].tolist() == [0, 0, 1, 1]


def test_a_view_of_a_leaf_is_refused_before_the_write(ops, rand):
    leaf = rand(8, grad=True)
    before = leaf.tolist()
    with pytest.raises(RuntimeError, match="leaf"):
        ops.accumulate(rand(4), leaf[:4])
    assert leaf.tolist() == before


def test_faults_of_a_backward_function(ops, rand):
    operator = ops.gpu.operator(lambda x: ops.multiply(x))
    for backward, message in (
        (lambda inputs, output, grad: grad[None], "returned the shape"),
        (lambda inputs, output, grad: (grad, grad), "for each of its 1 inputs"),
        (lambda inputs, output, grad: ops.accumulate(output, grad), "may write to an array"),
        (lambda inputs, output, grad: grad.mul_(2), "wrote to an array"),
    ):
        operator.backward(backward)
        with pytest.raises((TypeError, ValueError), match=message):
            operator(rand(4, grad=True)).backward(rand(4))


def test_one_graph_serves_every_size(ops, rand):
    from torch._dynamo.testing import CompileCounterWithBackend

    def function(x):
        total, _, _ = ops.summary(ops.multiply(x.t(), x.t(), scale=2.0))
        return total, ops.walk(x.detach()[:, 0], x.shape[0] - 1)

    counter = CompileCounterWithBackend("aot_eager")
    compiled = torch.compile(function, backend=counter, fullgraph=True, dynamic=True)
    for rows, columns in ((5, 3), (90, 7), (33, 40)):
        x = rand(rows, columns, grad=True)
        total, walked = compiled(x)
        close((total, walked), (2 * (x * x).sum(), x[:-1, 0] + 100 * columns))
        close(torch.autograd.grad(total, x), (4 * x,))
    assert counter.frame_count == 1


def test_an_operator_itself_compiles(ops, rand):
    x = rand(5)
    for backend in ("eager", "aot_eager"):
        close(torch.compile(ops.cube, backend=backend, fullgraph=True)(x), x**3)


def test_opcheck(ops, rand):
    for overload, args in (
        (ops.multiply.for_torch(), (rand(3, 4, grad=True).t(), rand(4, 3, grad=True), 2.0)),
        (ops.summary.for_torch(), (rand(9, grad=True),)),
        (ops.accumulate.for_torch(), (rand(4), rand(4))),
        (ops.double_and_count.for_torch(results=1), (rand(4, grad=True), rand(4))),
    ):
        assert set(torch.library.opcheck(overload, args).values()) == {"SUCCESS"}


def test_tensors_without_memory(ops, rand):
    from torch._subclasses import FakeTensorMode

    for _ in range(3):
        ops.kernels.remember[1, 1](5.0)
        x = ops.multiply(rand(3, 4))
    meta = x.to("meta").requires_grad_()
    ops.multiply(meta).sum().backward()
    assert meta.grad.shape == (3, 4) and ops.through_a_variable(meta, 7.0).is_meta
    assert ops.gpu.globals["remembered"].read() == 5
    with FakeTensorMode() as mode:
        _, _, signs = ops.summary(mode.from_tensor(x))
    assert (signs.shape, signs.dtype, signs.device) == (x.shape, torch.int32, x.device)


@pytest.mark.filterwarnings("ignore")
def test_tracers_see_the_call(ops, rand):
    from torch.fx.experimental.proxy_tensor import make_fx

    def function(x):
        return ops.cube(x) + 1

    first, second = rand(4), rand(4)
    function(first)
    for traced in (
        make_fx(function)(first),
        make_fx(function, pre_dispatch=True)(first),
    ):
        close(traced(second), second**3 + 1)
    with pytest.raises(RuntimeError, match=r"Use torch\.export"):
        torch.jit.trace(function, first)


@pytest.mark.parametrize("strict", [False, True])
def test_export(ops, rand, strict):
    class Model(torch.nn.Module):
        def forward(self, x):
            return ops.multiply(x, x)

    sizes = {"x": {0: torch.export.Dim("rows")}}
    program = torch.export.export(Model(), (rand(4, 3),), dynamic_shapes=sizes, strict=strict)
    x = rand(50, 3, grad=True)
    result = program.module()(x)
    close((result, *torch.autograd.grad(result.sum(), x)), (x * x, 2 * x))


def test_an_exported_program_refuses_forward_mode(ops, rand):
    class Model(torch.nn.Module):
        def forward(self, x):
            return ops.multiply(x, scale=2.0) + x

    x = rand(3)
    exported = torch.export.export(Model(), (x,)).module()
    forward_mode = torch.autograd.forward_ad
    with forward_mode.dual_level(), pytest.raises(RuntimeError, match="forward-mode"):
        exported(forward_mode.make_dual(x, x))
    for derive in (lambda x: torch.func.jvp(exported, (x,), (x,)), torch.func.jacfwd(exported)):
        with pytest.raises(RuntimeError, match="forward-mode"):
            derive(x)


def test_a_backward_pass_refuses_forward_mode(ops, rand):
    x = rand(3, grad=True)
    result = ops.multiply(x)
    forward_mode = torch.autograd.forward_ad
    with forward_mode.dual_level(), pytest.raises(RuntimeError, match="forward-mode"):
        torch.autograd.grad(result, x, forward_mode.make_dual(rand(3), rand(3)))


def test_operators_of_one_name_stay_apart(ops, rand):
    def scaler(scale):
        return ops.gpu.operator(lambda x: ops.multiply(x, scale=scale))

    x = rand(3)
    for scale, operator in [(scale, scaler(scale)) for scale in (2.0, 3.0)]:
        close(operator.for_torch()(x), scale * x)


def test_the_compiler_is_not_led_through_all_modules(ops, rand, monkeypatch):
    """It imports more of them as it goes, and would fail on the dictionary that has grown."""
    builder = torch._dynamo.variables.builder.VariableBuilder
    wrap = builder.__call__
    met_modules = []

    def spy(self, value):
        met_modules.append(value is sys.modules)
        return wrap(self, value)

    monkeypatch.setattr(builder, "__call__", spy)
    x = rand(5)
    close(torch.compile(lambda x: ops.cube(x) + 1, backend="eager", fullgraph=True)(x), x**3 + 1)
    assert met_modules and not any(met_modules)
