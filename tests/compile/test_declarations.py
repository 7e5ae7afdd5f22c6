"""Our CUDA headers declare what NVIDIA's do, with the same types, but for declarations/gaps.toml."""

import tomllib
from pathlib import Path

import pytest
from declarations import groups, macros, nvidia, ours

GAPS = tomllib.loads((Path(nvidia.__file__).with_name("gaps.toml")).read_text())["gap"]


@pytest.fixture(scope="module")
def declarations(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nvidia")
    return [each for part in (nvidia, groups, macros) for each in part.declarations(folder)]


def listed(front_end):
    assert all(gap["reason"] for gap in GAPS)
    gaps = [gap for gap in GAPS if front_end in gap.get("targets", ours.FRONT_ENDS)]
    return {name for gap in gaps for name in gap["names"]}


def complaints(faults, gaps):
    missing = {each.name for each, fault in faults.items() if fault == ours.NO_NAME}
    found = [f"{name}: {ours.NO_NAME}" for name in sorted(missing - gaps)]
    found += [f"{each}: {fault}" for each, fault in faults.items() if fault != ours.NO_NAME]
    return found + [f"{name}: it is listed, but is no gap" for name in sorted(gaps - missing)]


@pytest.mark.parametrize("front_end", ours.FRONT_ENDS)
def test_every_declaration_is_nvidias_or_a_listed_gap(declarations, front_end, tmp_path):
    found = complaints(ours.faults(declarations, front_end, tmp_path), listed(front_end))
    assert not found, "\n".join(found)


def test_each_part_of_the_api_is_read(declarations):
    assert set(map(str, declarations)) >= {
        "sinpif(float)",
        "pow(float, float)",
        "__popc(unsigned int)",
        "__double2ll_rd(double)",
        "__vaddss4(unsigned int, unsigned int)",
        "__shfl_xor_sync(unsigned int, double, int, int)",
        "__reduce_add_sync(unsigned int, int)",
        "atomicMin_system(long long *, long long)",
        "__hfma2_relu(__nv_bfloat162, __nv_bfloat162, __nv_bfloat162)",
        "__half::operator unsigned short() const",
        "__nv_fp8x4_e8m0::__nv_fp8x4_e8m0(double4)",
        "alignof(float4) == 16",
        "__is_convertible(float, __nv_fp8_e4m3) == 0",
        "tex2D<...>",
        "cooperative_groups::plus",
        "some<const grid_group&>().block_rank() gives unsigned long long",
        "some<const coalesced_group&>().shfl(some<const float&>(), some<int>()) gives float",
        "thread_block_tile<8, thread_block>::meta_group_size()",
        "CUDART_ONE is 1.0",
        "CUDART_INF_BF16 is __ushort_as_bfloat16((unsigned short)0x7F80U)",
        "__launch_bounds__",
    }


def test_planted_faults_are_named(tmp_path):
    def function(name, result, *params, optional=0, for_host=False):
        return nvidia.Function(name, result, params, len(params) - optional, for_host)

    planted = [
        function("__syncthreads", "void"),
        function("absent", "void"),
        function("__hisinf", "int", "__half2"),
        function("__hisnan", "int", "__half"),
        function("__float2half", "__half", "double"),
        function("__hadd", "__half", "__half", "__half", optional=1),
        function("hexp", "__half", "__half", for_host=True),
        nvidia.Fact("__half2", "alignof(__half2)", 2),
        macros.Keyword("__absent__"),
        macros.Constant("CUDART_ZERO", "-0.0"),
        macros.Constant("CUDART_ONE_FP16", "__ushort_as_bfloat16(0x3c00)"),
        groups.Use("thread_block::absent", "thread_block::absent()", "int", "thread_block"),
        groups.Use("cooperative_groups::this_grid", "this_grid()", "thread_block"),
    ]
    faults = ours.faults(planted, "cpu", tmp_path)
    assert complaints(faults, {"__syncthreads"}) == [
        "__absent__: the name is not declared",
        "absent: the name is not declared",
        "thread_block::absent: the name is not declared",
        "__hisinf(__half2): no overload takes these arguments",
        "__hisnan(__half): the result has another type",
        "__float2half(double): the parameters have other types",
        "__hadd(__half, __half): the default arguments are missing",
        "hexp(__half): host code cannot call it",
        "alignof(__half2) == 2: it is not so",
        "CUDART_ZERO is -0.0: it is not so",
        "CUDART_ONE_FP16 is __ushort_as_bfloat16(0x3c00): it is not so",
        "this_grid() gives thread_block: the result has another type",
        "__syncthreads: it is listed, but is no gap",
    ]
