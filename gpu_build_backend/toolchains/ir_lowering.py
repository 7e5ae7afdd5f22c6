"""Rewrites portable LLVM IR for one vendor.

llvmlite cannot change a calling convention or an instruction, so this works on the text that
LLVM itself has printed, whose form is fixed.
"""

from __future__ import annotations

import re

from gpu_build_backend.targets import Vendor
from gpu_build_backend.toolchains import amdgpu
from gpu_build_backend.toolchains.ir_kernels import NAME

TRIPLES = {"nvidia": "nvptx64-nvidia-cuda", "amd": amdgpu.TRIPLE}
_CONVENTIONS = {"nvidia": "ptx_kernel", "amd": "amdgpu_kernel"}
_INDICES = {
    "thread_id": ("tid", "local_id"),
    "block_id": ("ctaid", "group_id"),
    "block_dim": ("ntid", "local_size"),
    "grid_dim": ("nctaid", "num_groups"),
}
_BARRIERS = {
    "nvidia": "call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)",
    "amd": 'fence syncscope("workgroup") release\ncall void @llvm.amdgcn.s.barrier()\n'
    'fence syncscope("workgroup") acquire',
}
# The back ends lack these, or make them into low-accuracy instructions.
_MATH = (
    "sin|cos|tan|asin|acos|atan|atan2|sinh|cosh|tanh|exp|exp2|exp10|log|log2|log10|pow|fmod|"
    "asinh|acosh|atanh|erf|erfc|expm1|log1p|cbrt|hypot|lgamma|tgamma|round"
)
_LIBM = f"{_MATH}|sqrt|floor|ceil|fabs"
_MATH_CALL = re.compile(rf"@(?:llvm\.({_MATH})\.(?:v(\d+))?(b?f16|f32|f64)|({_LIBM})(f?))(?=\()")
_FLOATS = {"f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double"}
_FLOAT_TYPE = r"(?:<(\d+) x )?(half|bfloat|float|double)>?"


def lower(text: str, kernels: list[str], vendor: Vendor, layout: str, fast_math: bool) -> str:
    text = re.sub(r"(?m)^target (triple|datalayout) = .*\n", "", text)
    text = re.sub(r' ?"(?:target-cpu|target-features|tune-cpu)"="[^"]*"', "", text)
    text = re.sub(r"(?m)^(attributes #\d+ = \{) *\}", r"\1 nounwind }", text)
    for name in kernels:
        text = re.sub(
            rf"(?m)^define [^@\n]*@{name}\(", f"define {_CONVENTIONS[vendor]} void @{name}(", text
        )
    text = _globals_to_address_space_1(text)
    if fast_math:
        text = re.sub(r"= (fdiv|(?:tail )?call(?=[^@\n]*@llvm\.sqrt\.)) ", r"= \1 afn arcp ", text)
    if vendor == "amd":
        text = _allocas_to_private_memory(text)
    text = _math(_helpers(text, vendor), vendor)
    return f'target datalayout = "{layout}"\ntarget triple = "{TRIPLES[vendor]}"\n{text}'


def _globals_to_address_space_1(text: str) -> str:
    """A variable with no address space is in global memory, where the host can find it."""
    plain = rf"(?m)^@({NAME}) = ((?:(?!addrspace)[a-z_]+ )*?)((?:externally_initialized )?(?:global|constant) )"
    names = {name for name, _, _ in re.findall(plain, text) if not name.startswith("llvm.")}

    def use(match: re.Match[str]) -> str:
        if match[1] not in names or text.startswith(" = ", match.end()):
            return match[0]
        return f"addrspacecast (ptr addrspace(1) @{match[1]} to ptr)"

    text = re.sub(rf'(?<!")@({NAME})', use, text) if names else text
    return re.sub(
        plain, lambda m: f"@{m[1]} = {m[2]}addrspace(1) {m[3]}" if m[1] in names else m[0], text
    )


def _allocas_to_private_memory(text: str) -> str:
    count = 0

    def move(match: re.Match[str]) -> str:
        nonlocal count
        count += 1
        private = f"%gpu.private.{count}"
        return (
            f"  {private} = alloca {match[2]}, addrspace(5)\n"
            f"  {match[1]} = addrspacecast ptr addrspace(5) {private} to ptr"
        )

    text = re.sub(rf"(?m)^  (%{NAME}) = alloca (?!.*addrspace\(5\))(.*?, align \d+).*$", move, text)
    # These markers must name an alloca itself, and are only hints.
    return re.sub(r"(?m)^  (?:tail )?call void @llvm\.lifetime\.\w+\.p0\(.*\n", "", text)


def _define(text: str, name: str, header: str, body: str, *declarations: str) -> str:
    """Gives a body to a function that the module only declares."""
    text = re.sub(rf"(?m)^declare [^@\n]*@{re.escape(name)}\(.*\n", "", text)
    for declaration in declarations:
        if not _declares(text, declaration[declaration.index("@") + 1 : declaration.index("(")]):
            text += f"\ndeclare {declaration}\n"
    return f"{text}\ndefine internal {header} alwaysinline convergent {{\n{body}\n}}\n"


def _declares(text: str, name: str) -> bool:
    return re.search(rf"(?m)^declare [^@\n]*@{re.escape(name)}\(", text) is not None


def _helpers(text: str, vendor: Vendor) -> str:
    for index, (register, ockl) in _INDICES.items():
        for number, axis in enumerate("xyz"):
            if not _declares(text, name := f"gpu.{index}.{axis}"):
                continue
            if vendor == "nvidia":
                declaration = f"i32 @llvm.nvvm.read.ptx.sreg.{register}.{axis}()"
                body = f"%value = call {declaration}"
            else:
                declaration = f"i64 @__ockl_get_{ockl}(i32)"
                body = f"%wide = call {declaration[:-1]} {number})\n%value = trunc i64 %wide to i32"
            text = _define(text, name, f"i32 @{name}()", f"{body}\nret i32 %value", declaration)
    if _declares(text, "gpu.barrier"):
        text = _define(text, "gpu.barrier", "void @gpu.barrier()", f"{_BARRIERS[vendor]}\nret void")
    return text


def _math(text: str, vendor: Vendor) -> str:
    """Sends math intrinsics, libm's names and frem to the vendor's library."""
    wanted: set[tuple[str, int, str]] = set()

    def wrapper(name: str, lanes: int, scalar: str) -> str:
        wanted.add((name, lanes, scalar))
        return f"@gpu.math.{name}.{lanes}.{scalar}"

    def call(match: re.Match[str]) -> str:
        if match[1]:
            return wrapper(match[1], int(match[2] or 0), _FLOATS[match[3]])
        own = match[0][1:] not in declared
        return match[0] if own else wrapper(match[4], 0, "float" if match[5] else "double")

    def remainder(match: re.Match[str]) -> str:
        kind, name = match[1], wrapper("fmod", int(match[2] or 0), match[3])
        return f"= call {kind} {name}({kind} {match[4]}, {kind} {match[5]})"

    declared = set(re.findall(r"(?m)^declare [^@\n]*@(\w+)\(", text))
    operand = r"(<[^>]*>|splat \([^)]*\)|[^,\s]+)"
    text = re.sub(rf"= frem (?:[a-z]+ )*?({_FLOAT_TYPE}) {operand}, {operand}", remainder, text)
    text = _MATH_CALL.sub(call, text)
    for name, lanes, scalar in sorted(wanted):
        text = _math_wrapper(text, vendor, name, lanes, scalar)
    return text


def _math_wrapper(text: str, vendor: Vendor, name: str, lanes: int, scalar: str) -> str:
    wide = "double" if scalar == "double" else "float"
    library = f"__nv_{name}{'f' * (wide == 'float')}"
    if vendor == "amd":
        library = f"__ocml_{name}_f{64 if wide == 'double' else 32}"
    if name in ("sqrt", "floor", "ceil", "fabs"):  # the back ends do these exactly
        library = f"llvm.{name}.f{64 if wide == 'double' else 32}"
    count = 2 if name in ("atan2", "pow", "fmod", "hypot") else 1
    kind = f"<{lanes} x {scalar}>" if lanes else scalar
    widen, narrow = ("bitcast", "bitcast") if scalar == wide else ("fpext", "fptrunc")
    body, result = [], "poison"
    for lane in range(lanes or 1):
        for n in range(count):
            take = (
                f"extractelement {kind} %a{n}, i32 {lane}"
                if lanes
                else f"bitcast {kind} %a{n} to {kind}"
            )
            body += [
                f"%e{n}.{lane} = {take}",
                f"%w{n}.{lane} = {widen} {scalar} %e{n}.{lane} to {wide}",
            ]
        arguments = ", ".join(f"{wide} %w{n}.{lane}" for n in range(count))
        body.append(f"%r{lane} = call {wide} @{library}({arguments})")
        body.append(f"%n{lane} = {narrow} {wide} %r{lane} to {scalar}")
        if lanes:
            body.append(f"%v{lane} = insertelement {kind} {result}, {scalar} %n{lane}, i32 {lane}")
        result = f"%v{lane}" if lanes else "%n0"
    own = f"gpu.math.{name}.{lanes}.{scalar}"
    header = f"{kind} @{own}({', '.join(f'{kind} %a{n}' for n in range(count))})"
    declaration = f"{wide} @{library}({', '.join([wide] * count)})"
    return _define(text, own, header, "\n".join([*body, f"ret {kind} {result}"]), declaration)
