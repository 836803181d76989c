// The planner's stages, for one another.
#pragma once

#include "plan/plan.h"

// Visits nodes depth first, with an explicit stack, and lists each after its inputs.
struct walk {
    const struct job *job;
    // Gives a node's inputs when it is first reached.
    bool (*enter)(const uint32_t **inputs, unsigned *count, void *context, uint32_t node,
                  struct error *error);
    void *context;
    uint32_t *order;
    size_t count;
    uint8_t *marks;
    struct walk_frame *stack;
};

// The caller sets `job`, `enter` and `context`, and the rest to zero.
MUST_CHECK bool walk_start(struct walk *walk, struct error *error);
// Adds `root` and what it needs, unless listed already. Refuses a cycle, giving its path.
MUST_CHECK bool walk_from(struct walk *walk, uint32_t root, struct error *error);
void walk_free(struct walk *walk);

// More fusion saves passes, and costs memory.
enum fusion {
    FUSE_READY, // also nodes from further on in the order
    FUSE_IN_ORDER,
    FUSE_NOTHING,
};

// Makes the steps from the nodes in depth-first order.
MUST_CHECK bool plan_make_groups(struct plan *plan, const uint32_t *order, enum fusion fusion,
                                 struct error *error);
// Sets each node's `step` and `last_step`.
void plan_number_steps(struct plan *plan);
// Decides which steps other ranks share. `eager` lets independent ones run at the same time.
MUST_CHECK bool plan_share_steps(struct plan *plan, bool eager, struct error *error);
// Works out each step's memory, and returns the step that needs the most.
size_t plan_account_memory(struct plan *plan);

// The memory that a node's value holds while it is alive.
static inline uint64_t held_bytes(const struct plan *plan, uint32_t node) {
    return plan->decisions[node].on_disk ? 0 : shape_bytes(plan_task(plan, node)->result);
}

// Whether a value must exist beyond what its users need.
static inline bool is_kept(const struct decision *decision) {
    return decision->cache || decision->first_output != NO_NODE;
}

// Whether input `index` of an element-wise node is a table, which is read whole.
static inline bool is_table_input(unsigned index) {
    return index == 2;
}
