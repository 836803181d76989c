// Canonical augmentation: a tree that holds one set of each affine class, a level for each size.
#pragma once

#include "orbits/symmetry.h"

// All zero but `symmetries`, which is 1, it is the root: the empty set.
struct class_node {
    struct point_set set;
    uint64_t symmetries; // the affine bijections of its span that keep it
    uint16_t span;       // its affine span is the points below this; it holds 0 and their units
    uint16_t newest;     // the point that its parent lacks
};

// What one thread needs to walk the tree.
struct augmenter {
    const struct orbit_kernels *kernels;
    unsigned m;
    struct symmetry symmetry; // scratch
};

// The span of a set with one point added outside its span.
static inline unsigned span_after(unsigned span) {
    return span ? 2 * span : 1;
}

void augment_sums(struct sums *sums, const struct augmenter *augmenter, struct point_set set);

// Makes `grown`, which may be `sums`, the sums of the set with one more point.
void augment_extend(struct sums *grown, const struct augmenter *augmenter, const struct sums *sums,
                    unsigned point);

// Writes the children of `parent`, at most 2^m of them, and returns their number. `sums` are those
// of the parent, which has under MAX_DEPTH points.
unsigned augment(struct class_node *children, struct augmenter *augmenter,
                 const struct class_node *parent, const struct sums *sums);
