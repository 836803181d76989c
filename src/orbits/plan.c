// How the tree is cut into units. Subtrees differ in size by many orders of magnitude, so a unit is
// not one subtree. The children of a batch of nodes are dealt in turn into smaller batches, whose
// children are dealt again, and a unit is all that lies below a batch of the last deal. Each batch
// is then a fair sample of its level, and so is each run of units.
#include <math.h>

#include "orbits/burnside.h"
#include "orbits/orbits.h"

// Changing any of these changes every shard.
enum {
    AIMED_UNITS = 1024,
    MIN_UNIT_CLASSES = 1 << 6,
    MAX_UNIT_CLASSES = 1 << 16,
    BATCH_FACTOR = 8,
    AMPLE_BATCH = 1 << 14 // a fair enough sample for any job; it bounds the memory
};

void orbit_plan(struct orbit_plan *plan, const struct orbit_query *query) {
    unsigned n = 1u << query->m;
    *plan = (struct orbit_plan){0};
    for (unsigned size = 0; size <= n / 2; size++)
        if (query->sizes[size] || query->sizes[n - size])
            plan->depth = size;
    burnside_count(plan->classes, query->m, plan->depth);
    for (unsigned size = 0; size <= plan->depth; size++) {
        plan->searched += plan->classes[size];
        plan->counted += plan->classes[size] *
                         (query->sizes[size] + (2 * size < n && query->sizes[n - size]));
    }

    double unit = fmin(fmax(plan->searched / AIMED_UNITS, MIN_UNIT_CLASSES), MAX_UNIT_CLASSES);
    int bits = 0;
    for (unsigned size = 0; size <= plan->depth; size++) {
        // A batch grows as the square root of the classes below it: a fair sample of them, yet a
        // small part of their cost.
        double level = plan->classes[size];
        double most = fmax(level * level / (BATCH_FACTOR * plan->searched), level / AMPLE_BATCH);
        while (ldexp(2, bits) <= fmin(most, plan->searched / unit))
            bits++;
        plan->part_bits[size] = (uint8_t)bits;
    }
    plan->units = 1ull << bits;
}
