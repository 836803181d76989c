// Copies to, from and within a GPU. Host memory is pageable, so it travels in pieces through
// page-locked buffers: the host copies one piece while the bus carries another.
#include <string.h>

#include "cuda/state.cuh"

namespace {

constexpr size_t PITCH_LIMIT = INT32_MAX; // of CUDA's two-dimensional copies

bool has_gaps(struct matrix matrix) {
    return matrix.rows > 1 && matrix.stride != matrix_row_bytes(matrix);
}

struct matrix as_bytes(struct matrix matrix) {
    matrix.cols = matrix_row_bytes(matrix);
    matrix.field = 8;
    return matrix;
}

// Two matrices of one shape, seen as bytes, and as one long row if neither has gaps.
struct sides {
    struct matrix to, from;
};

struct sides sides_of(struct matrix to, struct matrix from) {
    if (has_gaps(to) || has_gaps(from))
        return {as_bytes(to), as_bytes(from)};
    size_t bytes = to.rows * matrix_row_bytes(to);
    return {matrix_dense(8, 1, bytes, to.bytes), matrix_dense(8, 1, bytes, from.bytes)};
}

void copy_on_host(struct matrix destination, struct matrix source) {
    auto [to, from] = sides_of(destination, source);
    for (size_t row = 0; row < to.rows; row++)
        memcpy(matrix_row(to, row), matrix_row(from, row), to.cols);
}

bool queue_copy(cudaStream_t stream, struct matrix destination, struct matrix source,
                cudaMemcpyKind kind, struct error *error) {
    auto [to, from] = sides_of(destination, source);
    if (!to.cols)
        return true;
    if (to.rows > 1 && max_u64(to.stride, from.stride) <= PITCH_LIMIT)
        return CUDA_OK(cudaMemcpy2DAsync(to.bytes, to.stride, from.bytes, from.stride, to.cols,
                                         to.rows, kind, stream),
                       error);
    for (size_t row = 0; row < to.rows; row++)
        if (!CUDA_OK(
                cudaMemcpyAsync(matrix_row(to, row), matrix_row(from, row), to.cols, kind, stream),
                error))
            return false;
    return true;
}

// A piece is as many whole rows as a staging buffer holds, or part of a row that is too long.
size_t piece_rows(struct matrix bytes) {
    return max_u64(STAGING_BYTES / bytes.cols, 1);
}

size_t piece_count(struct matrix bytes) {
    if (!bytes.cols)
        return 0;
    return divide_up(bytes.rows, piece_rows(bytes)) * divide_up(bytes.cols, STAGING_BYTES);
}

struct matrix piece_of(struct matrix bytes, size_t index) {
    size_t per_row = divide_up(bytes.cols, STAGING_BYTES);
    size_t row = index / per_row * piece_rows(bytes), col = index % per_row * STAGING_BYTES;
    return matrix_window(bytes, {row, min_u64(piece_rows(bytes), bytes.rows - row), col,
                                 min_u64(STAGING_BYTES, bytes.cols - col)});
}

struct matrix staged(const struct staging &staging, struct matrix piece) {
    return matrix_dense(8, piece.rows, piece.cols, staging.bytes);
}

// Waits until the device has finished with a buffer.
bool claim(struct staging &staging, struct error *error) {
    if (staging.bytes)
        return CUDA_OK(cudaEventSynchronize(staging.copied), error);
    void *bytes;
    if (!CUDA_OK(cudaMallocHost(&bytes, STAGING_BYTES), error))
        return false;
    staging.bytes = (uint8_t *)bytes;
    return true;
}

// After a failure, no copy may still be using a buffer or memory that the caller will free.
bool abandon(cudaStream_t stream) {
    (void)cudaStreamSynchronize(stream);
    return false;
}

bool download_after(struct gpu *gpu, cudaEvent_t ready, struct matrix host, struct matrix device,
                    struct error *error) {
    auto [to, from] = sides_of(host, device);
    if (!CUDA_OK(cudaStreamWaitEvent(gpu->downloads, ready, 0), error))
        return false;
    // Each step empties a buffer of the piece that it was asked for a round ago, and asks again.
    size_t count = piece_count(to);
    for (size_t step = 0; step < count + STAGING_BUFFERS; step++) {
        struct staging &staging = gpu->staging[step % STAGING_BUFFERS];
        bool empties = step >= STAGING_BUFFERS, asks = step < count;
        if ((empties || asks) && !claim(staging, error))
            return abandon(gpu->downloads);
        if (empties) {
            struct matrix piece = piece_of(to, step - STAGING_BUFFERS);
            copy_on_host(piece, staged(staging, piece));
        }
        if (asks) {
            struct matrix piece = piece_of(from, step);
            if (!queue_copy(gpu->downloads, staged(staging, piece), piece, cudaMemcpyDeviceToHost,
                            error) ||
                !CUDA_OK(cudaEventRecord(staging.copied, gpu->downloads), error))
                return abandon(gpu->downloads);
        }
    }
    return true;
}

} // namespace

bool gpu_upload(struct gpu *gpu, struct matrix device, struct matrix host, struct error *error) {
    auto [to, from] = sides_of(device, host);
    for (size_t index = 0; index < piece_count(to); index++) {
        struct staging &staging = gpu->staging[gpu->next_staging];
        gpu->next_staging = (gpu->next_staging + 1) % STAGING_BUFFERS;
        if (!claim(staging, error))
            return false;
        struct matrix piece = piece_of(to, index);
        copy_on_host(staged(staging, piece), piece_of(from, index));
        if (!queue_copy(gpu->queue, piece, staged(staging, piece), cudaMemcpyHostToDevice, error) ||
            !CUDA_OK(cudaEventRecord(staging.copied, gpu->queue), error))
            return abandon(gpu->queue);
    }
    return true;
}

bool gpu_download(struct gpu *gpu, struct matrix host, struct matrix device, struct error *error) {
    return CUDA_OK(cudaEventRecord(gpu->tail, gpu->queue), error) &&
           download_after(gpu, gpu->tail, host, device, error);
}

bool gpu_mark(struct gpu *gpu, struct error *error) {
    return CUDA_OK(cudaEventRecord(gpu->mark, gpu->queue), error);
}

bool gpu_download_marked(struct gpu *gpu, struct matrix host, struct matrix device,
                         struct error *error) {
    return download_after(gpu, gpu->mark, host, device, error);
}

bool gpu_copy(struct gpu *gpu, struct matrix to, struct matrix from, struct error *error) {
    return queue_copy(gpu->queue, to, from, cudaMemcpyDeviceToDevice, error);
}

bool gpu_zero(struct gpu *gpu, struct matrix device, struct error *error) {
    struct matrix to = sides_of(device, device).to;
    if (!to.cols)
        return true;
    if (to.rows > 1 && to.stride <= PITCH_LIMIT)
        return CUDA_OK(cudaMemset2DAsync(to.bytes, to.stride, 0, to.cols, to.rows, gpu->queue),
                       error);
    for (size_t row = 0; row < to.rows; row++)
        if (!CUDA_OK(cudaMemsetAsync(matrix_row(to, row), 0, to.cols, gpu->queue), error))
            return false;
    return true;
}
