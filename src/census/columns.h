// The columns that a census can be counted by.
#pragma once

#include "census/point_set.h"

// The first columns are the fields of `struct cell`, and are the default.
enum { COLUMN_ORDER, COLUMN_FORM_RANK, COLUMN_RANK, COLUMN_SOLVABLE, CELL_COLUMNS };

enum { COLUMN_LIMIT = 32 }; // rows that the table has room for

struct column {
    const char *name;
    // An invariant of non-empty sets under every affine bijection, below 2^16. NULL for the cell's.
    unsigned (*value)(const struct point_set *set, unsigned m);
};

extern const struct column census_columns[];
extern const unsigned census_column_count;
