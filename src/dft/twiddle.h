// Constants made ready for Karatsuba's method on byte planes.
//
// With t = t0 + t1 X, the product t (y0 + y1 X) is (a y0 + m) + (c y1 + m) X, where m = b (y0 + y1)
// and a = t0 + t1, b = t1, c = t0 + t1 + Y t1. The `parts` of t are those of a, b and c in turn,
// down to single bytes. They are linear in t.
#pragma once

#include "field/bytes.h"

enum { TWIDDLE_PARTS = 9, ELEMENT_PARTS = 81 };

// For an element of `planes` bytes.
ALWAYS_INLINE unsigned count_parts(unsigned planes) {
    return planes == 1 ? 1 : planes == 2 ? 3 : planes == 4 ? 9 : planes == 8 ? 27 : 81;
}

void twiddle_parts(uint8_t *parts, u128 t, unsigned planes);

// The parts of D(index), to be summed over the four bytes of the index. A word holds three parts.
struct twiddle_tables {
    const struct byte_tables *bytes;
    uint32_t low[2][BYTE_VALUES]; // 16-bit points, for which a = c and b = 0 one level up
    uint32_t high[2][BYTE_VALUES][3];
};

// Built on first use.
const struct twiddle_tables *twiddle_tables(void);

// The bytes of D(index), rounded up to a power of two.
ALWAYS_INLINE unsigned twiddle_planes(u128 index) {
    return index >> 16 ? 4 : index >> 8 ? 2 : 1;
}
