// The kernel of a matrix. Each column without a pivot gives a basis row: a one there, and the
// column's entries at the pivots. In the usual echelon form those lie to its left. Eliminating from
// the last column backwards puts them to its right, so the basis is in reduced form as it stands.
#include "bitmatrix/words.h"

struct workspace {
    size_t *pivots;        // each row's column
    struct matrix spread;  // a strip of the reduced matrix, with each row at its pivot's place
    struct matrix vectors; // and its transpose
};

// Rows are mirrored as whole bytes, which puts their padding first, as columns of zeros.
static struct matrix padded(struct matrix matrix) {
    matrix.cols = round_up(matrix.cols, 8);
    return matrix;
}

static size_t lay_out(struct workspace *space, struct matrix matrix, void *scratch) {
    struct arena arena = {scratch};
    size_t strip_cols = min_u64(padded(matrix).cols, LINE_BITS);
    space->pivots = arena_take(&arena, min_u64(matrix.rows, matrix.cols) * sizeof(size_t));
    space->spread = arena_matrix(&arena, matrix.cols, strip_cols);
    space->vectors = arena_matrix(&arena, strip_cols, matrix.cols);
    return arena.used;
}

size_t bitmatrix_kernel_scratch(struct matrix matrix, struct cpu cpu) {
    return lay_out(&(struct workspace){0}, matrix, NULL) +
           bitmatrix_eliminate_scratch(padded(matrix), cpu);
}

static uint8_t mirror_byte(unsigned byte) {
    byte = (byte & 0x0F) << 4 | byte >> 4;
    byte = (byte & 0x33) << 2 | (byte >> 2 & 0x33);
    return (uint8_t)((byte & 0x55) << 1 | (byte >> 1 & 0x55));
}

static void mirror_row(uint8_t *row, size_t size) {
    for (size_t i = 0; i < size / 2; i++) {
        uint8_t byte = row[i];
        row[i] = row[size - 1 - i];
        row[size - 1 - i] = byte;
    }
    for (size_t i = 0; i < size; i++)
        row[i] = mirror_byte(row[i]);
}

size_t bitmatrix_kernel_reduce(struct matrix matrix, void *scratch, struct cpu cpu) {
    for (size_t r = 0; matrix.cols && r < matrix.rows; r++)
        mirror_row(matrix_row(matrix, r), matrix_row_bytes(matrix));
    return matrix.cols - bitmatrix_echelon(padded(matrix), scratch, cpu);
}

void bitmatrix_kernel_basis(struct matrix basis, struct matrix reduced, void *scratch,
                            struct cpu cpu) {
    struct workspace space;
    lay_out(&space, reduced, scratch);
    size_t cols = reduced.cols, rank = cols - basis.rows, last = padded(reduced).cols - 1;
    for (size_t r = 0, col = 0; r < rank; r++)
        space.pivots[r] = col = bitmatrix_next_one(matrix_row(reduced, r), col, last + 1);
    bitmatrix_clear(space.spread);

    // Mirrored columns run from the last basis row to the first.
    size_t pivots_passed = 0, rows_left = basis.rows, loaded = SIZE_MAX;
    for (size_t col = last + 1 - cols; rows_left > 0; col++) {
        if (pivots_passed < rank && space.pivots[pivots_passed] == col) {
            pivots_passed++;
            continue;
        }
        if (loaded != col / LINE_BITS) {
            loaded = col / LINE_BITS;
            struct matrix strip = clipped_window(
                padded(reduced), (struct block){0, rank, loaded * LINE_BITS, LINE_BITS});
            for (size_t r = 0; r < rank; r++)
                memcpy(matrix_row(space.spread, last - space.pivots[r]), matrix_row(strip, r),
                       matrix_row_bytes(strip));
            bitmatrix_transpose(space.vectors, space.spread, cpu);
        }
        uint8_t *row = matrix_row(basis, --rows_left);
        memcpy(row, matrix_row(space.vectors, col % LINE_BITS), matrix_row_bytes(basis));
        bit_set(row, last - col);
    }
}
