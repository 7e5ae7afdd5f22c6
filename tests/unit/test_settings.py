"""pyproject.toml, overrides and targets, as people type them."""

import codecs
import dataclasses
import json
import re
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import projects
from support.projects import ROOT, SAXPY

from gpu_build_backend.backends import targets
from gpu_build_backend.backends.table import VENDORS
from gpu_build_backend.config import load, schema
from gpu_build_backend.model.errors import BuildError
from gpu_build_backend.model.target import Target


def names(found):
    return " ".join(target.name for target in found)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("8.6", "sm_86"),
        ("9.0a", "sm_90a"),
        ("8.0+PTX", "sm_80 compute_80"),
        ("86-real;90-virtual", "sm_86 compute_90"),
        ([86, 12.0], "sm_86 sm_120 compute_86"),
        ("SM_86, sm86 sm_100f", "sm_86 sm_100f"),
        ("gfx90a:xnack-:sramecc+ gfx11-generic", "gfx90a:sramecc+:xnack- gfx11-generic"),
        ("nvidia", "sm_75 sm_80 sm_90 sm_100 sm_120 compute_75"),
        (
            "amd",
            "gfx90a gfx942 gfx950 gfx10-3-generic gfx1030 gfx11-generic gfx1100 gfx1101 gfx1102 gfx12-generic",
        ),
    ],
)
def test_spellings_of_targets(written, meant):
    assert names(targets.parse(written)) == meant


@settings(derandomize=True, max_examples=300)
@given(
    st.one_of(
        st.text(max_size=12),
        st.from_regex(
            r"(sm_|compute_|gfx)?[0-9.]{1,4}[af]?(\+PTX|-real|:xnack[+-]?)?", fullmatch=True
        ),
    )
)
def test_any_text_gives_canonical_targets_or_an_error(text):
    try:
        parsed = targets.parse(text)
    except BuildError as error:
        assert "target" in str(error)
    else:
        assert targets.parse(parsed) == parsed


def test_narrowing():
    everything = targets.parse("nvidia amd")
    assert names(targets.narrow(everything, ["sm_90a", "gfx1100", "sm_60"])) == "sm_90a gfx1100"
    assert names(targets.narrow(targets.parse("sm_86 gfx942"), ["nvidia"])) == "sm_86"


def test_an_unknown_vendor_is_an_error():
    with pytest.raises(BuildError, match="unknown vendor 'other'"):
        targets.in_order([Target("other", "sm_90")])


def test_a_new_vendor_is_refused_by_a_language_with_no_route_to_it(refused, monkeypatch):
    added = dataclasses.replace(VENDORS["amd"], name="other", group=(Target("other", "chip"),))
    monkeypatch.setitem(VENDORS, "other", added)
    assert "k.cu is C++, which cannot be built for chip" in refused(targets="sm_90 other")


def test_native_target(tmp_path):
    code = "from support import fake; from gpu_build_backend.backends import targets\n"
    code += "a, b = fake.install('nvidia', 'sm_86', 'sm_86'), fake.install('amd', 'gfx942:sramecc+:xnack-')\n"
    assert (
        projects.python(code + "print(*targets.parse('native'))", ROOT / "tests").stdout
        == "sm_86 gfx942\n"
    )


def test_environment_beats_config_settings_which_beat_the_file(tmp_path, monkeypatch):
    folder = projects.make(tmp_path, module='targets = "sm_75"')

    def found(**given):
        project = load.load(folder, {f"gpu-build.{key}": value for key, value in given.items()})
        return project.modules[0].targets, project.run.jobs

    assert found() == (("sm_75",), None)
    monkeypatch.setenv("MAX_JOBS", "3")
    assert found(targets="sm_80") == (("sm_80",), 3)
    monkeypatch.setenv("GPU_BUILD_TARGETS", "sm_86")
    monkeypatch.setenv("GPU_BUILD_JOBS", "5")
    assert found(targets="sm_80", jobs="4") == (("sm_86",), 5)
    with pytest.raises(BuildError, match="Did you mean 'targets'"):
        found(target="sm_80")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"module": "include_dirs = []"}, "Did you mean 'include-dirs'"),
        ({"module": 'launcher = "native"'}, r"belongs in \[tool.gpu-build\]"),
        ({"module": "[tool.gpu_build]"}, r"Did you mean \[tool.gpu-build\]"),
        ({"project": 'toolchain = "wheel"'}, "Did you mean 'wheels'"),
        ({"targets": "nvida"}, "Did you mean 'nvidia'"),
        ({"targets": "gfx943"}, "Did you mean 'gfx9"),
        ({"targets": "sm_80a"}, "unknown target"),
        ({"targets": "gfx1100:xnack+"}, "takes no features"),
        ({"targets": "sm_110"}, 'cuda = "13"'),
        ({"targets": ""}, "empty"),
        ({"module": 'fast-math = "yes"'}, "true or false"),
        ({"module": "opt-level = 9"}, "one of 0, 1, 2, 3"),
        ({"module": 'cuda-flags = "\'open"'}, "cannot be split"),
        ({"module": 'defines = ["A"]'}, "a table"),
        ({"module": 'defines = { "A B" = 1 }'}, "a name"),
        ({"module": 'instantiate = { a = "b; int c" }'}, "template expression"),
        ({"module": 'include-dirs = "absent"'}, "not a folder"),
        ({"module": "assume-sm = 800"}, "assume-sm"),
        ({"sources": '"*.cuu"'}, "matches no file"),
        ({"sources": '"../*.cu"'}, "outside the project"),
        ({"sources": '"pyproject.toml"'}, "no kind of source"),
        ({"sources": "[{ file = 'k.cu' }]"}, "unknown key 'file'"),
        ({"sources": "7"}, "one line of text"),
        ({"sources": r'"gpu\k.cu"'}, "write / for a backslash"),
        ({"sources": r'"gpu\new.cu"'}, "write / instead"),
        ({"files": {"k.hip": SAXPY}}, "builds for none of the targets"),
        ({"name": "my-package"}, "cannot be imported"),
    ],
)
def test_mistakes_name_their_cause(refused, given, message):
    assert re.search(message, refused(**given))


TOML_VALUES = st.recursive(
    st.one_of(st.booleans(), st.integers(), st.floats(), st.text(max_size=5), st.dates()),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["path", "targets", "package", "x"]), inner)
    ),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=400)
@given(st.sampled_from(sorted(schema.schema()["properties"])), TOML_VALUES)
def test_no_value_ends_in_a_traceback(key, value):
    table = {"targets": "sm_90", "sources": "k.cu", "modules": {"m": {}}, key: value}
    try:
        assert load.from_table(ROOT, table).modules
    except BuildError as error:
        assert str(error).endswith((".", "]"))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda b: codecs.BOM_UTF8 + b, "byte-order mark"),
        (lambda b: b"# \xe9\n" + b, r"not UTF-8 \(line 1"),
    ],
)
def test_encodings_that_toml_forbids(tmp_path, spoil, message):
    path = projects.make(tmp_path) / "pyproject.toml"
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(BuildError, match=message):
        load.load(tmp_path)


def test_messy_input_gives_the_clean_forms_images(tmp_path):
    def images(folder):
        report = json.loads(
            projects.run(
                sys.executable, "-m", "gpu_build_backend", "build", "--json", folder
            ).stdout
        )
        return [(image["source"], image["sha256"]) for image in report["modules"][0]["images"]]

    source = '// café\n#include "sub/a.h"\n#define LONG \\\n 1\n' + SAXPY
    name = "mes données/k [1].cu"
    clean = projects.make(
        tmp_path / "a", {name: source, "mes données/sub/a.h": ""}, targets="sm_90 gfx942"
    )
    saved = codecs.BOM_UTF8 + source.replace("sub/", "sub\\").replace("\n", "\r\n").encode(
        "latin-1"
    )
    files = {name: saved, "mes données/sub/a.h": "".encode("utf-16")}
    messy = projects.make(
        tmp_path / "ä b", files, targets="GFX942; 9.0", sources=r"'.\mes données\*.cu'"
    )
    toml = messy / "pyproject.toml"
    toml.write_bytes(
        toml.read_bytes().replace(b"\n", b"\r\n").replace(b'"demo.kernels"', b"demo.kernels")
    )
    assert images(messy) == images(clean)


def test_the_published_schema_is_current_and_registered(tmp_path):
    assert json.loads((ROOT / "docs/gpu-build.schema.json").read_text()) == schema.schema()
    validate = (sys.executable, "-m", "validate_pyproject")
    projects.run(*validate, *projects.SAMPLES.glob("*/pyproject.toml"))
    wrong = projects.make(tmp_path, module="fast-math = 3") / "pyproject.toml"
    done = projects.run(*validate, wrong, check=False)
    assert done.returncode and "fast-math" in done.stdout + done.stderr
