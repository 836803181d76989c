// Every set has a canonical last point, up to its symmetries: of the points with the most merit,
// those with the highest score (see kernels.h), and of those the one with the least canonical
// label. A child is accepted if its new point is that one. Trying one point from each orbit of the
// parent's symmetries then reaches every class exactly once.
#include "orbits/augment.h"

#include <string.h>

void augment_extend(struct sums *grown, const struct augmenter *augmenter, const struct sums *sums,
                    unsigned point) {
    unsigned size = sums->size, width = kernel_width(1u << augmenter->m);
    augmenter->kernels->add_sums(grown, sums, point, width);
    if (grown != sums) {
        memcpy(grown->singles, sums->singles, width * sizeof *sums->singles);
        memcpy(grown->points, sums->points, sizeof sums->points);
    }
    grown->singles[point] = 1;
    grown->points[size] = (uint8_t)point;
    grown->size = size + 1;
}

void augment_sums(struct sums *sums, const struct augmenter *augmenter, struct point_set set) {
    uint8_t points[MAX_POINTS];
    unsigned size = point_set_list(points, set);
    memset(sums, 0, sizeof *sums);
    for (unsigned i = 0; i < size; i++)
        augment_extend(sums, augmenter, sums, points[i]);
}

// Settles a tie in merit. If the newest point wins, `child->symmetries`, which counts those that
// fix it, becomes the number of all.
static bool wins_tie(struct class_node *child, struct augmenter *augmenter,
                     const struct sums *sums) {
    struct point_set rivals;
    if (!augmenter->kernels->contest(&rivals, sums, child->newest, kernel_width(child->span)))
        return false;
    if (point_set_is_empty(&rivals))
        return true;

    uint8_t points[MAX_DEPTH];
    memcpy(points, sums->points, sizeof points);
    points[sums->size] = (uint8_t)child->newest;
    struct symmetry *symmetry = &augmenter->symmetry;
    symmetry_find(symmetry, points, sums->size + 1, child->span, augmenter->kernels);
    unsigned winner = sums->size;
    for (unsigned i = 0; i < sums->size; i++)
        if (point_set_has(&rivals, points[i]) && symmetry->labels[i] < symmetry->labels[winner])
            winner = i;
    struct point_set orbit = {0};
    symmetry_orbit(&orbit, symmetry, child->newest);
    child->symmetries = symmetry->order;
    return point_set_has(&orbit, points[winner]);
}

// Keeps the first of each orbit among `count` points, with the number of symmetries that fix it.
static unsigned keep_one_per_orbit(uint8_t *points, uint64_t *fixing, unsigned count,
                                   struct augmenter *augmenter, const struct class_node *parent,
                                   const struct sums *sums) {
    if (parent->symmetries == 1 || !count) {
        for (unsigned i = 0; i < count; i++)
            fixing[i] = 1;
        return count;
    }
    symmetry_find(&augmenter->symmetry, sums->points, sums->size, parent->span, augmenter->kernels);
    symmetry_extend(&augmenter->symmetry, parent->span);
    struct point_set seen = {0};
    unsigned kept = 0;
    for (unsigned i = 0; i < count; i++)
        if (!point_set_has(&seen, points[i])) {
            unsigned length = symmetry_orbit(&seen, &augmenter->symmetry, points[i]);
            fixing[kept] = parent->symmetries / length;
            points[kept++] = points[i];
        }
    return kept;
}

unsigned augment(struct class_node *children, struct augmenter *augmenter,
                 const struct class_node *parent, const struct sums *sums) {
    struct point_set passed, tied;
    augmenter->kernels->screen(&passed, &tied, sums, kernel_width(1u << augmenter->m));
    struct point_set vacant = point_set_xor(point_set_first(parent->span), parent->set);

    uint8_t points[MAX_POINTS];
    uint64_t fixing[MAX_POINTS];
    unsigned count = point_set_list(points, point_set_and(passed, vacant));
    count = keep_one_per_orbit(points, fixing, count, augmenter, parent, sums);
    // The points outside the span are all alike, and the first stands for them.
    if (parent->span < 1u << augmenter->m && point_set_has(&passed, parent->span)) {
        fixing[count] = parent->symmetries;
        points[count++] = (uint8_t)parent->span;
    }

    unsigned accepted = 0;
    for (unsigned i = 0; i < count; i++) {
        struct class_node *child = &children[accepted];
        child->set = point_set_or(parent->set, point_set_of(points[i]));
        child->symmetries = fixing[i];
        child->newest = points[i];
        child->span = points[i] < parent->span ? parent->span : span_after(parent->span);
        accepted += !point_set_has(&tied, points[i]) || wins_tie(child, augmenter, sums);
    }
    return accepted;
}
