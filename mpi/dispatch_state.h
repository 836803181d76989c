// What the two halves of the dispatcher share: deciding who does what, and moving the data.
#pragma once

#include "mpi/dispatcher.h"
#include "mpi/pace.h"

// An assignment as it is handed out.
struct queue {
    struct assignment *assignment;
    uint64_t cursor;     // the units before it are done or handed out
    uint64_t units_left; // to hand out
    unsigned ranks;      // that are expected to share it
    double team_rate;
    double earlier_seconds, started_at, io_seconds, longest_busy_seconds;
};

// A rank as the dispatcher sees it.
struct hand {
    struct queue *queue; // of its chunks; it takes another only when it has none
    unsigned load;
    struct pace pace;
    double busy_seconds;                // on this queue
    double due_at;                      // when its oldest chunk is overdue
    double last_seconds;                // that its newest chunk should take
    struct block blocks[OP_INPUTS + 1]; // that a worker holds
    bool blocks_held;
};

struct dispatcher {
    struct team *team;
    struct watcher watcher;
    struct queue *queues;
    size_t queue_count;
    struct hand *hands;
    unsigned hand_count, chunks_out;
    struct staging inputs[OP_INPUTS + 1], output; // for workers' blocks
    struct buffer records;
};

// Shortens a chunk until it fits in the memory of `rank`, and of rank 0. False if none does.
bool transfer_fit(struct span *chunk, const struct dispatcher *dispatcher,
                  const struct assignment *assignment, unsigned rank);
// How many chunks of an assignment a rank may have in hand.
unsigned transfer_depth(const struct assignment *assignment, unsigned rank);

MUST_CHECK bool transfer_send_task(struct dispatcher *dispatcher, unsigned rank,
                                   struct error *error);
MUST_CHECK bool transfer_send_chunk(struct dispatcher *dispatcher, unsigned rank, struct span chunk,
                                    struct error *error);

struct outcome {
    struct span chunk;
    double seconds;
    uint64_t record_bytes;
};

// Merge a chunk that rank 0 has run, and one whose report is in the team's message.
MUST_CHECK bool transfer_merge_own(struct outcome *outcome, struct dispatcher *dispatcher,
                                   const struct slot *slot, struct error *error);
MUST_CHECK bool transfer_merge_report(struct outcome *outcome, struct dispatcher *dispatcher,
                                      unsigned rank, struct error *error);
