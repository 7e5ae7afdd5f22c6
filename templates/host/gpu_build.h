/* Loads and launches GPU images from C or C++, on NVIDIA and AMD. Copied in by gpu-build-backend.
 * It opens the driver at run time, so building needs no CUDA or ROCm. Link with -ldl before
 * glibc 2.34. Every function returns GPU_BUILD_OK or the reason why it did nothing. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#pragma push_macro("NOMINMAX")
#undef NOMINMAX
#define NOMINMAX
#include <windows.h>
#pragma pop_macro("NOMINMAX")

#define GPU_BUILD_LIBRARIES_ "nvcuda.dll", "amdhip64_7.dll", "amdhip64_6.dll"

/* Only from the system's folder, never from the current one. */
static inline void *gpu_build_open_library_(const char *name, int only_if_loaded) {
    HMODULE library = NULL;
    if (only_if_loaded) GetModuleHandleExA(0, name, &library);
    else library = LoadLibraryExA(name, NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
    return library;
}

static inline void *gpu_build_symbol_(void *library, const char *name) {
    return (void *)(uintptr_t)GetProcAddress((HMODULE)library, name);
}
#else
#include <dlfcn.h>

#define GPU_BUILD_LIBRARIES_ "libcuda.so.1", "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so"

static inline void *gpu_build_open_library_(const char *name, int only_if_loaded) {
    return dlopen(name, RTLD_LAZY | (only_if_loaded ? RTLD_NOLOAD : 0));
}

static inline void *gpu_build_symbol_(void *library, const char *name) { return dlsym(library, name); }
#endif

#ifdef _MSC_VER
#define GPU_BUILD_ALIGNED_ __declspec(align(16))
#else
#define GPU_BUILD_ALIGNED_ __attribute__((aligned(16)))
#endif

typedef enum {
    GPU_BUILD_OK,
    GPU_BUILD_NO_DRIVER,
    GPU_BUILD_NO_DEVICE,
    GPU_BUILD_NO_IMAGE,
    GPU_BUILD_BAD_IMAGE,
    GPU_BUILD_NO_KERNEL,
    GPU_BUILD_BAD_COUNT,
    GPU_BUILD_DRIVER_FAILED
} gpu_build_status;

typedef struct {
    const char *name, *symbol;
    size_t param_count;
} gpu_build_kernel;

typedef struct {
    const char *source, *target;
    const char *chips; /* for AMD: the processors that it runs on, with spaces between */
    const unsigned char *data;
    size_t size;
    int driver, calls_host;
    const gpu_build_kernel *kernels;
    size_t kernel_count;
} gpu_build_image;

typedef struct {
    void *library, *context;
    int amd, index, driver;
    int error; /* the driver's own code, after GPU_BUILD_DRIVER_FAILED */
    char arch[256];
} gpu_build_device;

typedef struct {
    gpu_build_device *device;
    void *handle;
} gpu_build_module;

typedef struct {
    gpu_build_device *device;
    void *handle;
    size_t param_count;
} gpu_build_function;

typedef struct {
    unsigned grid[3], block[3], shared;
    void *stream;
} gpu_build_config;

static inline const char *gpu_build_message(gpu_build_status status) {
    static const char *const messages[] = {
        "success",
        "no GPU driver was found; install the NVIDIA driver, or ROCm 6 or later",
        "the driver has no such device",
        "no image runs on this device; update its driver, or rebuild the package with its target",
        "the data and size are not those of one whole cubin, hsaco or PTX text for this vendor",
        "the image has no such kernel",
        "the number of parameters is not the kernel's",
        "the driver refused the call; its code is in the device's error field"};
    return (unsigned)status <= GPU_BUILD_DRIVER_FAILED ? messages[status] : "unknown status";
}

/* Calls a driver function by its two names, unless an earlier call in this scope has failed. */
#define GPU_BUILD_CALL_(device, cuda, hip, types, ...)                                         \
    do {                                                                                       \
        int(*call_) types;                                                                     \
        void *symbol_ = gpu_build_symbol_((device)->library, (device)->amd ? hip : cuda);      \
        memcpy(&call_, &symbol_, sizeof symbol_);                                              \
        if (!error) error = symbol_ ? call_(__VA_ARGS__) : -1;                                 \
    } while (0)

static inline gpu_build_status gpu_build_result_(gpu_build_device *device, int error) {
    if (error) device->error = error;
    return error ? GPU_BUILD_DRIVER_FAILED : GPU_BUILD_OK;
}

/* A green context is the device's primary one with fewer multiprocessors, and its own streams. */
static inline int gpu_build_in_green_context_(gpu_build_device *device) {
    void *green = NULL;
    int error = device->amd, own = 0, current = 0;
    GPU_BUILD_CALL_(device, "cuStreamGetGreenCtx", "", (void *, void **), NULL, &green);
    GPU_BUILD_CALL_(device, "cuDeviceGet", "", (int *, int), &own, device->index);
    GPU_BUILD_CALL_(device, "cuCtxGetDevice", "", (int *), &current);
    return !error && green && current == own;
}

/* Makes `token` current, and leaves what was current in it. A token is a context or an index. */
static inline int gpu_build_swap_(gpu_build_device *device, void **token) {
    void *previous = NULL;
    int error = 0;
    GPU_BUILD_CALL_(device, "cuCtxGetCurrent", "hipGetDevice", (void **), &previous);
    if (previous != *token && !gpu_build_in_green_context_(device))
        GPU_BUILD_CALL_(device, "cuCtxSetCurrent", "hipSetDevice", (void *), *token);
    if (!error) *token = previous;
    return error;
}

/* Runs one driver call on the device, restores the caller's device, and returns the status. */
#define GPU_BUILD_RETURN_CALL_(device, ...)                                                    \
    void *token = (device)->context;                                                           \
    int error = gpu_build_swap_(device, &token);                                               \
    if (error) return gpu_build_result_(device, error);                                        \
    GPU_BUILD_CALL_(device, __VA_ARGS__);                                                      \
    gpu_build_swap_(device, &token);                                                           \
    return gpu_build_result_(device, error)

static inline gpu_build_status gpu_build_start_(gpu_build_device *device) {
    int error = 0, count = 0, handle = 0, major = 0, minor = 0;
    GPU_BUILD_CALL_(device, "cuInit", "hipInit", (unsigned), 0);
    GPU_BUILD_CALL_(device, "cuDeviceGetCount", "hipGetDeviceCount", (int *), &count);
    if (error || device->index < 0 || device->index >= count) return GPU_BUILD_NO_DEVICE;
    GPU_BUILD_CALL_(device, "cuDriverGetVersion", "hipDriverGetVersion", (int *), &device->driver);
    if (device->amd) {
        uint64_t properties[1472 / 8] = {0};
        GPU_BUILD_CALL_(device, "", "hipGetDevicePropertiesR0600", (void *, int), properties, device->index);
        memcpy(device->arch, (const char *)properties + 1160, sizeof device->arch - 1);
        device->context = (void *)(intptr_t)device->index;
    } else {
        GPU_BUILD_CALL_(device, "cuDeviceGet", "", (int *, int), &handle, device->index);
        GPU_BUILD_CALL_(device, "cuDeviceGetAttribute", "", (int *, int, int), &major, 75, handle);
        GPU_BUILD_CALL_(device, "cuDeviceGetAttribute", "", (int *, int, int), &minor, 76, handle);
        GPU_BUILD_CALL_(device, "cuDevicePrimaryCtxRetain", "", (void **, int), &device->context, handle);
        snprintf(device->arch, sizeof device->arch, "sm_%d%d", major, minor);
    }
    return gpu_build_result_(device, error);
}

/* Opens device `index` of the first vendor that has one. It shares the frameworks' context. */
static inline gpu_build_status gpu_build_open(gpu_build_device *device, int index) {
    static const char *const names[] = {GPU_BUILD_LIBRARIES_}; /* NVIDIA's one, and then AMD's */
    const int count = (int)(sizeof names / sizeof *names);
    gpu_build_status status = GPU_BUILD_NO_DRIVER;
    for (int amd = 0; amd < 2 && status != GPU_BUILD_OK; ++amd) {
        memset(device, 0, sizeof *device);
        device->amd = amd, device->index = index;
        /* A copy that is loaded already comes first, since a second would not share its streams. */
        for (int pass = 0; pass < 2; ++pass)
            for (int name = amd; name < (amd ? count : 1) && !device->library; ++name)
                device->library = gpu_build_open_library_(names[name], pass == 0);
        if (device->library) status = gpu_build_start_(device);
    }
    return status;
}

static inline int gpu_build_has_word_(const char *text, const char *word, size_t size) {
    for (size_t length; *text; text += length + (text[length] != 0))
        if ((length = strcspn(text, ": ")) == size && !strncmp(text, word, size)) return 1;
    return 0;
}

static inline int gpu_build_is_tegra_(long sm) {
    return sm == 53 || sm == 62 || sm == 72 || sm == 87 || sm == 101 || sm == 110;
}

/* How well an image suits a device; 0 if it does not run there. */
static inline long gpu_build_rank_(const gpu_build_device *device, const gpu_build_image *image) {
    const char *target = image->target;
    const int for_amd = !strncmp(target, "gfx", 3);
    const int for_nvidia = !strncmp(target, "sm_", 3) || !strncmp(target, "compute_", 8);
    if (!(device->amd ? for_amd : for_nvidia)) return 0;
    if (image->calls_host || image->driver > device->driver) return 0;
    if (device->amd) {
        long rank = strstr(target, "generic") ? 1 : 10;
        for (const char *at = strchr(target, ':'); at; at = strchr(at + 1, ':'), ++rank)
            if (!gpu_build_has_word_(device->arch, at + 1, strcspn(at + 1, ":"))) return 0;
        return rank * gpu_build_has_word_(image->chips, device->arch, strcspn(device->arch, ":"));
    }
    char *suffix;
    const long sm = strtol(strchr(target, '_') + 1, &suffix, 10), own = strtol(device->arch + 3, NULL, 10);
    const int ptx = target[0] == 'c';
    const int family = sm / 10 == own / 10 && !gpu_build_is_tegra_(sm) && !gpu_build_is_tegra_(own);
    const int later = sm < own && (ptx && !*suffix ? 1 : family && *suffix != 'a');
    if (sm != own && !later) return 0;
    return (ptx ? 0 : 10000) + 4 * sm + (*suffix == 'a' ? 2 : *suffix == 'f');
}

static inline const gpu_build_kernel *gpu_build_find_kernel(const gpu_build_image *image, const char *name) {
    for (size_t index = 0; index < image->kernel_count; ++index)
        if (!strcmp(image->kernels[index].name, name)) return &image->kernels[index];
    return NULL;
}

/* Picks the best of `images` that has the kernel and runs on the device. */
static inline gpu_build_status gpu_build_pick(const gpu_build_device *device, const gpu_build_image *images,
                                              size_t count, const char *kernel, const gpu_build_image **out) {
    gpu_build_status status = GPU_BUILD_NO_KERNEL;
    long best = 0;
    *out = NULL;
    for (size_t index = 0; index < count; ++index) {
        if (!gpu_build_find_kernel(&images[index], kernel)) continue;
        const long rank = gpu_build_rank_(device, &images[index]);
        if (rank > best) best = rank, *out = &images[index];
        status = best ? GPU_BUILD_OK : GPU_BUILD_NO_IMAGE;
    }
    return status;
}

static inline uint64_t gpu_build_field_(const unsigned char *at, size_t size) {
    uint64_t value = 0;
    memcpy(&value, at, size);
    return value;
}

/* Drivers take no size and read as far as an ELF file's tables say, so that must be `size`. */
static inline int gpu_build_whole_elf_(const unsigned char *data, size_t size, int amd) {
    if (size < 64 || gpu_build_field_(data + 18, 2) != (amd ? 224u : 190u)) return 0;
    const uint64_t programs = gpu_build_field_(data + 32, 8), sections = gpu_build_field_(data + 40, 8);
    const uint64_t count = gpu_build_field_(data + 60, 2);
    uint64_t end = programs + 56 * gpu_build_field_(data + 56, 2);
    if (programs > size || sections > size || sections + 64 * count > size) return 0;
    if (sections + 64 * count > end) end = sections + 64 * count;
    for (const unsigned char *at = data + sections; at < data + sections + 64 * count; at += 64) {
        const uint64_t kind = gpu_build_field_(at + 4, 4), start = gpu_build_field_(at + 24, 8);
        const uint64_t length = gpu_build_field_(at + 32, 8);
        if (kind == 8 || kind >= 0x70000000) continue; /* these may take no room in the file */
        if (start > size || length > size) return 0;
        if (start + length > end) end = start + length;
    }
    return end == size;
}

/* PTX from this backend ends with the line that closes its last block or declaration. */
static inline int gpu_build_whole_ptx_(const char *text, size_t size) {
    long depth = 0;
    for (size_t index = 0; index < size; ++index) depth += (text[index] == '{') - (text[index] == '}');
    return size && !depth && strlen(text) == size && strstr(text, ".entry") && text[size - 1] == '\n';
}

static inline gpu_build_status gpu_build_load_(gpu_build_device *device, const void *data, void **handle) {
    GPU_BUILD_RETURN_CALL_(device, "cuModuleLoadData", "hipModuleLoadData", (void **, const void *), handle, data);
}

/* On AMD, `data` must outlive the module. The images of a generated header do. */
static inline gpu_build_status gpu_build_load(gpu_build_device *device, const void *data, size_t size,
                                              gpu_build_module *module) {
    module->device = device, module->handle = NULL;
    if (!data || size < 4) return GPU_BUILD_BAD_IMAGE;
    if (!memcmp(data, "\177ELF", 4)) {
        if (!gpu_build_whole_elf_((const unsigned char *)data, size, device->amd)) return GPU_BUILD_BAD_IMAGE;
        return gpu_build_load_(device, data, &module->handle);
    }
    char *text = device->amd ? NULL : (char *)calloc(size + 1, 1);
    gpu_build_status status = GPU_BUILD_BAD_IMAGE;
    if (text && gpu_build_whole_ptx_((char *)memcpy(text, data, size), size))
        status = gpu_build_load_(device, text, &module->handle);
    free(text);
    return status;
}

static inline gpu_build_status gpu_build_get_function(const gpu_build_module *module, const gpu_build_kernel *kernel,
                                                      gpu_build_function *function) {
    function->device = module->device, function->handle = NULL;
    if (!kernel || !module->handle) return GPU_BUILD_NO_KERNEL;
    function->param_count = kernel->param_count;
    GPU_BUILD_RETURN_CALL_(module->device, "cuModuleGetFunction", "hipModuleGetFunction",
                           (void **, void *, const char *), &function->handle, module->handle, kernel->symbol);
}

/* Raises the function's limit on dynamic shared memory to `bytes`, if it is lower. */
static inline gpu_build_status gpu_build_allow_shared_(const gpu_build_function *function, int bytes) {
    int error = 0, limit = 0;
    GPU_BUILD_CALL_(function->device, "cuFuncGetAttribute", "", (int *, int, void *), &limit, 8, function->handle);
    if (bytes > limit)
        GPU_BUILD_CALL_(function->device, "cuFuncSetAttribute", "", (void *, int, int), function->handle, 8, bytes);
    return gpu_build_result_(function->device, error);
}

/* `params` holds one pointer to each argument. */
static inline gpu_build_status gpu_build_launch(const gpu_build_function *function, const gpu_build_config *config,
                                                void **params, size_t param_count) {
    if (!function->handle) return GPU_BUILD_NO_KERNEL;
    if (param_count != function->param_count || (param_count && !params)) return GPU_BUILD_BAD_COUNT;
    if (config->shared && !function->device->amd && gpu_build_allow_shared_(function, (int)config->shared))
        return GPU_BUILD_DRIVER_FAILED;
    const unsigned *grid = config->grid, *block = config->block;
    GPU_BUILD_RETURN_CALL_(function->device, "cuLaunchKernel", "hipModuleLaunchKernel",
                           (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *,
                            void **, void **),
                           function->handle, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                           config->shared, config->stream, params, NULL);
}

static inline gpu_build_status gpu_build_synchronize(gpu_build_device *device, void *stream) {
    GPU_BUILD_RETURN_CALL_(device, "cuStreamSynchronize", "hipStreamSynchronize", (void *), stream);
}

static inline gpu_build_status gpu_build_unload(gpu_build_module *module) {
    void *handle = module->handle;
    module->handle = NULL;
    if (!handle) return GPU_BUILD_OK;
    GPU_BUILD_RETURN_CALL_(module->device, "cuModuleUnload", "hipModuleUnload", (void *), handle);
}
