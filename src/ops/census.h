// What the operation census shares with its methods.
#pragma once

#include "census/histogram.h"
#include "census/point_set.h"
#include "ops/op.h"

// A census task's arguments, checked. It is the task's `details`.
struct census {
    const struct census_method *method;
    unsigned m;
    unsigned sizes[MAX_POINTS], size_count; // the values of k, ascending
    unsigned by[MAX_COLUMNS], by_count;     // the result's columns, as places in a histogram's key
    struct span range;                      // of the one size; empty if there is no range
    uint64_t shard, shards;                 // 0 of 1 if there is no shard
};

// A way to count. Its chunks leave the rows of a histogram in `work->summary`. Keys start with the
// four columns of a cell whatever `by` says, so that every whole census can be certified.
struct census_method {
    const char *name;
    // Refuses what the method cannot do, and sets the task's units and estimates.
    bool (*prepare)(struct task *task, const struct census *census, struct error *error);
    // As in `struct op`. The workspace is released with free().
    bool (*run)(struct work *work, struct error *error);
    bool (*self_test)(struct cpu cpu, struct gpu *gpu, struct error *error);
    // Makes the method's own checks of the merged counts, and adds its own facts to the table.
    bool (*finish)(struct table *table, const struct census *census, const struct histogram *cells,
                   struct error *error);
};

extern const struct census_method census_by_sweep;
