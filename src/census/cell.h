// The four columns of a census, straight from their definitions in docs/census.md.
#pragma once

#include "census/point_set.h"

BEGIN_C

struct cell {
    unsigned order, form_rank, rank, solvable;
};

// Takes no shortcut, so that every faster way can be checked against it.
struct cell cell_by_definition(struct point_set set, unsigned m);

END_C
