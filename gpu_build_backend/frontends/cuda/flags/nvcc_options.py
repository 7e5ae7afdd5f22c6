"""The options of nvcc and NVRTC: how each is spelled, and which compiler takes it."""

from __future__ import annotations

import enum
from dataclasses import dataclass


class Takes(enum.Enum):
    NOTHING = enum.auto()
    VALUE = enum.auto()
    LIST = enum.auto()  # of values, with commas between them


class For(enum.Enum):
    BOTH = enum.auto()
    NVCC = enum.auto()
    NVRTC = enum.auto()
    HOST = enum.auto()  # nvcc gets it, and NVRTC needs no flag to give the same kernels
    NEITHER = enum.auto()  # it changes no kernel, or asks for what is done anyway
    BUILD = enum.auto()  # it chooses the output, which is for the build to do
    REFUSED = enum.auto()


@dataclass(frozen=True)
class Option:
    name: str  # the long one, without its dashes
    short: str
    takes: Takes
    taker: For
    hint: str = ""


def _group(taker: For, spellings: str, hint: str = "") -> list[Option]:
    """Return an option for each word in `spellings`.

    A word is NAME, or NAME:SHORT where the two differ. It ends in `=` if the option takes a value,
    and in `,` if it takes a list.
    """
    options = []
    for word in spellings.split():
        takes = {"=": Takes.VALUE, ",": Takes.LIST}.get(word[-1], Takes.NOTHING)
        name, _, short = word.rstrip("=,").partition(":")
        options.append(Option(name, short or name, takes, taker, hint))
    return options


OPTIONS = (
    *_group(
        For.BOTH,
        "include-path:I, system-include:isystem, pre-include:include, define-macro:D, "
        "undefine-macro:U, options-file:optf, compiler-options:Xcompiler, ptxas-options:Xptxas, "
        "gpu-architecture:arch= gpu-code:code, generate-code:gencode, std= "
        "device-debug:G generate-line-info:lineinfo dopt= Ofast-compile:Ofc= maxrregcount= "
        "use_fast_math ftz= prec-div= prec-sqrt= fmad= extra-device-vectorization restrict "
        "jump-table-density:jtd= device-stack-protector= frandom-seed= split-compile= "
        "relocatable-device-code:rdc= device-c:dc device-w:dw extensible-whole-program:ewp "
        "dlink-time-opt:dlto lto gen-opt-lto optimization-info:opt-info, resource-usage:res-usage "
        "disable-warnings:w display-error-number:err-no no-display-error-number:no-err-no "
        "diag-error, diag-suppress, diag-warn, brief-diagnostics:brief-diag= "
        "time= fdevice-time-trace= cudafe-options:Xcudafe=",
    ),
    *_group(
        For.NVCC,
        "Werror, Wreorder Wmissing-launch-bounds Wno-deprecated-declarations ftemplate-depth= "
        "ftemplate-backtrace-limit= no-host-device-initializer-list:nohdinitlist "
        "no-host-device-move-forward:nohdmoveforward keep-device-functions sanitize= "
        "source-in-ptx:src-in-ptx verbose:v cicc-options:Xcicc=",
    ),
    *_group(
        For.NVRTC,
        "device-as-default-execution-space:default-device device-int128 device-float128 minimal "
        "builtin-move-forward= builtin-initializer-list= no-source-include modify-stack-limit= "
        "no-cache nvvm-options:Xnvvm=",
    ),
    *_group(
        For.HOST,
        "optimize:O= debug:g profile:pg no-exceptions:noeh compiler-bindir:ccbin= "
        "allow-unsupported-compiler expt-relaxed-constexpr extended-lambda expt-extended-lambda "
        "default-stream= static-global-template-stub= device-entity-has-hidden-visibility= "
        "forward-unknown-to-host-compiler forward-unknown-opts Wdefault-stream-launch "
        "Wext-lambda-captures-this qpp-config=",
    ),
    *_group(
        For.NEITHER,
        "ptx cubin x= m64 machine:m= Wno-deprecated-gpu-targets threads:t= jobserver "
        "split-compile-extended= shared library:l, library-path:L, cudart= cudadevrt= "
        "linker-options:Xlinker, archive-options:Xarchive, nvlink-options:Xnvlink, "
        "fatbin-options:Xfatbin, archiver-binary:arbin= forward-unknown-to-host-linker "
        "no-device-link:nodlink no-compress compress-mode= relocatable-ptx:reloc-ptx "
        "no-align-double objdir-as-tempdir:objtemp use-local-env force-cl-env-setup "
        "input-drive-prefix:idp= dependency-drive-prefix:ddp= drive-prefix:dp= "
        "pch pch-dir= pch-verbose= pch-messages= instantiate-templates-in-pch=",
    ),
    *_group(
        For.BUILD,
        "cuda fatbin optix-ir ltoir preprocess:E compile:c device-link:dlink link lib run "
        "run-args, output-file:o= output-directory:odir= dryrun clean-targets:clean "
        "fdevice-syntax-only compile-as-tools-patch:astoolspatch relocatable-link:r "
        "host-linker-script:hls= augment-host-linker-script:aug-hls list-gpu-code:code-ls "
        "list-gpu-arch:arch-ls help:h version:V",
        "The build decides what the compiler makes: remove the flag.",
    ),
    *_group(
        For.BUILD,
        "generate-dependencies:M generate-nonsystem-dependencies:MM "
        "generate-dependencies-with-compile:MD generate-nonsystem-dependencies-with-compile:MMD "
        "dependency-output:MF= generate-dependency-targets:MP dependency-target-name:MT= "
        "create-pch= use-pch=",
        "The build follows and caches headers itself: remove the flag.",
    ),
    *_group(
        For.BUILD,
        "keep keep-dir= save-temps",
        "Name a folder in GPU_BUILD_KEEP_INTERMEDIATES instead.",
    ),
    *_group(
        For.REFUSED,
        "libdevice-directory:ldir= target-directory:target-dir= dont-use-profile:noprof",
        'For another toolkit, set toolchain = "system" and CUDA_HOME.',
    ),
    *_group(For.REFUSED, "entries:e,", "Leave the other kernels out with #if instead."),
)
ARCHITECTURES = ("gpu-architecture", "gpu-code", "generate-code")
BY_NAME = {option.name: option for option in OPTIONS}
BY_SPELLING = {f"--{option.name}": option for option in OPTIONS}
BY_SPELLING |= {f"-{option.short}": option for option in OPTIONS}
# gcc's spellings of the preprocessor's options, whose values are arbitrary text from the user.
GCC_SPELLINGS = {
    "include-path": "-I",
    "system-include": "-isystem",
    "pre-include": "-include",
    "define-macro": "-D",
    "undefine-macro": "-U",
}
