// Karatsuba's method on byte planes. The including file has defined, on a field/vector_*.h:
//   bytes_enter, bytes_leave: to and from the basis in which it multiplies bytes
//   bytes_mul, bytes_generator: the product in that basis, and BYTE_GENERATOR as a factor
#pragma once

#include <string.h>

#include "field/planes.h"

typedef void planes_product(vector *out, const vector *a, const vector *b,
                            const struct byte_tables *tables);

ALWAYS_INLINE void karatsuba(vector *out, const vector *a, const vector *b,
                             const struct byte_tables *tables, unsigned half,
                             planes_product *mul_half) {
    vector a_sum[ELEMENT_PLANES / 2], b_sum[ELEMENT_PLANES / 2], top[ELEMENT_PLANES / 2];
    UNROLL
    for (unsigned k = 0; k < half; k++) {
        a_sum[k] = a[k] ^ a[half + k];
        b_sum[k] = b[k] ^ b[half + k];
    }
    mul_half(out, a, b, tables);
    mul_half(top, a + half, b + half, tables);
    mul_half(out + half, a_sum, b_sum, tables);
    vectors_add(out, top, half);
    vectors_add(out + half, out, half);
    planes_add_times_generator(out + half, top, half, bytes_generator(tables));
}

ALWAYS_INLINE void mul_8(vector *out, const vector *a, const vector *b,
                         const struct byte_tables *tables) {
    *out = bytes_mul(*a, *b, tables);
}

ALWAYS_INLINE void mul_16(vector *out, const vector *a, const vector *b,
                          const struct byte_tables *tables) {
    karatsuba(out, a, b, tables, 1, mul_8);
}

static void mul_32(vector *restrict out, const vector *a, const vector *b,
                   const struct byte_tables *tables) {
    karatsuba(out, a, b, tables, 2, mul_16);
}

static void mul_64(vector *restrict out, const vector *a, const vector *b,
                   const struct byte_tables *tables) {
    karatsuba(out, a, b, tables, 4, mul_32);
}

static void mul_128(vector *restrict out, const vector *a, const vector *b,
                    const struct byte_tables *tables) {
    karatsuba(out, a, b, tables, 8, mul_64);
}

ALWAYS_INLINE void mul_steps(uint8_t *out, const uint8_t *a, const uint8_t *b, size_t size,
                             unsigned planes, planes_product *mul) {
    const struct byte_tables *tables = byte_tables();
    for (size_t at = 0; at < size; at += planes * VECTOR_BYTES) {
        vector x[ELEMENT_PLANES], y[ELEMENT_PLANES], product[ELEMENT_PLANES];
        elements_load(x, a + at, planes);
        elements_load(y, b + at, planes);
        UNROLL
        for (unsigned k = 0; k < planes; k++) {
            x[k] = bytes_enter(x[k], tables);
            y[k] = bytes_enter(y[k], tables);
        }
        mul(product, x, y, tables);
        UNROLL
        for (unsigned k = 0; k < planes; k++)
            product[k] = bytes_leave(product[k], tables);
        elements_store(out + at, product, planes);
    }
}

static void mul_whole_steps(uint8_t *out, const uint8_t *a, const uint8_t *b, size_t size,
                            unsigned field) {
    if (field == 8)
        mul_steps(out, a, b, size, 1, mul_8);
    else if (field == 16)
        mul_steps(out, a, b, size, 2, mul_16);
    else if (field == 32)
        mul_steps(out, a, b, size, 4, mul_32);
    else if (field == 64)
        mul_steps(out, a, b, size, 8, mul_64);
    else
        mul_steps(out, a, b, size, 16, mul_128);
}

ALWAYS_INLINE void mul_run(uint8_t *out, const uint8_t *a, const uint8_t *b, size_t size,
                           unsigned field) {
    size_t step = field / 8 * VECTOR_BYTES, rest = size % step, whole = size - rest;
    mul_whole_steps(out, a, b, whole, field);
    if (rest) {
        uint8_t x[ELEMENT_PLANES * VECTOR_BYTES] = {0}, y[ELEMENT_PLANES * VECTOR_BYTES] = {0};
        memcpy(x, a + whole, rest);
        memcpy(y, b + whole, rest);
        mul_whole_steps(x, x, y, step, field);
        memcpy(out + whole, x, rest);
    }
}
