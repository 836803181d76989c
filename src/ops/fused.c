#include "ops/fused.h"

#include "cuda/elementwise.h"
#include "ops/self_test.h"

static void footprint(struct footprint *footprint, const struct task *task, struct span *chunk) {
    const struct fused_group *group = task->details;
    footprint->output.first_row = chunk->begin;
    footprint->output.rows = span_length(*chunk);
    for (unsigned i = 0; i < task->input_count; i++)
        if (!(group->tables >> i & 1))
            footprint->inputs[i] = footprint->output;
}

static bool run(struct work *work, struct error *error) {
    const struct fused_group *group = work->task->details;
    struct program_operands operands = {work->outputs[0].rows * group->program.row_bytes};
    for (unsigned i = 0; i < work->task->input_count; i++)
        operands.inputs[i] = work->inputs[i].bytes;
    for (unsigned i = 0; i < group->output_count; i++)
        operands.outputs[i] = work->outputs[i].bytes;
    if (GF2FLOW_CUDA && work->gpu)
        return gpu_program_run(work->gpu, &group->program, &operands, error);
    program_run(&group->program, &operands, work->cpu);
    return true;
}

static bool self_test(const struct task *task UNUSED, struct cpu cpu UNUSED, struct gpu *gpu,
                      struct error *error) {
    return !gpu || self_test_programs(gpu, error);
}

const struct op op_fused = {
    .name = "fused", .footprint = footprint, .run = run, .self_test = self_test};
