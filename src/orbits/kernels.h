// The inner loops of the class search. Every instruction set gives the same bits.
#pragma once

#include "base/cpu.h"
#include "census/point_set.h"

enum {
    MAX_DEPTH = MAX_POINTS / 2, // the most points in a set that is searched
    MIN_WIDTH = 32              // the fewest points that a kernel works on
};

// Arbitrary, but they settle which set stands for each class: a change needs a new op version.
enum { SCRAMBLE_FACTOR = 0x9E37, HYPERPLANE_SALT = 0x6A09, SCORE_SALT = 0x1F83 };

// A hash of a colour. Collisions cost time but never correctness.
static inline uint16_t scramble(uint16_t colour) {
    uint32_t product = (uint32_t)colour * SCRAMBLE_FACTOR;
    return (uint16_t)(product ^ product >> 16);
}

// A set, and how many of its points, pairs and triples sum to each point of the space. For a point
// of the set, `triples` is the number of the set's planes through it.
struct sums {
    _Alignas(64) uint16_t singles[MAX_POINTS];
    uint16_t pairs[MAX_POINTS], triples[MAX_POINTS];
    uint8_t points[MAX_DEPTH];
    unsigned size;
};

// A point's merit, once a point is added to the set, is its planes times this. Always favouring
// the most planes would make nearly all large sets descend from a few small ones with the fewest,
// and the tree could not be cut evenly.
static inline int16_t merit_sign(const struct sums *sums) {
    return sums->size % 2 ? -1 : 1;
}

// `width` is a power of two from MIN_WIDTH to MAX_POINTS, and above every point of the set.
struct orbit_kernels {
    // One round of colour refinement: each hyperplane is coloured by a hash of the sum of its
    // points' colours, and then each point by its own colour and the sum over its hyperplanes.
    // Both sums are Walsh-Hadamard transforms. It commutes with every affine bijection.
    void (*refine)(uint16_t *colours, unsigned width);

    // Finds the points x below `width` such that, with x added, no point of the set has more merit
    // than x. Those for which some point has as much are also marked in `tied`. What is said of the
    // set's own points means nothing.
    void (*screen)(struct point_set *passed, struct point_set *tied, const struct sums *sums,
                   unsigned width);

    // With `point` added, scores the points on as many planes as it. The score of x is the sum
    // over the points y of a hash of the planes through y, times a hash of the pairs that sum to
    // x + y. Returns false if one beats `point`; otherwise `rivals` are those that equal it.
    bool (*contest)(struct point_set *rivals, const struct sums *sums, unsigned point,
                    unsigned width);

    // Writes the pairs and triples of the set with `point` added. `grown` may be `sums`.
    void (*add_sums)(struct sums *grown, const struct sums *sums, unsigned point, unsigned width);
};

extern const struct orbit_kernels orbit_kernels_portable, orbit_kernels_avx2, orbit_kernels_avx512;

static inline unsigned kernel_width(unsigned span) {
    return span > MIN_WIDTH ? span : MIN_WIDTH;
}

static inline const struct orbit_kernels *orbit_kernels_for(enum isa isa) {
    return ISA_PICK(isa, &orbit_kernels_portable, &orbit_kernels_avx2, &orbit_kernels_avx512);
}
