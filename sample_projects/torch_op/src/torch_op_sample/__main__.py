import torch

from torch_op_sample import kernels, swish

print(*kernels.gpu.kernels.values(), sep="\n")
if kernels.gpu.available():
    x = torch.randn(64, 100, device="cuda", requires_grad=True)
    ours = torch.compile(lambda x: swish(x.t() * 2).sum(), fullgraph=True)(x)
    theirs = torch.nn.functional.silu(x.t() * 2).sum()
    torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=0)
    torch.testing.assert_close(torch.autograd.grad(ours, x), torch.autograd.grad(theirs, x))
    print("The GPU's result equals PyTorch's.")
else:
    print("There is no GPU here that these images run on, so nothing was computed.")
