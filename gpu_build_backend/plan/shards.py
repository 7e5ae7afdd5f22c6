"""Splits large families of kernels into shards, each of which has its own jobs and images."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping

from gpu_build_backend.frontends.record import Requests
from gpu_build_backend.model.tables import Table

# Each job parses the headers again, so shards are only as small as parallel builds and rebuilds need.
MAX_VARIANTS = 16


def split(requests: Requests, tables: Mapping[str, Table]) -> tuple[Requests, list[Requests]]:
    """Return the requests that stay with the source's own kernels, and the requests of each shard."""
    families: dict[str, set[str]] = defaultdict(set)
    for instance in requests.instances:
        if instance.table and tables[instance.table].variants:
            families[instance.table].add(instance.name)
    if sum(map(len, families.values())) <= MAX_VARIANTS:
        return requests, []
    rest = Requests()
    shards = []
    homes: dict[str, Requests] = {}
    for names in families.values():
        for run in _runs(sorted(names)):
            shards.append(Requests())
            homes |= dict.fromkeys(run, shards[-1])
    for instance in sorted(requests.instances, key=lambda each: each.name):
        homes.get(instance.name, rest).instances.append(instance)
    for constant in sorted(requests.constants, key=lambda each: each.kernel):
        homes.get(constant.kernel, rest).constants.append(constant)
    return rest, shards


def _runs(names: list[str]) -> Iterator[list[str]]:
    """Yield the names in short runs, found by cutting each long run before its lowest hash.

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
