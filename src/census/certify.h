// Checks of a whole census against counts that are known in closed form.
#pragma once

#include "census/histogram.h"

BEGIN_C

// Fails unless the rows for size k have the right total, the right total of order 2, and the right
// total of form rank 0. Their first two columns are order and form rank.
MUST_CHECK bool census_certify(const struct histogram *cells, unsigned m, unsigned k,
                               struct error *error);

END_C
