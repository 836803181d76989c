// The operation that runs a fused group of element-wise nodes. No job can name it.
#pragma once

#include "ops/op.h"

// The details of its task, whose units are rows.
struct fused_group {
    struct program program;
    unsigned tables; // bit i: input i is the table of a lut, and nothing else
    unsigned output_count;
};

extern const struct op op_fused;
