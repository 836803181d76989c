// The operation matmul. Chunks are blocks of rows, and a rank keeps what it makes of the right
// factor from one chunk to the next.
#include <stdlib.h>

#include "cuda/bitmatrix.h"
#include "ops/bits.h"
#include "ops/definitions.h"

enum { SEMIRING };
enum { CHUNK_ROWS = 4096 }; // enough to pay for the tables of a large right factor many times over

static const char *const semirings[] = {
    [SEMIRING_GF2] = "gf2", [SEMIRING_BOOLEAN] = "boolean", NULL};

static const struct parameter parameters[] = {
    [SEMIRING] = {"semiring", PARAMETER_CHOICE, NULL, "add by XOR, or by OR", .fallback = "gf2",
                  .choices = semirings},
};

struct workspace {
    void *scratch, *tables; // on the host
    void *kept;             // on the GPU
};

static enum semiring semiring_of(const struct task *task) {
    return (enum semiring)task->arguments[SEMIRING].number;
}

static bool prepare(struct task *task, struct error *error) {
    struct shape a = task->inputs[0], b = task->inputs[1];
    if (!check_bit_inputs(task, error))
        return false;
    if (a.cols != b.rows && !a.bounds_only && !b.bounds_only)
        return refuse(
            error,
            "cannot multiply %s by %s; the first needs a column for each row of the second%s",
            shape_phrase(a).text, shape_phrase(b).text,
            a.cols == b.cols ? ", so perhaps transpose the second" : "");
    task->result = matrix_shape(1, a.rows, b.cols);
    task->units = a.rows;
    task->grain = CHUNK_ROWS;
    task->on_gpu = true;
    task->gpu_bytes = gpu_bitmatrix_scratch(a.rows, a.cols, b.cols);
    task->amount = (double)a.rows;
    task->noun = "rows";
    double bytes = (double)a.rows * ((double)a.cols + (double)b.cols) / 8 + (double)shape_bytes(b);
    task->seconds = (double)a.rows * (double)a.cols * (double)b.cols / BIT_PRODUCTS_A_SECOND +
                    bytes / BIT_MATRIX_BYTES_A_SECOND;
    for (enum isa isa = ISA_PORTABLE; isa < ISA_COUNT; isa++) // ranks may differ
        task->scratch_bytes =
            max_u64(task->scratch_bytes,
                    bitmatrix_tables_bytes(matrix_of_shape(b), semiring_of(task), isa));
    task->thread_bytes = bitmatrix_multiply_scratch(a.rows, a.cols, ONE_THREAD);
    return true;
}

static bool open_on_host(struct workspace *space, const struct work *work, struct error *error) {
    const struct task *task = work->task;
    struct matrix b = work->inputs[1];
    space->scratch =
        allocate_bulk(bitmatrix_multiply_scratch(task->units, b.rows, work->cpu), error);
    if (!space->scratch)
        return false;
    size_t table_bytes = bitmatrix_tables_bytes(b, semiring_of(task), work->cpu.isa);
    if (table_bytes == 0 || span_length(work->chunk) == task->units)
        return true;
    space->tables = allocate_bulk(table_bytes, error);
    if (space->tables)
        bitmatrix_tables_build(space->tables, b, semiring_of(task), work->cpu);
    return space->tables;
}

static bool run(struct work *work, struct error *error) {
    if (!*work->workspace)
        *work->workspace = allocate(1, sizeof(struct workspace), error);
    struct workspace *space = *work->workspace;
    if (!space)
        return false;
    struct matrix c = work->outputs[0], a = work->inputs[0], b = work->inputs[1];
    enum semiring semiring = semiring_of(work->task);
    if (GF2FLOW_CUDA && work->gpu)
        return gpu_bitmatrix_multiply(work->gpu, c, a, b, semiring, &space->kept, error);
    if (!space->scratch && !open_on_host(space, work, error))
        return false;
    bitmatrix_multiply(
        c, a, b,
        (struct product){semiring, work->cpu, .tables = space->tables, .scratch = space->scratch});
    return true;
}

static void close_workspace(void *workspace, struct gpu *gpu) {
    struct workspace *space = workspace;
    if (GF2FLOW_CUDA && space->kept)
        gpu_free(gpu, space->kept);
    free(space->scratch);
    free(space->tables);
    free(space);
}

static bool self_test(const struct task *task UNUSED, struct cpu cpu UNUSED, struct gpu *gpu,
                      struct error *error) {
    return !(GF2FLOW_CUDA && gpu) || gpu_bitmatrix_self_test(gpu, error);
}

const struct op op_matmul = {
    .name = "matmul",
    .summary = "the product of two bit matrices",
    .examples = "gf2flow matmul words.npy checks.mtx -o syndromes.h5\n"
                "gf2flow matmul graph.txt graph.txt --semiring boolean -o two_steps.h5\n",
    .inputs = {"a", "b"},
    .parameters = parameters,
    .parameter_count = LENGTH_OF(parameters),
    .prepare = prepare,
    .footprint = footprint_by_rows,
    .run = run,
    .close_workspace = close_workspace,
    .self_test = self_test,
    .define = define_matmul,
};
