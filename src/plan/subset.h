// Picks items that can share a launch.
#pragma once

#include "plan/bitset.h"

struct contest {
    size_t count;
    double *costs;
    struct bitset *conflicts; // for each item
    struct bitset kept;
};

// Starts with no conflicts, and with costs of 0.
MUST_CHECK bool contest_create(struct contest *contest, size_t count, struct error *error);
void contest_free(struct contest *contest);

// A conflict counts both ways.
void contest_add_conflict(struct contest *contest, size_t a, size_t b);

// Visits the items by cost, then number of conflicts, then index. Keeps each that conflicts with
// none kept and that `admit` accepts, which is how a budget holds for the subset as a whole.
MUST_CHECK bool contest_select(struct contest *contest, bool (*admit)(void *context, size_t item),
                               void *context, struct error *error);
