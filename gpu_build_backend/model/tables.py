"""What pyproject.toml says of one kernel, beyond its source."""

from __future__ import annotations

import msgspec

from gpu_build_backend import shim
from gpu_build_backend.model.manifest import Value

Values = dict[str, Value]  # one for each variable of a family


class Table(msgspec.Struct, frozen=True):
    variants: tuple[Values, ...] = ()  # with any, the kernel is a family
    expression: str = ""
    source: str = ""
    constants: dict[str, str] = {}
    lengths: dict[str, str] = {}
    strided: tuple[str, ...] = ()
    # For Triton. Only its kernels have a signature.
    signature: dict[str, str] | None = None
    specialize: tuple[dict[str, int], ...] = ()  # 1, 16, or 0 for no alignment hint
    ignore_hooks: bool = False

    def kernels(self, name: str) -> dict[str, Values]:
        """Return the values of each kernel that the table makes, by its name in the manifest."""
        return {shim.variant_name(name, values): values for values in self.variants} or {name: {}}
