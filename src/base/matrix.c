#include "base/matrix.h"

#include <string.h>

void matrix_copy(struct matrix to, struct matrix from) {
    size_t width = matrix_row_bytes(from);
    if (width == 0 || from.rows == 0)
        return;
    if (matrix_is_dense(to) && matrix_is_dense(from))
        memcpy(to.bytes, from.bytes, from.rows * width);
    else
        for (size_t row = 0; row < from.rows; row++)
            memcpy(matrix_row(to, row), matrix_row(from, row), width);
}
