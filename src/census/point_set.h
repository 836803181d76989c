// Subsets of F_2^m. A point is an integer below 2^m, and adding points is XOR.
#pragma once

#include "census/mask.h"

enum {
    MIN_DIMENSION = 2,
    MAX_DIMENSION = 8,
    MAX_POINTS = 1 << MAX_DIMENSION,
    POINT_SET_WORDS = MAX_POINTS / MASK_POINTS
};

// Point x is bit x % 64 of word x / 64. Bits from 2^m on are 0.
struct point_set {
    uint64_t words[POINT_SET_WORDS];
};

// The words that a subset of F_2^m uses.
static inline unsigned point_set_words(unsigned m) {
    return m > MASK_DIMENSION ? 1u << (m - MASK_DIMENSION) : 1;
}

// The set of one point.
static inline struct point_set point_set_of(unsigned point) {
    struct point_set set;
    for (unsigned i = 0; i < POINT_SET_WORDS; i++)
        set.words[i] = (uint64_t)(i == point / MASK_POINTS) << point % MASK_POINTS;
    return set;
}

// Points 0 to `count` - 1.
static inline struct point_set point_set_first(unsigned count) {
    struct point_set set;
    for (unsigned i = 0; i < POINT_SET_WORDS; i++)
        set.words[i] = count > i * MASK_POINTS ? mask_first(count - i * MASK_POINTS) : 0;
    return set;
}

static inline bool point_set_has(const struct point_set *set, unsigned point) {
    return set->words[point / MASK_POINTS] >> point % MASK_POINTS & 1;
}

static inline void point_set_toggle(struct point_set *set, unsigned point) {
    set->words[point / MASK_POINTS] ^= 1ull << point % MASK_POINTS;
}

static inline bool point_set_is_empty(const struct point_set *set) {
    uint64_t any = 0;
    for (unsigned i = 0; i < POINT_SET_WORDS; i++)
        any |= set->words[i];
    return !any;
}

static inline unsigned point_set_size(struct point_set set) {
    unsigned size = 0;
    for (unsigned i = 0; i < POINT_SET_WORDS; i++)
        size += count_ones(set.words[i]);
    return size;
}

static inline struct point_set point_set_and(struct point_set a, struct point_set b) {
    for (unsigned i = 0; i < POINT_SET_WORDS; i++)
        a.words[i] &= b.words[i];
    return a;
}

static inline struct point_set point_set_or(struct point_set a, struct point_set b) {
    for (unsigned i = 0; i < POINT_SET_WORDS; i++)
        a.words[i] |= b.words[i];
    return a;
}

static inline struct point_set point_set_xor(struct point_set a, struct point_set b) {
    for (unsigned i = 0; i < POINT_SET_WORDS; i++)
        a.words[i] ^= b.words[i];
    return a;
}

static inline struct point_set point_set_complement(struct point_set set, unsigned m) {
    for (unsigned i = 0; i < point_set_words(m); i++)
        set.words[i] ^= mask_first(1u << m);
    return set;
}

static inline struct point_set point_set_translate(struct point_set set, unsigned shift) {
    struct point_set moved;
    for (unsigned i = 0; i < POINT_SET_WORDS; i++)
        moved.words[i] = mask_translate(set.words[i ^ shift / MASK_POINTS], shift);
    return moved;
}

// Writes the points in increasing order and returns how many there are.
static inline unsigned point_set_list(uint8_t *points, struct point_set set) {
    unsigned size = 0;
    for (unsigned i = 0; i < POINT_SET_WORDS; i++)
        for (uint64_t rest = set.words[i]; rest; rest &= rest - 1)
            points[size++] = (uint8_t)(i * MASK_POINTS + lowest_one(rest));
    return size;
}
