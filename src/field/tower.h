// Table-free arithmetic in the binary tower fields, for CPU and GPU.
//
// Each field doubles the one before it with a generator X, where X^2 = Y X + 1 and Y is the
// previous generator (1 at first). An element is an integer that means low half + high half * X,
// so a smaller field is the small integers of a larger one. Addition is XOR.
//
// The `tower_lanes` functions treat a word as 64 / field independent elements, for any power of
// two `field` up to 64. They unroll fully where `field` is a constant.
#pragma once

#include "base/portable.h"

enum { TOWER_LEVELS_IN_WORD = 6 };

// Multiplies by the field's own generator: X (l + h X) = h + (l + Y h) X.
HOST_DEVICE uint64_t tower_lanes_times_generator(uint64_t a, unsigned field) {
    uint64_t swapped = 0;
    UNROLL
    for (unsigned level = 0; level < TOWER_LEVELS_IN_WORD; level++) {
        unsigned half = 32u >> level;
        if (half < field) {
            uint64_t low = low_halves(half);
            swapped ^= (a & low) << half | (a >> half & low);
            a &= ~low;
        }
    }
    return swapped ^ a;
}

// (l + h X)^2 = l^2 + h^2 + Y h^2 X, from the smallest subfield up.
HOST_DEVICE uint64_t tower_lanes_square(uint64_t a, unsigned field) {
    UNROLL
    for (unsigned level = 0; level < TOWER_LEVELS_IN_WORD; level++) {
        unsigned half = 1u << level;
        if (half < field) {
            uint64_t low = low_halves(half);
            a = ((a ^ a >> half) & low) | tower_lanes_times_generator(a & ~low, half);
        }
    }
    return a;
}

// Horner's rule in the generators: bit i of `a` stands for the product of those that i names.
HOST_DEVICE uint64_t tower_lanes_mul(uint64_t a, uint64_t b, unsigned field) {
    uint64_t lane = ~0ull >> (64 - field), lowest_bits = ~0ull / lane;
    uint64_t pending[TOWER_LEVELS_IN_WORD + 1] = {0}, sum = 0;
    UNROLL
    for (unsigned bit = 0; bit < 64; bit++)
        if (bit < field) {
            sum = b & (a >> bit & lowest_bits) * lane;
            unsigned finished = lowest_one(~(uint64_t)bit); // subfield elements that end here
            UNROLL
            for (unsigned level = 0; level < TOWER_LEVELS_IN_WORD; level++)
                if (level < finished)
                    sum = pending[level] ^ tower_lanes_times_generator(sum, 2u << level);
            pending[finished] = sum;
        }
    return sum;
}

// One step of Karatsuba's method above the 64-bit field.
HOST_DEVICE u128 tower_mul_128(u128 a, u128 b) {
    uint64_t a0 = (uint64_t)a, a1 = (uint64_t)(a >> 64), b0 = (uint64_t)b, b1 = (uint64_t)(b >> 64);
    uint64_t high = tower_lanes_mul(a1, b1, 64), sum = tower_lanes_mul(a0, b0, 64) ^ high;
    uint64_t cross = tower_lanes_mul(a0 ^ a1, b0 ^ b1, 64) ^ sum;
    return (u128)(cross ^ tower_lanes_times_generator(high, 64)) << 64 | sum;
}
