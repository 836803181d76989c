// The kernels on vectors of 16-bit lanes, one lane to a point. The including file first defines
// `lanes`, LANES and these:
//   lanes_translate(v, shift)  lane i becomes lane i ^ shift % LANES
//   lanes_high(a, b)           the high halves of the unsigned products
//   lanes_max(a, b)            the larger, as signed numbers
//   lanes_equal(a, b)          a bit for each lane
#pragma once

#include <string.h>

#include "orbits/kernels.h"

enum { MAX_VECTORS = MAX_POINTS / LANES };

// Inlining with a constant width keeps a whole table in registers.
#define UNROLLED static inline __attribute__((always_inline))
#define WITH_CONSTANT_WIDTH(width, function, ...)                                                  \
    ((width) == 32    ? function(__VA_ARGS__, 32 / LANES)                                          \
     : (width) == 64  ? function(__VA_ARGS__, 64 / LANES)                                          \
     : (width) == 128 ? function(__VA_ARGS__, 128 / LANES)                                         \
                      : function(__VA_ARGS__, MAX_VECTORS))

UNROLLED lanes load(const uint16_t *table, size_t vector) {
    lanes loaded;
    memcpy(&loaded, table + vector * LANES, sizeof loaded);
    return loaded;
}

UNROLLED void store(uint16_t *table, size_t vector, lanes value) {
    memcpy(table + vector * LANES, &value, sizeof value);
}

UNROLLED lanes load_translated(const uint16_t *table, size_t vector, unsigned shift) {
    return lanes_translate(load(table, vector ^ shift / LANES), shift);
}

UNROLLED lanes broadcast(uint16_t value) {
    return (lanes){0} + value;
}

UNROLLED void mark(struct point_set *set, size_t vector, uint64_t bits) {
    set->words[vector * LANES / MASK_POINTS] |= bits << vector * LANES % MASK_POINTS;
}

UNROLLED lanes scramble_lanes(lanes colours) {
    lanes factor = broadcast(SCRAMBLE_FACTOR);
    return colours * factor ^ lanes_high(colours, factor);
}

UNROLLED void walsh(lanes *vectors, unsigned count) {
#pragma GCC unroll 5
    for (unsigned half = 1; half < LANES; half *= 2) {
        lanes signs = {0};
#pragma GCC unroll 32
        for (unsigned lane = 0; lane < LANES; lane++)
            signs[lane] = lane & half ? -1 : 1;
        for (unsigned i = 0; i < count; i++)
            vectors[i] = lanes_translate(vectors[i], half) + signs * vectors[i];
    }
#pragma GCC unroll 4
    for (unsigned half = 1; half < count; half *= 2)
        for (unsigned i = 0; i < count; i++)
            if (i & half) {
                lanes low = vectors[i ^ half];
                vectors[i ^ half] = low + vectors[i];
                vectors[i] = low - vectors[i];
            }
}

UNROLLED void refine_vectors(uint16_t *colours, unsigned count) {
    lanes sums[MAX_VECTORS], salt = broadcast(HYPERPLANE_SALT);
    for (unsigned i = 0; i < count; i++)
        sums[i] = load(colours, i);
    walsh(sums, count);
    for (unsigned i = 0; i < count; i++)
        sums[i] = scramble_lanes(salt + sums[i]) - scramble_lanes(salt - sums[i]);
    walsh(sums, count);
    for (unsigned i = 0; i < count; i++)
        store(colours, i, scramble_lanes(load(colours, i) + sums[i]));
}

static void refine(uint16_t *colours, unsigned width) {
    WITH_CONSTANT_WIDTH(width, refine_vectors, colours);
}

UNROLLED void screen_vectors(struct point_set *passed, struct point_set *tied,
                             const struct sums *sums, unsigned count) {
    _Alignas(lanes) uint16_t gains[MAX_POINTS];
    lanes most[MAX_VECTORS], sign = broadcast(merit_sign(sums));
    for (unsigned i = 0; i < count; i++) {
        store(gains, i, sign * load(sums->pairs, i));
        most[i] = broadcast(INT16_MIN);
    }
    for (unsigned p = 0; p < sums->size; p++) {
        unsigned point = sums->points[p];
        lanes base = sign * sums->triples[point];
        for (unsigned i = 0; i < count; i++)
            most[i] = lanes_max(most[i], base + load_translated(gains, i, point));
    }
    *passed = *tied = (struct point_set){0};
    for (unsigned i = 0; i < count; i++) {
        lanes own = sign * load(sums->triples, i);
        mark(passed, i, lanes_equal(own, lanes_max(own, most[i])));
        mark(tied, i, lanes_equal(own, most[i]));
    }
}

static void screen(struct point_set *passed, struct point_set *tied, const struct sums *sums,
                   unsigned width) {
    WITH_CONSTANT_WIDTH(width, screen_vectors, passed, tied, sums);
}

// The part of the score of `point` that comes from the set's old points.
UNROLLED uint16_t score_vectors(const lanes *weights, const uint16_t *steps, unsigned point,
                                unsigned count) {
    lanes total = {0};
    for (unsigned i = 0; i < count; i++)
        total += weights[i] * load_translated(steps, i, point);
#pragma GCC unroll 5
    for (unsigned half = 1; half < LANES; half *= 2)
        total += lanes_translate(total, half);
    return total[0];
}

UNROLLED bool contest_vectors(struct point_set *rivals, const struct sums *sums, unsigned point,
                              unsigned count) {
    _Alignas(lanes) uint16_t steps[MAX_POINTS];
    lanes weights[MAX_VECTORS], salt = broadcast(SCORE_SALT);
    struct point_set tied = {0};
    for (unsigned i = 0; i < count; i++) {
        lanes inside = load(sums->singles, i);
        lanes planes = load(sums->triples, i) + load_translated(sums->pairs, i, point);
        lanes pairs = load(sums->pairs, i) + load_translated(sums->singles, i, point);
        weights[i] = inside * scramble_lanes(salt + planes);
        store(steps, i, scramble_lanes(salt + pairs));
        mark(&tied, i,
             lanes_equal(planes, broadcast(sums->triples[point])) &
                 lanes_equal(inside, broadcast(1)));
    }

    unsigned weight = scramble(SCORE_SALT + sums->triples[point]);
    uint16_t own = score_vectors(weights, steps, point, count) + weight * steps[0];
    uint8_t others[MAX_POINTS];
    *rivals = (struct point_set){0};
    for (unsigned i = 0, length = point_set_list(others, tied); i < length; i++) {
        uint16_t other =
            score_vectors(weights, steps, others[i], count) + weight * steps[others[i] ^ point];
        if (other > own)
            return false;
        if (other == own)
            point_set_toggle(rivals, others[i]);
    }
    return true;
}

static bool contest(struct point_set *rivals, const struct sums *sums, unsigned point,
                    unsigned width) {
    return WITH_CONSTANT_WIDTH(width, contest_vectors, rivals, sums, point);
}

static void add_sums(struct sums *grown, const struct sums *sums, unsigned point, unsigned width) {
    for (unsigned i = 0; i < width / LANES; i++)
        store(grown->triples, i, load(sums->triples, i) + load_translated(sums->pairs, i, point));
    for (unsigned i = 0; i < width / LANES; i++)
        store(grown->pairs, i, load(sums->pairs, i) + load_translated(sums->singles, i, point));
}
