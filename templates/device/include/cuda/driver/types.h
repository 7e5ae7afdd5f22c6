// The structs and handles of CUDA's driver.
#pragma once

#include <stdint.h>
#include <cuda/driver/constants.h>
#include <cuda/runtime/types.h>

struct CUmemFabricHandle_st {
  unsigned char data[64];
};
struct CUipcEventHandle_st {
  char reserved[64];
};
struct CUipcMemHandle_st {
  char reserved[64];
};
using CUstreamBatchMemOpType = CUstreamBatchMemOpType_enum;
using CUdeviceptr_v2 = unsigned long long;
using CUdeviceptr = CUdeviceptr_v2;
using cuuint32_t = uint32_t;
using cuuint64_t = uint64_t;
union CUstreamBatchMemOpParams_union {
  CUstreamBatchMemOpType operation;
  struct CUstreamMemOpWaitValueParams_st {
    CUstreamBatchMemOpType operation;
    CUdeviceptr address;
    union {
      cuuint32_t value;
      cuuint64_t value64;
    };
    unsigned flags;
    CUdeviceptr alias;
  };
  CUstreamMemOpWaitValueParams_st waitValue;
  struct CUstreamMemOpWriteValueParams_st {
    CUstreamBatchMemOpType operation;
    CUdeviceptr address;
    union {
      cuuint32_t value;
      cuuint64_t value64;
    };
    unsigned flags;
    CUdeviceptr alias;
  };
  CUstreamMemOpWriteValueParams_st writeValue;
  struct CUstreamMemOpFlushRemoteWritesParams_st {
    CUstreamBatchMemOpType operation;
    unsigned flags;
  };
  CUstreamMemOpFlushRemoteWritesParams_st flushRemoteWrites;
  struct CUstreamMemOpMemoryBarrierParams_st {
    CUstreamBatchMemOpType operation;
    unsigned flags;
  };
  CUstreamMemOpMemoryBarrierParams_st memoryBarrier;
  cuuint64_t pad[6];
};
using CUcontext = struct CUctx_st*;
using CUstreamBatchMemOpParams_v1 = CUstreamBatchMemOpParams_union;
using CUstreamBatchMemOpParams = CUstreamBatchMemOpParams_v1;
struct CUDA_BATCH_MEM_OP_NODE_PARAMS_v1_st {
  CUcontext ctx;
  unsigned count;
  CUstreamBatchMemOpParams* paramArray;
  unsigned flags;
};
struct CUDA_BATCH_MEM_OP_NODE_PARAMS_v2_st {
  CUcontext ctx;
  unsigned count;
  CUstreamBatchMemOpParams* paramArray;
  unsigned flags;
};
using CUasyncNotificationType = CUasyncNotificationType_enum;
struct CUasyncNotificationInfo_st {
  CUasyncNotificationType type;
  union {
    struct {
      unsigned long long bytesOverBudget;
    } overBudget;
  } info;
};
struct CUdevprop_st {
  int maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3], sharedMemPerBlock, totalConstantMemory, SIMDWidth, memPitch,
      regsPerBlock, clockRate, textureAlign;
};
using CUaccessProperty = CUaccessProperty_enum;
struct CUaccessPolicyWindow_st {
  void* base_ptr;
  size_t num_bytes;
  float hitRatio;
  CUaccessProperty hitProp, missProp;
};
using CUfunction = CUfunc_st*;
struct CUDA_KERNEL_NODE_PARAMS_st {
  CUfunction func;
  unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
  void** kernelParams;
  void** extra;
};
using CUkernel = CUkern_st*;
struct CUDA_KERNEL_NODE_PARAMS_v2_st {
  CUfunction func;
  unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
  void** kernelParams;
  void** extra;
  CUkernel kern;
  CUcontext ctx;
};
struct CUDA_KERNEL_NODE_PARAMS_v3_st {
  CUfunction func;
  unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
  void** kernelParams;
  void** extra;
  CUkernel kern;
  CUcontext ctx;
};
struct CUDA_MEMSET_NODE_PARAMS_st {
  CUdeviceptr dst;
  size_t pitch;
  unsigned value, elementSize;
  size_t width, height;
};
struct CUDA_MEMSET_NODE_PARAMS_v2_st {
  CUdeviceptr dst;
  size_t pitch;
  unsigned value, elementSize;
  size_t width, height;
  CUcontext ctx;
};
using CUhostFn = void (*)(void*);
struct CUDA_HOST_NODE_PARAMS_st {
  CUhostFn fn;
  void* userData;
};
struct CUDA_HOST_NODE_PARAMS_v2_st {
  CUhostFn fn;
  void* userData;
};
using CUgraphConditionalHandle = cuuint64_t;
using CUgraphConditionalNodeType = CUgraphConditionalNodeType_enum;
using CUgraph = CUgraph_st*;
struct CUDA_CONDITIONAL_NODE_PARAMS {
  CUgraphConditionalHandle handle;
  CUgraphConditionalNodeType type;
  unsigned size;
  CUgraph* phGraph_out;
  CUcontext ctx;
};
struct CUgraphEdgeData_st {
  unsigned char from_port, to_port, type, reserved[5];
};
using CUstream = CUstream_st*;
using CUgraphNode = CUgraphNode_st*;
using CUgraphInstantiateResult = CUgraphInstantiateResult_enum;
struct CUDA_GRAPH_INSTANTIATE_PARAMS_st {
  cuuint64_t flags;
  CUstream hUploadStream;
  CUgraphNode hErrNode_out;
  CUgraphInstantiateResult result_out;
};
struct CUlaunchMemSyncDomainMap_st {
  unsigned char default_, remote;
};
using CUaccessPolicyWindow_v1 = CUaccessPolicyWindow_st;
using CUaccessPolicyWindow = CUaccessPolicyWindow_v1;
using CUsynchronizationPolicy = CUsynchronizationPolicy_enum;
using CUclusterSchedulingPolicy = CUclusterSchedulingPolicy_enum;
using CUevent = CUevent_st*;
using CUlaunchMemSyncDomainMap = CUlaunchMemSyncDomainMap_st;
using CUlaunchMemSyncDomain = CUlaunchMemSyncDomain_enum;
using CUgraphDeviceNode = CUgraphDeviceUpdatableNode_st*;
union CUlaunchAttributeValue_union {
  char pad[64];
  CUaccessPolicyWindow accessPolicyWindow;
  int cooperative;
  CUsynchronizationPolicy syncPolicy;
  struct {
    unsigned x, y, z;
  } clusterDim;
  CUclusterSchedulingPolicy clusterSchedulingPolicyPreference;
  int programmaticStreamSerializationAllowed;
  struct {
    CUevent event;
    int flags, triggerAtBlockStart;
  } programmaticEvent;
  struct {
    CUevent event;
    int flags;
  } launchCompletionEvent;
  int priority;
  CUlaunchMemSyncDomainMap memSyncDomainMap;
  CUlaunchMemSyncDomain memSyncDomain;
  struct {
    unsigned x, y, z;
  } preferredClusterDim;
  struct {
    int deviceUpdatable;
    CUgraphDeviceNode devNode;
  } deviceUpdatableKernelNode;
  unsigned sharedMemCarveout, nvlinkUtilCentricScheduling;
};
using CUlaunchAttributeID = CUlaunchAttributeID_enum;
using CUlaunchAttributeValue = CUlaunchAttributeValue_union;
struct CUlaunchAttribute_st {
  CUlaunchAttributeID id;
  char pad[4];
  CUlaunchAttributeValue value;
};
using CUlaunchAttribute = CUlaunchAttribute_st;
struct CUlaunchConfig_st {
  unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
  CUstream hStream;
  CUlaunchAttribute* attrs;
  unsigned numAttrs;
};
struct CUexecAffinitySmCount_st {
  unsigned val;
};
using CUexecAffinityType = CUexecAffinityType_enum;
using CUexecAffinitySmCount_v1 = CUexecAffinitySmCount_st;
using CUexecAffinitySmCount = CUexecAffinitySmCount_v1;
struct CUexecAffinityParam_st {
  CUexecAffinityType type;
  union {
    CUexecAffinitySmCount smCount;
  } param;
};
using CUcigDataType = CUcigDataType_enum;
struct CUctxCigParam_st {
  CUcigDataType sharedDataType;
  void* sharedData;
};
using CUexecAffinityParam_v1 = CUexecAffinityParam_st;
using CUexecAffinityParam = CUexecAffinityParam_v1;
using CUctxCigParam = CUctxCigParam_st;
struct CUctxCreateParams_st {
  CUexecAffinityParam* execAffinityParams;
  int numExecAffinityParams;
  CUctxCigParam* cigParams;
};
struct CUlibraryHostUniversalFunctionAndDataTable_st {
  void* functionTable;
  size_t functionWindowSize;
  void* dataTable;
  size_t dataWindowSize;
};
using CUmemorytype = CUmemorytype_enum;
using CUarray = struct CUarray_st*;
struct CUDA_MEMCPY2D_st {
  size_t srcXInBytes, srcY;
  CUmemorytype srcMemoryType;
  const void* srcHost;
  CUdeviceptr srcDevice;
  CUarray srcArray;
  size_t srcPitch, dstXInBytes, dstY;
  CUmemorytype dstMemoryType;
  void* dstHost;
  CUdeviceptr dstDevice;
  CUarray dstArray;
  size_t dstPitch, WidthInBytes, Height;
};
struct CUDA_MEMCPY3D_st {
  size_t srcXInBytes, srcY, srcZ, srcLOD;
  CUmemorytype srcMemoryType;
  const void* srcHost;
  CUdeviceptr srcDevice;
  CUarray srcArray;
  void* reserved0;
  size_t srcPitch, srcHeight, dstXInBytes, dstY, dstZ, dstLOD;
  CUmemorytype dstMemoryType;
  void* dstHost;
  CUdeviceptr dstDevice;
  CUarray dstArray;
  void* reserved1;
  size_t dstPitch, dstHeight, WidthInBytes, Height, Depth;
};
struct CUDA_MEMCPY3D_PEER_st {
  size_t srcXInBytes, srcY, srcZ, srcLOD;
  CUmemorytype srcMemoryType;
  const void* srcHost;
  CUdeviceptr srcDevice;
  CUarray srcArray;
  CUcontext srcContext;
  size_t srcPitch, srcHeight, dstXInBytes, dstY, dstZ, dstLOD;
  CUmemorytype dstMemoryType;
  void* dstHost;
  CUdeviceptr dstDevice;
  CUarray dstArray;
  CUcontext dstContext;
  size_t dstPitch, dstHeight, WidthInBytes, Height, Depth;
};
using CUDA_MEMCPY3D_v2 = CUDA_MEMCPY3D_st;
using CUDA_MEMCPY3D = CUDA_MEMCPY3D_v2;
struct CUDA_MEMCPY_NODE_PARAMS_st {
  int flags, reserved;
  CUcontext copyCtx;
  CUDA_MEMCPY3D copyParams;
};
using CUarray_format = CUarray_format_enum;
struct CUDA_ARRAY_DESCRIPTOR_st {
  size_t Width, Height;
  CUarray_format Format;
  unsigned NumChannels;
};
struct CUDA_ARRAY3D_DESCRIPTOR_st {
  size_t Width, Height, Depth;
  CUarray_format Format;
  unsigned NumChannels, Flags;
};
struct CUDA_ARRAY_SPARSE_PROPERTIES_st {
  struct {
    unsigned width, height, depth;
  } tileExtent;
  unsigned miptailFirstLevel;
  unsigned long long miptailSize;
  unsigned flags, reserved[4];
};
struct CUDA_ARRAY_MEMORY_REQUIREMENTS_st {
  size_t size, alignment;
  unsigned reserved[4];
};
using CUresourcetype = CUresourcetype_enum;
using CUmipmappedArray = struct CUmipmappedArray_st*;
struct CUDA_RESOURCE_DESC_st {
  CUresourcetype resType;
  union {
    struct {
      CUarray hArray;
    } array;
    struct {
      CUmipmappedArray hMipmappedArray;
    } mipmap;
    struct {
      CUdeviceptr devPtr;
      CUarray_format format;
      unsigned numChannels;
      size_t sizeInBytes;
    } linear;
    struct {
      CUdeviceptr devPtr;
      CUarray_format format;
      unsigned numChannels;
      size_t width, height, pitchInBytes;
    } pitch2D;
    struct {
      int reserved[32];
    } reserved;
  } res;
  unsigned flags;
};
using CUaddress_mode = CUaddress_mode_enum;
using CUfilter_mode = CUfilter_mode_enum;
struct CUDA_TEXTURE_DESC_st {
  CUaddress_mode addressMode[3];
  CUfilter_mode filterMode;
  unsigned flags, maxAnisotropy;
  CUfilter_mode mipmapFilterMode;
  float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp, borderColor[4];
  int reserved[12];
};
using CUresourceViewFormat = CUresourceViewFormat_enum;
struct CUDA_RESOURCE_VIEW_DESC_st {
  CUresourceViewFormat format;
  size_t width, height, depth;
  unsigned firstMipmapLevel, lastMipmapLevel, firstLayer, lastLayer, reserved[16];
};
struct CUtensorMap_st {
  cuuint64_t opaque[16];
};
struct CUDA_POINTER_ATTRIBUTE_P2P_TOKENS_st {
  unsigned long long p2pToken;
  unsigned vaSpaceToken;
};
struct CUDA_LAUNCH_PARAMS_st {
  CUfunction function;
  unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
  CUstream hStream;
  void** kernelParams;
};
using CUexternalMemoryHandleType = CUexternalMemoryHandleType_enum;
struct CUDA_EXTERNAL_MEMORY_HANDLE_DESC_st {
  CUexternalMemoryHandleType type;
  union {
    int fd;
    struct {
      void* handle;
      const void* name;
    } win32;
    const void* nvSciBufObject;
  } handle;
  unsigned long long size;
  unsigned flags, reserved[16];
};
struct CUDA_EXTERNAL_MEMORY_BUFFER_DESC_st {
  unsigned long long offset, size;
  unsigned flags, reserved[16];
};
using CUDA_ARRAY3D_DESCRIPTOR_v2 = CUDA_ARRAY3D_DESCRIPTOR_st;
using CUDA_ARRAY3D_DESCRIPTOR = CUDA_ARRAY3D_DESCRIPTOR_v2;
struct CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC_st {
  unsigned long long offset;
  CUDA_ARRAY3D_DESCRIPTOR arrayDesc;
  unsigned numLevels, reserved[16];
};
using CUexternalSemaphoreHandleType = CUexternalSemaphoreHandleType_enum;
struct CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC_st {
  CUexternalSemaphoreHandleType type;
  union {
    int fd;
    struct {
      void* handle;
      const void* name;
    } win32;
    const void* nvSciSyncObj;
  } handle;
  unsigned flags, reserved[16];
};
struct CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS_st {
  struct {
    struct {
      unsigned long long value;
    } fence;
    union {
      void* fence;
      unsigned long long reserved;
    } nvSciSync;
    struct {
      unsigned long long key;
    } keyedMutex;
    unsigned reserved[12];
  } params;
  unsigned flags, reserved[16];
};
struct CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS_st {
  struct {
    struct {
      unsigned long long value;
    } fence;
    union {
      void* fence;
      unsigned long long reserved;
    } nvSciSync;
    struct {
      unsigned long long key;
      unsigned timeoutMs;
    } keyedMutex;
    unsigned reserved[10];
  } params;
  unsigned flags, reserved[16];
};
using CUexternalSemaphore = struct CUextSemaphore_st*;
using CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS_v1 = CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS_st;
using CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS = CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS_v1;
struct CUDA_EXT_SEM_SIGNAL_NODE_PARAMS_st {
  CUexternalSemaphore* extSemArray;
  const CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS* paramsArray;
  unsigned numExtSems;
};
struct CUDA_EXT_SEM_SIGNAL_NODE_PARAMS_v2_st {
  CUexternalSemaphore* extSemArray;
  const CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS* paramsArray;
  unsigned numExtSems;
};
using CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS_v1 = CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS_st;
using CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS = CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS_v1;
struct CUDA_EXT_SEM_WAIT_NODE_PARAMS_st {
  CUexternalSemaphore* extSemArray;
  const CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS* paramsArray;
  unsigned numExtSems;
};
struct CUDA_EXT_SEM_WAIT_NODE_PARAMS_v2_st {
  CUexternalSemaphore* extSemArray;
  const CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS* paramsArray;
  unsigned numExtSems;
};
using CUarraySparseSubresourceType = CUarraySparseSubresourceType_enum;
using CUmemOperationType = CUmemOperationType_enum;
using CUmemHandleType = CUmemHandleType_enum;
using CUmemGenericAllocationHandle_v1 = unsigned long long;
using CUmemGenericAllocationHandle = CUmemGenericAllocationHandle_v1;
struct CUarrayMapInfo_st {
  CUresourcetype resourceType;
  union {
    CUmipmappedArray mipmap;
    CUarray array;
  } resource;
  CUarraySparseSubresourceType subresourceType;
  union {
    struct {
      unsigned level, layer, offsetX, offsetY, offsetZ, extentWidth, extentHeight, extentDepth;
    } sparseLevel;
    struct {
      unsigned layer;
      unsigned long long offset, size;
    } miptail;
  } subresource;
  CUmemOperationType memOperationType;
  CUmemHandleType memHandleType;
  union {
    CUmemGenericAllocationHandle memHandle;
  } memHandle;
  unsigned long long offset;
  unsigned deviceBitMask, flags, reserved[2];
};
using CUmemLocationType = CUmemLocationType_enum;
struct CUmemLocation_st {
  CUmemLocationType type;
  int id;
};
using CUmemAllocationType = CUmemAllocationType_enum;
using CUmemAllocationHandleType = CUmemAllocationHandleType_enum;
using CUmemLocation_v1 = CUmemLocation_st;
using CUmemLocation = CUmemLocation_v1;
struct CUmemAllocationProp_st {
  CUmemAllocationType type;
  CUmemAllocationHandleType requestedHandleTypes;
  CUmemLocation location;
  void* win32HandleMetaData;
  struct {
    unsigned char compressionType, gpuDirectRDMACapable;
    unsigned short usage;
    unsigned char reserved[4];
  } allocFlags;
};
struct CUmulticastObjectProp_st {
  unsigned numDevices;
  size_t size;
  unsigned long long handleTypes, flags;
};
using CUmemAccess_flags = CUmemAccess_flags_enum;
struct CUmemAccessDesc_st {
  CUmemLocation location;
  CUmemAccess_flags flags;
};
using CUgraphExecUpdateResult = CUgraphExecUpdateResult_enum;
struct CUgraphExecUpdateResultInfo_st {
  CUgraphExecUpdateResult result;
  CUgraphNode errorNode, errorFromNode;
};
struct CUmemPoolProps_st {
  CUmemAllocationType allocType;
  CUmemAllocationHandleType handleTypes;
  CUmemLocation location;
  void* win32SecurityAttributes;
  size_t maxSize;
  unsigned short usage;
  unsigned char reserved[54];
};
struct CUmemPoolPtrExportData_st {
  unsigned char reserved[64];
};
using CUmemcpySrcAccessOrder = CUmemcpySrcAccessOrder_enum;
struct CUmemcpyAttributes_st {
  CUmemcpySrcAccessOrder srcAccessOrder;
  CUmemLocation srcLocHint, dstLocHint;
  unsigned flags;
};
struct CUoffset3D_st {
  size_t x, y, z;
};
struct CUextent3D_st {
  size_t width, height, depth;
};
using CUmemcpy3DOperandType = CUmemcpy3DOperandType_enum;
using CUoffset3D_v1 = CUoffset3D_st;
using CUoffset3D = CUoffset3D_v1;
struct CUmemcpy3DOperand_st {
  CUmemcpy3DOperandType type;
  union {
    struct {
      CUdeviceptr ptr;
      size_t rowLength, layerHeight;
      CUmemLocation locHint;
    } ptr;
    struct {
      CUarray array;
      CUoffset3D offset;
    } array;
  } op;
};
using CUmemcpy3DOperand_v1 = CUmemcpy3DOperand_st;
using CUmemcpy3DOperand = CUmemcpy3DOperand_v1;
using CUextent3D_v1 = CUextent3D_st;
using CUextent3D = CUextent3D_v1;
struct CUDA_MEMCPY3D_BATCH_OP_st {
  CUmemcpy3DOperand src, dst;
  CUextent3D extent;
  CUmemcpySrcAccessOrder srcAccessOrder;
  unsigned flags;
};
using CUmemPoolProps_v1 = CUmemPoolProps_st;
using CUmemPoolProps = CUmemPoolProps_v1;
using CUmemAccessDesc_v1 = CUmemAccessDesc_st;
using CUmemAccessDesc = CUmemAccessDesc_v1;
struct CUDA_MEM_ALLOC_NODE_PARAMS_v1_st {
  CUmemPoolProps poolProps;
  const CUmemAccessDesc* accessDescs;
  size_t accessDescCount, bytesize;
  CUdeviceptr dptr;
};
struct CUDA_MEM_ALLOC_NODE_PARAMS_v2_st {
  CUmemPoolProps poolProps;
  const CUmemAccessDesc* accessDescs;
  size_t accessDescCount, bytesize;
  CUdeviceptr dptr;
};
struct CUDA_MEM_FREE_NODE_PARAMS_st {
  CUdeviceptr dptr;
};
using CUgraphChildGraphNodeOwnership = CUgraphChildGraphNodeOwnership_enum;
struct CUDA_CHILD_GRAPH_NODE_PARAMS_st {
  CUgraph graph;
  CUgraphChildGraphNodeOwnership ownership;
};
struct CUDA_EVENT_RECORD_NODE_PARAMS_st {
  CUevent event;
};
struct CUDA_EVENT_WAIT_NODE_PARAMS_st {
  CUevent event;
};
using CUgraphNodeType = CUgraphNodeType_enum;
using CUDA_KERNEL_NODE_PARAMS_v3 = CUDA_KERNEL_NODE_PARAMS_v3_st;
using CUDA_MEMCPY_NODE_PARAMS = CUDA_MEMCPY_NODE_PARAMS_st;
using CUDA_MEMSET_NODE_PARAMS_v2 = CUDA_MEMSET_NODE_PARAMS_v2_st;
using CUDA_HOST_NODE_PARAMS_v2 = CUDA_HOST_NODE_PARAMS_v2_st;
using CUDA_CHILD_GRAPH_NODE_PARAMS = CUDA_CHILD_GRAPH_NODE_PARAMS_st;
using CUDA_EVENT_WAIT_NODE_PARAMS = CUDA_EVENT_WAIT_NODE_PARAMS_st;
using CUDA_EVENT_RECORD_NODE_PARAMS = CUDA_EVENT_RECORD_NODE_PARAMS_st;
using CUDA_EXT_SEM_SIGNAL_NODE_PARAMS_v2 = CUDA_EXT_SEM_SIGNAL_NODE_PARAMS_v2_st;
using CUDA_EXT_SEM_WAIT_NODE_PARAMS_v2 = CUDA_EXT_SEM_WAIT_NODE_PARAMS_v2_st;
using CUDA_MEM_ALLOC_NODE_PARAMS_v2 = CUDA_MEM_ALLOC_NODE_PARAMS_v2_st;
using CUDA_MEM_FREE_NODE_PARAMS = CUDA_MEM_FREE_NODE_PARAMS_st;
using CUDA_BATCH_MEM_OP_NODE_PARAMS_v2 = CUDA_BATCH_MEM_OP_NODE_PARAMS_v2_st;
struct CUgraphNodeParams_st {
  CUgraphNodeType type;
  int reserved0[3];
  union {
    long long reserved1[29];
    CUDA_KERNEL_NODE_PARAMS_v3 kernel;
    CUDA_MEMCPY_NODE_PARAMS memcpy;
    CUDA_MEMSET_NODE_PARAMS_v2 memset;
    CUDA_HOST_NODE_PARAMS_v2 host;
    CUDA_CHILD_GRAPH_NODE_PARAMS graph;
    CUDA_EVENT_WAIT_NODE_PARAMS eventWait;
    CUDA_EVENT_RECORD_NODE_PARAMS eventRecord;
    CUDA_EXT_SEM_SIGNAL_NODE_PARAMS_v2 extSemSignal;
    CUDA_EXT_SEM_WAIT_NODE_PARAMS_v2 extSemWait;
    CUDA_MEM_ALLOC_NODE_PARAMS_v2 alloc;
    CUDA_MEM_FREE_NODE_PARAMS free;
    CUDA_BATCH_MEM_OP_NODE_PARAMS_v2 memOp;
    CUDA_CONDITIONAL_NODE_PARAMS conditional;
  };
  long long reserved2;
};
struct CUcheckpointLockArgs_st {
  unsigned timeoutMs, reserved0;
  cuuint64_t reserved1[7];
};
struct CUcheckpointCheckpointArgs_st {
  cuuint64_t reserved[8];
};
struct CUcheckpointGpuPair_st {
  CUuuid oldUuid, newUuid;
};
using CUcheckpointGpuPair = CUcheckpointGpuPair_st;
struct CUcheckpointRestoreArgs_st {
  cuuint64_t reserved[8];
  CUcheckpointGpuPair* gpuPairs;
  unsigned gpuPairsCount;
  cuuint64_t reserved1;
};
struct CUcheckpointUnlockArgs_st {
  cuuint64_t reserved[8];
};
using CUmemDecompressAlgorithm = CUmemDecompressAlgorithm_enum;
struct CUmemDecompressParams_st {
  size_t srcNumBytes, dstNumBytes;
  cuuint32_t* dstActBytes;
  const void* src;
  void* dst;
  CUmemDecompressAlgorithm algo;
  unsigned char padding[20];
};
struct CUdevSmResource_st {
  unsigned smCount, minSmPartitionSize, smCoscheduledAlignment;
};
using CUdevSmResource = CUdevSmResource_st;
struct CUdevResource_st {
  CUdevResourceType type;
  unsigned char _internal_padding[92];
  union {
    CUdevSmResource sm;
    unsigned char _oversize[48];
  };
};
using CUdevice_v1 = int;
using CUdevice = CUdevice_v1;
using CUmodule = struct CUmod_st*;
using CUlibrary = CUlib_st*;
using CUtexref = struct CUtexref_st*;
using CUsurfref = struct CUsurfref_st*;
using CUgraphicsResource = struct CUgraphicsResource_st*;
using CUtexObject_v1 = unsigned long long;
using CUtexObject = CUtexObject_v1;
using CUsurfObject_v1 = unsigned long long;
using CUsurfObject = CUsurfObject_v1;
using CUexternalMemory = struct CUextMemory_st*;
using CUgraphExec = CUgraphExec_st*;
using CUmemoryPool = CUmemPoolHandle_st*;
using CUuserObject = CUuserObject_st*;
using CUasyncCallbackHandle = struct CUasyncCallbackEntry_st*;
using CUgreenCtx = struct CUgreenCtx_st*;
using CUmemFabricHandle_v1 = CUmemFabricHandle_st;
using CUmemFabricHandle = CUmemFabricHandle_v1;
using CUipcEventHandle_v1 = CUipcEventHandle_st;
using CUipcEventHandle = CUipcEventHandle_v1;
using CUipcMemHandle_v1 = CUipcMemHandle_st;
using CUipcMemHandle = CUipcMemHandle_v1;
using CUipcMem_flags = CUipcMem_flags_enum;
using CUmemAttach_flags = CUmemAttach_flags_enum;
using CUctx_flags = CUctx_flags_enum;
using CUevent_sched_flags = CUevent_sched_flags_enum;
using CUstream_flags = CUstream_flags_enum;
using CUevent_flags = CUevent_flags_enum;
using CUevent_record_flags = CUevent_record_flags_enum;
using CUevent_wait_flags = CUevent_wait_flags_enum;
using CUstreamWaitValue_flags = CUstreamWaitValue_flags_enum;
using CUstreamWriteValue_flags = CUstreamWriteValue_flags_enum;
using CUstreamMemoryBarrier_flags = CUstreamMemoryBarrier_flags_enum;
using CUDA_BATCH_MEM_OP_NODE_PARAMS_v1 = CUDA_BATCH_MEM_OP_NODE_PARAMS_v1_st;
using CUDA_BATCH_MEM_OP_NODE_PARAMS = CUDA_BATCH_MEM_OP_NODE_PARAMS_v1;
using CUoccupancy_flags = CUoccupancy_flags_enum;
using CUstreamUpdateCaptureDependencies_flags = CUstreamUpdateCaptureDependencies_flags_enum;
using CUasyncNotificationInfo = CUasyncNotificationInfo_st;
using CUasyncCallback = void (*)(CUasyncNotificationInfo*, void*, CUasyncCallbackHandle);
using CUdevice_attribute = CUdevice_attribute_enum;
using CUdevprop_v1 = CUdevprop_st;
using CUdevprop = CUdevprop_v1;
using CUpointer_attribute = CUpointer_attribute_enum;
using CUfunction_attribute = CUfunction_attribute_enum;
using CUfunc_cache = CUfunc_cache_enum;
using CUsharedconfig = CUsharedconfig_enum;
using CUshared_carveout = CUshared_carveout_enum;
using CUcomputemode = CUcomputemode_enum;
using CUmem_advise = CUmem_advise_enum;
using CUmem_range_attribute = CUmem_range_attribute_enum;
using CUjit_option = CUjit_option_enum;
using CUjit_target = CUjit_target_enum;
using CUjit_fallback = CUjit_fallback_enum;
using CUjit_cacheMode = CUjit_cacheMode_enum;
using CUjitInputType = CUjitInputType_enum;
using CUlinkState = struct CUlinkState_st*;
using CUgraphicsRegisterFlags = CUgraphicsRegisterFlags_enum;
using CUgraphicsMapResourceFlags = CUgraphicsMapResourceFlags_enum;
using CUarray_cubemap_face = CUarray_cubemap_face_enum;
using CUlimit = CUlimit_enum;
using CUDA_KERNEL_NODE_PARAMS_v1 = CUDA_KERNEL_NODE_PARAMS_st;
using CUDA_KERNEL_NODE_PARAMS_v2 = CUDA_KERNEL_NODE_PARAMS_v2_st;
using CUDA_KERNEL_NODE_PARAMS = CUDA_KERNEL_NODE_PARAMS_v2;
using CUDA_MEMSET_NODE_PARAMS_v1 = CUDA_MEMSET_NODE_PARAMS_st;
using CUDA_MEMSET_NODE_PARAMS = CUDA_MEMSET_NODE_PARAMS_v1;
using CUDA_HOST_NODE_PARAMS_v1 = CUDA_HOST_NODE_PARAMS_st;
using CUDA_HOST_NODE_PARAMS = CUDA_HOST_NODE_PARAMS_v1;
using CUgraphDependencyType = CUgraphDependencyType_enum;
using CUgraphEdgeData = CUgraphEdgeData_st;
using CUDA_GRAPH_INSTANTIATE_PARAMS = CUDA_GRAPH_INSTANTIATE_PARAMS_st;
using CUlaunchConfig = CUlaunchConfig_st;
using CUkernelNodeAttrID = CUlaunchAttributeID;
using CUkernelNodeAttrValue_v1 = CUlaunchAttributeValue;
using CUkernelNodeAttrValue = CUkernelNodeAttrValue_v1;
using CUstreamCaptureStatus = CUstreamCaptureStatus_enum;
using CUstreamCaptureMode = CUstreamCaptureMode_enum;
using CUstreamAttrID = CUlaunchAttributeID;
using CUstreamAttrValue_v1 = CUlaunchAttributeValue;
using CUstreamAttrValue = CUstreamAttrValue_v1;
using CUdriverProcAddress_flags = CUdriverProcAddress_flags_enum;
using CUdriverProcAddressQueryResult = CUdriverProcAddressQueryResult_enum;
using CUctxCreateParams = CUctxCreateParams_st;
using CUlibraryOption = CUlibraryOption_enum;
using CUlibraryHostUniversalFunctionAndDataTable = CUlibraryHostUniversalFunctionAndDataTable_st;
using CUresult = cudaError_enum;
using CUdevice_P2PAttribute = CUdevice_P2PAttribute_enum;
using CUstreamCallback = void (*)(CUstream, CUresult, void*);
using CUoccupancyB2DSize = size_t (*)(int);
using CUDA_MEMCPY2D_v2 = CUDA_MEMCPY2D_st;
using CUDA_MEMCPY2D = CUDA_MEMCPY2D_v2;
using CUDA_MEMCPY3D_PEER_v1 = CUDA_MEMCPY3D_PEER_st;
using CUDA_MEMCPY3D_PEER = CUDA_MEMCPY3D_PEER_v1;
using CUDA_ARRAY_DESCRIPTOR_v2 = CUDA_ARRAY_DESCRIPTOR_st;
using CUDA_ARRAY_DESCRIPTOR = CUDA_ARRAY_DESCRIPTOR_v2;
using CUDA_ARRAY_SPARSE_PROPERTIES_v1 = CUDA_ARRAY_SPARSE_PROPERTIES_st;
using CUDA_ARRAY_SPARSE_PROPERTIES = CUDA_ARRAY_SPARSE_PROPERTIES_v1;
using CUDA_ARRAY_MEMORY_REQUIREMENTS_v1 = CUDA_ARRAY_MEMORY_REQUIREMENTS_st;
using CUDA_ARRAY_MEMORY_REQUIREMENTS = CUDA_ARRAY_MEMORY_REQUIREMENTS_v1;
using CUDA_RESOURCE_DESC_v1 = CUDA_RESOURCE_DESC_st;
using CUDA_RESOURCE_DESC = CUDA_RESOURCE_DESC_v1;
using CUDA_TEXTURE_DESC_v1 = CUDA_TEXTURE_DESC_st;
using CUDA_TEXTURE_DESC = CUDA_TEXTURE_DESC_v1;
using CUDA_RESOURCE_VIEW_DESC_v1 = CUDA_RESOURCE_VIEW_DESC_st;
using CUDA_RESOURCE_VIEW_DESC = CUDA_RESOURCE_VIEW_DESC_v1;
using CUtensorMap = CUtensorMap_st;
using CUtensorMapDataType = CUtensorMapDataType_enum;
using CUtensorMapInterleave = CUtensorMapInterleave_enum;
using CUtensorMapSwizzle = CUtensorMapSwizzle_enum;
using CUtensorMapL2promotion = CUtensorMapL2promotion_enum;
using CUtensorMapFloatOOBfill = CUtensorMapFloatOOBfill_enum;
using CUtensorMapIm2ColWideMode = CUtensorMapIm2ColWideMode_enum;
using CUDA_POINTER_ATTRIBUTE_P2P_TOKENS_v1 = CUDA_POINTER_ATTRIBUTE_P2P_TOKENS_st;
using CUDA_POINTER_ATTRIBUTE_P2P_TOKENS = CUDA_POINTER_ATTRIBUTE_P2P_TOKENS_v1;
using CUDA_POINTER_ATTRIBUTE_ACCESS_FLAGS = CUDA_POINTER_ATTRIBUTE_ACCESS_FLAGS_enum;
using CUDA_LAUNCH_PARAMS_v1 = CUDA_LAUNCH_PARAMS_st;
using CUDA_LAUNCH_PARAMS = CUDA_LAUNCH_PARAMS_v1;
using CUDA_EXTERNAL_MEMORY_HANDLE_DESC_v1 = CUDA_EXTERNAL_MEMORY_HANDLE_DESC_st;
using CUDA_EXTERNAL_MEMORY_HANDLE_DESC = CUDA_EXTERNAL_MEMORY_HANDLE_DESC_v1;
using CUDA_EXTERNAL_MEMORY_BUFFER_DESC_v1 = CUDA_EXTERNAL_MEMORY_BUFFER_DESC_st;
using CUDA_EXTERNAL_MEMORY_BUFFER_DESC = CUDA_EXTERNAL_MEMORY_BUFFER_DESC_v1;
using CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC_v1 = CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC_st;
using CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC = CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC_v1;
using CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC_v1 = CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC_st;
using CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC = CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC_v1;
using CUDA_EXT_SEM_SIGNAL_NODE_PARAMS_v1 = CUDA_EXT_SEM_SIGNAL_NODE_PARAMS_st;
using CUDA_EXT_SEM_SIGNAL_NODE_PARAMS = CUDA_EXT_SEM_SIGNAL_NODE_PARAMS_v1;
using CUDA_EXT_SEM_WAIT_NODE_PARAMS_v1 = CUDA_EXT_SEM_WAIT_NODE_PARAMS_st;
using CUDA_EXT_SEM_WAIT_NODE_PARAMS = CUDA_EXT_SEM_WAIT_NODE_PARAMS_v1;
using CUmemAllocationGranularity_flags = CUmemAllocationGranularity_flags_enum;
using CUmemRangeHandleType = CUmemRangeHandleType_enum;
using CUmemRangeFlags = CUmemRangeFlags_enum;
using CUarrayMapInfo_v1 = CUarrayMapInfo_st;
using CUarrayMapInfo = CUarrayMapInfo_v1;
using CUmemAllocationCompType = CUmemAllocationCompType_enum;
using CUmemAllocationProp_v1 = CUmemAllocationProp_st;
using CUmemAllocationProp = CUmemAllocationProp_v1;
using CUmulticastGranularity_flags = CUmulticastGranularity_flags_enum;
using CUmulticastObjectProp_v1 = CUmulticastObjectProp_st;
using CUmulticastObjectProp = CUmulticastObjectProp_v1;
using CUgraphExecUpdateResultInfo_v1 = CUgraphExecUpdateResultInfo_st;
using CUgraphExecUpdateResultInfo = CUgraphExecUpdateResultInfo_v1;
using CUmemPool_attribute = CUmemPool_attribute_enum;
using CUmemPoolPtrExportData_v1 = CUmemPoolPtrExportData_st;
using CUmemPoolPtrExportData = CUmemPoolPtrExportData_v1;
using CUmemcpyFlags = CUmemcpyFlags_enum;
using CUmemcpyAttributes_v1 = CUmemcpyAttributes_st;
using CUmemcpyAttributes = CUmemcpyAttributes_v1;
using CUDA_MEMCPY3D_BATCH_OP_v1 = CUDA_MEMCPY3D_BATCH_OP_st;
using CUDA_MEMCPY3D_BATCH_OP = CUDA_MEMCPY3D_BATCH_OP_v1;
using CUDA_MEM_ALLOC_NODE_PARAMS_v1 = CUDA_MEM_ALLOC_NODE_PARAMS_v1_st;
using CUDA_MEM_ALLOC_NODE_PARAMS = CUDA_MEM_ALLOC_NODE_PARAMS_v1;
using CUgraphMem_attribute = CUgraphMem_attribute_enum;
using CUgraphNodeParams = CUgraphNodeParams_st;
using CUflushGPUDirectRDMAWritesOptions = CUflushGPUDirectRDMAWritesOptions_enum;
using CUflushGPUDirectRDMAWritesScope = CUflushGPUDirectRDMAWritesScope_enum;
using CUflushGPUDirectRDMAWritesTarget = CUflushGPUDirectRDMAWritesTarget_enum;
using CUgraphDebugDot_flags = CUgraphDebugDot_flags_enum;
using CUuserObject_flags = CUuserObject_flags_enum;
using CUuserObjectRetain_flags = CUuserObjectRetain_flags_enum;
using CUgraphInstantiate_flags = CUgraphInstantiate_flags_enum;
using CUdeviceNumaConfig = CUdeviceNumaConfig_enum;
using CUprocessState = CUprocessState_enum;
using CUcheckpointLockArgs = CUcheckpointLockArgs_st;
using CUcheckpointCheckpointArgs = CUcheckpointCheckpointArgs_st;
using CUcheckpointRestoreArgs = CUcheckpointRestoreArgs_st;
using CUcheckpointUnlockArgs = CUcheckpointUnlockArgs_st;
using CUmoduleLoadingMode = CUmoduleLoadingMode_enum;
using CUmemDecompressParams = CUmemDecompressParams_st;
using CUfunctionLoadingState = CUfunctionLoadingState_enum;
using CUcoredumpSettings = CUcoredumpSettings_enum;
using CUdevResourceDesc = struct CUdevResourceDesc_st*;
using CUdevResource_v1 = CUdevResource_st;
using CUdevResource = CUdevResource_v1;
using CUlogLevel = CUlogLevel_enum;
using CUlogsCallbackHandle = CUlogsCallbackEntry_st*;
using CUlogsCallback = void (*)(void*, CUlogLevel, char*, size_t);
using CUlogIterator = unsigned;
using CUatomicOperation = CUatomicOperation_enum;
using CUatomicOperationCapability = CUatomicOperationCapability_enum;
using CUGPUDirectRDMAWritesOrdering = CUGPUDirectRDMAWritesOrdering_enum;
