import numpy as np

from c_extension_sample import _host, kernels

print(kernels.square)
if kernels.gpu.available():
    x = np.arange(1000, dtype=np.float32)
    data = kernels.gpu.to_device(x)
    _host.square(len(x), data.address)
    np.testing.assert_array_equal(data.to_host(), x * x)
    print("The GPU's result equals NumPy's.")
else:
    print("There is no GPU here that these images run on, so nothing was computed.")
