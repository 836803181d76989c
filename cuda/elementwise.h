// A fused element-wise program in one launch.
#pragma once

#include "cuda/gpu.h"
#include "elementwise/program.h"

BEGIN_C

// Queues what `program_run` does, on operands in device memory. Operands that do not start on a
// multiple of 16 bytes are slower.
MUST_CHECK bool gpu_program_run(struct gpu *gpu, const struct program *program,
                                const struct program_operands *operands, struct error *error);

END_C
