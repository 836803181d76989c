// Runs units: deals the batches that lead to each (see plan.c), then walks depth first below them.
#include <omp.h>
#include <stdlib.h>

#include "orbits/tally.h"

enum {
    SLICES = 1024,           // a list of nodes is shared among threads in at most this many runs
    GATHERED_TASKS = 1 << 13 // enough to keep many threads busy
};

#define NO_PART UINT64_MAX

// A node to start from.
struct task {
    struct class_node node;
    uint16_t size;
    bool descend; // false if its children belong to later deals
};

struct walker {
    struct augmenter augmenter;
    struct tally tally;
    struct sums sums[MAX_DEPTH + 1]; // by size, along the present path
    struct class_node children[MAX_DEPTH][MAX_POINTS];
};

// The latest batch of one level.
struct batch {
    uint64_t part;
    struct buffer children; // of `struct class_node`
};

struct orbit_census {
    struct orbit_query query;
    struct orbit_plan plan;
    unsigned last_deal; // the level whose batches are units
    int threads;
    struct walker **walkers;
    struct batch batches[MAX_DEPTH + 1];
    struct buffer expanding, gathered; // of `struct task`
    struct buffer slices[SLICES];
};

// What is done for one task, appending any output to `out`.
typedef bool task_step(struct buffer *out, struct walker *walker, const struct orbit_census *census,
                       const struct task *task, struct error *error);

static bool list_children(struct buffer *out, struct walker *walker,
                          const struct orbit_census *census UNUSED, const struct task *task,
                          struct error *error) {
    augment_sums(walker->sums, &walker->augmenter, task->node.set);
    unsigned count = augment(walker->children[0], &walker->augmenter, &task->node, walker->sums);
    return buffer_append(out, walker->children[0], count * sizeof task->node, error);
}

static bool tally_descendants(struct buffer *kept, struct walker *walker,
                              const struct class_node *node, unsigned size, unsigned depth,
                              struct error *error) {
    struct class_node *children = walker->children[size];
    struct sums *sums = &walker->sums[size];
    unsigned count = augment(children, &walker->augmenter, node, sums);
    for (unsigned i = 0; i < count; i++) {
        if (!tally_node(&walker->tally, kept, &children[i], size + 1, error))
            return false;
        if (size + 1 == depth)
            continue;
        augment_extend(sums + 1, &walker->augmenter, sums, children[i].newest);
        if (!tally_descendants(kept, walker, &children[i], size + 1, depth, error))
            return false;
    }
    return true;
}

static bool tally_task(struct buffer *kept, struct walker *walker,
                       const struct orbit_census *census, const struct task *task,
                       struct error *error) {
    if (!tally_node(&walker->tally, kept, &task->node, task->size, error))
        return false;
    if (!task->descend)
        return true;
    augment_sums(&walker->sums[task->size], &walker->augmenter, task->node.set);
    return tally_descendants(kept, walker, &task->node, task->size, census->plan.depth, error);
}

// Does and removes every task of a list, and appends their outputs to `out` in order.
static bool run_tasks(struct buffer *out, struct orbit_census *census, struct buffer *list,
                      task_step *step, struct error *error) {
    const struct task *tasks = (const struct task *)list->bytes;
    size_t count = list->size / sizeof *tasks, slices = min_u64(count, SLICES);
    bool ok = true;
#pragma omp parallel for schedule(dynamic) num_threads(census->threads)
    for (size_t slice = 0; slice < slices; slice++) {
        struct walker *walker = census->walkers[omp_get_thread_num()];
        struct buffer own = census->slices[slice]; // a copy, off its neighbours' cache line
        struct error failure;
        own.size = 0;
        for (size_t i = count * slice / slices; i < count * (slice + 1) / slices; i++)
            if (!step(&own, walker, census, &tasks[i], &failure)) {
#pragma omp critical
                ok = false, *error = failure;
                break;
            }
        census->slices[slice] = own;
    }
    for (size_t slice = 0; ok && slice < slices; slice++)
        ok = buffer_append(out, census->slices[slice].bytes, census->slices[slice].size, error);
    list->size = 0;
    return ok;
}

// Appends batch number `part` of a level to a list of tasks. The level above holds its parents.
static bool deal(struct buffer *list, const struct orbit_census *census, unsigned size,
                 uint64_t part, struct error *error) {
    struct task task = {.node.symmetries = 1,
                        .size = (uint16_t)size,
                        .descend = size == census->last_deal && size < census->plan.depth};
    if (!size)
        return buffer_append(list, &task, sizeof task, error);
    const struct buffer *dealt = &census->batches[size - 1].children;
    size_t hands = 1ull << (census->plan.part_bits[size] - census->plan.part_bits[size - 1]);
    for (size_t i = part % hands; i < dealt->size / sizeof task.node; i += hands) {
        task.node = ((const struct class_node *)dealt->bytes)[i];
        if (!buffer_append(list, &task, sizeof task, error))
            return false;
    }
    return true;
}

// Gathers the tasks of a unit: its own batch, and each batch above of which it is the first unit.
static bool gather(struct orbit_census *census, uint64_t unit, struct error *error) {
    const uint8_t *bits = census->plan.part_bits;
    for (unsigned size = 0; size <= census->last_deal; size++) {
        unsigned below = bits[census->last_deal] - bits[size];
        uint64_t part = unit >> below;
        if (part << below == unit && !deal(&census->gathered, census, size, part, error))
            return false;
        struct batch *batch = &census->batches[size];
        if (size == census->last_deal || batch->part == part)
            continue;
        batch->part = part;
        batch->children.size = 0;
        if (!deal(&census->expanding, census, size, part, error) ||
            !run_tasks(&batch->children, census, &census->expanding, list_children, error))
            return false;
    }
    return true;
}

bool orbit_census_run(struct orbit_result *result, struct orbit_census *census, uint64_t begin,
                      uint64_t end, struct error *error) {
    for (uint64_t unit = begin; unit < end; unit++) {
        if (!gather(census, unit, error))
            return false;
        bool enough = census->gathered.size >= GATHERED_TASKS * sizeof(struct task);
        if ((enough || unit + 1 == end) &&
            !run_tasks(&result->kept, census, &census->gathered, tally_task, error))
            return false;
    }
    for (int i = 0; i < census->threads; i++)
        if (!tally_drain(result, &census->walkers[i]->tally, error))
            return false;
    return true;
}

struct orbit_census *orbit_census_new(const struct orbit_query *query, struct cpu cpu,
                                      struct error *error) {
    struct orbit_census *census = allocate(1, sizeof *census, error);
    if (!census)
        return NULL;
    census->query = *query;
    orbit_plan(&census->plan, query);
    while (1ull << census->plan.part_bits[census->last_deal] < census->plan.units)
        census->last_deal++;
    for (size_t size = 0; size < LENGTH_OF(census->batches); size++)
        census->batches[size].part = NO_PART;

    census->walkers = allocate(cpu.threads, sizeof *census->walkers, error);
    while (census->walkers && census->threads < cpu.threads) {
        struct walker *walker = allocate_bulk(sizeof *walker, error);
        if (!walker)
            break;
        walker->augmenter.kernels = orbit_kernels_for(cpu.isa);
        walker->augmenter.m = query->m;
        walker->tally = (struct tally){.query = &census->query};
        census->walkers[census->threads++] = walker;
    }
    if (census->threads == cpu.threads)
        return census;
    orbit_census_free(census);
    return NULL;
}

const struct orbit_plan *orbit_census_plan(const struct orbit_census *census) {
    return &census->plan;
}

void orbit_census_free(struct orbit_census *census) {
    if (!census)
        return;
    for (int i = 0; i < census->threads; i++) {
        histogram_free(&census->walkers[i]->tally.evicted);
        free(census->walkers[i]);
    }
    for (size_t size = 0; size < LENGTH_OF(census->batches); size++)
        buffer_free(&census->batches[size].children);
    for (size_t slice = 0; slice < SLICES; slice++)
        buffer_free(&census->slices[slice]);
    buffer_free(&census->expanding);
    buffer_free(&census->gathered);
    free(census->walkers);
    free(census);
}

void orbit_result_free(struct orbit_result *result) {
    histogram_free(&result->cells);
    buffer_free(&result->kept);
}
