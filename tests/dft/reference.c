#include "dft/reference.h"

#include <string.h>

#include "base/splitmix.h"
#include "field/field.h"

static void run_stage(struct matrix data, unsigned stage, u128 shift, bool inverse) {
    size_t half = (size_t)1 << stage;
    u128 offset = cantor_subspace_polynomial(stage, shift);
    for (size_t block = 0; block < data.rows / (2 * half); block++) {
        u128 twiddle = offset ^ cantor_point(2 * block);
        for (size_t row = 2 * block * half; row < (2 * block + 1) * half; row++)
            for (size_t col = 0; col < data.cols; col++) {
                u128 u = field_load(matrix_row(data, row), col, data.field);
                u128 v = field_load(matrix_row(data, row + half), col, data.field);
                v ^= inverse ? u : 0;
                u ^= field_mul(twiddle, v);
                v ^= inverse ? 0 : u;
                field_store(matrix_row(data, row), col, data.field, u);
                field_store(matrix_row(data, row + half), col, data.field, v);
            }
    }
}

static void copy_rows(struct matrix out, struct matrix in) {
    for (size_t row = 0; row < in.rows; row++)
        memmove(matrix_row(out, row), matrix_row(in, row), matrix_row_bytes(in));
}

void reference_dft_forward(struct matrix out, struct matrix in, u128 shift, uint64_t first_coset) {
    for (size_t row = 0; row < out.rows; row += in.rows) {
        struct matrix coset = matrix_window(out, (struct block){row, in.rows, 0, in.cols});
        u128 coset_shift = shift ^ cantor_point((u128)first_coset * in.rows + row);
        copy_rows(coset, in);
        for (unsigned stage = highest_one(in.rows); stage-- > 0;)
            run_stage(coset, stage, coset_shift, false);
    }
}

void reference_dft_inverse(struct matrix out, struct matrix in, u128 shift) {
    copy_rows(out, in);
    for (unsigned stage = 0; stage < highest_one(in.rows); stage++)
        run_stage(out, stage, shift, true);
}

u128 random_element(uint64_t *seed, unsigned field) {
    u128 bits = splitmix_next(seed);
    return (bits << 64 | splitmix_next(seed)) >> (FIELD_MAX_BITS - field);
}
