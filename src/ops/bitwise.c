// The operations and, or, xor, andnot and lut.
#include "ops/definitions.h"

static const double WORD_BYTES_A_SECOND = 10e9, LOOKUP_BYTES_A_SECOND = 2e9;

bool prepare_elementwise(struct task *task, struct error *error) {
    struct shape a = task->inputs[0], b = task->inputs[1];
    if (a.bounds_only || b.bounds_only ? a.field != b.field : !shapes_equal(a, b))
        return refuse(error, "%s needs inputs of one shape and field, but they are %s and %s",
                      task->op->name, shape_phrase(a).text, shape_phrase(b).text);
    task->result = a;
    task->seconds = (double)shape_bytes(a) / WORD_BYTES_A_SECOND;
    task->on_gpu = true;
    return true;
}

static bool prepare_lut(struct task *task, struct error *error) {
    struct shape table = task->inputs[2];
    if (!shapes_equal(table, matrix_shape(8, 256, 256)))
        return refuse(error, "the table of lut must be 256 x 256 of field 8, not %s",
                      shape_phrase(table).text);
    if (!prepare_elementwise(task, error))
        return false;
    task->seconds = (double)shape_bytes(task->result) / LOOKUP_BYTES_A_SECOND;
    return true;
}

const struct op op_and = {
    .name = "and",
    .summary = "a & b, bit by bit",
    .examples = "gf2flow and a.npy b.npy -o both.h5\n",
    .inputs = {"a", "b"},
    .prepare = prepare_elementwise,
    .element = ELEMENT_AND,
    .idempotent = true,
    .define = define_elementwise,
};

const struct op op_or = {
    .name = "or",
    .summary = "a | b, bit by bit",
    .examples = "gf2flow or a.npy b.npy -o either.h5\n",
    .inputs = {"a", "b"},
    .prepare = prepare_elementwise,
    .element = ELEMENT_OR,
    .idempotent = true,
    .define = define_elementwise,
};

const struct op op_xor = {
    .name = "xor",
    .summary = "a ^ b, bit by bit: the sum in every field",
    .examples = "gf2flow xor data.h5:/a data.h5:/b -o sum.h5\n",
    .inputs = {"a", "b"},
    .prepare = prepare_elementwise,
    .element = ELEMENT_XOR,
    .define = define_elementwise,
};

const struct op op_andnot = {
    .name = "andnot",
    .summary = "a & ~b, bit by bit",
    .examples = "gf2flow andnot a.npy mask.npy -o masked.h5\n",
    .inputs = {"a", "b"},
    .prepare = prepare_elementwise,
    .element = ELEMENT_ANDNOT,
    .define = define_elementwise,
};

const struct op op_lut = {
    .name = "lut",
    .summary = "table[a][b], byte by byte, through a 256 x 256 table of bytes",
    .examples = "gf2flow lut a.npy b.npy table.npy -o mapped.h5\n",
    .inputs = {"a", "b", "table"},
    .prepare = prepare_lut,
    .element = ELEMENT_LUT,
    .define = define_elementwise,
};
