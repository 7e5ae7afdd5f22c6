// What CUDA's runtime and driver have for OpenGL.
#pragma once

#include <cuda/driver.h>

#if __has_include(<GL/gl.h>)
#include <GL/gl.h>
#endif
using GLenum = unsigned;
using GLuint = unsigned;

enum cudaGLDeviceList { cudaGLDeviceListAll = 1, cudaGLDeviceListCurrentFrame, cudaGLDeviceListNextFrame };
enum cudaGLMapFlags { cudaGLMapFlagsNone, cudaGLMapFlagsReadOnly, cudaGLMapFlagsWriteDiscard };
enum CUGLDeviceList_enum { CU_GL_DEVICE_LIST_ALL = 1, CU_GL_DEVICE_LIST_CURRENT_FRAME, CU_GL_DEVICE_LIST_NEXT_FRAME };
enum CUGLmap_flags_enum {
  CU_GL_MAP_RESOURCE_FLAGS_NONE, CU_GL_MAP_RESOURCE_FLAGS_READ_ONLY, CU_GL_MAP_RESOURCE_FLAGS_WRITE_DISCARD
};

using CUGLDeviceList = CUGLDeviceList_enum;
using CUGLmap_flags = CUGLmap_flags_enum;

extern "C" {
cudaError_t cudaGLGetDevices(unsigned*, int*, unsigned, cudaGLDeviceList);
cudaError_t cudaGraphicsGLRegisterImage(cudaGraphicsResource**, GLuint, GLenum, unsigned);
cudaError_t cudaGraphicsGLRegisterBuffer(cudaGraphicsResource**, GLuint, unsigned);
cudaError_t cudaGLSetGLDevice(int);
cudaError_t cudaGLRegisterBufferObject(GLuint);
cudaError_t cudaGLMapBufferObject(void**, GLuint);
cudaError_t cudaGLUnmapBufferObject(GLuint);
cudaError_t cudaGLUnregisterBufferObject(GLuint);
cudaError_t cudaGLSetBufferObjectMapFlags(GLuint, unsigned);
cudaError_t cudaGLMapBufferObjectAsync(void**, GLuint, cudaStream_t);
cudaError_t cudaGLUnmapBufferObjectAsync(GLuint, cudaStream_t);
CUresult cuGraphicsGLRegisterBuffer(CUgraphicsResource*, GLuint, unsigned);
CUresult cuGraphicsGLRegisterImage(CUgraphicsResource*, GLuint, GLenum, unsigned);
CUresult cuGLInit();
CUresult cuGLRegisterBufferObject(GLuint);
CUresult cuGLUnmapBufferObject(GLuint);
CUresult cuGLUnregisterBufferObject(GLuint);
CUresult cuGLSetBufferObjectMapFlags(GLuint, unsigned);
CUresult cuGLUnmapBufferObjectAsync(GLuint, CUstream);
CUresult cuGLGetDevices(unsigned*, CUdevice*, unsigned, CUGLDeviceList);
CUresult cuGLCtxCreate(CUcontext*, unsigned, CUdevice);
CUresult cuGLMapBufferObject(CUdeviceptr*, size_t*, GLuint);
CUresult cuGLMapBufferObjectAsync(CUdeviceptr*, size_t*, GLuint, CUstream);
}
