#include "elementwise/kernels.h"

enum { THREAD_BYTES = 256 << 10 }; // less is not worth a thread

void look_up(uint8_t *out, const uint8_t *a, const uint8_t *b, size_t size, const uint8_t *table) {
    uint16_t pairs[TILE_BYTES];
    for (size_t i = 0; i < size; i++)
        pairs[i] = (uint16_t)(a[i] << 8 | b[i]);
#pragma GCC unroll 8
    for (size_t i = 0; i < size; i++)
        out[i] = table[pairs[i]];
}

void interpret_portable(const struct program *program, const struct program_operands *operands,
                        size_t begin, size_t end) {
    interpret(program, operands, begin, end, ISA_PORTABLE);
}

void program_run(const struct program *program, const struct program_operands *operands,
                 struct cpu cpu) {
    interpreter *run = ISA_PICK(cpu.isa, interpret_portable, interpret_avx2, interpret_avx512);
    size_t size = operands->size;
    int parts = (int)min_u64(cpu.threads, size / THREAD_BYTES + 1);
    size_t share = round_up(divide_up(size, parts), TILE_BYTES);
#pragma omp parallel for num_threads(parts) if (parts > 1)
    for (int part = 0; part < parts; part++)
        run(program, operands, min_u64(size, part * share), min_u64(size, (part + 1) * share));
}
