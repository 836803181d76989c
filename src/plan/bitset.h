// A set of the numbers below some size.
#pragma once

#include "base/memory.h"

struct bitset {
    uint64_t *words;
    size_t size;
};

// Makes `count` empty sets in one allocation, which free() releases.
MUST_CHECK struct bitset *bitsets_create(size_t count, size_t size, struct error *error);

static inline bool bitset_has(struct bitset set, size_t item) {
    return set.words[item / 64] >> item % 64 & 1;
}

static inline void bitset_add(struct bitset set, size_t item) {
    set.words[item / 64] |= (uint64_t)1 << item % 64;
}

static inline void bitset_drop(struct bitset set, size_t item) {
    set.words[item / 64] &= ~((uint64_t)1 << item % 64);
}

size_t bitset_count(struct bitset set);
// Drops every item of `others`, a set of the same size.
void bitset_drop_all(struct bitset set, struct bitset others);
// The first item from `from` and below `limit`, which is at most the size; otherwise `limit`.
size_t bitset_next(struct bitset set, size_t from, size_t limit);
