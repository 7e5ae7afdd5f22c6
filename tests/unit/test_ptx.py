"""The parser of PTX, and what the analysis makes of its instructions."""

import pytest

from gpu_build_backend.backends.nvidia import ptx_effects
from gpu_build_backend.ir import ptx
from gpu_build_backend.ir.ptx import Address, Group, Instruction, Integer, Label, Name, Variable

EVERY_FORM = """
.version 8.0
.target sm_90, debug
.address_size 64
.file 1 "a;b{.cu", 0, 0
.extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);
.global .align 8 .u64 table[2] = {generic(first), 0x10}, second;
.visible .entry k(.param .u64 .ptr .global .align 4 p, .param .align 8 .b8 s[24])
.maxntid 128, 1, 1
{
  .reg .b64 %rd<3>; /* st.u32 [%rd1], 0; */
  .loc 1 2 3, function_name $L__info_string0+4, inlined_at 1 5 6
  @!%p1 ld.global.L2::128B.v2.u32 { %r1, _ }, [ %rd1 + -8 ];
$L1: .pragma "nounroll";
  { .reg .b64 %rd<2>, t; add.u64 t, %rd1, %rd2; }
  shfl.sync.up.b32 %r1|%p1, %tid.x, 010, -0x1;
}
.section .debug_str { $L__info_string0: .b8 95,0 }
.func (.reg .b32 out) last() { ret; }
"""


def test_the_parser_reads_each_form():
    module = ptx.parse(EVERY_FORM)
    assert module.external == {"vprintf"}
    assert list(module.variables.values()) == [
        Variable("table", "global", 16, ("generic", "first")),
        Variable("second", "global", 8),
    ]
    kernel, last = module.functions.values()
    assert (kernel.is_kernel, last.is_kernel) == (True, False)
    assert kernel.parameters == [Variable("p", "param", 8), Variable("s", "param", 24)]
    assert last.results == [Variable("out", "reg", 4)]
    loaded = (Group("{", (Name("%r1"), Name("_"))), Address(Name("%rd1"), -8))
    results = Group("|", (Name("%r1"), Name("%p1")))
    shuffled = (results, Name("%tid", selector="x"), Integer(8), Integer(-1))
    assert kernel.statements == [
        Instruction("ld", ("global", "L2::128B", "v2", "u32"), loaded, Name("%p1", True)),
        Label("$L1"),
        Instruction("add", ("u64",), (Name("t#1"), Name("%rd1#1"), Name("%rd2"))),
        Instruction("shfl", ("sync", "up", "b32"), shuffled),
    ]


def test_text_that_is_cut_anywhere_is_not_refused():
    kernels = [list(ptx_effects.of_kernels(EVERY_FORM[:end])) for end in range(len(EVERY_FORM))]
    assert kernels == sorted(kernels) and kernels[0] == [] and kernels[-1] == ["k"]


KERNEL = """
.extern .func unseen(.param .b64 p);
.func (.reg .b64 same) identity(.reg .b64 p) { mov.b64 same, p; ret; }
.shared .b64 tile[8];
.entry k(.param .u64 first, .param .u64 second, .param .align 8 .b8 pair[16]) {
  .local .b64 depot[4];
  ld.param.u64 a, [first];
  ld.param.u64 b, [second];
  BODY
}
"""
NAMES = {(0, 0): "a", (1, 0): "b", (2, 0): "x", (2, 8): "y"}
# The pointers that are certainly written, and with a question mark those that may be.
CASES = {
    "ld.u64 t, [a]; add.s64 t, b, t; st.u32 [t], 1;": "b",
    "cvta.to.global.u64 t, a; mad.wide.s32 u, i, 4, t; red.add.u32 [u+4], 1;": "a",
    "selp.b64 t, a, b, p; atom.cas.b32 r, [t], 0, 1;": "a b",
    "sub.s64 d, b, a; add.s64 t, a, d; st.u32 [t], 1;": "a? b?",
    "add.s64 t, a, b; st.u32 [t], 1;": "a? b?",
    "and.b64 d, a, 15; add.s64 t, b, d; st.u32 [t], 1;": "b",
    "bfe.u64 d, a, 2, 2; add.s64 t, b, d; st.u32 [t], 1;": "b",
    "shr.u64 d, a, 32; and.b64 e, d, 255; add.s64 t, b, e; st.u32 [t], 1;": "b a?",
    "mov.b64 {lo, hi}, a; mov.b64 t, {lo, hi}; st.u32 [t], 1;": "a?",
    "cvt.rn.f32.u64 f, a; add.f32 g, f, f; st.f32 [b], g;": "b a?",
    "setp.eq.u64 p, a, b; @p st.u32 [a], 1;": "a? b?",
    # A register that is used again.
    "mov.u64 t, a; ld.u32 r, [t]; mov.u64 t, b; st.u32 [t], r;": "b",
    "mov.u64 t, a; L: ld.u32 r, [t]; add.s64 t, b, i; st.u32 [t], r; @p bra L;": "b",
    "mov.u64 t, a; @p mov.u64 t, b; st.u32 [t], 1;": "a b",
    "mov.u64 t, a; L: st.u32 [t], 1; mov.u64 t, b; @p bra L;": "a b",
    "mov.u64 t, a; brx.idx i, list; mov.u64 t, b; ret; L: st.u32 [t], 1;": "a",
    "mov.u64 t, a; { .reg .b64 t; mov.u64 t, b; } st.u32 [t], 1;": "a",
    # Through memory.
    "st.global.v2.u64 [b], {0, a};": "b a?",
    "st.local.u64 [depot], a; st.local.u64 [depot+8], b; ld.local.u64 t, [depot+8]; st.u8 [t], 1;": "b?",
    "st.local.u64 [depot+8], a; add.u64 u, depot, i; ld.local.u64 t, [u]; st.u8 [t], 1;": "a?",
    "st.local.u64 [depot], a; cvta.local.u64 t, depot; st.u64 [b], t;": "b a?",
    "st.shared.u64 [0], a; cvta.shared.u64 u, 0; ld.u64 t, [u]; st.u8 [t], 1;": "a?",
    "ld.param.v2.u64 {x, y}, [pair]; st.u32 [y], 1;": "y",
    "mov.b64 u, pair; cvta.param.u64 v, u; add.s64 w, v, 8; ld.u64 t, [w]; st.u32 [t], 1;": "y",
    "mov.b64 u, pair; add.s64 v, u, i; ld.param.u64 t, [v]; st.u32 [t], 1;": "x? y?",
    # Copies and matrices.
    "cp.async.cg.shared.global [tile], [a], 16; prefetch.global.L2 [b];": "",
    "cp.async.bulk.global.shared::cta.bulk_group [a], [tile], 16;": "a",
    "st.shared.u64 [tile], b; cp.reduce.async.bulk.global.shared::cta.add.u64 [a], [tile], 16;": "a b?",
    "cp.async.bulk.tensor.1d.shared::cluster.global.tile [tile], [a, {0}], [tile];": "",
    "cp.async.bulk.tensor.1d.global.shared::cta.tile [a, {0}], [tile];": "a? b? x? y?",
    "wmma.load.a.sync.f16 {r, s}, [a], 16; wmma.store.d.sync.f32 [b], {r, s}, 16;": "b",
    "multimem.ld_reduce.add.u32 r, [a]; multimem.st.u32 [b], r;": "b",
    # Calls, and what is not known.
    "call (t), identity, (a); call (u), identity, (b); ld.u32 r, [t]; st.u32 [u], r;": "b",
    "{ .param .b64 p; st.param.b64 [p], a; call unseen, (p); }": "a?",
    "{ .param .b64 p; st.param.b64 [p], a; call f, (p), prototype; }": "a?",
    "novel.b64 t, a;": "a?",
    ".novel 1\n st.u32 [a], 1;": "a?",
}


def written(body):
    found = ptx_effects.of_kernels(KERNEL.replace("BODY", body))["k"]
    names = [NAMES[each] for each in found.written]
    return " ".join(names + [f"{NAMES[each]}?" for each in found.maybe_written])


@pytest.mark.parametrize("body", CASES)
def test_what_an_instruction_writes(body):
    assert written(body) == CASES[body]


def test_a_function_with_too_many_live_registers_loses_only_certainty():
    count = 200
    body = [f"mov.u64 t{n}, 0; mov.u64 t{n}, a;" for n in range(count)]
    body += [f"@p bra L{n}; L{n}:" for n in range(count)]
    body += [f"st.u32 [t{n}], 1;" for n in range(count)]
    assert written("".join(body)) == "a?"


def test_calls_that_double_at_each_level_are_still_followed():
    text = ".func f0(.reg .b64 p) { st.u32 [p], 1; }"
    for n in range(40):
        text += f".func f{n + 1}(.reg .b64 p) {{ call f{n}, (p); call f{n}, (p); }}"
    text += ".entry k(.param .u64 p, .param .u64 q) { ld.param.u64 a, [q]; call f40, (a); }"
    found = ptx_effects.of_kernels(text)["k"]
    assert found.written + found.maybe_written == [(1, 0)]


def test_variables_are_followed_through_their_initializers():
    text = """
        .global .u32 counter;
        .const .u64 table[1] = {generic(counter)};
        .entry k() { ld.const.u64 t, [table]; st.u32 [t], 1; }
    """
    found = ptx_effects.of_kernels(text)["k"]
    assert (found.read_variables, found.written_variables) == (["table"], ["counter"])
