// Sets of at most 64 points as one word: point x is bit x.
#pragma once

#include "base/portable.h"

enum { MASK_DIMENSION = 6, MASK_POINTS = 64 };

// Points 0 to `count` - 1, for a count from 0 to 64.
HOST_DEVICE uint64_t mask_first(unsigned count) {
    return count < MASK_POINTS ? (1ull << count) - 1 : ~0ull;
}

// The points whose coordinate `i` is 1.
HOST_DEVICE uint64_t mask_coordinate(unsigned i) {
    return ~low_halves(1u << i);
}

// The translate by unit vector `i`.
HOST_DEVICE uint64_t mask_flip(uint64_t mask, unsigned i) {
    uint64_t ones = mask_coordinate(i);
    return (mask & ~ones) << (1u << i) | (mask & ones) >> (1u << i);
}

// The translate by the low six bits of `shift`.
HOST_DEVICE uint64_t mask_translate(uint64_t mask, unsigned shift) {
    for (unsigned i = 0; i < MASK_DIMENSION; i++)
        mask = shift >> i & 1 ? mask_flip(mask, i) : mask;
    return mask;
}

// The next larger mask with as many points. There is one, and `mask` is not empty.
HOST_DEVICE uint64_t mask_next(uint64_t mask) {
    uint64_t carried = mask + (mask & -mask);
    return carried | (carried ^ mask) >> 2 >> lowest_one(mask);
}
