"""The strings of an IR source reach its images as they are written."""

from gpu_build_backend import ir
from gpu_build_backend.backends import llvm
from gpu_build_backend.passes import address_spaces

# Each looks like something that a step rewrites or searches for.
TEXTS = [
    "mail @counter now",
    "@counter",
    "x = frem float a, b",
    "y = fdiv float",
    "z = call float @llvm.sqrt.f32(",
    "@llvm.sin.f32( and @cosf(",
    "call void @k(",
    "; no comment @counter",
    "amdhsa_code_object_version",
    "back\\slash @counter",
]
KERNEL = """
@counter = global i32 7
declare float @cosf(float)
define void @k(ptr %out) "gpu-kernel" {
  %"slot @counter, align 1" = alloca float
  %old = load float, ptr @counter
  %new = call float @cosf(float %old)
  store float %new, ptr %out
  ret void
}
"""


def module_with(texts):
    lines = [KERNEL]
    for index, text in enumerate(texts):
        lines.append(f'@text{index} = constant [{len(text)} x i8] c"{text}"')
        lines.append(f'!note{index} = !{{!{index}}}\n!{index} = !{{i32 1, !"{text}", i32 2}}')
    return "\n".join(lines)


def test_strings_reach_the_images_unchanged(compiled):
    module = compiled({"k.ll": module_with(TEXTS)}, "fast-math = true", targets="sm_90 gfx942")
    for target in module.images:
        assert [text for text in TEXTS if text.encode() not in module.data(target)] == []


def test_metadata_strings_survive_the_passes():
    module = ir.parse(str(llvm.parse(module_with(TEXTS).encode(), "k.ll")))
    address_spaces.place_variables_in_global_memory(module)
    printed = str(llvm.parse(ir.text_of(module).encode(), "k.ll")).replace("\\\\", "\\")
    assert [text for text in TEXTS if f'!"{text}"' not in printed] == []


def test_a_string_keeps_bytes_that_are_not_utf_8(compiled):
    source = KERNEL.encode() + b'; caf\xe9\n@text = constant [9 x i8] c"caf\xe9 noir"'
    assert b"caf\xe9 noir" in compiled({"k.ll": source}).data("sm_90")


def test_only_the_attribute_itself_makes_a_kernel(compiled, refused):
    other = 'define void @other() "note"="gpu-kernel" {\n ret void\n}'
    assert list(compiled({"k.ll": KERNEL + other}).kernels) == ["k"]
    odd = 'define ptx_kernel void @"a b"() {\n ret void\n}'
    assert "kernel 'a b' needs a name" in refused({"k.ll": KERNEL + odd})
