"""Gives each of nvcc's flags its effect, or refuses it.

nvcc hands some flags to its front end, some to ptxas, and some to both. Here ptxas is a step of its
own, and the front end may be NVRTC.
"""

from __future__ import annotations

import re

import msgspec

from gpu_build_backend.backends.nvidia import targets
from gpu_build_backend.backends.record import Targets
from gpu_build_backend.frontends.cuda.flags import cuda_flags
from gpu_build_backend.frontends.cuda.flags.cuda_flags import refusal
from gpu_build_backend.frontends.cuda.flags.nvcc_options import (
    ARCHITECTURES,
    BY_NAME,
    GCC_SPELLINGS,
    For,
)
from gpu_build_backend.model.options import Options

_SAFE_IN_A_SHELL = re.compile(r"[\w ./=:,+@%-]*")
_USE_NVCC = 'NVRTC cannot do that. Remove the flag, or set compiler = "nvcc".'
_ONLY_VALUE = {"x": "cu", "machine": "64", "dopt": "on"}
_RELOCATABLE = {"device-c": "true", "device-w": "false"}
_ALSO_FOR_PTXAS = ("maxrregcount", "fmad", "device-stack-protector", "sanitize", "disable-warnings")


def apply(options: Options, wanted: Targets, by_nvcc: bool) -> Options:
    """Return the job's options, in which `cuda_flags` has only the flags that its front end gets.

    The other flags become options or flags of ptxas, are dropped as needless, or are refused.
    """
    effects = _Effects(options, wanted, by_nvcc)
    for flag in options.cuda_flags:
        effects.add(*cuda_flags.parts(flag))
    return effects.finish()


class _Effects:
    def __init__(self, options: Options, wanted: Targets, by_nvcc: bool) -> None:
        self.options = msgspec.structs.replace(options)
        self.wanted = wanted
        self.by_nvcc = by_nvcc
        self.front_end: list[str] = []
        self.ptxas: list[str] = []
        self.last: dict[str, str] = {}  # each option's last value
        self.macros: dict[str, str | None] = {}  # None where a flag undefines one
        for definition in options.defines:
            self._define(definition)

    def add(self, name: str, value: str) -> None:
        flag = f"--{name}={value}" if value else f"--{name}"
        if not name:
            self._add_unknown(value)
        elif value != _ONLY_VALUE.get(name, value):
            raise refusal(flag, f"Its only value here is {_ONLY_VALUE[name]}.")
        elif self._is_wanted(name, flag):
            self.last[name] = value
            self._add_known(name, value, flag)

    def _add_unknown(self, flag: str) -> None:
        # An installed nvcc may be newer than the table, and refuses what it does not know.
        if not (self.options.system and flag.startswith("--") and "/" not in flag):
            raise cuda_flags.unknown(flag)
        self._hand_on(flag)

    def _is_wanted(self, name: str, flag: str) -> bool:
        option = BY_NAME[name]
        if option.taker in (For.BUILD, For.REFUSED):
            raise refusal(flag, option.hint)
        if option.taker is For.NVCC and not self.by_nvcc:
            raise refusal(flag, _USE_NVCC)
        if option.taker is For.NVRTC and self.by_nvcc:
            raise refusal(flag, "Only NVRTC has it, and nvcc compiles a source here. Remove it.")
        return self.by_nvcc if option.taker is For.HOST else option.taker is not For.NEITHER

    def _add_known(self, name: str, value: str, flag: str) -> None:
        if name == "define-macro":
            self._define(value)
        elif name == "undefine-macro":
            self.macros[value] = None
        elif name == "ptxas-options":
            self.ptxas.append(value)
        elif name == "compiler-options":
            self._add_for_host(value)
        elif name in ARCHITECTURES:
            self._check_architecture(flag, value)
        elif name == "std":
            self.options.std = cuda_flags.standard(value)
        elif name in _RELOCATABLE:
            self.add("relocatable-device-code", _RELOCATABLE[name])
        elif name in ("dlink-time-opt", "lto"):
            if not self.options.link:
                raise refusal(flag, "Set link = true, which optimises across sources.")
        elif name in ("cudafe-options", "nvvm-options", "cicc-options"):
            if "/" in value:
                raise refusal(flag, "The cache cannot follow a path there. Use -I or -include.")
            self._hand_on(f"-{BY_NAME[name].short}={value}")
        elif name in (*GCC_SPELLINGS, "compiler-bindir"):
            self.front_end.append(flag)
        elif name == "relocatable-device-code" and self.options.link:
            pass  # the compile for linking adds this flag itself
        elif name not in ("device-debug", "generate-line-info", "dopt", "resource-usage"):
            self._hand_on(flag)

    def _hand_on(self, flag: str) -> None:
        if self.by_nvcc and not _SAFE_IN_A_SHELL.fullmatch(flag):
            raise refusal(flag, "nvcc would let a shell read it. Use letters, digits and ./=_-.")
        self.front_end.append(flag)

    def _define(self, definition: str) -> None:
        name = cuda_flags.macro_name(definition)
        self.macros[name] = definition if "=" in definition else f"{definition}=1"

    def _add_for_host(self, word: str) -> None:
        """Pass a flag of the host compiler on to nvcc, or check that NVRTC can do without it.

        Such a flag can change kernels, because nvcc has the host compiler preprocess device code
        too.
        """
        flag = f"--compiler-options={word}"
        if self.by_nvcc:
            if re.match(r"-M|-Wp,-M", word):
                raise refusal(flag, BY_NAME["generate-dependencies"].hint)
            self.front_end.append(flag)
        elif not cuda_flags.is_only_for_host_code(word):
            raise refusal(flag, _USE_NVCC)

    def _check_architecture(self, flag: str, value: str) -> None:
        """Refuse a flag such as -arch, unless it only repeats what the targets say."""
        cubins = [target for target in self.wanted if not targets.is_ptx(target)]
        own = {target.name.partition("_")[2] for target in cubins or self.wanted}
        if own != set(re.findall(r"(?:sm|compute)_(\w+)", value)) or len(own) > 1:
            raise refusal(flag, 'Name the GPUs in targets instead, as in targets = "sm_90".')

    def finish(self) -> Options:
        options = self.options
        self._finish_debugging()
        for name in _ALSO_FOR_PTXAS:
            if name in self.last:
                self.ptxas.append(f"--{name}={self.last[name]}".removesuffix("="))
        if "--Werror=all-warnings" in self.front_end:
            self.ptxas.append("--warning-as-error")
        if "resource-usage" in self.last:
            self.ptxas.append("--verbose")
        speed = self.last.get("Ofast-compile", "0")
        if speed != "0" and not options.debug:
            # ptxas accepts each --Ofast-compile value with only one -O level. That level is given
            # here, because run-time compilation names a level of its own.
            self.ptxas += ["-O0" if speed == "max" else "-O1", f"--Ofast-compile={speed}"]
        undefined = [name for name, definition in self.macros.items() if definition is None]
        options.defines = tuple(filter(None, self.macros.values()))
        options.cuda_flags = (*self.front_end, *(f"--undefine-macro={name}" for name in undefined))
        options.ptxas_flags = (*self.ptxas, *options.ptxas_flags)
        return options

    def _finish_debugging(self) -> None:
        options = self.options
        debug = options.debug or "device-debug" in self.last
        optimised = "dopt" in self.last
        options.debug = debug and not optimised
        if options.debug and "device-debug" in self.last:
            if options.link:
                raise refusal("--device-debug", "With link = true, use -lineinfo.")
            self.ptxas += ["-g", "-O0", "--dont-merge-basicblocks", "--return-at-end"]
        elif not options.debug and (debug or "generate-line-info" in self.last):
            options.lineinfo = True
            self.ptxas.append("--generate-line-info")
