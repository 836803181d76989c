// Known censuses, as histograms of the four default columns.
#pragma once

#include "census/histogram.h"

struct known_census {
    unsigned m, k;
    uint64_t begin, end; // both 0 for a whole census
    struct histogram cells;
};

// Calls `check` on each census in census-tables.tsv or census-ranges.tsv of tests/data.
void for_each_known_table(void (*check)(const struct known_census *));
void for_each_known_range(void (*check)(const struct known_census *));

// Fails the test, printing both sides and which census it is, unless `found` is `known->cells`.
void assert_census_equal(const struct histogram *found, const struct known_census *known);

// Reads a decimal number and moves `text` past it and the character after it.
u128 read_count(char **text);
