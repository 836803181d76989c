// Joins the results of a job's parts. They become finished work of the whole job, and a run of that
// job then checks and writes them like its own.
#pragma once

#include "run/run.h"

struct merge {
    size_t count;
    struct job *jobs;   // of each file
    struct part *parts; // for each output of the whole job, `count` of them in order
};

// Reads the files' jobs and makes the whole of them, refusing files that do not make one. The
// paths must outlive both. Free the merge even after a failure.
MUST_CHECK bool merge_open(struct merge *merge, struct job *whole, char *const *paths, size_t count,
                           struct error *error);
// Checks each part's data, and gives it to an open run of the whole job.
MUST_CHECK bool merge_supply(const struct merge *merge, struct run *run, struct error *error);
void merge_free(struct merge *merge);
