// The order in which a sweep numbers the sets that hold point 0: by their masks, as integers.
#pragma once

#include "census/mask.h"

BEGIN_C

// C(n, k) for n up to 64, where it always fits.
uint64_t colex_choose(unsigned n, unsigned k);

// The k-set numbered `index`, which is below C(63, k - 1).
uint64_t colex_set(uint64_t index, unsigned k);

// How many k-sets holding point 0 have a mask below `bound` and equal their translate by `period`.
uint64_t colex_count_periodic(uint64_t bound, unsigned k, unsigned period);

END_C
