// The state file of a checkpoint. docs/cluster.md gives its format.
#pragma once

#include "io/spool.h"

enum { CHECKPOINT_FORMAT_VERSION = 1 };

// How far a task has got. For a table, this is also all that it has made.
struct ledger {
    struct key key; // of the task's result
    uint64_t units; // that the task was cut into, if this is a checkpoint's
    struct span_set done;
    struct buffer total;
    struct spool pieces; // a table's records, or a matrix's blocks
    double seconds;      // of wall time, less file I/O
};

// Releases what it holds, and keeps its key.
void ledger_clear(struct ledger *ledger);

// Writes and seals the state of a job, leaving out ledgers that have nothing done.
MUST_CHECK bool checkpoint_file_write(const struct file *file, struct key job,
                                      struct ledger *const *ledgers, size_t count,
                                      struct error *error);

// Appends pointers to new ledgers, whose spools are not open. A damaged file fails; one of a later
// format is refused as bad input.
MUST_CHECK bool checkpoint_file_read(struct buffer *ledgers, struct key *job,
                                     const struct file *file, struct error *error);
