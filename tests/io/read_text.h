// Reads a text matrix as `load` does, for the tests, the fuzzer and the benchmark.
#pragma once

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "io/text_matrix.h"

// The text is copied to memory of just its size, so that a read past its end is caught. Release the
// matrix's bytes with free(), even after a failure.
static inline bool read_text(struct matrix *matrix, const struct text_format *format,
                             struct text_matrix file, struct error *error) {
    *matrix = (struct matrix){0};
    char *copy = allocate(file.size, 1, error);
    if (!copy)
        return false;
    file.text = memcpy(copy, file.text, file.size);
    bool read = format->measure(matrix, &file, error);
    matrix->bytes = read ? allocate(matrix->rows, matrix->stride, error) : NULL;
    read = matrix->bytes && format->fill(*matrix, &file, error);
    free(copy);
    return read;
}

// Whether the matrix comes back from Matrix Market unchanged.
static inline bool survives_writing(struct matrix matrix, struct error *error) {
    char *text = NULL;
    struct text_matrix file = {"written", .most_bytes = UINT32_MAX};
    FILE *stream = open_memstream(&text, &file.size);
    if (!stream)
        return false;
    matrix_market_write(stream, matrix);
    bool written = fclose(stream) == 0;
    file.text = text;
    struct matrix again = {0};
    bool same = written && read_text(&again, &matrix_market_format, file, error) &&
                again.rows == matrix.rows && again.cols == matrix.cols &&
                memcmp(again.bytes, matrix.bytes, matrix.rows * matrix.stride) == 0;
    free(again.bytes);
    free(text);
    return same;
}
