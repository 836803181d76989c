#include "elementwise/kernels.h"

void interpret_avx2(const struct script *script, size_t begin, size_t end) {
    interpret(script, begin, end, ISA_AVX2);
}
