// What CUDA's runtime and driver have for VDPAU.
#pragma once

#include <vdpau/vdpau.h>
#include <cuda/driver.h>

extern "C" {
cudaError_t cudaVDPAUGetDevice(int*, VdpDevice, VdpGetProcAddress*);
cudaError_t cudaVDPAUSetVDPAUDevice(int, VdpDevice, VdpGetProcAddress*);
cudaError_t cudaGraphicsVDPAURegisterVideoSurface(cudaGraphicsResource**, VdpVideoSurface, unsigned);
cudaError_t cudaGraphicsVDPAURegisterOutputSurface(cudaGraphicsResource**, VdpOutputSurface, unsigned);
CUresult cuVDPAUGetDevice(CUdevice*, VdpDevice, VdpGetProcAddress*);
CUresult cuGraphicsVDPAURegisterVideoSurface(CUgraphicsResource*, VdpVideoSurface, unsigned);
CUresult cuGraphicsVDPAURegisterOutputSurface(CUgraphicsResource*, VdpOutputSurface, unsigned);
CUresult cuVDPAUCtxCreate(CUcontext*, unsigned, CUdevice, VdpDevice, VdpGetProcAddress*);
}
