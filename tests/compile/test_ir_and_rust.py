"""The gpu-kernel convention, and compiling at run time."""

import json
import re
import sys

import pytest
from support import projects
from support.projects import KERNELS

VENDORS = ["sm_90", "gfx942"]
SIMPLE = 'define void @k(ptr %out) "gpu-kernel" {\n store i32 1, ptr %out\n ret void\n}\n'
RUST = '#![no_std]\n#[no_mangle]\npub unsafe extern "gpu-kernel" fn k({}) {} {{ {} }}\n'
REFUSALS = {
    "returns a value": (
        'define i32 @k() "gpu-kernel" {\n ret i32 0\n}',
        RUST.format("", "-> i32", "0"),
    ),
    "is variadic": (
        'define void @k(i32 %a, ...) "gpu-kernel" {\n ret void\n}',
        RUST.format("a: i32, b: ...", "", ""),
    ),
    "is called from device code": (
        SIMPLE + "define void @f() {\n call void @k(ptr null)\n ret void\n}",
        RUST.format("", "", "") + "pub unsafe fn f() { k() }",
    ),
}


def test_ir_built_with_llvmlite_as_text_and_as_bitcode(compiled):
    from llvmlite import binding, ir

    module = ir.Module()
    kind = ir.FunctionType(ir.VoidType(), [ir.FloatType().as_pointer(), ir.IntType(64)])
    function = ir.Function(module, kind, "fill")
    function.calling_convention = "ptx_kernel"
    function.args[0].name, function.args[1].name = "out", "n"
    builder = ir.IRBuilder(function.append_basic_block())
    index = builder.call(
        ir.Function(module, ir.FunctionType(ir.IntType(32), []), "gpu.thread_id.x"), []
    )
    slot = builder.alloca(ir.FloatType())
    builder.store(builder.sitofp(index, ir.FloatType()), slot)
    cosine = builder.call(
        module.declare_intrinsic("llvm.cos", [ir.FloatType()]), [builder.load(slot)]
    )
    builder.store(cosine, builder.gep(function.args[0], [index]))
    builder.ret_void()
    as_bitcode = binding.parse_assembly(str(module)).as_bitcode()
    for files, dtypes in (({"k.ll": str(module)}, ["float32"]), ({"k.bc": as_bitcode}, [])):
        built = compiled(files, targets="sm_90 compute_75 gfx942 gfx11-generic")
        out, n = built.kernels["fill"].params
        assert (out.name, out.layout.dtypes, n.name, n.layout.size) == ("out", dtypes, "n", 8)
        assert (
            b"cos.approx" not in built.data("compute_75")
            and built.data("gfx11-generic")[8] + 2 == 6
        )


@pytest.mark.parametrize("fault", REFUSALS)
@pytest.mark.parametrize("name", ["k.ll", pytest.param("k.rs", marks=pytest.mark.needs("rustc"))])
def test_refusals_are_the_same_for_both_vendors(refused, fault, name):
    messages = {
        refused({name: REFUSALS[fault][name == "k.rs"]}, targets=each).split("\n")[0]
        for each in VENDORS
    }
    assert len(messages) == 1 and messages.pop().startswith(f"{name}: kernel k {fault}")


@pytest.mark.parametrize("target", VENDORS)
def test_invalid_ir_and_aborts_name_the_file(refused, target):
    assert re.search(
        r"(?s)bad\.ll is not valid IR.*bad\.ll:2", refused({"bad.ll": "\nnonsense"}, targets=target)
    )
    assert "bad.bc is not valid IR" in refused({"bad.bc": b"BC\xc0\xde junk"}, targets=target)
    assert "calls absent" in refused(
        {"k.ll": "declare void @absent()\n" + SIMPLE.replace(" ret", " call void @absent()\n ret")},
        targets=target,
    )
    assert '"gpu-kernel"' in refused({"k.ll": SIMPLE.replace('"gpu-kernel"', "")}, targets=target)
    aborting = SIMPLE.replace(" ret", " call void @llvm.x86.sse2.lfence()\n ret")
    assert re.search(
        r"(?s)stopped while it built abort\.ll.*Cannot select",
        refused({"abort.ll": aborting}, targets=target),
    )


def test_ptx_version_and_opt_level(compiled, refused):
    files = {"k.ll": KERNELS / "portable.ll"}
    older, newer = (
        compiled(files, f'ptx-version = "{each}"', targets="compute_80") for each in ("7.1", "8.4")
    )
    assert b".version 7.1" in older.data("compute_80") and b".version 8.4" in newer.data(
        "compute_80"
    )
    assert (older.images["compute_80"].driver, newer.images["compute_80"].driver) == (11010, 12040)
    assert "7.1" in refused(files, 'ptx-version = "7.1"', targets="sm_90")
    plain, fast = (
        compiled(files, f"opt-level = {level}", targets="sm_90 gfx942") for level in (0, 3)
    )
    assert all(plain.images[each].size > fast.images[each].size for each in VENDORS)


@pytest.mark.needs("rustc")
def test_rust_signatures_modules_and_panics(compiled, refused):
    body = "*out = helpers::TABLE[gpu::thread_id_x() as usize] * *input; gpu::barrier();"
    files = {
        "k.rs": RUST.format("input: *const f64, out: *mut f64, on: bool, n: u16", "", body)
        + "mod helpers;",
        "helpers.rs": b"// caf\xe9\npub static TABLE: [f64; 2] = [1.0, 2.0];",
    }
    module = compiled(files, "jit = true", targets="sm_90 gfx942", sources='"k.rs"')
    params = module.kernels["k"].params
    assert [f"{p.name}: {p.type}" for p in params] == [
        "input: *const f64",
        "out: *mut f64",
        "on: bool",
        "n: u16",
    ]
    assert [(p.layout.const, p.layout.dtypes) for p in params[:2]] == [
        (True, ["float64"]),
        (False, ["float64"]),
    ]
    assert sorted(module.images) == ["amd", "compute_75", "gfx942", "nvidia", "sm_90"]
    assert "#![no_std]" in refused({"k.rs": "fn f() {}"})


@pytest.mark.parametrize(
    ("version", "message"),
    [(None, "rustc was not found"), ("release: 1.99.0\nLLVM version: 23.1.0", "too new")],
)
def test_a_missing_or_too_new_rustc(tmp_path, version, message):
    if version:
        projects.write(tmp_path, {"rustc": f"#!/bin/sh\necho '{version}'"}).joinpath("rustc").chmod(
            0o755
        )
    folder = projects.make(tmp_path / "p", {"k.rs": RUST.format("", "", "")})
    done = projects.hook(
        folder, "build_wheel", str(tmp_path), env={"RUSTC": tmp_path / "rustc"}, check=False
    )
    assert message in done.stderr and "rustup toolchain install 1.95" in done.stderr


@pytest.mark.parametrize(
    ("name", "arch"),
    [("jit_ptx", "sm_89"), ("jit_bitcode", "sm_86"), ("jit_bitcode", "gfx906:sramecc+:xnack-")],
)
def test_run_time_compilation_ends_in_an_elf_for_the_device(
    load, attach, monkeypatch, tmp_path, name, arch
):
    from gpu_build_backend.backends.amd import hsaco
    from gpu_build_backend.backends.nvidia import cubin

    monkeypatch.setenv("GPU_BUILD_CACHE_DIR", str(tmp_path))
    kernels = load(name)
    driver = attach(kernels, arch)
    kernels.gpu.load()
    (cached,) = (tmp_path / "jit").iterdir()
    data = cached.read_bytes()[32:]
    assert (cubin if arch[0] == "s" else hsaco).read(data, "").target == arch
    assert driver.loaded[0].start == data[:256]

    def load_again():
        again = load(name, again=True)
        attach(again, arch)
        again.gpu.load()

    inode = cached.stat().st_ino
    load_again()
    assert cached.stat().st_ino == inode
    cached.write_bytes(cached.read_bytes()[:-1])
    load_again()
    assert cached.read_bytes()[32:] == data


@pytest.mark.parametrize("target", ["sm_86", "gfx906:sramecc+:xnack-"])
def test_the_bitcode_request_of_release_0_1_is_answered(target):
    from llvmlite import binding

    request = {
        "source": "k.ll",
        "target": target,
        "bitcode": binding.parse_assembly(SIMPLE).as_bitcode().hex(),
        "options": '{"opt_level":2,"fast_math":true,"lineinfo":false,"debug":false,'
        '"ptxas_flags":["-O1"]}',
    }
    command = (sys.executable, "-m", "gpu_build_backend.cli.rebuild", "bitcode")
    reply = json.loads(projects.run(*command, input=json.dumps(request)).stdout)
    assert reply["sizes"] == {"k": [8]}
    assert bytes.fromhex(reply["image"]).startswith(b"\x7fELF")


def test_a_result_that_disagrees_with_the_manifest_is_not_loaded(compiled, load, attach):
    folder = compiled(module="jit = true", targets="sm_90").install()
    path = folder / "demo/kernels/manifest.json"
    path.write_text(path.read_text().replace('"sizes":[4,4,8,8]', '"sizes":[4,8,8,8]'))
    assert json.loads(path.read_text())["jit"]
    kernels = load("demo", folder=folder)
    driver = attach(kernels, "sm_80")
    with pytest.raises(kernels.gpu.Error, match="the manifest has"):
        kernels.gpu.load()
    assert not driver.loaded
