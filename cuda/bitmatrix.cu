// Chooses a product kernel, and checks both against the CPU.
#include <cstdlib>
#include <cstring>

#include "base/memory.h"
#include "base/splitmix.h"
#include "cuda/bitmatrix.cuh"

bool gpu_bitmatrix_multiply(struct gpu *gpu, matrix c, matrix a, matrix b, semiring ring,
                            void **kept, struct error *error) {
    if (c.rows == 0 || c.cols == 0 || a.cols == 0)
        return gpu_zero(gpu, c, error);
    bool present;
    if (!find_tensor_cores(&present, error))
        return false;
    if (present && suits_tensor_cores(a.rows, a.cols, b.cols))
        return multiply_on_tensor_cores(gpu, c, a, b, ring, kept, error);
    return multiply_by_tables(gpu, c, a, b, ring, error);
}

namespace {

// The sample fills more than one warp each way and goes round the stages in shared memory. Its rows
// are odd numbers of bytes, and its ones so few that about half of each product is zero.
constexpr size_t SAMPLE_ROWS = 101, SAMPLE_VECTORS = 3, SAMPLE_DEPTH = 2104, SAMPLE_COLS = 248;
constexpr unsigned LEFT_SPARSITY = 5, RIGHT_SPARSITY = 6;

struct sample {
    uint8_t a[SAMPLE_ROWS * SAMPLE_DEPTH / 8], b[SAMPLE_DEPTH * SAMPLE_COLS / 8];
    uint8_t c[SAMPLE_ROWS * SAMPLE_COLS / 8];
};

void fill_sparse(uint8_t *bytes, size_t size, unsigned sparsity, uint64_t seed) {
    for (size_t at = 0; at < size; at++) {
        uint64_t word = splitmix_at(seed, at);
        bytes[at] = UINT8_MAX;
        for (unsigned i = 0; i < sparsity; i++)
            bytes[at] &= static_cast<uint8_t>(word >> 8 * i);
    }
}

struct factors {
    matrix a, b, c;
};

factors factors_of(sample *bytes, size_t rows) {
    return {matrix_dense(1, rows, SAMPLE_DEPTH, bytes->a),
            matrix_dense(1, SAMPLE_DEPTH, SAMPLE_COLS, bytes->b),
            matrix_dense(1, rows, SAMPLE_COLS, bytes->c)};
}

bool check_product(struct gpu *gpu, factors host, factors device, product how,
                   struct error *error) {
    uint8_t found[sizeof(sample::c)];
    void *kept = nullptr;
    bool ok =
        gpu_upload(gpu, device.a, host.a, error) && gpu_upload(gpu, device.b, host.b, error) &&
        gpu_bitmatrix_multiply(gpu, device.c, device.a, device.b, how.semiring, &kept, error) &&
        gpu_download(gpu, matrix_dense(1, host.c.rows, SAMPLE_COLS, found), device.c, error);
    gpu_free(gpu, kept);
    bitmatrix_multiply(host.c, host.a, host.b, how);
    if (ok && memcmp(found, host.c.bytes, host.c.rows * host.c.stride) != 0)
        return fail(error, "%s got a known product of bit matrices wrong; use --device cpu",
                    gpu_describe(gpu)->name);
    return ok;
}

} // namespace

bool gpu_bitmatrix_self_test(struct gpu *gpu, struct error *error) {
    product how = {SEMIRING_GF2, {ISA_PORTABLE, 1}};
    how.scratch =
        allocate_bulk(bitmatrix_multiply_scratch(SAMPLE_ROWS, SAMPLE_DEPTH, how.cpu), error);
    auto *host = static_cast<sample *>(allocate(1, sizeof(sample), error));
    auto *device = static_cast<sample *>(gpu_allocate(gpu, sizeof(sample), error));
    bool ok = how.scratch && host && device;
    if (ok) {
        fill_sparse(host->a, sizeof host->a, LEFT_SPARSITY, 1);
        fill_sparse(host->b, sizeof host->b, RIGHT_SPARSITY, 2);
    }
    for (unsigned i = 0; ok && i < 2 * SEMIRING_COUNT; i++) {
        size_t rows = i % 2 ? SAMPLE_VECTORS : SAMPLE_ROWS;
        how.semiring = static_cast<semiring>(i / 2);
        ok = check_product(gpu, factors_of(host, rows), factors_of(device, rows), how, error);
    }
    gpu_free(gpu, device);
    free(host);
    free(how.scratch);
    return ok;
}
