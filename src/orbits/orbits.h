// The census by affine classes, for m from 2 to 8. The work is cut into numbered units, which are
// the same on every machine and can be run in any order.
#pragma once

#include "base/cpu.h"
#include "census/columns.h"
#include "census/histogram.h"

struct orbit_condition {
    unsigned column, low, high; // both ends included
};

struct orbit_query {
    unsigned m;
    bool sizes[MAX_POINTS + 1]; // from 1 to 2^m, with counts that fit in 128 bits
    unsigned by[MAX_COLUMNS], by_count;
    bool keep; // list the classes that meet every condition
    struct orbit_condition conditions[COLUMN_LIMIT];
    unsigned condition_count;
};

// A class of `key.k` points. For odd k its set sums to 0, and for even k it holds point 0.
struct __attribute__((packed)) orbit_class {
    struct point_set set;
    u128 stabiliser; // its order in AGL(m, 2)
    struct histogram_key key;
};

// What is counted for each size whatever the columns: the first value of a key in `totals`.
enum orbit_total {
    TOTAL_CLASSES,
    TOTAL_ORDER_TWO, // sets that hold point 0 and have order 2
    TOTAL_FORM_ZERO, // those of them with form rank 0
    TOTAL_KINDS
};

// All zero is empty. Both histograms add up over units.
struct orbit_result {
    struct histogram cells, totals;
    struct buffer kept; // of `struct orbit_class`, in the order of the units
};

void orbit_result_free(struct orbit_result *result);

// The size of a census, known in about a millisecond.
struct orbit_plan {
    unsigned depth;                     // the largest set searched; larger ones are complements
    double classes[MAX_POINTS / 2 + 1]; // of each size up to `depth`, by Burnside's lemma
    double searched, counted;           // classes in the tree, and of the sizes asked for
    uint64_t units;
    uint8_t part_bits[MAX_POINTS / 2 + 1]; // each level is dealt into 2^this batches
};

void orbit_plan(struct orbit_plan *plan, const struct orbit_query *query);

// A workspace. It is quickest when given units in order.
struct orbit_census;

MUST_CHECK struct orbit_census *orbit_census_new(const struct orbit_query *query, struct cpu cpu,
                                                 struct error *error);

// Adds units `begin` to `end` - 1 to `result`. After a failure the workspace can only be freed.
MUST_CHECK bool orbit_census_run(struct orbit_result *result, struct orbit_census *census,
                                 uint64_t begin, uint64_t end, struct error *error);

void orbit_census_free(struct orbit_census *census);

// Checks the sum of all units against what is known without searching: the number of classes, the
// number of sets, and the two Reed-Muller totals, for each size.
MUST_CHECK bool orbit_certify(const struct orbit_result *result, const struct orbit_query *query,
                              struct error *error);
