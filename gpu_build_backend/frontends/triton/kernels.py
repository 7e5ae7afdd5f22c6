"""Checks a Triton kernel and its decorators against its table in pyproject.toml."""

from __future__ import annotations

import math
from typing import Any

from gpu_build_backend.frontends.triton import types
from gpu_build_backend.model.errors import BuildError
from gpu_build_backend.model.manifest import NONE, AlignmentHint, Call, Value
from gpu_build_backend.model.tables import Table, Values

# The keywords of a launch that are for the compiler. Each vendor ignores the other's.
OPTIONS = (
    "num_warps num_stages num_ctas maxnreg enable_fp_fusion launch_pdl launch_cooperative_grid "
    "waves_per_eu matrix_instr_nonkdim kpack"
).split()
_USUAL_OPTIONS: Values = {"num_warps": 4, "num_ctas": 1}
_CONSTEXPR = "constexpr"


class Kernel:
    """A Triton kernel, with the values of one variant of its table."""

    def __init__(self, name: str, table: Table, source: str, decorated: Any) -> None:
        from triton.runtime import Autotuner, Heuristics, JITFunction

        self.name = name
        self._table = table
        self.values = table.variants[0] if table.variants else {}
        self._tuners = []
        self._computed: list[str] = []
        while isinstance(decorated, Autotuner | Heuristics):
            if isinstance(decorated, Autotuner):
                self._tuners.append(decorated)
            else:
                self._computed += decorated.values
            decorated = decorated.fn
        if not isinstance(decorated, JITFunction) or decorated.is_gluon():
            raise BuildError(
                f"{source}: {table.expression or name} is no @triton.jit function. It may have "
                "@triton.autotune and @triton.heuristics around it, and no other decorator."
            )
        self.function: Any = decorated
        self.place = f"{decorated.file_name}:{decorated.def_file_line_number}"
        self._written = table.signature or {}
        self._params = {each.name: each for each in self.function.params}
        self.constexprs = [
            name
            for name, each in self._params.items()
            if each.is_constexpr or self._written.get(name) == _CONSTEXPR
        ]
        self.configs = self._configs()
        self._check_names()
        self.types = {
            name: self._type(name) for name in self._params if name not in self.constexprs
        }
        self._check_values()

    def error(self, problem: str) -> BuildError:
        return BuildError(f"{self.place}: {problem}")

    @property
    def passed(self) -> list[str]:
        """Return the names of the parameters that the compiled code has."""
        return [name for name, spelling in self.types.items() if spelling != NONE]

    def call(self) -> Call:
        defaults = {
            name: as_value(each.default) for name, each in self._params.items() if each.has_default
        }
        return Call(
            params=list(self._params),
            constexprs=self.constexprs,
            defaults=defaults | ({} if self._tuners else _USUAL_OPTIONS),
            computed=self._computed,
            key=[name for tuner in self._tuners for name in tuner.keys],
            reset_to_zero=[name for tuner in self._tuners for name in tuner.reset_to_zero],
        )

    def constants(self, config: dict[str, Any]) -> dict[str, Any]:
        """Return the values that Triton gets for the constexprs and for arguments that are None."""
        given = {name: each.default for name, each in self._params.items() if each.has_default}
        given |= {name: self._constant(name) for name in self.values if name in self.constexprs}
        absent = dict.fromkeys(self.types.keys() - self.passed)
        return {name: (given | config)[name] for name in self.constexprs} | absent

    def options(self, config: dict[str, Any]) -> dict[str, Any]:
        given = self.values | config
        return {name: given[name] for name in OPTIONS if given.get(name, NONE) != NONE}

    def check_trials(self, ir: str) -> None:
        """Refuse a kernel whose writes the tuning trials could not reset or restore.

        Trials write to copies of the arguments, but a pointer that the kernel makes from a number
        still points to the original.
        """
        protects = any(each.reset_to_zero or each.restore_value for each in self._tuners)
        if protects and "tt.int_to_ptr" in ir and not self._table.ignore_hooks:
            raise self.error(
                f"{self.name} makes pointers from numbers, and tuning cannot reset or restore what "
                "it writes through those. If it writes only through its parameters, set "
                f"kernels.{self.name}.ignore-hooks = true."
            )

    def hints(self, suggested: list[AlignmentHint]) -> list[AlignmentHint]:
        """Return the suggested alignment hints, as the decorator and the table amend them."""
        in_signature = {
            name: int(text.partition(":")[2]) for name, text in self._written.items() if ":" in text
        }
        if self._table.specialize:
            first = suggested[0] if suggested else AlignmentHint()
            return [self._amended(first, in_signature | each) for each in self._table.specialize]
        amended = [self._amended(each, in_signature) for each in suggested or [AlignmentHint()]]
        return [
            each
            for index, each in enumerate(amended)
            if each not in [AlignmentHint(), *amended[:index]]
        ]

    def _amended(self, hint: AlignmentHint, changes: dict[str, int]) -> AlignmentHint:
        wanted = {name: 1 for name in hint.ones if not self._params[name].do_not_specialize}
        for name in hint.multiples:
            param = self._params[name]
            if not param.do_not_specialize and not param.do_not_specialize_on_alignment:
                wanted[name] = 16
        for name, number in changes.items():
            spelling = self.types.get(name, "")
            is_pointer = spelling.startswith("*") or spelling == NONE
            if not types.is_integer(spelling) and not (is_pointer and number != 1):
                raise self.error(
                    f"kernels.{self.name} promises {number} for {name}. Promise 1 or 16 for an "
                    "integer parameter, or 16 for a pointer."
                )
        wanted |= changes
        integers = [name for name in self.passed if types.is_integer(self.types[name])]
        pointers = [name for name in self.passed if self.types[name].startswith("*")]
        return AlignmentHint(
            multiples=[name for name in (*pointers, *integers) if wanted.get(name) == 16],
            ones=[name for name in integers if wanted.get(name) == 1],
        )

    def _configs(self) -> list[dict[str, Any]]:
        if not self._tuners:
            return [{}]
        if len(self._tuners) > 1:
            raise self.error(f"{self.name} has several @triton.autotune. Make them one.")
        (tuner,) = self._tuners
        hooks = {
            "pre_hook": tuner.user_defined_pre_hook or any(c.pre_hook for c in tuner.configs),
            "post_hook": tuner.user_defined_post_hook,
            "early_config_prune": tuner.early_config_prune,
        }
        for hook, is_there in hooks.items():
            if is_there and not self._table.ignore_hooks:
                raise self.error(
                    f"the @triton.autotune of {self.name} has {hook}, which cannot run without "
                    "Triton. If every configuration is right without it, or the caller does its "
                    f"work, set kernels.{self.name}.ignore-hooks = true."
                )
        return [config.all_kwargs() for config in tuner.configs]

    def _check_names(self) -> None:
        table = f"kernels.{self.name}"
        for name, param in self.function.signature.parameters.items():
            if param.kind is param.VAR_POSITIONAL:
                raise self.error(f"{self.name} takes *{name}. Give each parameter a name.")
        for name, text in self._written.items():
            if name not in self._params or (name in self.constexprs and text != _CONSTEXPR):
                known = ", ".join(each for each in self._params if each not in self.constexprs)
                raise self.error(
                    f"the signature of {table} has {name}. Give it types for just these: {known}. "
                    "A constexpr's values go into variants."
                )
        words = {types.element(text.partition(":")[0]) for text in self._written.values()}
        words |= {text.partition(":")[0].removeprefix("*") for text in self._written.values()}
        for name in self.values:
            is_type = name in words and name not in self._params
            if name not in self.constexprs and name not in OPTIONS and not is_type:
                raise self.error(
                    f"the variants of {table} have {name}, which is no constexpr of the kernel, no "
                    "type in its signature and no option such as num_warps. Correct it, or take "
                    f"it out. The constexprs are: {', '.join(self.constexprs) or 'none'}."
                )
        for name in {name for config in self.configs for name in config}:
            if name in self.values:
                raise self.error(f"@triton.autotune sets {name}. Take it out of {table}.variants.")
            if name not in self.constexprs and name not in OPTIONS:
                raise self.error(
                    f"@triton.autotune sets {name}, which is no constexpr of {self.name}. Declare "
                    f"it as {name}: tl.constexpr, or take it out."
                )

    def _check_values(self) -> None:
        for name in dict.fromkeys([*self.constexprs, *self._computed]):
            is_tuned = all(name in config for config in self.configs)
            has_default = name not in self._computed and self._params[name].has_default
            if not (name in self.values or name in self.types or is_tuned or has_default):
                raise self.error(
                    f"{name} of {self.name} has no value. List those that calls will pass: "
                    f"kernels.{self.name}.variants.{name} = [...]."
                )

    def _type(self, name: str) -> str:
        param = self._params[name]
        annotated: str = param.annotation_type
        written, colon, hint = self._written.get(name, annotated).partition(":")
        if not written:
            raise self.error(
                f"the signature of kernels.{self.name} lacks the parameter {name}. Add its type, "
                f'as in {name} = "*fp32" or {name} = "i32".'
            )
        spelling = types.resolve(written, self.values)
        if not spelling or (colon and hint not in ("1", "16")):
            raise self.error(
                f'the signature of kernels.{self.name} has {name} = "{written}{colon}{hint}"'
                f"{f' with {self.values}' if self.values else ''}. Write one of "
                f"{', '.join(types.DTYPES)} or a variable that holds one, after * or *k for a "
                "pointer. Tuples and tensor descriptors cannot be passed: pass their parts."
            )
        if param.is_const and spelling.startswith("*"):
            spelling = f"*k{types.element(spelling)}"
        if annotated and _bare(annotated) != _bare(spelling):
            raise self.error(
                f"{name} is annotated as {annotated}, and the signature of kernels.{self.name} "
                f"says {spelling}. Take it out of the signature."
            )
        return spelling

    def _constant(self, name: str) -> object:
        import triton.language as tl

        value = self.values[name]
        if isinstance(value, str) and value.startswith(types.DTYPE_PREFIX):
            dtype = getattr(tl, value.removeprefix(types.DTYPE_PREFIX), None)
            if not isinstance(dtype, tl.dtype):
                raise self.error(f"{name} = {value!r} is no type. Write one such as 'tl.float32'.")
            return dtype
        return None if value == NONE else value


def _bare(spelling: str) -> tuple[bool, str | None]:
    return spelling.startswith("*"), types.DTYPES.get(types.element(spelling))


def as_value(given: Any) -> Value:
    """Return a default or a configuration's value as a value that a manifest can hold."""
    import triton.language as tl

    value = given.value if isinstance(given, tl.constexpr) else given
    if isinstance(value, tl.dtype):
        return f"{types.DTYPE_PREFIX}{value.codegen_name()}"
    if isinstance(value, int | str) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return getattr(value, "__name__", None) or str(value)
