"""Keeps the records of large families out of manifest.json, so that a process reads only its own.

Each shard's kernels, images and packs are stored at the end of the data file. The backend always
works on the whole manifest, so it folds them away to write a module, and unfolds them to read one.
"""

from __future__ import annotations

import zlib
from collections import defaultdict

import msgspec
from msgspec.structs import replace

from gpu_build_backend import shim
from gpu_build_backend.model import manifest as manifests
from gpu_build_backend.model.manifest import Family, Image, Kernel, Module, Pack, Place, Record


class Shard(Record):
    kernels: dict[str, Kernel]
    images: list[Image]  # the `pack` of each is an index into the list below
    packs: list[Pack]


def fold(whole: Module) -> Module:
    """Return the module with the records of its shards moved from the manifest to the data file.

    The images and packs of the shards must come last, with those of each shard together.
    """
    manifest = whole.manifest
    by_source: dict[str, list[Image]] = defaultdict(list)
    for image in manifest.images:
        if image.is_shard:
            by_source[image.source].append(image)
    if not by_source:
        return whole
    parts = [whole.packed]
    end = len(whole.packed)
    places = []
    for images in by_source.values():
        parts.append(zlib.compress(msgspec.json.encode(_shard(whole, images)), 9))
        places.append(Place(end, len(parts[-1])))
        end += len(parts[-1])
    numbers = {source: number for number, source in enumerate(by_source)}
    images = [image for image in manifest.images if not image.is_shard]
    names = {name for image in images for name in image.kernels}
    head = replace(
        manifest,
        kernels={name: kernel for name, kernel in manifest.kernels.items() if name in names},
        images=images,
        packs=manifest.packs[: 1 + max(image.pack for image in images)],
        families={name: _with_shards(whole, name, numbers) for name in manifest.families},
        shards=places,
    )
    return Module(head, b"".join(parts))


def _shard(whole: Module, images: list[Image]) -> Shard:
    first = min(image.pack for image in images)
    last = max(image.pack for image in images)
    return Shard(
        kernels={name: whole.manifest.kernels[name] for image in images for name in image.kernels},
        images=[replace(image, pack=image.pack - first) for image in images],
        packs=whole.manifest.packs[first : last + 1],
    )


def _with_shards(whole: Module, name: str, numbers: dict[str, int]) -> Family:
    family = whole.manifest.families[name]
    variants = []
    for variant, kernel in zip(family.variants, whole.manifest.members(name).values(), strict=True):
        own = [numbers[source] for source in kernel.sources if source in numbers]
        variants.append(replace(variant, shards=own))
    return replace(family, variants=variants)


def read(text: bytes, packed: bytes, name: str) -> Module:
    """Return the whole module, shards included, from its manifest's text and its data file."""
    manifest = manifests.decode(text, name)
    room = manifests.MAX_MANIFEST_BYTES - len(text)
    for place in manifest.shards:
        try:
            record = shim.unpack_record(packed[place.offset : place.offset + place.size], room)
            shard = msgspec.json.decode(record, type=Shard)
        except (msgspec.MsgspecError, ValueError, RecursionError) as error:
            raise manifests.damaged(name, error) from None
        room -= len(record)
        manifest.kernels |= shard.kernels
        first = len(manifest.packs)
        manifest.images += [replace(image, pack=image.pack + first) for image in shard.images]
        manifest.packs += shard.packs
    manifests.check(manifest, name)
    try:
        for family in manifest.families:
            manifest.members(family)
    except (KeyError, ValueError) as error:
        raise manifests.damaged(name, f"a variant has no kernel: {error}") from None
    if manifest.shards:
        packed = packed[: len(packed) - sum(place.size for place in manifest.shards)]
    manifest.shards = []
    return Module(manifest, packed)
