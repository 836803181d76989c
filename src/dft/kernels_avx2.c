#include "field/vector_avx2.h"

#include "dft/kernel_table.h"

const struct kernels *const kernels_avx2 = &table;
