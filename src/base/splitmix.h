// The splitmix64 stream, which can be entered at any word.
#pragma once

#include "base/portable.h"

#define SPLITMIX_STEP 0x9E3779B97F4A7C15ull

// Word `index`, from 0, of the stream for `seed`.
HOST_DEVICE uint64_t splitmix_at(uint64_t seed, uint64_t index) {
    uint64_t z = seed + (index + 1) * SPLITMIX_STEP;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9ull;
    z = (z ^ z >> 27) * 0x94D049BB133111EBull;
    return z ^ z >> 31;
}

HOST_DEVICE uint64_t splitmix_next(uint64_t *state) {
    uint64_t word = splitmix_at(*state, 0);
    *state += SPLITMIX_STEP;
    return word;
}
