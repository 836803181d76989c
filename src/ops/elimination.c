// The operations rank, echelon and kernel. Each runs on one rank, with all of its threads.
#include <stdlib.h>
#include <string.h>

#include "ops/bits.h"

typedef size_t scratch_size(struct matrix matrix, struct cpu cpu);

static bool prepare_elimination(struct task *task, scratch_size *size, struct error *error) {
    struct matrix input = matrix_of_shape(task->inputs[0]);
    double bits = (double)input.rows * (double)input.cols;
    task->seconds = bits * (double)min_u64(input.rows, input.cols) / 2 / BIT_PRODUCTS_A_SECOND +
                    bits / 8 / BIT_MATRIX_BYTES_A_SECOND;
    budget_scratch(task, size(input, ONE_THREAD), size(input, TWO_THREADS));
    return check_bit_inputs(task, error);
}

static bool prepare_rank(struct task *task, struct error *error) {
    task->result = number_shape();
    task->scratch_bytes = shape_bytes(task->inputs[0]);
    return prepare_elimination(task, bitmatrix_eliminate_scratch, error);
}

static bool prepare_echelon(struct task *task, struct error *error) {
    task->result = task->inputs[0];
    task->overwritable = 1;
    return prepare_elimination(task, bitmatrix_eliminate_scratch, error);
}

static bool prepare_kernel(struct task *task, struct error *error) {
    task->result = matrix_shape(1, task->inputs[0].cols, task->inputs[0].cols);
    task->result.bounds_only = true;
    task->scratch_bytes = shape_bytes(task->inputs[0]);
    return prepare_elimination(task, bitmatrix_kernel_scratch, error);
}

// Scratch, followed in the same allocation by a copy of the input for the elimination to spoil.
static void *scratch_and_copy(struct matrix *copy, const struct work *work, scratch_size *size,
                              struct error *error) {
    struct matrix input = work->inputs[0];
    size_t bytes = size(input, work->cpu);
    uint8_t *scratch = allocate_bulk(bytes + input.rows * matrix_row_bytes(input), error);
    if (scratch) {
        *copy = matrix_dense(1, input.rows, input.cols, scratch + bytes);
        matrix_copy(*copy, input);
    }
    return scratch;
}

static bool run_rank(struct work *work, struct error *error) {
    struct matrix copy;
    void *scratch = scratch_and_copy(&copy, work, bitmatrix_eliminate_scratch, error);
    if (!scratch)
        return false;
    uint64_t rank = bitmatrix_rank(copy, scratch, work->cpu);
    memcpy(work->outputs[0].bytes, &rank, sizeof rank);
    free(scratch);
    return true;
}

static bool run_echelon(struct work *work, struct error *error) {
    struct matrix result = work->outputs[0];
    void *scratch = allocate_bulk(bitmatrix_eliminate_scratch(result, work->cpu), error);
    if (!scratch)
        return false;
    if (result.bytes != work->inputs[0].bytes)
        matrix_copy(result, work->inputs[0]);
    bitmatrix_echelon(result, scratch, work->cpu);
    free(scratch);
    return true;
}

static bool run_kernel(struct work *work, struct error *error) {
    struct matrix copy;
    void *scratch = scratch_and_copy(&copy, work, bitmatrix_kernel_scratch, error);
    if (!scratch)
        return false;
    work->outputs[0].rows = bitmatrix_kernel_reduce(copy, scratch, work->cpu);
    bitmatrix_kernel_basis(work->outputs[0], copy, scratch, work->cpu);
    free(scratch);
    return true;
}

const struct op op_rank = {
    .name = "rank",
    .summary = "the rank of a bit matrix over GF(2)",
    .examples = "gf2flow rank H.alist\n",
    .inputs = {"matrix"},
    .prepare = prepare_rank,
    .run = run_rank,
};

const struct op op_echelon = {
    .name = "echelon",
    .summary = "the reduced row echelon form of a bit matrix, zero rows last",
    .examples = "gf2flow echelon H.alist -o reduced.h5\n",
    .inputs = {"matrix"},
    .prepare = prepare_echelon,
    .run = run_echelon,
};

const struct op op_kernel = {
    .name = "kernel",
    .summary = "a basis, as rows, of the vectors x with A x = 0",
    .examples = "gf2flow kernel H.alist -o generator.h5\n",
    .inputs = {"matrix"},
    .prepare = prepare_kernel,
    .run = run_kernel,
};
