import numpy as np

from filter_sample import kernels

BLOCK, MAX_TAPS = 128, 33


def correlate(signal, taps, edge="zero"):
    """Slides an odd number of taps over a float32 or float64 signal."""
    if len(taps) % 2 == 0 or len(taps) > MAX_TAPS:
        raise ValueError(f"expected an odd number of taps up to {MAX_TAPS}, and got {len(taps)}")
    gpu = kernels.gpu
    gpu.globals["taps"] = np.pad(np.asarray(taps, np.float64), (0, MAX_TAPS - len(taps)))
    kernel = kernels.filter_f32 if signal.dtype == np.float32 else kernels.filter_f64
    window = {"length": len(signal), "radius": len(taps) // 2, "edge": edge}
    out = gpu.empty(len(signal), signal.dtype)
    kernel[-(-len(signal) // BLOCK), BLOCK](window, gpu.to_device(signal), out)
    return out.to_host()
