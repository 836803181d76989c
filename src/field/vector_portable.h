// Vectors of 8-bit field elements in plain C, where a vector is a single lane.
//
// This header and its AVX2 and AVX-512 siblings define the same names, and kernels are written
// once on top of them. Wider elements are held as planes: plane k is a vector of the k-th bytes
// of VECTOR_BYTES elements, one to a lane.
#pragma once

#include "base/cpu.h"
#include "field/bytes.h"

#define VECTOR_ISA ISA_PORTABLE

typedef uint8_t vector;

enum {
    VECTOR_BYTES = 1,
    VECTOR_REGISTERS = 16,
    FACTOR_LANES = 1, // adjacent lanes that must share a factor
};

// A vector made ready for multiplying, and a constant made ready to multiply it by.
typedef uint8_t operand;
typedef const uint8_t *factor;

ALWAYS_INLINE operand operand_of(vector a) {
    return a;
}

ALWAYS_INLINE operand operand_add(operand a, operand b) {
    return a ^ b;
}

ALWAYS_INLINE factor factor_of(const struct byte_tables *tables, uint8_t constant) {
    return tables->product[constant];
}

ALWAYS_INLINE vector vector_add_multiple(vector sum, factor constant, operand a) {
    return sum ^ constant[a];
}

// Between `planes` vectors of whole elements, 1, 2 or 4 bytes each, and their planes.
ALWAYS_INLINE void planes_load(vector *out, const uint8_t *bytes, unsigned planes) {
    for (unsigned k = 0; k < planes; k++)
        out[k] = bytes[k];
}

ALWAYS_INLINE void planes_store(uint8_t *bytes, const vector *in, unsigned planes) {
    for (unsigned k = 0; k < planes; k++)
        bytes[k] = in[k];
}

// A store to an aligned place that may bypass the cache, until `vector_stream_end`.
ALWAYS_INLINE void vector_stream(uint8_t *bytes, vector a) {
    *bytes = a;
}

ALWAYS_INLINE void vector_stream_end(void) {}
