// Products of bit matrices on a GPU, as a Markdown table. Kernel time includes packing both
// factors.
#include <math.h>

#include "base/clock.h"
#include "bitmatrix/plain.h"
#include "cuda/bitmatrix.h"
#include "cuda/fixture.h"

enum { REPEATS = 5 };

static void time_product(size_t rows, size_t n, enum semiring semiring) {
    struct matrix a = random_matrix(1, rows, n, 1), c = random_matrix(1, rows, n, 2);
    struct matrix b = sparse_bits(n, n, semiring == SEMIRING_GF2 ? 1 : highest_one(n), 3);
    struct matrix left = to_device(a), right = to_device(b), result = to_device(c);
    double kernels = INFINITY, whole = INFINITY;
    for (int i = 0; i < REPEATS; i++) {
        void *kept = NULL;
        double start = clock_seconds();
        assert_ok(gpu_upload(gpu, left, a, &test_error) && gpu_upload(gpu, right, b, &test_error) &&
                  gpu_finish(gpu, &test_error));
        double uploaded = clock_seconds();
        assert_ok(gpu_bitmatrix_multiply(gpu, result, left, right, semiring, &kept, &test_error) &&
                  gpu_finish(gpu, &test_error));
        kernels = fmin(kernels, clock_seconds() - uploaded);
        assert_ok(gpu_download(gpu, c, result, &test_error));
        whole = fmin(whole, clock_seconds() - start);
        gpu_free(gpu, kept);
    }
    struct product how = {semiring, {isa_best(), 1}};
    how.scratch = dirty_scratch(bitmatrix_multiply_scratch(rows, n, how.cpu));
    double start = clock_seconds();
    bitmatrix_multiply(c, a, b, how);
    double one_core = clock_seconds() - start;
    assert_true(device_matrix_equals(result, c));
    printf("| %zu x %zu x %zu | %s | %.3f | %.3f | %.3f |\n", rows, n, n,
           semiring == SEMIRING_GF2 ? "GF(2)" : "Boolean", 1e3 * kernels, 1e3 * whole,
           1e3 * one_core);
    gpu_free(gpu, left.bytes);
    gpu_free(gpu, right.bytes);
    gpu_free(gpu, result.bytes);
    free(a.bytes);
    free(b.bytes);
    free(c.bytes);
    free(how.scratch);
}

int main(void) {
    if (!gpu_is_present())
        return EXIT_SKIPPED;
    open_gpu(NULL);
    printf("Products on %s\n\n", gpu_describe(gpu)->name);
    printf(
        "| rows x depth x columns | semiring | kernels ms | with transfers ms | one core ms |\n");
    printf("| --- | --- | --- | --- | --- |\n");
    const size_t shapes[][2] = {
        {1000, 1000}, {4096, 4096}, {16384, 16384}, {64, 16384}, {1, 16384}};
    size_t shrink = gpu_is_emulated() ? 100 : 1; // there it only shows that this program works
    for (size_t i = 0; i < 2 * LENGTH_OF(shapes); i++)
        time_product(divide_up(shapes[i / 2][0], shrink), shapes[i / 2][1] / shrink, i % 2);
    return close_gpu(NULL);
}
