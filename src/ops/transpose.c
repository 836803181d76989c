// The operation transpose. A unit is one byte's columns of the input, which are 8 rows of the
// result.
#include "ops/bits.h"
#include "ops/definitions.h"

enum { LINE_UNITS = 64 }; // chunks of whole cache lines

extern const struct op op_transpose;

static bool prepare(struct task *task, struct error *error) {
    struct shape input = task->inputs[0];
    task->result = matrix_shape(1, input.cols, input.rows);
    task->units = divide_up(input.cols, 8);
    task->grain = LINE_UNITS;
    task->seconds = (double)shape_bytes(input) / BIT_MATRIX_BYTES_A_SECOND;
    return check_bit_inputs(task, error);
}

static void footprint(struct footprint *blocks, const struct task *task, struct span *chunk) {
    size_t first = 8 * chunk->begin, end = min_u64(8 * chunk->end, task->result.rows);
    blocks->output.first_row = blocks->inputs[0].first_col = first;
    blocks->output.rows = blocks->inputs[0].cols = end - first;
}

static bool run(struct work *work, struct error *error UNUSED) {
    bitmatrix_transpose(work->outputs[0], work->inputs[0], work->cpu);
    return true;
}

static bool undoes(const struct task *task UNUSED, const struct task *maker) {
    return maker->op == &op_transpose;
}

const struct op op_transpose = {
    .name = "transpose",
    .summary = "a bit matrix with its rows and columns exchanged",
    .examples = "gf2flow transpose H.alist -o Ht.h5\n",
    .inputs = {"matrix"},
    .prepare = prepare,
    .footprint = footprint,
    .run = run,
    .undoes = undoes,
    .define = define_transpose,
};
