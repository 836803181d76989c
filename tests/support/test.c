#include "support/test.h"

#include <unistd.h>

#include "base/memory.h"

struct error test_error;

void check_failure(bool succeeded, enum status status, const char *words, const char *call) {
    if (succeeded)
        fail_msg("%s succeeded", call);
    if (test_error.status != status || !strstr(test_error.message, words))
        fail_msg("%s: expected status %d and '%s', got %d and '%s'", call, status, words,
                 test_error.status, test_error.message);
}

struct matrix random_matrix(unsigned field, size_t rows, size_t cols, uint64_t seed) {
    size_t size = rows * row_bytes_of(field, cols);
    struct matrix matrix = matrix_dense(field, rows, cols, allocate_bulk(size, &test_error));
    assert_ok(matrix.bytes);
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = splitmix_next(&seed);
        memcpy(matrix.bytes + at, &word, min_u64(8, size - at));
    }
    if (field == 1 && cols % 8)
        for (size_t row = 0; row < rows; row++)
            matrix_row(matrix, row)[cols / 8] &= (1u << cols % 8) - 1;
    return matrix;
}

bool matrices_equal(struct matrix a, struct matrix b) {
    if (a.field != b.field || a.rows != b.rows || a.cols != b.cols)
        return false;
    for (size_t row = 0; row < a.rows; row++)
        if (memcmp(matrix_row(a, row), matrix_row(b, row), matrix_row_bytes(a)) != 0)
            return false;
    return true;
}

const char *vector_path(const char *name) {
    static char path[4096];
    snprintf(path, sizeof path, "%s/%s", TEST_VECTORS, name);
    if (access(path, R_OK) != 0) {
        print_message("%s is absent\n", path);
        skip();
    }
    return path;
}
