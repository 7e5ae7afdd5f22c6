// The marks, ranges and names of NVTX, for host code, which is parsed and dropped.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define NVTX_VERSION 3
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxEventAttributes_t))

enum nvtxColorType_t { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB };
enum nvtxMessageType_t {
  NVTX_MESSAGE_UNKNOWN, NVTX_MESSAGE_TYPE_ASCII, NVTX_MESSAGE_TYPE_UNICODE, NVTX_MESSAGE_TYPE_REGISTERED
};
enum nvtxPayloadType_t {
  NVTX_PAYLOAD_UNKNOWN, NVTX_PAYLOAD_TYPE_UNSIGNED_INT64, NVTX_PAYLOAD_TYPE_INT64, NVTX_PAYLOAD_TYPE_DOUBLE,
  NVTX_PAYLOAD_TYPE_UNSIGNED_INT32, NVTX_PAYLOAD_TYPE_INT32, NVTX_PAYLOAD_TYPE_FLOAT
};

using nvtxRangeId_t = uint64_t;
using nvtxDomainHandle_t = struct nvtxDomainRegistration_st*;
using nvtxStringHandle_t = struct nvtxStringRegistration_st*;
union nvtxMessageValue_t { const char* ascii; const wchar_t* unicode; nvtxStringHandle_t registered; };
struct nvtxEventAttributes_t {
  uint16_t version, size;
  uint32_t category;
  int32_t colorType;
  uint32_t color;
  int32_t payloadType, reserved0;
  union { uint64_t ullValue; int64_t llValue; double dValue; uint32_t uiValue; int32_t iValue; float fValue; } payload;
  int32_t messageType;
  nvtxMessageValue_t message;
};

// Each function that takes a text has a form for each kind of character.
#define GPU_BUILD_WITH_TEXT(A, Text)                                           \
  void nvtxMark##A(Text);                                                      \
  int nvtxRangePush##A(Text);                                                  \
  nvtxRangeId_t nvtxRangeStart##A(Text);                                       \
  nvtxDomainHandle_t nvtxDomainCreate##A(Text);                                \
  nvtxStringHandle_t nvtxDomainRegisterString##A(nvtxDomainHandle_t, Text);    \
  void nvtxDomainNameCategory##A(nvtxDomainHandle_t, uint32_t, Text);          \
  void nvtxNameCategory##A(uint32_t, Text);                                    \
  void nvtxNameOsThread##A(uint32_t, Text);                                    \
  void nvtxNameCudaDevice##A(int, Text);                                       \
  void nvtxNameCudaEvent##A(struct CUevent_st*, Text);                         \
  void nvtxNameCudaStream##A(struct CUstream_st*, Text);                       \
  void nvtxNameCuContext##A(struct CUctx_st*, Text);                           \
  void nvtxNameCuDevice##A(int, Text);                                         \
  void nvtxNameCuEvent##A(struct CUevent_st*, Text);                           \
  void nvtxNameCuStream##A(struct CUstream_st*, Text);

extern "C" {
GPU_BUILD_WITH_TEXT(A, const char*)
GPU_BUILD_WITH_TEXT(W, const wchar_t*)
void nvtxInitialize(const void*);
void nvtxMarkEx(const nvtxEventAttributes_t*);
int nvtxRangePushEx(const nvtxEventAttributes_t*);
int nvtxRangePop();
nvtxRangeId_t nvtxRangeStartEx(const nvtxEventAttributes_t*);
void nvtxRangeEnd(nvtxRangeId_t);
void nvtxDomainDestroy(nvtxDomainHandle_t);
void nvtxDomainMarkEx(nvtxDomainHandle_t, const nvtxEventAttributes_t*);
int nvtxDomainRangePushEx(nvtxDomainHandle_t, const nvtxEventAttributes_t*);
int nvtxDomainRangePop(nvtxDomainHandle_t);
nvtxRangeId_t nvtxDomainRangeStartEx(nvtxDomainHandle_t, const nvtxEventAttributes_t*);
void nvtxDomainRangeEnd(nvtxDomainHandle_t, nvtxRangeId_t);
}
#undef GPU_BUILD_WITH_TEXT

#define nvtxMark nvtxMarkA
#define nvtxRangePush nvtxRangePushA
#define nvtxRangeStart nvtxRangeStartA
#define nvtxDomainCreate nvtxDomainCreateA
#define nvtxNameCategory nvtxNameCategoryA
#define nvtxNameOsThread nvtxNameOsThreadA
