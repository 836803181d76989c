// Runs chunks on this rank's cores or GPU.
#pragma once

#include "ops/op.h"

// Of a GPU's free memory; the rest is for kernels' tables and the allocator's rounding.
static const double GPU_MEMORY_SHARE = 0.9;

// A chunk with its operands, and afterwards its results.
struct piece {
    const struct task *task;
    struct span chunk;
    struct footprint footprint;
    bool use_gpu;
    struct matrix inputs[TASK_OPERANDS], outputs[TASK_OPERANDS];
    unsigned output_count;
    unsigned inputs_on_gpu; // bit i: input i is in the GPU's memory already
    bool outputs_on_gpu;
    struct buffer summary, records;
    double seconds;
};

// The GPU's copy of a block that is on the host.
struct mirror {
    uint8_t *bytes;
    size_t capacity;
    struct block block;
    bool filled;
};

struct engine {
    struct cpu cpu;
    struct gpu *gpu;      // NULL if the rank has none
    struct buffer tested; // the self tests that have passed

    // Kept between the chunks of one task.
    const struct task *task;
    struct gpu *task_gpu;
    void *workspace;
    struct mirror inputs[TASK_OPERANDS], outputs[TASK_OPERANDS];
};

// One thread at a time may use an engine.
MUST_CHECK bool engine_run(struct engine *engine, struct piece *piece, struct error *error);
// Releases what was kept for the last task, which must not have been freed yet.
void engine_leave_task(struct engine *engine);
void engine_close(struct engine *engine);
