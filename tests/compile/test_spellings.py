"""What nvcc takes in another spelling builds for AMD and the CPU too."""

import pytest
from support.wheels import own_cpu

from gpu_build_backend.frontends.cuda.clang.launch_brackets import closed_up

SOURCE = """
#define SHAPE(grid, block) << < grid, block >> >
template <int A, int B> struct Tile { static constexpr int threads = A * B; };
__global__ void __launch_bounds__(Tile<8, 8>::threads) clear(float* x) { x[threadIdx.x] = 0; }
template <int N> __global__ void __launch_bounds__(Tile<N, 2>::threads, Tile<1, 2>::threads) fill(float* x) { *x = N; }
void start(float* x) {
  clear << <1, 64 >> > (x);
  fill<16> SHAPE(1, 32) (x);
}
"""


def test_spaced_brackets_and_a_comma_in_the_bounds(compiled, load):
    module = compiled({"k.cu": SOURCE}, targets=f"gfx942 {own_cpu()}")
    assert [len(image.kernels) for image in module.images.values()] == [2, 2]
    kernels = load("demo", folder=module.install())
    assert kernels.clear.max_threads(device="cpu") == 64


@pytest.mark.parametrize(
    ("written", "closed"),
    [
        ("k << <1, 2 >> > ();", "k <<< 1, 2  >>> ();"),
        ("k<<<1, 2>> >();", "k<<<1, 2 >>>();"),
        ("k <<\n<1, 2>>\n>();", "k <<<\n1, 2\n>>>();"),
        ("k <</**/<1, n >> 1>>>();", "k <<</**/1, n >> 1>>>();"),
        ("k << <f(a<b<c<d>> >()), 2 >> >();", "k <<< f(a<b<c<d>> >()), 2  >>>();"),
        ("k << <1, size<int>>> >();", "k <<< 1, size<int> >>>();"),
    ],
)
def test_brackets_are_closed_up(written, closed):
    assert closed_up(written.encode()).decode() == closed


@pytest.mark.parametrize(
    "text",
    [
        "friend ostream& operator<< <T>(ostream&, a<b<c<T>> >);",
        'puts("k << <1, 2 >> >"); // k << <1, 2 >> >',
        'R"x(" << < >> >)x"',
        "k<<<1, 2>>>(); a<b<c<d>> > e;",
    ],
)
def test_other_text_stays(text):
    assert closed_up(text.encode()).decode() == text


def test_no_message_for_the_cpu_names_a_gpu(compiled, refused, capfd):
    source = "#if __CUDA_ARCH__ > 0\n__global__ void k(int* o) { *o = missing; }\n#endif"
    assert "sm_75" not in refused({"k.cu": source}, targets=own_cpu())
    source = "#warning careful\n__global__ void __launch_bounds__(32, 1, 1) k() {}"
    compiled({"k.cu": source}, targets=own_cpu(), settings={"gpu-build.cache": "off"})
    said = capfd.readouterr().err
    assert "careful" in said and "sm_75" not in said
