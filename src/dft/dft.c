#include "dft/dft.h"

#include "dft/schedule.h"
#include "dft/twiddle.h"
#include "field/field.h"

enum { MIN_SHARING_COSETS = 3 }; // fewer do not repay an inverse transform

static const struct tuning tuning = {
    .leaf_bytes = 32 << 10,
    .staged_bytes = 256 << 10,
    .in_place_bytes = 4 << 20,
    .wide_bytes = 16 << 20,
    .thread_bytes = 128 << 10,
    .scaling_bytes = 512,
    .streaming_bytes = 64 << 20,
    .far_stages = 8,
};

static bool evaluate(struct matrix out, struct matrix in, u128 shift, uint64_t first_coset,
                     struct cpu cpu, struct error *error) {
    struct transform transform = {out, in, cantor_index(shift), first_coset, .inverse = false};
    return schedule_run(&transform, &tuning, cpu, error);
}

// Only the first coset pays for a wide shift. Its values give the coefficients of p(x + shift),
// which need no shift, and which wait in the place of the last coset.
static bool evaluate_shifting_once(struct matrix out, struct matrix in, u128 shift,
                                   uint64_t first_coset, struct cpu cpu, struct error *error) {
    size_t rows = in.rows, last_row = out.rows - rows;
    struct matrix first = matrix_window(out, (struct block){0, rows, 0, out.cols});
    struct matrix middle = matrix_window(out, (struct block){rows, last_row - rows, 0, out.cols});
    struct matrix last = matrix_window(out, (struct block){last_row, rows, 0, out.cols});
    return evaluate(first, in, shift, first_coset, cpu, error) &&
           dft_inverse(last, first, cantor_point((u128)first_coset * rows), cpu, error) &&
           evaluate(middle, last, 0, first_coset + 1, cpu, error) &&
           evaluate(last, last, 0, first_coset + last_row / rows, cpu, error);
}

bool dft_forward(struct matrix out, struct matrix in, u128 shift, uint64_t first_coset,
                 struct cpu cpu, struct error *error) {
    // Cosets smaller than a leaf share tiles, and would not once the first and last were gone.
    bool shifts_once = field_of(shift) > 8 * WORD_PLANES && in.rows > 1 &&
                       out.rows >= MIN_SHARING_COSETS * in.rows &&
                       in.rows * matrix_row_bytes(in) >= tuning.leaf_bytes;
    return (shifts_once ? evaluate_shifting_once : evaluate)(out, in, shift, first_coset, cpu,
                                                             error);
}

bool dft_inverse(struct matrix out, struct matrix in, u128 shift, struct cpu cpu,
                 struct error *error) {
    struct transform transform = {out, in, cantor_index(shift), .inverse = true};
    return schedule_run(&transform, &tuning, cpu, error);
}
