// A thread that feeds the engine, so that the main thread stays free for messages and signals.
#pragma once

#include <pthread.h>

#include "run/engine.h"
#include "run/value.h"

// While one slot runs, the other is emptied or filled.
enum { RUNNER_SLOTS = 2 };

struct slot {
    struct piece piece;
    struct staging inputs[TASK_OPERANDS], outputs[TASK_OPERANDS];
    bool ok;
    struct error error;
};

// Slots go round in order: vacant, submitted, finished, retired.
struct runner {
    struct engine engine;
    struct slot slots[RUNNER_SLOTS];
    uint64_t submitted, finished, retired;
    unsigned first; // the slot that is retired next
    bool started, closing;
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
};

// The engine is set up beforehand.
MUST_CHECK bool runner_start(struct runner *runner, struct error *error);

static inline unsigned runner_load(const struct runner *runner) {
    return runner->submitted - runner->retired;
}

// The slot to fill next; the load must be below RUNNER_SLOTS. With no load it is always the same.
struct slot *runner_vacant(struct runner *runner);
// Queues that slot. `here` runs it in the calling thread instead, and needs the load to be 0.
void runner_submit(struct runner *runner, bool here);
// The oldest submitted slot, if it finishes within `seconds`; otherwise NULL.
struct slot *runner_await(struct runner *runner, double seconds);
void runner_retire(struct runner *runner);

// Releases what was kept for the last task. The load must be 0.
void runner_leave_task(struct runner *runner);
// Drops what is queued. False if a chunk is still running after a moment: it cannot be stopped, so
// nothing that it uses may be freed, and the process must end with _exit.
bool runner_halt(struct runner *runner);
// After `runner_halt` has succeeded.
void runner_close(struct runner *runner);
