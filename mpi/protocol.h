// What rank 0 and a worker tell each other about tasks and chunks.
#pragma once

#include "ops/op.h"

struct chunk_order {
    struct span chunk;
    unsigned inputs_sent; // bit i: input i's block follows; otherwise it is the one sent last
};

// The summary follows in the same message. The records, or the output's block, follow in bulk.
struct chunk_report {
    _Alignas(u128) struct span chunk; // so that the summary is aligned
    double seconds;
    uint64_t rows; // of the output's block
    uint64_t record_bytes;
};

// A task travels as its operation, input shapes and argument texts, and is prepared on arrival.
MUST_CHECK bool task_encode(struct buffer *message, const struct task *task, struct error *error);
MUST_CHECK bool task_decode(struct task *task, const struct buffer *message, struct error *error);
