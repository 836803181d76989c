// Runs a program over a run of bytes. Each instruction set compiles `interpret` in its own file,
// and the compiler vectorises its loops for that set.
#pragma once

#include <string.h>

#include "elementwise/program.h"
#include "field/product.h"

// Small enough that memory is read ahead while a tile is worked on; large enough that decoding an
// instruction costs little.
enum { TILE_BYTES = 1024 };

typedef void interpreter(const struct program *program, const struct program_operands *operands,
                         size_t begin, size_t end);
interpreter interpret_portable, interpret_avx2, interpret_avx512;

// `out` may be `a` or `b`, since each byte depends only on its own place.
ALWAYS_INLINE void combine(uint8_t *out, const uint8_t *a, const uint8_t *b, size_t size,
                           enum element_op op) {
#pragma omp simd
    for (size_t i = 0; i < size; i++)
        out[i] = op == ELEMENT_AND   ? a[i] & b[i]
                 : op == ELEMENT_OR  ? a[i] | b[i]
                 : op == ELEMENT_XOR ? a[i] ^ b[i]
                                     : a[i] & ~b[i];
}

void look_up(uint8_t *out, const uint8_t *a, const uint8_t *b, size_t size, const uint8_t *table);

ALWAYS_INLINE void clear_padding(uint8_t *tile, size_t at, size_t size,
                                 const struct program *program) {
    size_t row_bytes = program->row_bytes;
    for (size_t i = row_bytes - 1 - at % row_bytes; i < size; i += row_bytes)
        tile[i] &= program->last_byte_mask;
}

ALWAYS_INLINE void interpret_tile(const struct program *program,
                                  const struct program_operands *operands, size_t at, size_t size,
                                  uint8_t slots[PROGRAM_SLOTS][TILE_BYTES], enum isa isa) {
    const uint8_t *results[PROGRAM_SLOTS];
    for (unsigned i = 0; i < program->step_count; i++) {
        struct instruction step = program->steps[i];
        const uint8_t *a = step.a < PROGRAM_INPUTS ? operands->inputs[step.a] + at
                                                   : results[step.a - PROGRAM_INPUTS];
        const uint8_t *b = step.b < PROGRAM_INPUTS ? operands->inputs[step.b] + at
                                                   : results[step.b - PROGRAM_INPUTS];
        uint8_t *out = step.output == PROGRAM_NO_OUTPUT ? slots[step.slot]
                                                        : operands->outputs[step.output] + at;
        results[step.slot] = out;
        switch (step.op) {
        case ELEMENT_AND:
            combine(out, a, b, size, ELEMENT_AND);
            break;
        case ELEMENT_OR:
            combine(out, a, b, size, ELEMENT_OR);
            break;
        case ELEMENT_XOR:
            combine(out, a, b, size, ELEMENT_XOR);
            break;
        case ELEMENT_ANDNOT:
            combine(out, a, b, size, ELEMENT_ANDNOT);
            break;
        case ELEMENT_LUT:
            look_up(out, a, b, size, operands->inputs[step.table]);
            if (program->last_byte_mask != 0xff)
                clear_padding(out, at, size, program);
            break;
        default:
            field_mul_run(out, a, b, size, program->field, isa);
        }
    }
}

ALWAYS_INLINE void interpret(const struct program *program, const struct program_operands *operands,
                             size_t begin, size_t end, enum isa isa) {
    _Alignas(64) uint8_t slots[PROGRAM_SLOTS][TILE_BYTES];
    for (; begin + TILE_BYTES <= end; begin += TILE_BYTES)
        interpret_tile(program, operands, begin, TILE_BYTES, slots, isa);
    if (begin < end)
        interpret_tile(program, operands, begin, end - begin, slots, isa);
}
