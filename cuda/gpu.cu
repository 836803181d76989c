// Finding and opening a GPU, its queue and its memory.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/state.cuh"

#define TEXT_OF(number) #number
#define VERSION_TEXT(major, minor) TEXT_OF(major) "." TEXT_OF(minor)

struct table {
    const void *key;
    void *memory;
};

bool gpu_check(cudaError_t result, const char *call, struct error *error) {
    if (result == cudaSuccess)
        return true;
    const char *cure = result == cudaErrorNoKernelImageForDevice
                           ? "; rebuild with this GPU in CMAKE_CUDA_ARCHITECTURES"
                           : "";
    return fail(error, "the GPU failed in %.*s: %s%s", (int)strcspn(call, "("), call,
                cudaGetErrorString(result), cure);
}

const char *gpu_toolkit(void) {
#ifdef GPU_EMULATED
    return "emulated";
#else
    return VERSION_TEXT(__CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__);
#endif
}

const char *gpu_multiplier(const struct gpu *gpu) {
    return (gpu ? gpu->description.clmad : TOOLKIT_HAS_CLMAD) ? "clmad" : "integer multiplies";
}

int gpu_count(struct error *why) {
    int count = 0, driver = 0;
    cudaError_t result = cudaGetDeviceCount(&count);
    if (result == cudaSuccess && count > 0)
        return count;
    if (result == cudaSuccess || result == cudaErrorNoDevice)
        error_set(why, STATUS_FAILED, "no GPU is visible");
    else if (cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0)
        error_set(why, STATUS_FAILED, "no NVIDIA driver is installed");
    else if (result == cudaErrorInsufficientDriver)
        error_set(why, STATUS_FAILED,
                  "the NVIDIA driver runs CUDA %d.%d, but this gf2flow was built with %s; "
                  "update the driver or rebuild with an older toolkit",
                  driver / 1000, driver % 1000 / 10, gpu_toolkit());
    else
        error_set(why, STATUS_FAILED, "CUDA cannot start: %s", cudaGetErrorString(result));
    return 0;
}

// Never launched. Its attributes tell which architecture's code the driver chose, if any fits.
static __global__ void probe() {}

static bool describe(struct gpu_description *description, int index, struct error *error) {
    cudaDeviceProp properties;
    cudaFuncAttributes code;
    if (!CUDA_OK(cudaGetDeviceProperties(&properties, index), error) ||
        !CUDA_OK(cudaFuncGetAttributes(&code, probe), error))
        return false;
    snprintf(description->name, sizeof description->name, "%.*s", (int)sizeof description->name - 1,
             properties.name);
    // The form that nvidia-smi prints.
    char *text = stpcpy(description->uuid, "GPU");
    for (unsigned i = 0; i < sizeof properties.uuid.bytes; i++) {
        bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        text += snprintf(text, sizeof "-00", starts_group ? "-%02x" : "%02x",
                         (uint8_t)properties.uuid.bytes[i]);
    }
    description->capability = 10 * properties.major + properties.minor;
    description->multiprocessors = properties.multiProcessorCount;
    description->shared_bytes = properties.sharedMemPerBlockOptin;
    description->memory_bytes = properties.totalGlobalMem;
    description->clmad = TOOLKIT_HAS_CLMAD && code.ptxVersion >= CLMAD_CAPABILITY;
    return true;
}

// A pool that keeps what is freed makes the next node's allocation immediate.
static bool open_pool(struct gpu *gpu, struct error *error) {
    int supported = 0;
    uint64_t keep = UINT64_MAX;
    if (!CUDA_OK(cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, gpu->index),
                 error))
        return false;
    return !supported ||
           (CUDA_OK(cudaDeviceGetDefaultMemPool(&gpu->pool, gpu->index), error) &&
            CUDA_OK(cudaMemPoolSetAttribute(gpu->pool, cudaMemPoolAttrReleaseThreshold, &keep),
                    error));
}

static bool open_queues(struct gpu *gpu, struct error *error) {
    auto create_event = [error](cudaEvent_t *event) {
        return CUDA_OK(
            cudaEventCreateWithFlags(event, cudaEventBlockingSync | cudaEventDisableTiming), error);
    };
    for (struct staging &staging : gpu->staging)
        if (!create_event(&staging.copied))
            return false;
    return create_event(&gpu->mark) && create_event(&gpu->tail) &&
           CUDA_OK(cudaStreamCreateWithFlags(&gpu->queue, cudaStreamNonBlocking), error) &&
           CUDA_OK(cudaStreamCreateWithFlags(&gpu->downloads, cudaStreamNonBlocking), error);
}

bool gpu_open(struct gpu **opened, int index, struct error *error) {
    *opened = NULL;
    auto *gpu = (struct gpu *)allocate(1, sizeof(struct gpu), error);
    if (!gpu)
        return false;
    gpu->index = index;
    // A thread that waits for the GPU sleeps, which leaves its core to other ranks.
    if (!gpu_enter(gpu, error) ||
        !CUDA_OK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync), error) ||
        !describe(&gpu->description, index, error) || !open_pool(gpu, error) ||
        !open_queues(gpu, error)) {
        gpu_close(gpu);
        return fail_at(error, "cannot open GPU %d", index);
    }
    *opened = gpu;
    return true;
}

// Results were checked as they were fetched, so a failure in here could spoil none.
void gpu_close(struct gpu *gpu) {
    if (!gpu)
        return;
    (void)cudaSetDevice(gpu->index);
    auto *tables = (struct table *)gpu->tables.bytes;
    for (size_t i = 0; i < gpu->tables.size / sizeof *tables; i++)
        gpu_free(gpu, tables[i].memory);
    buffer_free(&gpu->tables);
    (void)cudaDeviceSynchronize();
    auto destroy_event = [](cudaEvent_t event) {
        if (event)
            (void)cudaEventDestroy(event);
    };
    for (struct staging &staging : gpu->staging) {
        destroy_event(staging.copied);
        if (staging.bytes)
            (void)cudaFreeHost(staging.bytes);
    }
    destroy_event(gpu->mark);
    destroy_event(gpu->tail);
    if (gpu->queue)
        (void)cudaStreamDestroy(gpu->queue);
    if (gpu->downloads)
        (void)cudaStreamDestroy(gpu->downloads);
    free(gpu);
}

const struct gpu_description *gpu_describe(const struct gpu *gpu) {
    return &gpu->description;
}

cudaStream_t gpu_stream(const struct gpu *gpu) {
    return gpu->queue;
}

bool gpu_enter(struct gpu *gpu, struct error *error) {
    return CUDA_OK(cudaSetDevice(gpu->index), error);
}

bool gpu_finish(struct gpu *gpu, struct error *error) {
    cudaError_t release_result = gpu->release_result;
    gpu->release_result = cudaSuccess;
    return CUDA_OK(cudaStreamSynchronize(gpu->queue), error) &&
           gpu_check(release_result, "cudaFree", error);
}

bool gpu_available_bytes(struct gpu *gpu, uint64_t *bytes, struct error *error) {
    size_t unclaimed, total;
    uint64_t pooled = 0, in_use = 0;
    if (!CUDA_OK(cudaMemGetInfo(&unclaimed, &total), error))
        return false;
    if (gpu->pool &&
        !(CUDA_OK(cudaMemPoolGetAttribute(gpu->pool, cudaMemPoolAttrReservedMemCurrent, &pooled),
                  error) &&
          CUDA_OK(cudaMemPoolGetAttribute(gpu->pool, cudaMemPoolAttrUsedMemCurrent, &in_use),
                  error)))
        return false;
    *bytes = unclaimed + (pooled - in_use);
    return true;
}

void *gpu_allocate(struct gpu *gpu, size_t bytes, struct error *error) {
    void *memory = NULL;
    bytes = max_u64(bytes, 1);
    cudaError_t result =
        gpu->pool ? cudaMallocAsync(&memory, bytes, gpu->queue) : cudaMalloc(&memory, bytes);
    if (result == cudaErrorMemoryAllocation) {
        error_set(error, STATUS_FAILED,
                  "the GPU has no room for %zu more bytes; lower --memory or use --device cpu",
                  bytes);
        return NULL;
    }
    return gpu_check(result, "cudaMalloc", error) ? memory : NULL;
}

void gpu_free(struct gpu *gpu, void *memory) {
    if (!memory)
        return;
    cudaError_t result = gpu->pool ? cudaFreeAsync(memory, gpu->queue) : cudaFree(memory);
    if (gpu->release_result == cudaSuccess)
        gpu->release_result = result;
}

const void *gpu_table_find(const struct gpu *gpu, const void *key) {
    auto *tables = (const struct table *)gpu->tables.bytes;
    for (size_t i = 0; i < gpu->tables.size / sizeof *tables; i++)
        if (tables[i].key == key)
            return tables[i].memory;
    return NULL;
}

const void *gpu_table_add(struct gpu *gpu, const void *key, const void *host, size_t bytes,
                          struct error *error) {
    struct table table = {key, gpu_allocate(gpu, bytes, error)};
    if (table.memory &&
        gpu_upload(gpu, matrix_dense(8, 1, bytes, table.memory),
                   matrix_dense(8, 1, bytes, const_cast<void *>(host)), error) &&
        buffer_append(&gpu->tables, &table, sizeof table, error))
        return table.memory;
    gpu_free(gpu, table.memory);
    return NULL;
}
