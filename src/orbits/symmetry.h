// The exact affine symmetry group and a canonical form of a point set.
#pragma once

#include "orbits/kernels.h"

enum {
    MAX_BASIS = MAX_DIMENSION + 1,
    // A generator is kept only if it enlarges the group, so at least doubles it, and AGL(8, 2) has
    // under 2^71 elements. Each point of a basis can have one such list pending.
    MAX_GENERATORS = 71 * MAX_BASIS
};

// An affine bijection of the span of a set. At first only the images of the set are filled in.
struct affine_map {
    uint8_t image[MAX_POINTS];
};

struct symmetry {
    uint64_t order; // of the group of affine bijections of the span that keep the set
    // The image of the set under an affine map. Two sets with spans of one size are equivalent
    // exactly if their forms are equal.
    struct point_set form;
    uint8_t labels[MAX_DEPTH]; // where that map takes each of the given points
    unsigned generator_count;
    struct affine_map generators[MAX_GENERATORS];
};

// `points` are from 1 to MAX_DEPTH distinct points, whose affine span is the points below `span`.
void symmetry_find(struct symmetry *symmetry, const uint8_t *points, unsigned size, unsigned span,
                   const struct orbit_kernels *kernels);

// Fills in the generators on the whole span. The set holds point 0 and each unit vector of its
// span.
void symmetry_extend(struct symmetry *symmetry, unsigned span);

// Adds the orbit of `point` to `seen`, which holds none of it, and returns its length.
unsigned symmetry_orbit(struct point_set *seen, const struct symmetry *symmetry, unsigned point);
