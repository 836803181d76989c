// M4RI, as a second opinion and as the peer to time against.
#pragma once

#include <m4ri/m4ri.h>

#include "bitmatrix/plain.h"

static inline mzd_t *m4ri_from(struct matrix matrix) {
    mzd_t *copy = mzd_init((rci_t)matrix.rows, (rci_t)matrix.cols);
    for (size_t r = 0; r < matrix.rows; r++)
        memcpy(mzd_row(copy, (rci_t)r), matrix_row(matrix, r), matrix_row_bytes(matrix));
    return copy;
}

static inline bool m4ri_agrees(const mzd_t *theirs, struct matrix ours) {
    mzd_t *copy = m4ri_from(ours);
    bool equal = mzd_equal(theirs, copy);
    mzd_free(copy);
    return equal;
}
