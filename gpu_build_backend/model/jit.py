"""The options that a wheel with `jit` stores, and sends back with each request to compile."""

from __future__ import annotations

import msgspec

from gpu_build_backend.model.options import Options


class JitOptions(msgspec.Struct, forbid_unknown_fields=True):
    """What shapes the code from bitcode or PTX on. It holds no path.

    Released wheels hold these names and their meanings, so a new field needs a default. An unknown
    field is from a later release, and is refused because it may change the code.
    """

    opt_level: int
    fast_math: bool
    lineinfo: bool
    debug: bool
    ptxas_flags: tuple[str, ...]

    def as_options(self) -> Options:
        return Options(
            opt_level=self.opt_level,
            fast_math=self.fast_math,
            lineinfo=self.lineinfo,
            debug=self.debug,
            ptxas_flags=self.ptxas_flags,
        )
