"""Unpacks images, and says which devices each one runs on."""

from __future__ import annotations

MAX_BYTES = 1 << 30
GENERICS = {
    "gfx9-generic": ["gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"],
    "gfx9-4-generic": ["gfx942", "gfx950"],
    "gfx10-1-generic": [f"gfx101{n}" for n in range(4)],
    "gfx10-3-generic": [f"gfx103{n}" for n in range(7)],
    "gfx11-generic": [f"gfx11{family}{n}" for family in "05" for n in range(4)],
    "gfx12-generic": ["gfx1200", "gfx1201"],
}
_TEGRA = (53, 62, 72, 87, 101, 110)


def rank(target: str, arch: str) -> tuple[int, int, int] | None:
    """How well an image for `target` suits a device, as a key to sort by. None if it cannot run."""
    if target.startswith("gfx") and arch.startswith("gfx"):
        (chip, *wanted), (actual, *features) = target.split(":"), arch.split(":")
        if (chip == actual or actual in GENERICS.get(chip, ())) and set(wanted) <= set(features):
            return 2, chip == actual, len(wanted)
    elif target.startswith(("sm_", "compute_")) and arch.startswith("sm_"):
        kind, _, name = target.partition("_")
        number, device, suffix = int(name.rstrip("af")), int(arch[3:]), name.lstrip("0123456789")
        desktop = number not in _TEGRA and device not in _TEGRA
        family = desktop and number // 10 == device // 10 and number <= device
        later = number <= device if kind == "compute" and not suffix else family and suffix != "a"
        if number == device or later:
            return 2 if kind == "sm" else 1, number, ("", "f", "a").index(suffix)
    return None


def unpack(pack: bytes, codec: str, offset: int, size: int, sha256: str) -> bytes:
    """One image out of its pack. Stops at the recorded size, and raises ValueError on damage."""
    import hashlib

    if not (size > 0 and 0 <= offset <= MAX_BYTES - size):
        raise ValueError("its recorded size is out of range")
    data = _expand(pack, codec, offset + size)[offset:]
    if len(data) != size or hashlib.sha256(data).hexdigest() != sha256:
        raise ValueError("its size or hash is not the recorded one")
    return data


def _expand(pack: bytes, codec: str, limit: int) -> bytes:
    if codec == "zlib":
        import zlib

        try:
            return zlib.decompressobj().decompress(pack, limit)
        except zlib.error as error:
            raise ValueError(error) from None
    try:
        import lzma
    except ImportError:
        return _expand_with_liblzma(pack, limit)
    try:
        return lzma.LZMADecompressor(memlimit=MAX_BYTES).decompress(pack, limit)
    except lzma.LZMAError as error:
        raise ValueError(error) from None


def _expand_with_liblzma(pack: bytes, limit: int) -> bytes:
    """A Python built without the lzma module still has the system's library beside it."""
    import ctypes

    try:
        decode = ctypes.CDLL("liblzma.so.5").lzma_stream_buffer_decode
    except OSError:
        raise ValueError("this Python has no lzma module; install xz's liblzma") from None
    out, size = ctypes.create_string_buffer(limit), ctypes.c_size_t
    memory, read, written = (ctypes.byref(size(value)) for value in (MAX_BYTES, 0, 0))
    # It reports a full buffer as an error and fills it all the same. The hash decides.
    decode(memory, 0, None, pack, read, size(len(pack)), out, written, size(limit))
    return out.raw
