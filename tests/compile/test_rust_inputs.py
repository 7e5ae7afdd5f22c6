"""All that rustc reads is in the cache key, or the build is refused."""

import re

import pytest
from support import projects

from gpu_build_backend import pipeline
from gpu_build_backend.cli import subjects
from gpu_build_backend.config import load

pytestmark = pytest.mark.needs("rustc")
KERNEL = """#![no_std]
{items}
const fn length(text: Option<&str>) -> u32 {{ match text {{ Some(t) => t.len() as u32, None => 0 }} }}
#[no_mangle]
pub unsafe extern "gpu-kernel" fn k(out: *mut u32) {{ *out = 7000 + ({value}) as u32; }}
"""


def stored_number(folder):
    (built,) = pipeline.build(load.load(folder)).modules
    ptx = subjects.Module(built.manifest, built.images).data(built.manifest.images[0])
    return int(re.search(rb"\b7(\d\d\d);", ptx)[1])


def project(folder, value, items="", files=()):
    files = {"k.rs": KERNEL.format(items=items, value=value), **dict(files)}
    return projects.make(folder, files, targets="compute_80", sources='"k.rs"')


@pytest.mark.parametrize(
    ("value", "items"),
    [
        ('env!("DEMO_TEXT").len()', ""),
        ('length(core::option_env![r#"DEMO_TEXT"#])', ""),
        ('env!(concat!("DEMO", "_TEXT"), "set it").len()', ""),
        ("get!(DEMO_TEXT).len()", "macro_rules! get { ($n:ident) => { env!(stringify!($n)) } }"),
        ('include!("value.in")', ""),
    ],
)
def test_a_changed_variable_is_compiled_again(tmp_path, monkeypatch, value, items):
    folder = project(tmp_path, value, items, {"value.in": 'env!("DEMO_TEXT").len()'})
    for text in ("abc", "abcde"):
        monkeypatch.setenv("DEMO_TEXT", text)
        assert stored_number(folder) == len(text)


def test_setting_an_optional_variable_is_a_change(tmp_path, monkeypatch):
    folder = project(tmp_path, 'length(option_env!("DEMO_TEXT"))')
    assert stored_number(folder) == 0
    monkeypatch.setenv("DEMO_TEXT", "ab")
    assert stored_number(folder) == 2


@pytest.mark.parametrize(
    ("value", "items"),
    [
        ('include!(r"FOLDER/n")', ""),
        ('include_bytes!(concat!(env!("DEMO_DIR"), "/n"))[0] - b\'0\'', ""),
        ("m::N", '#[cfg_attr(all(), path = "FOLDER/m.rs")] mod m;'),
    ],
)
def test_a_changed_file_outside_the_project_is_compiled_again(tmp_path, monkeypatch, value, items):
    outside = tmp_path / "out side"
    monkeypatch.setenv("DEMO_DIR", str(outside))
    value, items = (text.replace("FOLDER", str(outside)) for text in (value, items))
    folder = project(tmp_path / "p", value, items)
    for number in (3, 5):
        projects.write(outside, {"n": str(number), "m.rs": f"pub const N: u32 = {number};"})
        assert stored_number(folder) == number


def test_what_the_search_cannot_see_is_refused(refused, tmp_path):
    path = projects.write(tmp_path, {"n": "3"}) / "n"
    items = "macro_rules! load { ($p:expr) => { include!($p) } }"
    message = refused({"k.rs": KERNEL.format(items=items, value=f'load!("{path}")')})
    assert f"reads {path} by a computed path" in message
    items = 'macro_rules! get { ($n:expr) => { option_env!(concat!("DEMO_", $n)) } }'
    message = refused({"k.rs": KERNEL.format(items=items, value='length(get!("TEXT"))')})
    assert "variable DEMO_TEXT by a computed name" in message
