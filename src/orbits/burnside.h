// The number of affine classes of each size, without finding any.
#pragma once

#include "base/portable.h"

// What rounding can do to a count, as a fraction of it. Counts below its inverse are exact.
#define BURNSIDE_ERROR 1e-12

// Sets `classes[k]` for each k from 0 to `largest`. Takes about a millisecond for m = 8.
void burnside_count(double *classes, unsigned m, unsigned largest);
