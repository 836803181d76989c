#include "orbits/kernels.h"

#include <string.h>

#include "census/walsh.h"

static void refine(uint16_t *colours, unsigned width) {
    uint16_t sums[MAX_POINTS];
    memcpy(sums, colours, width * sizeof *sums);
    walsh_transform(sums, width);
    // An odd function, since translating the points changes the signs of the transform.
    for (unsigned i = 0; i < width; i++)
        sums[i] = scramble(HYPERPLANE_SALT + sums[i]) - scramble(HYPERPLANE_SALT - sums[i]);
    walsh_transform(sums, width);
    for (unsigned i = 0; i < width; i++)
        colours[i] = scramble(colours[i] + sums[i]);
}

enum { GROUP = 8 }; // lanes of the narrowest vector unit

static void screen(struct point_set *passed, struct point_set *tied, const struct sums *sums,
                   unsigned width) {
    // With a copy translated by each shift within a group, every translate is read in whole groups.
    int16_t pairs[GROUP][MAX_POINTS], most[MAX_POINTS], sign = merit_sign(sums);
    for (size_t first = 0; first < width; first += GROUP)
#pragma GCC unroll GROUP
        for (size_t shift = 0; shift < GROUP; shift++)
            for (size_t i = 0; i < GROUP; i++)
                pairs[shift][first + i] = (int16_t)(sign * sums->pairs[first + (i ^ shift)]);
    for (size_t x = 0; x < width; x++)
        most[x] = INT16_MIN;
    for (unsigned p = 0; p < sums->size; p++) {
        size_t point = sums->points[p];
        int16_t base = (int16_t)(sign * sums->triples[point]);
        for (size_t first = 0; first < width; first += GROUP) {
            const int16_t *gains = pairs[point % GROUP] + ((first ^ point) & -GROUP);
#pragma omp simd
            for (size_t i = 0; i < GROUP; i++) {
                int16_t merit = (int16_t)(base + gains[i]);
                most[first + i] = merit > most[first + i] ? merit : most[first + i];
            }
        }
    }
    *passed = *tied = (struct point_set){0};
    for (unsigned x = 0; x < width; x++) {
        int own = sign * sums->triples[x];
        if (most[x] <= own)
            point_set_toggle(passed, x);
        if (most[x] == own)
            point_set_toggle(tied, x);
    }
}

static uint16_t score(const struct sums *sums, const uint16_t *weights, unsigned added,
                      unsigned point) {
    uint16_t total = 0;
    for (unsigned i = 0; i <= sums->size; i++) {
        unsigned step = point ^ (i < sums->size ? sums->points[i] : added);
        total += (unsigned)weights[i] *
                 scramble(SCORE_SALT + sums->pairs[step] + sums->singles[step ^ added]);
    }
    return total;
}

static bool contest(struct point_set *rivals, const struct sums *sums, unsigned point,
                    unsigned width UNUSED) {
    uint16_t weights[MAX_DEPTH];
    uint8_t tied[MAX_DEPTH] = {0};
    unsigned count = 0;
    for (unsigned i = 0; i < sums->size; i++) {
        uint16_t planes = sums->triples[sums->points[i]] + sums->pairs[sums->points[i] ^ point];
        weights[i] = scramble(SCORE_SALT + planes);
        tied[count] = sums->points[i];
        count += planes == sums->triples[point];
    }
    weights[sums->size] = scramble(SCORE_SALT + sums->triples[point]);

    *rivals = (struct point_set){0};
    uint16_t own = score(sums, weights, point, point);
    for (unsigned i = 0; i < count; i++) {
        uint16_t other = score(sums, weights, point, tied[i]);
        if (other > own)
            return false;
        if (other == own)
            point_set_toggle(rivals, tied[i]);
    }
    return true;
}

static void add_sums(struct sums *grown, const struct sums *sums, unsigned point, unsigned width) {
    for (unsigned x = 0; x < width; x++)
        grown->triples[x] = sums->triples[x] + sums->pairs[x ^ point];
    memmove(grown->pairs, sums->pairs, width * sizeof *sums->pairs);
    for (unsigned i = 0; i < sums->size; i++)
        grown->pairs[sums->points[i] ^ point]++;
}

const struct orbit_kernels orbit_kernels_portable = {refine, screen, contest, add_sums};
