"""cuda_fp8.h. Its numbers go in and come out as the integers that store them."""

from collections.abc import Iterable, Iterator

from ..function import Function, Group, each
from ..kinds import BF16, BF162, BOOL, F32, F64, FLOAT2, HALF, HALF2, INTEGERS, U8, U16, U32, Kind
from . import halves

SATURATIONS = ("__NV_NOSAT", "__NV_SATFINITE")
DOUBLE2 = "make_double2(a, b)"


def narrowing(names: dict[str, tuple[Kind, ...]], options: Iterable[str]) -> Iterator[Function]:
    """`names` has each function with its first argument, and that argument's parameters."""
    for start, parameters in names.items():
        for saturation in SATURATIONS:
            for option in options:
                yield Function(f"{start}, {saturation}, {option})", parameters)


def conversions() -> Iterator[Function]:
    formats = ("__NV_E4M3", "__NV_E5M2")
    to_fp8 = {
        "__nv_cvt_double_to_fp8(a": (F64,),
        "__nv_cvt_float_to_fp8(a": (F32,),
        "__nv_cvt_halfraw_to_fp8(a": (HALF,),
        "__nv_cvt_bfloat16raw_to_fp8(a": (BF16,),
        f"__nv_cvt_double2_to_fp8x2({DOUBLE2}": (F64, F64),
        "__nv_cvt_float2_to_fp8x2(a": (FLOAT2,),
        "__nv_cvt_halfraw2_to_fp8x2(a": (HALF2,),
        "__nv_cvt_bfloat16raw2_to_fp8x2(a": (BF162,),
    }
    yield from narrowing(to_fp8, formats)
    to_e8m0 = {
        "__nv_cvt_double_to_e8m0(a": (F64,),
        "__nv_cvt_float_to_e8m0(a": (F32,),
        "__nv_cvt_bfloat16raw_to_e8m0(a": (BF16,),
        f"__nv_cvt_double2_to_e8m0x2({DOUBLE2}": (F64, F64),
        "__nv_cvt_float2_to_e8m0x2(a": (FLOAT2,),
        "__nv_cvt_bfloat162raw_to_e8m0x2(a": (BF162,),
    }
    yield from narrowing(to_e8m0, ("cudaRoundZero", "cudaRoundPosInf"))
    for name in formats:
        yield Function(f"__half(__nv_cvt_fp8_to_halfraw(a, {name}))", (U8,))
        yield Function(f"__half2(__nv_cvt_fp8x2_to_halfraw2(a, {name}))", (U16,))
    yield Function("__nv_bfloat16(__nv_cvt_e8m0_to_bf16raw(a))", (U8,))
    yield Function("__nv_bfloat162(__nv_cvt_e8m0x2_to_bf162raw(a))", (U16,))


def structs(suffix: str) -> Iterator[Function]:
    one = f"__nv_fp8_{suffix}"
    for kind in (HALF, BF16, F32, F64, *(kind for kind in INTEGERS if kind.width > 8)):
        yield Function(f"{one}(a).__x", (kind,))
    for kind in (HALF, BF16, F32, F64, BOOL, *INTEGERS):
        yield Function(f"({kind.name})from_bits<{one}>(a)", (U8,))

    two = f"__nv_fp8x2_{suffix}"
    for kind in (HALF2, BF162, FLOAT2):
        yield Function(f"{two}(a).__x", (kind,))
    yield Function(f"{two}({DOUBLE2}).__x", (F64, F64))
    yield from each([f"({name})from_bits<{two}>(a)" for name in ("__half2", "float2")], U16)

    four = f"__nv_fp8x4_{suffix}"
    for kind in (HALF2, BF162):
        yield Function(f"{four}(a, b).__x", (kind, kind))
    for kind in (F32, F64):
        yield Function(f"{four}(make_{kind.name}4(a, b, c, d)).__x", (kind,) * 4)
    yield from each([f"((float4)from_bits<{four}>(a)).{field}" for field in "xyzw"], U32)


def limits(suffix: str) -> Iterator[Function]:
    prefix = f"std::numeric_limits<__nv_fp8_{suffix}>"
    yield from each([f"{prefix}::{name}().__x" for name in halves.LIMITS.split()])
    yield from each([f"{prefix}::{name}" for name in halves.TRAITS.split()])


def functions() -> Iterator[Function]:
    yield from conversions()
    for suffix in ("e4m3", "e5m2", "e8m0"):
        yield from structs(suffix)
    yield Function("(__nv_bfloat162)from_bits<__nv_fp8x2_e8m0>(a)", (U16,))
    for suffix in ("e4m3", "e5m2"):
        yield from limits(suffix)


GROUP = Group("fp8", list(functions()), ("cuda_fp16.h", "cuda_bf16.h", "cuda_fp8.h", "limits"))
