"""What a pass does for a scalar it does for a vector, and the order of basic blocks means nothing."""

import itertools

import numpy as np
import pytest
from support.wheels import own_cpu

CONVERSIONS = {
    "k.ll": """
        define void @convert(ptr %from, ptr %to) "gpu-kernel" {
          %floats = load <4 x float>, ptr %from, align 4
          %integers = fptosi <4 x float> %floats to <4 x i32>
          store <4 x i32> %integers, ptr %to, align 4
          ret void
        }
    """,
    "k.cu": """
        typedef float Floats __attribute__((ext_vector_type(4)));
        typedef int Integers __attribute__((ext_vector_type(4)));
        __global__ void convert(const float* from, int* to) {
          Integers all = __builtin_convertvector((Floats{from[0], from[1], from[2], from[3]}), Integers);
          for (int i = 0; i < 4; i++) to[i] = all[i];
        }
    """,
}


@pytest.mark.parametrize("name", CONVERSIONS)
def test_a_vectors_conversion_clamps(compiled, load, name):
    module = compiled({name: CONVERSIONS[name]}, targets=own_cpu())
    out = np.zeros(4, "i")
    load("demo", folder=module.install()).convert[1, 1](
        np.array([3e9, -3e9, np.nan, -2.5], "f"), out
    )
    assert out.tolist() == [2**31 - 1, -(2**31), 0, -2]


def test_a_kernel_may_have_the_name_of_the_math_function_that_it_needs(compiled, load):
    source = """
        define void @tanh(ptr %p) "gpu-kernel" {
          %x = load <2 x double>, ptr %p, align 8
          %y = call <2 x double> @llvm.tanh.v2f64(<2 x double> %x)
          store <2 x double> %y, ptr %p, align 8
          ret void
        }
    """
    kernels = load("demo", folder=compiled({"k.ll": source}, targets=own_cpu()).install())
    values = np.array([0.5, -2])
    kernels.tanh[1, 1](values)
    assert values == pytest.approx(np.tanh([0.5, -2]))


MASKED = """
declare void @llvm.masked.store.v4i32.p0(<4 x i32>, ptr, <4 x i1>)
declare <4 x i32> @llvm.masked.expandload.v4i32(ptr, <4 x i1>, <4 x i32>)
define void @spread(ptr %from, ptr %to, i8 zeroext %bits) "gpu-kernel" {
  %low = trunc i8 %bits to i4
  %mask = bitcast i4 %low to <4 x i1>
  %data = call <4 x i32> @llvm.masked.expandload.v4i32(ptr align 4 %from, <4 x i1> %mask, <4 x i32> poison)
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %data, ptr align 4 %to, <4 x i1> %mask)
  ret void
}
"""


def test_the_checker_sees_the_lanes_of_a_masked_access_that_are_on(compiled, load):
    kernels = load(
        "demo", folder=compiled({"k.ll": MASKED}, targets=own_cpu("cpu-checked")).install()
    )
    source = np.array([7, 8], "i")
    out = np.zeros(3, "i")
    kernels.spread[1, 1](source, out, 0b0101)
    assert out.tolist() == [7, 0, 8]
    with pytest.raises(kernels.gpu.Error, match="'to'"):
        kernels.spread[1, 1](source, out, 0b1001)
    with pytest.raises(kernels.gpu.Error, match="'from'"):
        kernels.spread[1, 1](source, out, 0b0111)


def test_the_checker_refuses_a_memory_intrinsic_that_it_does_not_know(refused):
    source = """declare void @llvm.vp.store.v2i32.p0(<2 x i32>, ptr, <2 x i1>, i32)
        define void @k(ptr %p) "gpu-kernel" {
          call void @llvm.vp.store.v2i32.p0(<2 x i32> zeroinitializer, ptr %p, <2 x i1> splat (i1 1), i32 2)
          ret void
        }
    """
    message = refused({"k.ll": source}, targets=own_cpu("cpu-checked"))
    assert "k.ll:3: It uses the memory intrinsic `llvm.vp.store.v2i32.p0`" in message


def test_an_unknown_instruction_is_refused_with_its_line(refused):
    source = 'define void @k(ptr %p) "gpu-kernel" {\n  indirectbr ptr %p, [label %end]\nend:\n  ret void\n}'
    assert "k.ll:2: It uses the instruction `indirectbr`" in refused({"k.ll": source})


# The lower half of a warp adds the upper half's numbers to its own. Then every lane reads lane 0's.
BLOCKS = [
    """add:
      %far = getelementptr i32, ptr %own, i32 16
      %a = load volatile i32, ptr %own
      %b = load volatile i32, ptr %far
      %sum = add i32 %a, %b
      store volatile i32 %sum, ptr %own
      br label %join""",
    """join:
      %first = load volatile i32, ptr %data
      %result = getelementptr i32, ptr %out, i32 %lane
      store i32 %first, ptr %result
      ret void""",
]


def test_lanes_reconverge_whatever_the_order_of_the_blocks(compiled, load):
    text = "declare i32 @gpu.thread_id.x()\n"
    for number, blocks in enumerate(itertools.permutations(BLOCKS)):
        text += f"""
            define void @order{number}(ptr %data, ptr %out) "gpu-kernel" {{
              %lane = call i32 @gpu.thread_id.x()
              %own = getelementptr i32, ptr %data, i32 %lane
              %is_low = icmp ult i32 %lane, 16
              br i1 %is_low, label %add, label %join
              {" ".join(blocks)}
            }}
        """
    kernels = load("demo", folder=compiled({"k.ll": text}, targets=own_cpu()).install())
    for kernel in (kernels.order0, kernels.order1):
        out = np.zeros(32, "i")
        kernel[1, 32](np.arange(1, 33, dtype="i"), out)
        assert out.tolist() == [1 + 17] * 32


STEPS = """
__global__ void before_break(int* out) {
  for (int i = 0; i < 4; i++)
    if (threadIdx.x % 4 == i) { out[threadIdx.x] = __popc(__activemask()); break; }
}
__global__ void in_else(int* out) {
  __shared__ volatile int sums[32];
  sums[threadIdx.x] = 0;
  int x = 1;
  for (int i = 0; i < 4; i++) {
    if (threadIdx.x != i) out[threadIdx.x] = 0;
    else { sums[i] = x; break; }
    x += sums[i];
  }
  out[threadIdx.x] = x;
}
__global__ void join_first(int* out) {
  if (threadIdx.x % 2) goto odd;
join:
  out[threadIdx.x] = __popc(__activemask());
  return;
odd:
  out[threadIdx.x] = __activemask();
  goto join;
}
__device__ int twice(int x) { return 2 * x; }
__device__ int (*table[1])(int) = {twice};
__global__ void through_a_pointer(int* out) { out[threadIdx.x] = table[0](threadIdx.x); }
"""


def test_lanes_follow_the_statements_of_cpp(compiled, load):
    kernels = load("demo", folder=compiled({"k.cu": STEPS}, targets=own_cpu()).install())
    expected = {
        "before_break": [8] * 5,
        "in_else": [1, 2, 4, 8, 16],
        "join_first": [32] * 5,
        "through_a_pointer": [0, 2, 4, 6, 8],  # it takes no steps, whatever other kernels do
    }
    for name, values in expected.items():
        out = np.zeros(32, "i")
        kernels.gpu.kernels[name][1, 32](out)
        assert out[:5].tolist() == values, name


def test_variadic_arguments_are_refused_where_a_kernel_reads_them(compiled, refused):
    source = """
        #include <cstdarg>
        __device__ int first(int n, ...) { va_list all; va_start(all, n); return va_arg(all, int); }
        __global__ void k(int* out) { *out = VALUE; }
    """
    assert compiled({"k.cu": source.replace("VALUE", "1")}, targets=own_cpu()).kernels
    message = refused({"k.cu": source.replace("VALUE", "first(1, 2)")}, targets=own_cpu())
    assert "k.cu:3" in message and "variadic template" in message
