// The parts of a run, for one another.
#pragma once

#include "run/run.h"

static inline struct gpu *run_gpu(const struct run *run) {
    return run->team->runner.engine.gpu;
}

void run_note(const struct run *run, const char *format, ...) PRINTF_LIKE(2);

// Fails with STATUS_STOPPED after a signal, or at the deadline.
MUST_CHECK bool run_may_go_on(const struct run *run, struct error *error);
// Reports progress, saves a checkpoint if one is due, and fails if the run must stop.
MUST_CHECK bool run_tick(struct run *run, struct error *error);

// steps.c
MUST_CHECK bool run_wave(struct run *run, size_t first, size_t length, struct error *error);
void run_forget_wave(struct run *run);
// Opens the file of a ledger's spool, unless it is open.
MUST_CHECK bool run_open_spool(struct run *run, struct ledger *ledger, struct error *error);

// placement.c: puts a step's values where it will work on them, and makes room for its results.
MUST_CHECK bool run_place(struct run *run, size_t index_in_wave, struct error *error);

// store.c
// Makes room on disk for a value that is `on_disk`: in the output if it is one.
MUST_CHECK bool run_reserve(struct run *run, uint32_t node, struct error *error);
// Writes a new value to the output, under each of its names, and to the cache if it is wanted.
MUST_CHECK bool run_store(struct run *run, uint32_t node, struct error *error);
MUST_CHECK bool run_write_entry(struct run *run, uint32_t node, const char *directory,
                                struct error *error);
MUST_CHECK bool run_read_entry(struct run *run, uint32_t node, struct error *error);

// saving.c
// Saves what is worth it. `hurried` leaves out what would take more than a moment.
MUST_CHECK bool run_save(struct run *run, bool hurried, struct error *error);
// Saves a value now if losing it would cost an interval. This is for those that later checkpoints
// cannot reach: one that a step is about to overwrite, and one on the GPU.
MUST_CHECK bool run_save_if_costly(struct run *run, uint32_t node, struct error *error);
// Puts an earlier run's finished blocks in place.
MUST_CHECK bool run_restore_blocks(struct run *run, size_t index_in_wave, struct error *error);
