"""The math library, in float and double."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from .. import bounds
from ..bounds import ulps
from ..function import Bound, Function, Group, Unspecified, calls, each
from ..kinds import F32, F64, I32, I64, LONG, U32, U64, ULONG, Kind, Real

EXPONENTS = (0, 1, -1, 24, -24, 127, -149, 300, -300, 1023, -1074, 2200, -2200, 2**31 - 1, -(2**31))
EXPONENT = replace(I32, choices=(*EXPONENTS, 5, -10, -126, -140, -1022, -1060))
LONG_EXPONENT = replace(LONG, choices=(2**32, -(2**32), *EXPONENTS, 2**63 - 1, -(2**63)))
ORDER = replace(I32, choices=(0, 1, 2, 3, 5, 10, 128, -1))

# The number of arguments, and the greatest error in ulps for float and for double.
APPROXIMATE = {
    "acos": (1, 2, 2),
    "acosh": (1, 4, 3),
    "asin": (1, 2, 2),
    "asinh": (1, 3, 3),
    "atan": (1, 2, 2),
    "atan2": (2, 3, 2),
    "atanh": (1, 3, 2),
    "cbrt": (1, 1, 1),
    "cos": (1, 2, 2),
    "cosh": (1, 2, 1),
    "cospi": (1, 1, 2),
    "cyl_bessel_i0": (1, 6, 6),
    "cyl_bessel_i1": (1, 6, 6),
    "erf": (1, 2, 2),
    "erfc": (1, 4, 5),
    "erfcinv": (1, 4, 6),
    "erfcx": (1, 4, 4),
    "erfinv": (1, 2, 5),
    "exp": (1, 2, 1),
    "exp10": (1, 2, 1),
    "exp2": (1, 2, 1),
    "expm1": (1, 1, 1),
    "hypot": (2, 3, 2),
    "log": (1, 1, 1),
    "log10": (1, 2, 1),
    "log1p": (1, 1, 1),
    "log2": (1, 1, 1),
    "norm3d": (3, 3, 2),
    "norm4d": (4, 3, 2),
    "normcdf": (1, 5, 5),
    "normcdfinv": (1, 5, 8),
    "pow": (2, 4, 2),
    "rcbrt": (1, 1, 1),
    "rhypot": (2, 2, 1),
    "rnorm3d": (3, 2, 1),
    "rnorm4d": (4, 2, 1),
    "rsqrt": (1, 2, 1),
    "sin": (1, 2, 2),
    "sinh": (1, 3, 2),
    "sinpi": (1, 1, 2),
    "tan": (1, 4, 2),
    "tanh": (1, 2, 1),
    "tgamma": (1, 5, 10),
}
# What fast-math makes of the float functions.
FAST_MATH = {
    "cos": bounds.FAST_COS,
    "exp": bounds.FAST_EXP,
    "exp10": bounds.FAST_EXP10,
    "log": bounds.FAST_LOG,
    "log10": bounds.FAST_LOG10,
    "log2": bounds.FAST_LOG2,
    "pow": bounds.fast_pow,
    "sin": bounds.FAST_SIN,
    "sqrt": ulps(1),
    "tan": bounds.fast_tan,
    "tanh": bounds.FAST_TANH,
}
BEYOND_LONG = Unspecified("the result does not fit", lambda a: not -(2**63) <= a < 2**63)
NO_EXPONENT = Unspecified("infinity and NaN have no exponent", lambda a: not math.isfinite(a))
NO_QUOTIENT = Unspecified(
    "there is no quotient", lambda a, b: not math.isfinite(a) or math.isnan(b) or b == 0
)
JN_FAULTS = Unspecified(
    "CUDA's own gives NaN near 0, where no result is documented, and either zero at -infinity",
    lambda order, x: order >= 2 and (abs(x) < 2**-40 or x == -math.inf),
)
YN_FAULT = Unspecified(
    "CUDA's own gives infinity for -0, against its manual's -infinity",
    lambda order, x: order >= 2 and x == 0 and math.copysign(1, x) < 0,
)


def named(stems: str, kind: Kind, *parameters: Kind, **details: Any) -> list[Function]:
    """Calls by C's names, which for float end in f."""
    functions = []
    for stem in stems.split():
        if kind is F32:
            fast_math_bound = FAST_MATH.get(stem)
            functions += calls(f"{stem}f", *parameters, fast_math_bound=fast_math_bound, **details)
        else:
            functions += calls(stem, *parameters, **details)
    return functions


def documented(stem: str, kind: Kind) -> Bound:
    _, for_float, for_double = APPROXIMATE[stem]
    return ulps(for_float if kind is F32 else for_double)


def approximate(kind: Real) -> Iterator[Function]:
    for stem, (count, _, _) in APPROXIMATE.items():
        yield from named(stem, kind, *[kind] * count, bound=documented(stem, kind))
    if kind is F32:
        far_error = 2.2e-6
        bessel = bounds.bessel(9, far_error)
        log_gamma = bounds.log_gamma(6, -10.001, kind)
    else:
        far_error = 5e-12
        bessel = bounds.bessel(7, far_error)
        log_gamma = bounds.log_gamma(4, -23.0001, kind)
    yield from named("j0 j1 y0 y1", kind, kind, bound=bessel)
    of_order = bounds.bessel_of_order(far_error)
    yield from named("jn", kind, ORDER, kind, bound=of_order, unspecified=JN_FAULTS)
    if kind is F32:
        yield from calls("ynf", ORDER, kind, bound=bounds.ynf)
    else:
        yield from calls("yn", ORDER, kind, bound=of_order, unspecified=YN_FAULT)
    yield from named("lgamma", kind, kind, bound=log_gamma)


def exact(kind: Kind) -> Iterator[Function]:
    yield from named("ceil floor trunc round rint nearbyint fabs sqrt logb ilogb", kind, kind)
    yield from named("lrint llrint llround", kind, kind)
    yield from named("lround", kind, kind, unspecified=BEYOND_LONG)
    yield from named("fmin fmax fdim fmod remainder copysign nextafter", kind, kind, kind)
    yield from named("fma", kind, kind, kind, kind)
    yield from named("ldexp scalbn", kind, kind, EXPONENT)
    yield from named("scalbln", kind, kind, LONG_EXPONENT)
    yield from calls("isnan isinf isfinite signbit", kind, may_give_bool=True)
    yield from calls("min max", kind, kind)


def through_pointers(kind: Kind) -> Iterator[Function]:
    real = kind.name
    f = "f" if kind is F32 else ""
    for pi in ("", "pi"):
        for stem in ("sin", "cos"):
            yield Function(
                f"{real} sin, cos; sincos{pi}{f}(a, &sin, &cos); return {stem};",
                (kind,),
                bound=documented(stem + pi, kind),
                fast_math_bound=FAST_MATH.get(stem + pi) if kind is F32 else None,
            )
    yield Function(f"int n; return frexp{f}(a, &n);", (kind,))
    yield Function(f"int n; frexp{f}(a, &n); return n;", (kind,), unspecified=NO_EXPONENT)
    yield Function(f"{real} whole; return modf{f}(a, &whole);", (kind,))
    yield Function(f"{real} whole; modf{f}(a, &whole); return whole;", (kind,))
    yield Function(f"int n; return remquo{f}(a, b, &n);", (kind, kind))
    # Only the quotient's sign and its last three bits are promised.
    code = f"int n; remquo{f}(a, b, &n); return n % 8;"
    yield Function(code, (kind, kind), unspecified=NO_QUOTIENT)
    # The guide has no bound for any length, so these get that of the length 3.
    for stem in ("norm", "rnorm"):
        code = f"{real} all[] = {{a, b, c}}; return {stem}{f}(3, all);"
        yield Function(code, (kind,) * 3, bound=documented("norm3d", kind))
    yield Function(f'nan{f}("")')


def overloads() -> Iterator[Function]:
    """C++ picks the function by its arguments, so these mostly show the result's type."""
    for stem, (count, _, _) in APPROXIMATE.items():
        if count < 3 and stem != "rhypot":
            details = {"bound": documented(stem, F32), "fast_math_bound": FAST_MATH.get(stem)}
            yield from calls(stem, *[F32] * count, count=64, **details)
    yield from calls("ceil floor trunc round rint nearbyint fabs logb ilogb", F32, count=64)
    yield from calls("sqrt std::sqrt", F32, fast_math_bound=ulps(1), count=64)
    yield from calls("fmin fmax fdim fmod remainder copysign nextafter", F32, F32, count=64)
    yield from calls("fma", F32, F32, F32, count=64)
    yield from calls("ldexp scalbn", F32, EXPONENT, count=64)
    yield from calls("std::fabs std::round", F32, count=64)
    yield from calls("std::isnan std::signbit", F32, may_give_bool=True, count=64)
    yield from calls("std::erf", F32, bound=documented("erf", F32), count=64)
    yield from calls("std::pow", F64, F64, bound=documented("pow", F64), count=64)
    yield from calls("sqrt floor", I32, count=64)
    yield from calls("min max copysign fmin", F32, F64)
    yield from calls("min max copysign", F64, F32)
    yield from calls("pow", F64, EXPONENT, bound=ulps(2))
    # This one multiplies, so its error grows with the exponent.
    yield from calls("pow", F32, replace(I32, choices=(0, 1, 2, 3, -1, -2)), bound=ulps(4))
    # With an integer among the arguments, these work in double.
    yield from calls("fma", F32, F32, I32, count=64)
    yield from calls("nextafter", F32, I32, count=64)
    yield from calls("ldexp", I32, EXPONENT, count=64)
    for kind in (I32, LONG, I64, F32, F64):
        yield from calls("abs std::abs", kind, unspecified=no_opposite(kind))


def no_opposite(kind: Kind) -> Unspecified | None:
    if kind in (F32, F64):
        return None
    return Unspecified("the result does not fit", lambda a: a == -(2 ** (kind.width - 1)))


def integers() -> Iterator[Function]:
    for signed, unsigned in ((I32, U32), (LONG, ULONG), (I64, U64)):
        for first in (signed, unsigned):
            for second in (signed, unsigned):
                yield from calls("min max", first, second)
    yield from calls("umin umax", U32, U32)
    yield from calls("llmin llmax", I64, I64)
    yield from calls("ullmin ullmax", U64, U64)
    yield from calls("labs", LONG, unspecified=no_opposite(LONG))
    yield from calls("llabs", I64, unspecified=no_opposite(I64))


def classes() -> Iterator[Function]:
    """These promise only zero or not."""
    for kind, names in (
        (F32, "__isnanf __isinff __finitef __signbitf"),
        (F64, "__isnan __isinf __finite __signbit"),
    ):
        yield from each([f"{name}(a) != 0" for name in names.split()], kind)


def functions() -> Iterator[Function]:
    for kind in (F32, F64):
        yield from approximate(kind)
        yield from exact(kind)
        yield from through_pointers(kind)
    yield from overloads()
    yield from integers()
    yield from classes()


GROUP = Group("math", list(functions()), headers=("cmath", "cstdlib"))
