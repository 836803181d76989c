// Turns classes into counts by cell, and into the list of those that are kept.
#pragma once

#include "orbits/augment.h"
#include "orbits/orbits.h"

enum { TALLY_SLOT_BITS = 10 };

// One thread's counts. All zero but `query` is empty.
struct tally {
    const struct orbit_query *query;
    struct tally_slot {
        u128 count;
        struct histogram_key key;
    } slots[1 << TALLY_SLOT_BITS]; // recent cells, by hash
    struct histogram evicted;
    uint64_t classes[MAX_POINTS + 1];
};

// Counts a class of `size` points and its complement, each if the query has its size.
MUST_CHECK bool tally_node(struct tally *tally, struct buffer *kept, const struct class_node *node,
                           unsigned size, struct error *error);

// Moves every count into `result`.
MUST_CHECK bool tally_drain(struct orbit_result *result, struct tally *tally, struct error *error);
