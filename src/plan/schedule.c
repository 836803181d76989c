// Finds the nodes that must run, and the quickest way to run them that fits in memory.
#include "io/entry.h"
#include "plan/stages.h"

// A larger output that nothing else reads goes to its file in pieces.
enum { STREAMED_FROM_BYTES = 32 << 20 };

static bool find_stored(struct decision *decision, const struct plan_options *options,
                        struct error *error) {
    enum entry_state cached = ENTRY_ABSENT, saved = ENTRY_ABSENT;
    if (decision->cache && !entry_check(&cached, options->cache, decision->key, error))
        return false;
    if (cached != ENTRY_SOUND && options->checkpoint &&
        !entry_check(&saved, options->checkpoint, decision->key, error))
        return false;
    decision->damaged = cached == ENTRY_DAMAGED;
    decision->fate = cached == ENTRY_SOUND  ? FATE_CACHED
                     : saved == ENTRY_SOUND ? FATE_RESUMED
                                            : FATE_RUNS;
    return true;
}

static bool enter_needed(const uint32_t **inputs, unsigned *count, void *context, uint32_t node,
                         struct error *error) {
    struct plan *plan = context;
    struct decision *decision = &plan->decisions[node];
    if (!find_stored(decision, &plan->options, error))
        return false;
    *inputs = decision->inputs;
    *count = is_stored(decision) ? 0 : decision->input_count;
    for (unsigned i = 0; i < *count; i++)
        plan->decisions[decision->inputs[i]].uses++;
    return true;
}

// Tells apart the nodes that were left out because what needs them is stored.
static bool enter_unreached(const uint32_t **inputs, unsigned *count, void *context, uint32_t node,
                            struct error *error UNUSED) {
    struct decision *decision = &((struct plan *)context)->decisions[node];
    if (decision->fate == FATE_UNNEEDED)
        decision->fate = FATE_NOT_REACHED;
    *inputs = decision->inputs;
    *count = decision->input_count;
    return true;
}

static bool find_needed(struct walk *walk, struct plan *plan, struct error *error) {
    bool ok = walk_start(walk, error);
    for (size_t i = 0; ok && i < plan->job->output_count; i++) {
        uint32_t value = plan->decisions[plan->job->outputs[i].node].stand_in;
        ok = value == NO_NODE || walk_from(walk, value, error);
    }
    plan->member_count = walk->count;
    walk->enter = enter_unreached;
    for (size_t i = 0; ok && i < plan->member_count; i++) {
        struct decision *decision = &plan->decisions[walk->order[i]];
        while (ok && is_stored(decision) && decision->input_count)
            ok = walk_from(walk, decision->inputs[--decision->input_count], error);
    }
    return ok;
}

static bool is_streamed(const struct plan *plan, uint32_t node) {
    const struct task *task = plan_task(plan, node);
    const struct decision *decision = &plan->decisions[node];
    return decision->uses == 0 && shape_bytes(task->result) > STREAMED_FROM_BYTES &&
           (is_stored(decision) || task->units > task->grain);
}

struct strategy {
    enum fusion fusion;
    uint64_t largest_held_bytes; // a larger matrix lives on disk
};

static bool try_strategy(size_t *fullest, struct plan *plan, const uint32_t *order,
                         struct strategy strategy, struct error *error) {
    for (size_t i = 0; i < plan->member_count; i++) {
        struct shape shape = plan_task(plan, order[i])->result;
        plan->decisions[order[i]].on_disk =
            shape.kind == KIND_MATRIX && !shape.bounds_only &&
            (shape_bytes(shape) > strategy.largest_held_bytes || is_streamed(plan, order[i]));
    }
    if (!plan_make_groups(plan, order, strategy.fusion, error) ||
        !plan_share_steps(plan, strategy.fusion == FUSE_READY, error))
        return false;
    *fullest = plan_account_memory(plan);
    return true;
}

static bool fit(struct plan *plan, const uint32_t *order, struct error *error) {
    uint64_t budget = plan->options.memory_bytes, least = UINT64_MAX;
    const struct strategy strategies[] = {{FUSE_READY, UINT64_MAX},
                                          {FUSE_IN_ORDER, UINT64_MAX},
                                          {FUSE_IN_ORDER, budget / 4},
                                          {FUSE_IN_ORDER, 0},
                                          {FUSE_NOTHING, 0}};
    const struct node *culprit = plan->job->nodes;
    for (size_t i = 0, fullest; i < LENGTH_OF(strategies); i++) {
        if (!try_strategy(&fullest, plan, order, strategies[i], error))
            return false;
        if (plan->peak_bytes <= budget)
            return true;
        if (plan->peak_bytes < least) {
            const struct step *step = &plan->steps[fullest];
            least = plan->peak_bytes;
            culprit = &plan->job->nodes[plan->members[step->first + step->count - 1]];
        }
    }
    error_set(error, STATUS_BAD_INPUT,
              "it needs %s of memory (%s bytes), and the budget is %s; raise --memory, if the "
              "machine has that much",
              human_bytes((double)least).text, with_commas(least).text,
              human_bytes((double)budget).text);
    return fail_in_node(plan->job, culprit, error);
}

bool plan_schedule(struct plan *plan, struct error *error) {
    struct walk walk = {.job = plan->job, .enter = enter_needed, .context = plan};
    bool ok = find_needed(&walk, plan, error) &&
              (plan->members = allocate(plan->member_count, sizeof *plan->members, error)) &&
              (plan->steps = allocate(plan->member_count, sizeof *plan->steps, error)) &&
              fit(plan, walk.order, error);
    walk_free(&walk);
    return ok;
}
