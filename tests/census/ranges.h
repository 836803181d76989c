// Ranges on which to test a sweep.
#pragma once

#include "census/known.h"
#include "census/sweep.h"

// The range of a known census, which is all of it for a table.
struct sweep_range range_of(const struct known_census *known);

// How many k-sets that hold point 0 have a mask below `bound`, which is even.
uint64_t sets_below(uint64_t bound, unsigned k);

// A range of m = 6 that spans `halves` upper halves, at least 1, and parts of two more. Where k
// makes it likely, one of the whole halves sums to 0.
struct sweep_range random_long_range(uint64_t *seed, unsigned k, unsigned halves);
