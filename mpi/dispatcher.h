// Rank 0's dispatcher: hands out chunks on demand, runs its own share, and merges the results.
#pragma once

#include "io/checkpoint_file.h"
#include "mpi/team.h"

struct assignment {
    const char *name;
    const struct task *task;
    struct value *inputs[TASK_OPERANDS], *outputs[TASK_OPERANDS];
    unsigned output_count; // 0 for a table
    struct ledger *ledger;
    bool shared;         // with other ranks; its values are then not on the GPU
    bool whole;          // it must run as one chunk
    bool use_gpu;        // on rank 0
    uint64_t room_bytes; // on rank 0, for blocks on their way
    uint64_t gpu_room_bytes;
};

// Whoever watches a run. `tick` comes many times a second, and ends the run by failing.
struct watcher {
    void *context;
    bool (*tick)(void *context, struct error *error);
    void (*note)(void *context, const char *message);
    // Opens the file of a ledger's spool, when its first records come.
    bool (*open_spool)(void *context, struct ledger *ledger, struct error *error);
};

// Runs the assignments, side by side, until each ledger is complete. After a failure chunks may
// still be running, and the team must not be given more.
MUST_CHECK bool dispatch(struct team *team, struct assignment *assignments, size_t count,
                         struct watcher watcher, struct error *error);
