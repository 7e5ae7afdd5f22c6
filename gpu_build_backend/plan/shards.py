"""Splits large families of kernels into shares, each of which has its own jobs and images."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping

from gpu_build_backend.frontends.record import Requests
from gpu_build_backend.model.tables import Table

# A job reads its headers again, so a share is no smaller than cores and rebuilds need it to be.
MAX_VARIANTS = 16


def split(requests: Requests, tables: Mapping[str, Table]) -> tuple[Requests, list[Requests]]:
    """What stays with the source's own kernels, and the shares."""
    families: dict[str, set[str]] = defaultdict(set)
    for instance in requests.instances:
        if instance.table and tables[instance.table].variants:
            families[instance.table].add(instance.name)
    if sum(map(len, families.values())) <= MAX_VARIANTS:
        return requests, []
    rest = Requests()
    shares = []
    homes: dict[str, Requests] = {}
    for names in families.values():
        for run in _runs(sorted(names)):
            shares.append(Requests())
            homes |= dict.fromkeys(run, shares[-1])
    for instance in sorted(requests.instances, key=lambda each: each.name):
        homes.get(instance.name, rest).instances.append(instance)
    for constant in sorted(requests.constants, key=lambda each: each.kernel):
        homes.get(constant.kernel, rest).constants.append(constant)
    return rest, shares


def _runs(names: list[str]) -> Iterator[list[str]]:
    """Cuts before the name with the lowest hash, until each run is short.

    A cut depends only on the names around it, so a new name changes one run, or splits it. And
    neighbours stay together, such as the variants of one element type.
    """
    ranks = [hashlib.sha256(name.encode()).digest() for name in names]
    waiting = [range(len(names))]
    while waiting:
        run = waiting.pop()
        if len(run) <= MAX_VARIANTS:
            yield names[run.start : run.stop]
            continue
        cut = min(run[1:], key=ranks.__getitem__)
        waiting += [range(cut, run.stop), range(run.start, cut)]
