#include "field/vector_portable.h"

#include "dft/kernel_table.h"

const struct kernels *const kernels_portable = &table;
