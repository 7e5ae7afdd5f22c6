"""What torch.compile may not do to an operator: drop it, merge it, move it, or run an old one."""

import ctypes

import pytest
from support import projects
from support.optional import needs_module

torch = needs_module("torch")
close = torch.testing.assert_close


def compiled(function, backend="aot_eager"):
    return torch.compile(function, backend=backend, fullgraph=True)


def can_order(short_cuts):
    return hasattr(torch.library, "EffectType") or (short_cuts and torch.__version__ >= "2.5")


@pytest.fixture
def ordering(short_cuts):
    if not can_order(short_cuts):
        pytest.skip("this PyTorch cannot order operators")


@pytest.fixture
def variable(ops):
    """Returns operators that write and read one device variable."""

    @ops.gpu.operator
    def remember(x, value: float):
        ops.kernels.remember[1, 1](value)

    @ops.gpu.operator
    def recall(x):
        out = ops.gpu.empty_like(x, shape=1)
        ops.kernels.recall[1, 1](out)
        return out

    return remember, recall


@pytest.mark.parametrize("grad", [False, True])
def test_an_operator_that_only_asserts_or_prints_is_kept(short_cuts, ops, rand, capfd, grad):
    @ops.gpu.operator
    def show(x):
        ops.kernels.show[1, 1](x)

    @compiled
    def function(x):
        show(x + 1)
        ops.check_positive(x)
        show(x + 1)
        return x.sin()

    x = (rand(1) * 0 + 3).requires_grad_(grad)
    result = function(x)
    if grad:
        result.backward()
    ops.gpu.synchronize()
    ctypes.CDLL(None).fflush(None)
    shown = capfd.readouterr().out.count("shown 4\n")
    assert shown == 2 if can_order(short_cuts) else shown
    if not ops.on_gpu:  # where a failed assert would end the context
        with pytest.raises(ops.gpu.Error, match=r"x\[i\] > 0"):
            function((-x).detach().requires_grad_(grad))


@pytest.mark.parametrize("mode", ["no gradient", "gradient", "inference"])
def test_calls_that_use_variables_keep_their_order(ordering, ops, rand, variable, mode):
    remember, recall = variable

    @ops.gpu.operator(mutates=["out"])
    def add_a_draw(out):
        ops.kernels.draw[1, 1](out)

    @compiled
    def function(x, out):
        plain = x.detach()
        before = recall(plain)
        remember(plain, 5.0)
        ops.draw(plain)
        add_a_draw(out)
        return x * torch.cat([before, recall(plain), ops.draw(plain), ops.draw(plain)])

    with torch.inference_mode(mode == "inference"):
        x, out = (rand(4) * 0 + 1).requires_grad_(mode == "gradient"), rand(1).zero_()
        for expected, total in (([0, 5, 3, 4], 2), ([5, 5, 7, 8], 8)):
            result = function(x, out)
            assert (result.tolist(), out.item()) == (expected, total)
            if x.requires_grad:
                assert torch.autograd.grad(result.sum(), x)[0].tolist() == expected


def test_a_backward_function_that_draws(ordering, ops, rand):
    noisy = ops.gpu.operator(lambda x, y: ops.multiply(x))
    noisy.backward(lambda inputs, output, grad: (grad * ops.draw(grad), None))
    x, y = rand(1, grad=True), rand(1)
    function = compiled(lambda x: noisy(x, y) + noisy(x, y))
    assert [torch.autograd.grad(function(x), x)[0].item() for _ in range(2)] == [1 + 2, 3 + 4]


def test_a_checkpoint_does_not_draw_again(ordering, ops, rand):
    checkpoint = needs_module("torch.utils.checkpoint").checkpoint

    def noisy(x):
        return x.exp() * ops.draw(x.detach())

    function = compiled(lambda x: checkpoint(noisy, x, use_reentrant=False))
    x = rand(1, grad=True)
    for count in (1, 2):
        result = function(x)
        close((result, *torch.autograd.grad(result, x)), (count * x.exp(),) * 2)


def test_variables_are_refused_where_calls_cannot_be_ordered(ops, rand, monkeypatch):
    monkeypatch.setenv("GPU_BUILD_SHORT_CUTS", "0")
    monkeypatch.delattr(torch.library, "EffectType", raising=False)
    with pytest.raises(RuntimeError, match=r"draw uses device variables.*torch\.compiler\.disable"):
        compiled(ops.draw)(rand(1))


def test_a_reader_in_a_checkpoint_and_a_branch(ordering, ops, rand, variable):
    _, recall = variable
    checkpoint = needs_module("torch.utils.checkpoint").checkpoint
    ops.kernels.remember[1, 1](2.0)
    x = rand(1, grad=True)

    def scaled(x):
        return x.sin() * recall(x.detach())

    function = compiled(lambda x: checkpoint(scaled, x, use_reentrant=False))
    close(torch.autograd.grad(function(x), x), (2 * x.cos(),))
    x = x.detach()
    close(compiled(lambda x: torch.cond(x.abs().sum() >= 0, scaled, torch.cos, (x,)))(x), scaled(x))


def test_an_operator_without_effects_stays_pure(ops, rand):
    from torch._dynamo.backends.common import aot_autograd

    targets = []

    def record(graph, inputs):
        targets.extend(str(node.target) for node in graph.graph.nodes)
        return graph

    def function(x):
        ops.cube(x)
        return ops.multiply(x)

    compiled(function, aot_autograd(fw_compiler=record))(rand(3))
    assert ["multiply" in each for each in targets if "operators" in each] == [True]
    assert not any("effects" in each for each in targets)


EDITS = """
import torch, operators_on_cpu as ops
from torch._dynamo.utils import counters

@ops.gpu.operator
def ones(x):
    return ops.gpu.full_like(x, 1, dtype=DTYPE)

@ones.backward
def _(inputs, output, grad):
    return ops.gpu.full_like(inputs[0], 1, dtype=GRADIENT)

DTYPE = GRADIENT = "float16"
direct = ones.for_torch()
x = torch.ones(1, requires_grad=True)

def run(operator):
    torch.compiler.reset()
    result = torch.compile(lambda x: operator(x).float(), fullgraph=True)(x)
    return result.item(), torch.autograd.grad(result, x)[0].item()

print(run(ones), run(ones), counters["inductor"]["fxgraph_cache_hit"])
for operator in (ones, direct):
    DTYPE = GRADIENT = "float16"
    run(operator)
    DTYPE = "bfloat16"
    print(run(operator))
    GRADIENT = "bfloat16"
    print(run(operator))

@torch.compile(fullgraph=True, disable=torch.__version__ < "2.5")
def draws(x):
    ops.draw(x)
    return ops.draw(x), ops.draw(x)

print([each.item() for each in draws(torch.ones(1))])
"""


def test_inductors_caches_follow_an_operators_results(site, tmp_path, monkeypatch):
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("TORCHINDUCTOR_FX_GRAPH_CACHE", "1")
    monkeypatch.setenv("TORCHINDUCTOR_COMPILE_THREADS", "1")
    printed = projects.python(EDITS, site("operators_on_cpu")).stdout.splitlines()
    assert printed == ["(1.0, 1.0) (1.0, 1.0) 2", *["(1.0, 1.0)"] * 4, "[2.0, 3.0]"]


def test_an_exported_program_loads_in_another_process(site, tmp_path):
    save = f"""
        import operators_on_cpu as ops, torch
        class Model(torch.nn.Module):
            def forward(self, x):
                ops.draw(x)
                return ops.cube(x) + ops.draw(x)
        ops.cube.for_torch()
        program = torch.export.export(Model(), (torch.ones(1),), strict=False)
        if torch.__version__ >= "2.5":  # 2.4 cannot order the calls
            program = program.run_decompositions()
        torch.export.save(program, "{tmp_path}/m.pt2")
    """
    use = f"""
        import torch, operators_on_cpu
        print(torch.export.load("{tmp_path}/m.pt2").module()(torch.tensor([2.0])).item())
    """
    projects.python(save, site("operators_on_cpu"))
    assert projects.python(use, site("operators_on_cpu")).stdout == "10.0\n"


def test_tracing_a_graph_again_adds_no_node(ops, rand):
    """Inductor's passes do that to a call that mutates, and compare the counts."""
    from torch.fx.experimental.proxy_tensor import make_fx

    overload = ops.double_and_count.for_torch(results=1)
    args = (rand(4), rand(4))
    first = make_fx(lambda x, seen: overload(x, seen), tracing_mode="fake")(*args)
    second = make_fx(first, tracing_mode="fake")(*args)
    assert len(first.graph.nodes) == len(second.graph.nodes)
