// Small cases that a GPU must get right before it is given real work. Between them they launch
// every kernel, on each of its ways to memory, and the CPU supplies the answers.
#pragma once

#include "cuda/gpu.h"

MUST_CHECK bool self_test_transforms(struct gpu *gpu, bool inverse, struct error *error);
MUST_CHECK bool self_test_programs(struct gpu *gpu, struct error *error);
