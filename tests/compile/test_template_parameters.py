"""Which template parameter each variable of a family goes to."""

import re

import pytest

from gpu_build_backend.frontends.cuda.instances.template_parameters import _looks_swapped

HEADER = """
#define TILE(name, ...) template <__VA_ARGS__> __global__ void name(int* out)
namespace outer { inline namespace inner { TILE(by_macro, int WIDTH, int HEIGHT) {} } }
using outer::by_macro;
template <class T, int A, int B> struct Box { Box(int); T value; };
#define DEDUCED(name) template <int WIDTH, int HEIGHT> __global__ void name(Box<int, WIDTH, HEIGHT>*)
DEDUCED(deduced) {}
namespace kinds { TILE(of_two_kinds, int WIDTH, int HEIGHT, class T) {} }
using namespace kinds;
"""
SOURCE = """
#include "tile.cuh"
template <int WIDTH, int HEIGHT> __global__ void tile(int* out) {}
template <int kTileWidth, int Height, int DEPTH = 1> __global__ void styled(int* out) {}
template <class Element, int N> __global__ void partly(Element value) {}
namespace { template <int A, int B> __global__ void in_order(int* out) {} }
template <int BLOCK_M, int BLOCK_N> __global__ void shortened(int* out) {}
template <int FIRST, int... REST> __global__ void packed(int* out) {}

template <int, int> __global__ void declared(int* out);
#if 0
template <int HEIGHT, int WIDTH> __global__ void declared(int* out) {}
#else
template <int WIDTH, int HEIGHT> __global__ void declared(int* out) {}
#endif

template <int WIDTH> __global__ void overloaded(int* out) {}
template <int WIDTH, int HEIGHT> __global__ void overloaded(int* out) {}
"""
TABLES = """
kernels.tile.variants = { HEIGHT = 8, WIDTH = 64 }
kernels.by_macro.variants = { HEIGHT = 8, WIDTH = 64 }
kernels.deduced.variants = { HEIGHT = 8, WIDTH = 64 }
kernels.of_two_kinds.variants = { T = "int", HEIGHT = 8, WIDTH = 64 }
kernels.declared.variants = { HEIGHT = 8, WIDTH = 64 }
kernels.overloaded.variants = { HEIGHT = 8, WIDTH = 64 }
kernels.styled.variants = { HEIGHT = 8, TILE_WIDTH = 64 }
kernels.in_order.variants = { Y = 64, X = 8 }
kernels.shortened.variants = { M = 64, BN = 8 }
kernels.packed.variants = { FIRST = 64, SECOND = 8, THIRD = 1 }
kernels.partly.variants = { N = 8, T = "float" }
kernels.turned = { variants = { WIDTH = 8, HEIGHT = 64 }, expression = "tile<HEIGHT, WIDTH>" }
"""


@pytest.mark.parametrize(
    ("target", "setting"),
    [("sm_90", ""), ("sm_90", 'compiler = "nvcc"'), ("gfx942", "")],
)
def test_a_variable_goes_to_the_parameter_of_its_name(compiled, target, setting):
    built = compiled({"k.cu": SOURCE, "tile.cuh": HEADER}, TABLES + setting, targets=target)
    (image,) = built.manifest.images
    symbols = {name.partition("[")[0]: entry.symbol for name, entry in image.kernels.items()}
    assert "IfLi8E" in symbols.pop("partly")
    numbers = {name: re.findall(r"Li(\d+)E", symbol)[:2] for name, symbol in symbols.items()}
    assert len(numbers) == 11
    assert numbers == {name: ["64", "8"] for name in numbers}


@pytest.mark.parametrize("target", ["sm_90", "cpu-x86_64"])
@pytest.mark.parametrize(
    ("head", "variants"),
    [
        ("int WIDTH = 4, int HEIGHT = 2", "{ HEIGHT = 8 }"),
        ("int WIDTH, int HEIGHT, int DEPTH", "{ DEPTH = 1, H = 8, W = 64 }"),
        ("int WIDTH, int HEIGHT", "{ TILE_HEIGHT = 8, TILE_WIDTH = 64 }"),
        ("int WIDTH, int HEIGHT = 2", "{ kBlockHeight = 8 }"),
        ("int WIDTH, int HEIGHT", "{ H = 8, W = 64 }"),
    ],
)
def test_an_order_that_would_be_a_guess_is_refused(refused, target, head, variants):
    source = f"template <{head}> __global__ void tile(int* out) {{}}"
    message = refused({"k.cu": source}, f"kernels.tile.variants = {variants}", targets=target)
    assert "has the parameters <WIDTH, HEIGHT" in message
    assert 'expression = "tile<...>"' in message


@pytest.mark.parametrize(
    ("parameters", "in_order", "swapped"),
    [
        ("TileW TileH", "WIDTH HEIGHT", "HEIGHT WIDTH"),
        ("Tin Tout", "IN OUT", "OUT IN"),
        ("Tin Tout", "InT OutT", "OutT InT"),
        ("input_t output_t", "IN_TYPE OUT_TYPE", "OUT_TYPE IN_TYPE"),
        ("DimX DimY DimZ", "TILE_X TILE_Y TILE_Z", "TILE_Z TILE_X TILE_Y"),
    ],
)
def test_parts_of_names_show_a_swap(parameters, in_order, swapped):
    assert not _looks_swapped(tuple(in_order.split()), parameters.split())
    assert _looks_swapped(tuple(swapped.split()), parameters.split())


def test_one_likeness_is_no_swap():
    assert not _looks_swapped(("T", "BLOCK"), ["Element", "Threads"])
