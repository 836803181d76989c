// What the tests of GPU code share. Each is built against the emulator and against CUDA.
#pragma once

#include "cuda/gpu.h"
#include "support/test.h"

static struct gpu *gpu;

// Runs cmocka tests with `gpu` open, or says why they are skipped.
#define RUN_GPU_TESTS(tests)                                                                       \
    (gpu_is_present() ? cmocka_run_group_tests(tests, open_gpu, close_gpu) : EXIT_SKIPPED)

static inline bool gpu_is_present(void) {
    if (gpu_count(&test_error))
        return true;
    printf("skipped: %s\n", test_error.message);
    return false;
}

static inline bool gpu_is_emulated(void) {
    return strcmp(gpu_toolkit(), "emulated") == 0;
}

static inline int open_gpu(void **state __attribute__((unused))) {
    assert_ok(gpu_open(&gpu, 0, &test_error));
    return 0;
}

static inline int close_gpu(void **state __attribute__((unused))) {
    assert_ok(gpu_finish(gpu, &test_error));
    gpu_close(gpu);
    return 0;
}

// Reopens `gpu` as another model, such as "75". Skips the test on a real device.
static inline void emulate_capability(const char *capability) {
    if (!gpu_is_emulated())
        skip();
    close_gpu(NULL);
    setenv("GF2FLOW_EMULATOR_CAPABILITY", capability, 1);
    open_gpu(NULL);
}

// A dense matrix on the device, not yet written. Release its bytes with gpu_free().
static inline struct matrix device_matrix(unsigned field, size_t rows, size_t cols) {
    void *bytes = gpu_allocate(gpu, rows * row_bytes_of(field, cols), &test_error);
    assert_ok(bytes);
    return matrix_dense(field, rows, cols, bytes);
}

static inline struct matrix to_device(struct matrix host) {
    struct matrix device = device_matrix(host.field, host.rows, host.cols);
    assert_ok(gpu_upload(gpu, device, host, &test_error));
    return device;
}

static inline bool device_matrix_equals(struct matrix device, struct matrix expected) {
    struct matrix host = random_matrix(device.field, device.rows, device.cols, 0);
    assert_ok(gpu_download(gpu, host, device, &test_error));
    bool equal = matrices_equal(host, expected);
    free(host.bytes);
    return equal;
}
