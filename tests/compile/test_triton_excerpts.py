"""Which statements of a Triton source the build runs. Python itself has the right answers."""

import sys
from types import SimpleNamespace

import pytest
from support import projects

from gpu_build_backend.frontends.triton import loader
from gpu_build_backend.model.errors import BuildError

HOPPER = SimpleNamespace(backend="cuda", arch=90, warp_size=32)
MI300 = SimpleNamespace(backend="hip", arch="gfx942", warp_size=64)
SET = "def put(table):\n    table['a'] = 2\n"
TABLE = "T = {'a': 1}\n"
READ = "\nx = T['a']"
CLASS = "class C:\n    a = 1\n"
REBIND = "x = 1\ndef put():\n    global x\n    x = 2\n"


@pytest.fixture
def value(tmp_path, monkeypatch):
    """Returns what the excerpt makes of the source's `x`."""
    monkeypatch.chdir(tmp_path)

    def get(text, others=None, source="k.py", target=HOPPER):
        files = {source: text} | (others or {})
        projects.write(tmp_path, files)
        encoded = {name: each.encode() for name, each in files.items()}
        with loader.loaded(encoded, source, "x", target) as found:
            return found

    return get


@pytest.mark.parametrize(
    "text",
    [
        "L = [{'a': 1}]\nfor each in L:\n    each['a'] += 1\nx = L[0]['a']",
        "C = {'k': {'a': 1}}\nT = C['k']\nU = T\nU['a'] = 2\nx = C['k']['a']",
        "T = {}\nT['a'] = [1]\nT['a'].append(2)\nx = T['a'][-1]",
        "T = {}\nU = T\nU.update(a=[1])\nT['a'].append(2)\nx = T['a'][-1]",
        "T = {'a': [1]}\ndef put(a):\n    a.append(2)\nput(**T)\nx = T['a'][-1]",
        f"{TABLE}both = [T, T]\nboth[0]['a'] = 2{READ}",
        "L = [1]\nM = L\nM += [1]\nx = len(L)",
        "L = [1]\nM = [] if not L else L\nL.append([1])\nM[-1].append(2)\nx = M[-1][-1]",
        "L = [1]\nM = L\nM.append([1])\nL[-1].append(2)\nx = M[-1][-1]",
        "L = [1]\nM = L\nN = L\nN.append([1])\nfor each in M[1:]:\n    each[0] = 2\nx = M[1][0]",
        "L = '1 1'.strip().split()[:]\nL.append(2)\nx = L[-1]",
        "L = next(each for each in ([], [1]) if each)\nL.append(2)\nx = L[-1]",
        "L = next((each for each in (0,) if each), [1])\nL.append(2)\nx = L[-1]",
        "L = next(each for each in [*[[1]]])\nL.append(2)\nx = L[-1]",
        "L = [2, 1]\nlast = L.pop()\nx = L[-1]",
        "L = [1]\n[L.append(each) for each in (2,)]\nx = L[-1]",
        "L = [2, 1]\nif L.pop():\n    pass\nx = L[-1]",
        "L = [2, 1]\nassert L.pop()\nx = L[-1]",
        "L = [1]\nadd = L.append\nadd(2)\nx = L[-1]",
        "I = iter((1, 2))\nfor each in I:\n    break\nx = next(I)",
        f"{TABLE}{SET}put(table=T){READ}",
        f"{TABLE}{SET}done = put(*[T]){READ}",
        f"{TABLE}{SET}def outer(table):\n    put(table)\nouter(T){READ}",
        f"{TABLE}{SET}list(map(put, [T])){READ}",
        f"{TABLE}def get():\n    return T\nget()['a'] = 2{READ}",
        f"{TABLE}def put(table=T):\n    table['a'] = 2\nput(){READ}",
        f"{TABLE}box = [0]\nbox[0] = T\nbox[0]['a'] = 2{READ}",
        f"{TABLE}class Box:\n    held = T\nBox.held['a'] = 2{READ}",
        f"{TABLE}class Box:\n    def __init__(self):\n        T['a'] = 2\nbox = Box(){READ}",
        f"{TABLE}import operator\noperator.setitem(T, 'a', 2){READ}",
        f"{TABLE}dict.update(T, a=2){READ}",
        f"{TABLE}match T:\n    case found:\n        found['a'] = 2{READ}",
        f"{REBIND}def outer():\n    put()\nouter()",
        f"{REBIND}other = put\nother()",
        f"{REBIND}hooks = []\nhooks.append(put)\nfor hook in hooks:\n    hook()",
        f"{REBIND}def other(unused=put()): ...",
        f"{REBIND}def now(f):\n    f()\n@now\ndef other():\n    put()",
        f"{REBIND}class A:\n    def __init_subclass__(cls):\n        put()\nclass B(A): ...",
        f"{REBIND}class A:\n    @staticmethod\n    def go():\n        put()\ngo = A.go\ngo()",
        "class C:\n    a = 1\nsetattr(C, 'a', 2)\nx = C.a",
        "class C:\n    a = 1\n    @classmethod\n    def put(cls):\n        cls.a = 2\nC.put()\nx = C.a",
        "class C:\n    a = 1\n    def __init__(self):\n        type(self).a = 2\nC()\nx = C.a",
        "class C:\n    a = [1]\n    def __init__(self):\n        self.a[0] = 2\nC()\nx = C.a[0]",
        "def f(): ...\nf.a = 1\nfor each in (f,):\n    each.a = 2\nx = f.a",
        "def count(seen=[]):\n    seen.append(0)\n    return len(seen)\ncount()\nx = count()",
        "import functools\n@functools.cache\ndef f():\n    return [1]\nf()[0] = 2\nx = f()[0]",
        "def make():\n    n = 0\n    def count():\n        nonlocal n\n        n += 1\n        return n\n"
        "    return count\ncount = make()\ncount()\nx = count()",
        "def make():\n    left = [2, 1]\n    return lambda: left.pop()\nf = make()\nf()\nx = f()",
        "x = 1\nglobals()['x'] = 2",
        "x = 1\nglobals().update(x=2)",
        "x = 1\nexec('x = 2')",
        "x = 1\nimport sys\nsetattr(sys.modules[__name__], 'x', 2)",
        "y = 2\nx = globals().get('y', 1)",
        "x = 1\nif (x := 2):\n    pass",
        "x = 1\n[x := each for each in (2,)]",
        "x = 1\nmatch 2:\n    case x: ...",
        "y = 1\ndel y\ntry:\n    x = y\nexcept NameError:\n    x = 2",
        f"{CLASS}def get():\n    return C\nget().a = 2\nx = C.a",
        f"{CLASS}classes = []\nclasses.append(C)\nfor each in classes:\n    each.a = 2\nx = C.a",
        f"{CLASS}class P:\n    def put(self, c):\n        setattr(c, 'a', 2)\nP().put(C)\nx = C.a",
        "import enum\nclass E(enum.Enum):\n    A = [1]\nE.A.value.append(2)\nx = E.A.value[-1]",
        "import threading\nS = threading.local()\nS.a = 2\nx = getattr(S, 'a', 1)",
        "import collections\nD = collections.defaultdict(int)\ny = D['a'], D['b']\nx = len(D)",
        "D = {'i': iter((1, 2))}\nfor each in D['i']:\n    break\nx = next(D['i'])",
        "class Ids:\n    n = 0\n    def get(self):\n        self.n += 1\n        return self.n\n"
        "ids = Ids()\nfirst = ids.get()\nx = ids.get()",
        "import functools\nA = 2\n@functools.cache\ndef f():\n    return A\nf()\nA = 1\nx = f()",
        "import functools\n@functools.singledispatch\ndef f(v):\n    return 1\n"
        "@f.register(int)\ndef g(v):\n    return 2\nx = f(0)",
        "x = 1\nimport sys\nsys.modules.get(__name__).x = 2",
        "x = 1\nimport sys\ndef define(v):\n    sys._getframe(1).f_globals['x'] = v\ndefine(2)",
        "import enum\nA = 1\n@enum.global_enum\nclass E(enum.IntEnum):\n    A = 2\nx = int(A)",
        "import random\nrandom.seed(7)\nrandom.random()\nx = int(random.random() * 16)",
    ],
)
def test_a_change_on_import_is_run(value, text):
    in_python = projects.run(sys.executable, "-S", "-c", f"{text}\nprint(x)").stdout
    assert value(text) == int(in_python) == 2


@pytest.mark.parametrize(
    "change",
    [
        "os.environ.update(SCALE='2')",
        "env = os.environ\nenv['SCALE'] = '2'",
        "def put(env):\n    env['SCALE'] = '2'\nput(os.environ)",
    ],
)
def test_a_change_to_the_environment_is_run(value, monkeypatch, change):
    monkeypatch.setenv("SCALE", "1")
    assert value(f"import os\n{change}\nx = os.getenv('SCALE')") == "2"


@pytest.mark.parametrize(
    "change",
    [
        "os.environ['TRITON_F32_DEFAULT'] = 'ieee'",
        "os.environ.update(TRITON_F32_DEFAULT='ieee')",
        "triton.knobs.language.fp32_default = 'ieee'",
        "settings = triton.knobs.language\nsettings.fp32_default = 'ieee'",
    ],
)
@pytest.mark.parametrize("head", ["import between", "if True:\n    import between"])
def test_a_knob_holds_for_its_own_source_alone(tmp_path, monkeypatch, change, head):
    import triton.language as tl
    from triton import knobs

    monkeypatch.chdir(tmp_path)
    exp = tl.exp
    files = {
        "k.py": f"{head}\nimport triton.language as tl\ntl.exp = tl.exp2\nx = tl.exp",
        "between.py": "import hardware, absent",
        "hardware.py": f"import os, triton\n{change}",
    }
    projects.write(tmp_path, files)
    with loader.loaded({name: each.encode() for name, each in files.items()}, "k.py", "x", HOPPER):
        assert (knobs.language.fp32_default, tl.exp) == ("ieee", tl.exp2)
    assert (knobs.language.fp32_default, tl.exp) == (None, exp)


@pytest.mark.parametrize(
    "text",
    [
        "import os\nx = os.path.exists('tuned.json')",
        "import pathlib\nx = list(pathlib.Path(__file__).resolve().parent.glob('*.json'))",
        "try:\n    x = open('tuned.json').read()\nexcept Exception:\n    x = 1",
        "import subprocess\nx = subprocess.getoutput('true')",
        "import torch\nx = hasattr(torch, 'npu')",
        "import torch\nx = getattr(torch.version, 'maca', None) is None",
        "import torch\nx = torch.get_default_dtype() is torch.float32",
        "import torch\nx = {torch.float32: 2}.get(torch.get_default_dtype())",
        "import torch\nx = isinstance(torch.cuda.device_count(), int)",
        "import torch\nx = f'{torch.__version__}'",
        "try:\n    import torch.npu\n    x = 2\nexcept ImportError:\n    x = 1",
        "try:\n    import numpy\n    x = 2\nexcept ImportError:\n    x = 1",
        "import importlib\nx = importlib.import_module('pytest')",
        "from importlib.util import find_spec\nx = find_spec('absent')",
        "from importlib.metadata import version\nx = version('pytest')",
        "import sys\nx = 'numpy' in sys.modules",
        "import sys\nx = len(sys.argv)",
        "import logging\nx = bool(logging.getLogger(__name__).isEnabledFor(10))",
        "class A: ...\nx = len(A.__subclasses__())\nclass B(A): ...",
        "y = __name__\nx = y == 'k'",
        "import builtins\nbuiltins.len = min\nx = len([1])",
    ],
)
def test_a_question_about_the_machine_or_the_process_is_refused(value, text):
    with pytest.raises(BuildError, match=r"k.py:2: a kernel depends on"):
        value(text)


SETTINGS = {"settings.py": f"{TABLE}A = 1\ndef put():\n    global A\n    A = 2"}


@pytest.mark.parametrize(
    ("text", "other"),
    [
        ("import settings\nsettings.put()\nx = settings.A", ""),
        ("from settings import put\nput()\nfrom settings import A as x", ""),
        ("import settings as s\ns.A = 2\nfrom settings import A as x", ""),
        ("import settings\nalias = settings\nalias.A = 2\nx = settings.A", ""),
        ("import settings\nx = getattr(settings, 'A', 0) + 1", ""),
        ("import settings\nx = settings.__dict__['A'] + 1", ""),
        ("import settings\nsettings.__dict__['A'] = 2\nx = settings.A", ""),
        ("import other\nother.L = [[1]]\nother.L[0].append(2)\nx = other.L[0][-1]", "L = []"),
        ("import settings\nx = vars(settings).get('A', 0) + 1", ""),
        (f"import other\nfrom settings import T{READ}", "from settings import *\nT['a'] = 2"),
        (
            "from other import unused\nimport settings\nx = settings.A",
            "import deep\nunused = absent",
        ),
        ("from settings import A\nimport other\nx = A + 1", "import deep"),
        ("import settings\ndef f():\n    import other\nf()\nx = settings.A", "import deep"),
        ("import settings\ntry:\n    import other\nfinally: ...\nx = settings.A", "import deep"),
        ("import other\nx = getattr(other, 'B', 1)", "def __getattr__(name):\n    return 2"),
        (
            "try:\n    from other import x\nexcept ImportError:\n    x = 2",
            "x = 1\nif x:\n    raise ImportError",
        ),
        (f"from settings import T\nfrom other import put\nput(T){READ}", SET),
    ],
)
def test_a_change_in_another_module_is_run_in_its_turn(value, text, other):
    files = SETTINGS | {"other.py": other, "deep.py": "import settings\nsettings.A = 2"}
    assert value(text, files) == 2


@pytest.mark.parametrize(
    "package",
    ["from . import settings\nsettings.A = 2\nfrom .k import host", "from . import k\nk.x = 2"],
)
def test_the_sources_package_may_change_it(value, package):
    files = {"p/__init__.py": package, "p/settings.py": "A = 1"}
    assert value("from .settings import A\nx = A\nhost = absent", files, "p/k.py") == 2


PATCH = "import os\nos.environ['SCALE'] = '2'\ndef helper(): ...\n"
LAZY = "def registered(f):\n    from p import patch\n    absent(f)\n"


@pytest.mark.parametrize(
    "host",
    [
        f"{LAZY}@registered\ndef host(): ...",
        "if absent():\n    from . import patch",
        "try:\n    import absent, p.patch\nexcept ImportError: ...",
    ],
)
@pytest.mark.parametrize("first", ["from .patch import helper", "from p import patch"])
def test_an_import_of_a_module_that_has_already_run_is_not_run(value, monkeypatch, first, host):
    monkeypatch.setenv("SCALE", "1")
    files = {"p/__init__.py": "from . import early, host", "p/patch.py": PATCH}
    files |= {"p/early.py": first, "p/host.py": host}
    assert value("import os\nx = os.getenv('SCALE')", files, "p/k.py") == "2"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("import two, three, two", 3),
        ("import both, two, three", 2),
        ("if s.A:\n    import three\nimport two, three", 2),
        ("if not s.A:\n    import three\nimport two, three", 3),
        ("if not s.A:\n    import both\nimport two\nimport both", 3),
        ("def f():\n    import both\nf()\nimport two\nimport three", 2),
        ("def f():\n    import three\nimport two\nf()", 3),
        ("from p import bound\nimport two\nimport p.late", 3),
        ("from p import bound\nimport two\nif s.A:\n    import p.bound", 3),
        ("import circle\nimport three", 2),
    ],
)
def test_modules_run_in_the_order_of_their_first_imports(value, tmp_path, text, expected):
    three = "import s\ns.A = 3"
    files = {"s.py": "A = 1", "two.py": "import s\ns.A = 2", "three.py": three}
    files |= {"both.py": "import three\nimport two", "circle.py": "import k, both"}
    files |= {"p/__init__.py": "bound = 0", "p/bound.py": three, "p/late.py": three}
    found = value(f"import s\n{text}\nx = s.A", files)
    in_python = projects.run(sys.executable, "-S", "-c", "import k; print(k.x)", cwd=tmp_path)
    assert found == int(in_python.stdout) == expected


def test_a_function_that_is_named_after_its_module_is_not_taken_for_it(value):
    files = {"p/__init__.py": "from .scan import scan\nfrom . import host"}
    files["p/scan.py"] = "A = 2\nunused = absent\ndef scan():\n    return A"
    files["p/host.py"] = "from p import scan\nabsent(scan())"
    assert value("from p import scan\nx = scan()", files, "p/k.py") == 2


def test_a_test_for_one_environment_variable_depends_on_no_other(value, monkeypatch):
    monkeypatch.setenv("SCALE", "1")
    text = "import os\nos.environ['OTHER'] = absent\ndel os.environ['SCALE']\n"
    assert value(f"{text}x = 'SCALE' in os.environ") is False


def test_a_package_that_imports_by_computed_names_is_refused_only_where_that_matters(value):
    package = "import importlib\nfor name in ['p.extra']:\n"
    package += "    globals().update(vars(importlib.import_module(name)))"
    files = {"p/__init__.py": package, "p/extra.py": "A = 2"}
    assert value("from p.extra import A as x", files, "p/k.py") == 2
    with pytest.raises(BuildError, match=r"p/__init__.py:3: .*p.extra.*use an import statement"):
        value("from p import A as x", files, "p/k.py")


def test_reading_a_constant_through_sys_modules_changes_nothing(value):
    host = "def host():\n    found = sys.modules.get('settings')\n    return getattr(found, 'B', 0)"
    text = f"import settings, sys\n{host}\nabsent(host())\nx = settings.A"
    assert value(text, {"settings.py": "A = 1\nB = 2"}) == 1


def test_a_package_may_extend_its_path(value):
    package = "from pkgutil import extend_path\n__path__ = extend_path(__path__, __name__)"
    files = {"p/__init__.py": f"{package}\nA = len(__path__)"}
    assert value("from . import A\nx = A", files, "p/k.py") == 1


@pytest.mark.parametrize(
    ("text", "place"),
    [
        (f"{TABLE}import absent\nabsent.update(T){READ}", "k.py:2:"),
        (f"{REBIND}import torch\nif torch.cuda.device_count():\n    put()", "k.py:6:"),
        ("import settings, sys\nsys.modules['settings'].A = 2\nx = settings.A", "k.py:2:"),
        ("import sys\nsys.modules['settings'] = sys\nfrom settings import A as x", "k.py:2:"),
        ("import sys\nsys.path.insert(0, 'lib')\nfrom settings import A as x", "k.py:3:.*sys.path"),
        ("try:\n    from optional import x\nexcept ImportError:\n    x = 2", "needy.py:1:.*absent"),
        ("import importlib, settings\nimportlib.import_module('deep')\nx = settings.A", "k.py:2:"),
    ],
)
def test_a_change_that_cannot_run_is_refused(value, text, place):
    others = {"deep.py": "import settings\nsettings.A = 2"}
    others |= {"optional.py": "import needy\nx = 1", "needy.py": "import absent"}
    with pytest.raises(BuildError, match=place):
        value(text, SETTINGS | others)


@pytest.mark.parametrize("change", ["insert(0, os.path.dirname(__file__))", "append('lib')"])
def test_a_change_to_the_path_that_hides_nothing_holds_for_one_source(value, change):
    before = list(sys.path)
    assert value(f"import os, sys\nsys.path.{change}\nfrom settings import A as x", SETTINGS) == 1
    assert sys.path == before


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a = []\nfor i in (1, 2):\n    a.append(i)\nb = a\nx = b", [1, 2]),
        ("import torch\nx = {torch.float16: hasattr(torch, 'bfloat16')}.get(torch.half)", True),
        ("x = {}\nx['k'] = 1\nprint(absent)", {"k": 1}),
        ("x = []\ndef add(f):\n    x.append(1)\n@add\ndef one(): ...", [1]),
        ("x = 1\nx += 2\nif __name__ == '__main__':\n    x = absent", 3),
        ("y = absent\ndef f(y):\n    return [y for y in y]\nx = f((1,))\nabsent(f)", [1]),
        ("if True:\n    import absent\n    x = 1\nelse:\n    x = 2", 1),
        ("try:\n    import triton.absent\n    x = 1\nexcept ImportError:\n    x = 2", 2),
        ("try:\n    import absent\nexcept ImportError:\n    absent = None\nx = 1", 1),
        (
            "try:\n    import torch.fx\nexcept ImportError: ...\nx = torch.half is torch.float16",
            True,
        ),
        ("import importlib.util\nx = importlib.util.find_spec('triton.absent')", None),
        ("from transformers.utils import is_torch_npu_available as f\nx = f()", False),
        ("import logging\ndef f():\n    logging.getLogger(__name__).info('')\nx = f()", None),
        (
            "import torch\nname = next((each for each in ('cuda', 'xpu') if each), 'cpu')\n"
            "gpu = getattr(torch, name)\nabsent(name, gpu.synchronize())\nx = gpu.is_available()",
            True,
        ),
        (
            "x = str(90).split(':')[0].lower()\ny = x.startswith('9')\nabsent(x, y)\nx += str(y)",
            "90True",
        ),
        ("A = [2]\nB = [4] if not A else A\nfor each in B:\n    absent(each)\nx = B[0]", 2),
        ("x = 1\nif __name__ != '__main__':\n    x = 2", 2),
    ],
)
def test_an_excerpt_has_all_that_makes_a_value_and_no_more(value, text, expected):
    assert value(text) == expected


WITH_HOST_CODE = """
import os, numpy, torch, triton, triton.language as tl
from absent import register

DEVICE = triton.runtime.driver.active.get_active_torch_device()
BLOCK = triton.next_power_of_2(int(os.getenv("GPU_BUILD_TEST_UNSET", 100)))
MODE = tl.constexpr(1)
MODES = {"fast": MODE.value}
SIZES = {"rows": 4}

class Config(triton.Config):
    def __init__(self, values):
        super().__init__(values)
        self.label = "own"

spare = Config({"N": numpy.int32(1)})
CONFIGS = [Config({"ROWS": SIZES["rows"], "N": BLOCK})]

@triton.autotune(CONFIGS, key=[])
@triton.jit
def x(out, ROWS: tl.constexpr, N: tl.constexpr):
    tl.store(out, MODE)

@triton.autotune(CONFIGS + [triton.Config({"N": numpy.int32(2)})], key=[])
@triton.jit
def other(out, N: tl.constexpr): ...

def blocks(sizes, n):
    return triton.cdiv(n, sizes["rows"])

@register("host")
def host(n):
    rows = numpy.int32(SIZES["rows"])
    register(**SIZES)
    out = torch.empty((rows, numpy.prod(BLOCK)), device=DEVICE)
    x[(blocks(SIZES, n),)](out)
    print(x.best_config, len(CONFIGS))
    return out, MODES["fast"], BLOCK

class Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx, n):
        ctx.sizes = SIZES
        return host(n)

apply = Function.apply
torch.manual_seed(0)
triton.runtime.Autotuner.run = numpy.patched
os.environ["OTHER"] = numpy.__version__
assert numpy.allclose(host(8), 0)
"""


def test_host_code_that_only_reads_and_launches_is_not_run(value):
    assert value(WITH_HOST_CODE).configs[0].kwargs == {"ROWS": 4, "N": 128}


@pytest.mark.parametrize(
    ("target", "expected"), [(HOPPER, (9, 0, 32, 227 * 1024)), (MI300, (9, 4, 64, 64 * 1024))]
)
def test_a_devices_properties_are_the_targets(value, target, expected):
    head = "import torch, triton\np = torch.cuda.get_device_properties(0)\n"
    head += "d = triton.runtime.driver.active.utils.get_device_properties(0)\n"
    by_torch = "x = p.major, p.minor, p.warp_size, p.shared_memory_per_block_optin"
    assert value(head + by_torch, target=target) == expected
    assert value(head + "x = d['warpSize'], d['max_shared_mem']", target=target) == expected[2:]
    for unknown in ("p.multi_processor_count", "d.get('multiprocessor_count', 8)"):
        with pytest.raises(BuildError, match=r"k.py:4: .*processor_count.* cannot know"):
            value(f"{head}x = 2 * {unknown}", target=target)
