#include "elementwise/kernels.h"

void interpret_avx512(const struct program *program, const struct program_operands *operands,
                      size_t begin, size_t end) {
    interpret(program, operands, begin, end, ISA_AVX512);
}
