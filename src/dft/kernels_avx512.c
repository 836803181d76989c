#include "field/vector_avx512.h"

#include "dft/kernel_table.h"

const struct kernels *const kernels_avx512 = &table;
