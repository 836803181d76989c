// Runs a plan on rank 0, from claiming the output to publishing it.
#pragma once

#include "io/checkpoint.h"
#include "io/result.h"
#include "mpi/dispatcher.h"
#include "plan/bitset.h"
#include "plan/plan.h"

struct progress {
    const char *name;
    size_t step, step_count;
    double fraction;      // of the step that is done
    double fraction_rate; // a second, in this run; 0 until known
    double amount;        // as in a task
    const char *noun;
};

struct run_options {
    const char *output; // without one, the result is left in a scratch file
    bool force;
    double checkpoint_seconds;
    double deadline; // on the clock of `clock_seconds`
    void (*note)(const char *message);
    void (*progress)(const struct progress *progress);
};

// A step that is under way.
struct running_step {
    struct launch launch;
    struct ledger ledger;   // of a matrix; a table's belongs to the checkpoint
    double fraction_before; // that an earlier run did
};

// The caller sets the first three, and the rest to zero.
struct run {
    struct plan *plan; // resolved, and not yet scheduled
    struct team *team;
    struct run_options options;

    bool already_done; // the output held this job's result beforehand
    bool published;
    char *output; // with links followed
    const char *scratch_directory;
    struct checkpoint checkpoint;
    struct file draft;
    struct result_writer *writer;
    struct value *values; // for each node
    struct bitset *saved; // nodes that have entries in the checkpoint
    double started_at, saved_at, reported_at;

    // The steps that are running side by side.
    size_t wave_first, wave_length;
    struct running_step *steps;
    struct assignment *assignments;
    double wave_started_at;
};

// Claims the output and takes up its checkpoint, unless it is `already_done`.
MUST_CHECK bool run_open(struct run *run, struct error *error);
// Runs the plan, which is scheduled by now, and publishes the output. When asked to stop, saves a
// checkpoint and fails with STATUS_STOPPED.
MUST_CHECK bool run_complete(struct run *run, struct error *error);
// Opens what a completed run has made.
MUST_CHECK bool run_open_result(struct result_file *result, struct run *run, struct error *error);
// Removes temporary files. False if a chunk is still running, as for `runner_halt`: the plan and
// the job must then be left as they are.
bool run_close(struct run *run);
