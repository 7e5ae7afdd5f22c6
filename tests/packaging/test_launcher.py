"""The C launcher: what a wheel carries of it, and that it declares Python's API as Python.h does."""

import io
import re
import shutil
import struct
import sys
import sysconfig
import zipfile

import pytest
from elftools.elf.elffile import ELFFile
from support import projects
from support.launches import path_taken

from gpu_build_backend import native_launcher

PE_X86_64 = 0x8664


def libraries(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if name.endswith((".so", ".dll"))]
        return {name.rpartition("/")[2]: archive.read(name) for name in names}


def test_a_default_wheel_has_a_launcher_for_each_platform(wheel):
    assert wheel("gpus_only").name.endswith("-py3-none-any.whl")
    found = libraries(wheel("gpus_only"))
    windows = found.pop("launcher.windows-x86_64.dll")
    (header,) = struct.unpack_from("<I", windows, 0x3C)
    assert struct.unpack_from("<4sH", windows, header) == (b"PE\0\0", PE_X86_64)
    files = {name: ELFFile(io.BytesIO(data)) for name, data in found.items()}
    machines = {name: file.get_machine_arch() for name, file in files.items()}
    assert machines == {"launcher.linux-x86_64.so": "x64", "launcher.linux-aarch64.so": "AArch64"}
    for file in files.values():  # so any C library and any Python will do
        symbols = file.get_section_by_name(".dynsym").iter_symbols()
        assert not [each.name for each in symbols if each.name and each["st_shndx"] == "SHN_UNDEF"]
        assert not list(file.get_section_by_name(".dynamic").iter_tags("DT_NEEDED"))


def test_the_launcher_can_be_left_out(wheel):
    assert wheel("by_python").name.endswith("-py3-none-any.whl")
    assert not libraries(wheel("by_python"))


@pytest.mark.needs("g++")
def test_the_systems_compiler_builds_its_own_platforms(compiled, load, attach):
    (cubin,) = (each.data for each in load("by_native").gpu.images if each.target == "sm_90")
    folder = compiled({"k.cubin": cubin}, project='toolchain = "system"').install()
    assert len([*folder.rglob("*.so"), *folder.rglob("*.dll")]) == 1
    kernels = load("demo", folder=folder)
    attach(kernels, "sm_90")
    assert [path_taken(kernels.nothing[1, 1]) for _ in range(3)][-1] == "fast"


def test_auditwheel_passes_over_the_other_platforms(wheel, tmp_path):
    """A project with an extension of its own has a platform's tag."""
    name = wheel("by_native").name.replace("any", sysconfig.get_platform().replace("-", "_"))
    tagged = shutil.copy(wheel("by_native"), tmp_path / name)
    shown = projects.run(sys.executable, "-m", "auditwheel", "show", tagged).stdout
    assert re.search(r'"manylinux_2_(5|17)_', shown)


@pytest.mark.needs("gcc")
def test_its_declarations_are_those_of_python_h(tmp_path):
    own = (native_launcher.FOLDER / "python.h").read_text()
    lines = ["#include <Python.h>", "#include <stddef.h>", "#include <structmember.h>"]
    constants = re.findall(r"(?m)^  (\w+) = (.*),$", own)
    lines += [f'_Static_assert({name} == ({value}), "{name}");' for name, value in constants]
    records = re.findall(r"(?s)typedef struct \{(.*?)\} (\w+);", own)
    for body, name in records:
        lines.append(f"struct own_{name} {{{body}}};")
        lines.append(f'_Static_assert(sizeof({name}) == sizeof(struct own_{name}), "{name}");')
        for field in re.findall(r"(\w+);", body):
            offsets = f"offsetof({name}, {field}) == offsetof(struct own_{name}, {field})"
            lines.append(f'_Static_assert({offsets}, "{name}.{field}");')
    same = "__builtin_types_compatible_p(__typeof__(name), result parameters)"
    lines.append(f"#define FUNCTION(result, name, parameters) _Static_assert({same}, #name);")
    lines.append('#include "python_functions.h"')
    assert len(constants) > 10 and len(records) == 5
    folders = [f"-I{sysconfig.get_path('include')}", f"-iquote{native_launcher.FOLDER}"]
    projects.run("gcc", "-fsyntax-only", *folders, "-xc", "-", input="\n".join(lines))


@pytest.mark.parametrize("python", projects.PYTHONS)
def test_it_loads_on_each_python(site, python):
    code = f"""
        import sys
        sys.path.insert(0, {str(site("by_native"))!r})
        from by_native import kernels
        print(type(kernels.nothing).__name__)
    """
    done = projects.run(python, "-IS", "-c", projects.textwrap.dedent(code))
    assert done.stdout == "NativeKernel\n"
