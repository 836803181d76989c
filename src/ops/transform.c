// The operations dft, idft, encode and lde. A unit of work is one column of one coset.
#include "cuda/dft.h"
#include "dft/dft.h"
#include "field/field.h"
#include "ops/definitions.h"
#include "ops/self_test.h"

extern const struct op op_dft, op_idft, op_encode, op_lde;

enum { VALUES, COEFFICIENTS };   // the inputs of lde
enum { SMALL_COSET = 64 << 10 }; // bytes; such cosets are best computed many at a time
enum { MAX_ADDED_BITS = 50 };    // as in MATRIX_BYTES_LIMIT
static const double BYTE_STAGES_A_SECOND = 1e11, WIDE_SHIFT_COST = 3;

#define SHIFT_PARAMETER                                                                            \
    {                                                                                              \
        "shift", PARAMETER_NUMBER, "S", "the points are S + D(i), for a field element S",          \
            .fallback = "0", .most = ~(u128)0                                                      \
    }

static const struct parameter shift_parameters[] = {SHIFT_PARAMETER};

static const struct parameter encode_parameters[] = {
    {"log_inv_rate", PARAMETER_NUMBER, "R", "make 2^R times as many rows", .required = true,
     .most = FIELD_MAX_BITS},
};

static const struct parameter lde_parameters[] = {
    {"added_bits", PARAMETER_NUMBER, "R", "make 2^R times as many rows", .required = true,
     .most = FIELD_MAX_BITS},
    SHIFT_PARAMETER,
};

static u128 shift_of(const struct task *task) {
    int index = op_parameter(task->op, "shift");
    return index < 0 ? 0 : task->arguments[index].number;
}

// The result has 2^added times the rows of the input.
static unsigned added_bits(const struct task *task) {
    return task->op == &op_encode || task->op == &op_lde ? task->arguments[0].number : 0;
}

static bool check_height(const struct task *task, struct error *error) {
    struct shape in = task->inputs[0];
    if (in.rows == 0)
        return refuse(error, "a transform needs at least one row, but the input has none");
    unsigned log_rows = highest_one(in.rows), added = added_bits(task);
    if (count_ones(in.rows) != 1)
        return refuse(error,
                      "a transform needs a height that is a power of two, but the input is %s; pad "
                      "it to %zu rows or cut it to %zu",
                      shape_phrase(in).text, (size_t)2 << log_rows, (size_t)1 << log_rows);
    if (log_rows > in.field)
        return refuse(error,
                      "field %u has only 2^%u points, but the input has 2^%u rows; use fewer rows, "
                      "or a field of at least %u bits",
                      in.field, in.field, log_rows, field_of(in.rows - 1));
    const char *name = task->op->parameters[0].name;
    if (log_rows + added > in.field)
        return refuse(error,
                      "field %u has only 2^%u points, but the result would have 2^%u rows; lower "
                      "%s to at most %u%s",
                      in.field, in.field, log_rows + added, name, in.field - log_rows,
                      in.field < FIELD_MAX_BITS ? ", or use a larger field" : "");
    if (added > 0 && log_rows + added > MAX_ADDED_BITS)
        return refuse(error, "the result would have 2^%u rows, more than a matrix can; lower %s",
                      log_rows + added, name);
    return true;
}

static bool prepare(struct task *task, struct error *error) {
    struct shape in = task->inputs[0];
    u128 shift = shift_of(task);
    if (in.field == 1)
        return refuse(error,
                      "a transform needs a field of 8, 16, 32, 64 or 128 bits, but the input is "
                      "%s; load it with one of those as its field",
                      shape_phrase(in).text);
    if (!check_height(task, error))
        return false;
    if (field_of(shift) > in.field)
        return refuse(error, "shift %s is not in field %u; give a shift below 2^%u",
                      decimal(shift).text, in.field, in.field);
    uint64_t cosets = 1ull << added_bits(task);
    task->result = matrix_shape(in.field, in.rows * cosets, in.cols);
    if (!shape_check_size(task->result, error))
        return false;

    uint64_t together = 1ull << highest_one(max_u64(SMALL_COSET / max_u64(shape_bytes(in), 1), 1));
    task->units = cosets * in.cols;
    task->grain = max_u64(min_u64(together, cosets) * in.cols, 1);
    task->seconds = (double)shape_bytes(task->result) * (highest_one(in.rows) + 1) /
                    BYTE_STAGES_A_SECOND * (field_of(shift) > 32 ? WIDE_SHIFT_COST : 1);
    task->amount = (double)task->result.rows * (double)in.cols;
    task->noun = "elements";
    task->on_gpu = in.rows <= GPU_DFT_MAX_ROWS;
    task->overwritable = cosets == 1 && task->op != &op_lde;
    return true;
}

// Whether the chunk starts with the first coset of an extension, and takes it from the input.
static bool copies_values(const struct task *task, struct span chunk) {
    struct shape in = task->inputs[0];
    return task->op == &op_lde && chunk.begin < in.cols && shape_bytes(in) >= SMALL_COSET;
}

// A chunk is some whole cosets, or some columns of one.
static void footprint(struct footprint *footprint, const struct task *task, struct span *chunk) {
    struct shape in = task->inputs[0];
    uint64_t coset = chunk->begin / in.cols, first_col = chunk->begin % in.cols;
    uint64_t cosets = first_col ? 0 : span_length(*chunk) / in.cols;
    chunk->end = min_u64(chunk->end, (coset + max_u64(cosets, 1)) * in.cols);
    struct block read = {0, in.rows, first_col, min_u64(span_length(*chunk), in.cols)};
    footprint->output = read;
    footprint->output.first_row = coset * in.rows;
    footprint->output.rows *= max_u64(cosets, 1);
    footprint->inputs[0] = read;
    if (task->op == &op_lde) {
        bool copies = copies_values(task, *chunk);
        footprint->inputs[VALUES] = copies ? read : (struct block){0};
        footprint->inputs[COEFFICIENTS] = copies && cosets <= 1 ? (struct block){0} : read;
    }
}

// On the GPU if there is one. The inverse has no cosets.
static bool transform(const struct task *task, struct matrix out, struct matrix in, uint64_t coset,
                      struct cpu cpu, struct gpu *gpu, struct error *error) {
    u128 shift = shift_of(task);
    if (GF2FLOW_CUDA && gpu)
        return task->op == &op_idft ? gpu_dft_inverse(gpu, out, in, shift, error)
                                    : gpu_dft_forward(gpu, out, in, shift, coset, error);
    return task->op == &op_idft ? dft_inverse(out, in, shift, cpu, error)
                                : dft_forward(out, in, shift, coset, cpu, error);
}

static bool copy(struct matrix out, struct matrix in, struct gpu *gpu, struct error *error) {
    if (GF2FLOW_CUDA && gpu)
        return gpu_copy(gpu, out, in, error);
    matrix_copy(out, in);
    return true;
}

static struct matrix rows_from(struct matrix matrix, size_t first_row, size_t end_row) {
    return matrix_window(matrix, (struct block){first_row, end_row - first_row, 0, matrix.cols});
}

static bool run(struct work *work, struct error *error) {
    const struct task *task = work->task;
    struct matrix out = work->outputs[0], in = work->inputs[task->input_count - 1];
    size_t copied = copies_values(task, work->chunk) ? task->inputs[0].rows : 0;
    uint64_t coset = work->chunk.begin / task->inputs[0].cols + (copied > 0);
    struct matrix first = rows_from(out, 0, copied), rest = rows_from(out, copied, out.rows);
    if (copied && !copy(first, work->inputs[VALUES], work->gpu, error))
        return false;
    if (rest.rows == 0)
        return true;
    if (!(GF2FLOW_CUDA && work->destination) || rest.rows == in.rows)
        return transform(task, rest, in, coset, work->cpu, work->gpu, error);

    // Each coset leaves the GPU while the next is computed.
    struct matrix host = *work->destination;
    work->destination = NULL;
    return gpu_download(work->gpu, rows_from(host, 0, copied), first, error) &&
           gpu_dft_forward_to_host(work->gpu, rows_from(host, copied, host.rows), rest, in,
                                   shift_of(task), coset, error);
}

static bool self_test(const struct task *task, struct cpu cpu UNUSED, struct gpu *gpu,
                      struct error *error) {
    return !gpu || self_test_transforms(gpu, task->op == &op_idft, error);
}

// One row is a constant, whose value is the same everywhere.
static bool changes_nothing(const struct task *task) {
    return added_bits(task) == 0 && (task->op == &op_lde || task->inputs[0].rows == 1);
}

static bool is_forward(const struct task *task) {
    return task->op == &op_dft || (task->op == &op_encode && added_bits(task) == 0);
}

static bool undoes(const struct task *task, const struct task *maker) {
    bool opposite =
        task->op == &op_idft ? is_forward(maker) : is_forward(task) && maker->op == &op_idft;
    return opposite && shift_of(task) == shift_of(maker);
}

#define TRANSFORM_HOOKS                                                                            \
    .prepare = prepare, .footprint = footprint, .run = run, .self_test = self_test,                \
    .changes_nothing = changes_nothing, .undoes = undoes

const struct op op_dft = {
    .name = "dft",
    .summary = "the additive transform: each column's values from its coefficients",
    .examples = "gf2flow dft coefficients.npy -o values.h5\n"
                "gf2flow dft data.h5:/coefficients --shift 0x1234 -o values.h5\n",
    .inputs = {"coefficients"},
    .parameters = shift_parameters,
    .parameter_count = LENGTH_OF(shift_parameters),
    TRANSFORM_HOOKS,
    .define = define_dft,
};

const struct op op_idft = {
    .name = "idft",
    .summary = "the inverse transform: each column's coefficients from its values",
    .examples = "gf2flow idft values.npy -o coefficients.h5\n",
    .inputs = {"values"},
    .parameters = shift_parameters,
    .parameter_count = LENGTH_OF(shift_parameters),
    TRANSFORM_HOOKS,
    .define = define_idft,
};

const struct op op_encode = {
    .name = "encode",
    .summary = "the Reed-Solomon codeword of each column of coefficients",
    .examples = "gf2flow encode data.h5:/message --log-inv-rate 2 -o code.h5\n",
    .inputs = {"message"},
    .parameters = encode_parameters,
    .parameter_count = LENGTH_OF(encode_parameters),
    TRANSFORM_HOOKS,
    .define = define_dft,
};

const struct op op_lde = {
    .name = "lde",
    .summary = "the low-degree extension: each column's values at more points",
    .examples = "gf2flow lde trace.npy --added-bits 3 -o extended.h5\n",
    .inputs = {"values"},
    .parameters = lde_parameters,
    .parameter_count = LENGTH_OF(lde_parameters),
    .prologue = &op_idft,
    TRANSFORM_HOOKS,
    .define = define_lde,
};
