// Runs units: deals the batches that lead to each (see plan.c), then walks depth first below them.
#include <omp.h>
#include <stdlib.h>

#include "base/span.h"
#include "orbits/tally.h"

enum {
    SLICES = 1024,  // a list of tasks is shared among threads in at most this many runs
    FEW_TASKS = 16, // are not worth waking threads for
    GROUP = 32      // units that are dealt and walked together, so that threads seldom wait
};

// A node to start from.
struct task {
    struct class_node node;
    uint16_t size;
    bool descend; // false if its children belong to later deals
    struct buffer *out;
    size_t out_bytes; // what it has made for `out`
};

struct walker {
    struct augmenter augmenter;
    struct tally tally;
    struct sums sums[MAX_DEPTH + 1]; // by size, along the present path
    struct class_node children[MAX_DEPTH][MAX_POINTS];
};

// A recent batch of one level.
struct batch {
    bool filled;
    uint64_t part;
    struct buffer children; // of `struct class_node`
};

struct orbit_census {
    struct orbit_query query;
    struct orbit_plan plan;
    unsigned last_deal; // the level whose batches are units
    int threads;
    struct walker **walkers;
    struct batch batches[MAX_DEPTH][GROUP];
    struct buffer tasks; // of `struct task`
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

// Does and removes every task, and hands on their outputs in order.
static bool run_tasks(struct orbit_census *census, task_step *step, struct error *error) {
    struct task *tasks = (struct task *)census->tasks.bytes;
    size_t count = census->tasks.size / sizeof *tasks, slices = min_u64(count, SLICES);
    bool ok = true;
#pragma omp parallel for schedule(dynamic) num_threads(census->threads) if (count >= FEW_TASKS)
    for (size_t slice = 0; slice < slices; slice++) {
        struct walker *walker = census->walkers[omp_get_thread_num()];
        struct buffer own = census->slices[slice]; // a copy, off its neighbours' cache line
        struct error failure;
        own.size = 0;
        for (size_t i = count * slice / slices; i < count * (slice + 1) / slices; i++) {
            size_t before = own.size;
            if (!step(&own, walker, census, &tasks[i], &failure)) {
#pragma omp critical
                ok = false, *error = failure;
                break;
            }
            tasks[i].out_bytes = own.size - before;
        }
        census->slices[slice] = own;
    }
    for (size_t slice = 0, i = 0; ok && slice < slices; slice++)
        for (size_t at = 0; ok && i < count * (slice + 1) / slices; at += tasks[i++].out_bytes)
            ok =
                !tasks[i].out_bytes || buffer_append(tasks[i].out, census->slices[slice].bytes + at,
                                                     tasks[i].out_bytes, error);
    census->tasks.size = 0;
    return ok;
}

// A batch of this level is above 2^this units.
static unsigned bits_below(const struct orbit_census *census, unsigned size) {
    return census->plan.part_bits[census->last_deal] - census->plan.part_bits[size];
}

// Where a batch is kept. Those above one group of units have different places.
static struct batch *batch_of(struct orbit_census *census, unsigned size, uint64_t part) {
    unsigned below = bits_below(census, size);
    return &census->batches[size][(part << below) % GROUP];
}

// Makes a task of each node in batch number `part` of a level, whose parents have been expanded.
static bool deal(struct buffer *out, struct orbit_census *census, unsigned size, uint64_t part,
                 struct error *error) {
    struct task task = {.node.symmetries = 1,
                        .size = (uint16_t)size,
                        .descend = size == census->last_deal && size < census->plan.depth,
                        .out = out};
    if (!size)
        return buffer_append(&census->tasks, &task, sizeof task, error);
    size_t hands = 1ull << (bits_below(census, size - 1) - bits_below(census, size));
    const struct buffer *dealt = &batch_of(census, size - 1, part / hands)->children;
    for (size_t i = part % hands; i < dealt->size / sizeof task.node; i += hands) {
        task.node = ((const struct class_node *)dealt->bytes)[i];
        if (!buffer_append(&census->tasks, &task, sizeof task, error))
            return false;
    }
    return true;
}

// Finds the children of every batch above some units of one group, unless they are still at hand.
static bool expand_above(struct orbit_census *census, struct span units, struct error *error) {
    for (unsigned size = 0; size < census->last_deal; size++) {
        unsigned below = bits_below(census, size);
        for (uint64_t part = units.begin >> below; part << below < units.end; part++) {
            struct batch *batch = batch_of(census, size, part);
            if (batch->filled && batch->part == part)
                continue;
            batch->filled = true;
            batch->part = part;
            batch->children.size = 0;
            if (!deal(&batch->children, census, size, part, error))
                return false;
        }
        if (!run_tasks(census, list_children, error))
            return false;
    }
    return true;
}

// A unit counts its own batch, and each batch above of which it is the first unit.
static bool tally_units(struct buffer *kept, struct orbit_census *census, struct span units,
                        struct error *error) {
    for (uint64_t unit = units.begin; unit < units.end; unit++)
        for (unsigned size = 0; size <= census->last_deal; size++) {
            unsigned below = bits_below(census, size);
            if (unit >> below << below == unit && !deal(kept, census, size, unit >> below, error))
                return false;
        }
    return run_tasks(census, tally_task, error);
}

bool orbit_census_run(struct orbit_result *result, struct orbit_census *census, uint64_t begin,
                      uint64_t end, struct error *error) {
    for (struct span units = {begin}; units.begin < end; units.begin = units.end) {
        units.end = min_u64(end, round_up(units.begin + 1, GROUP));
        if (!expand_above(census, units, error) ||
            !tally_units(&result->kept, census, units, error))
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
    for (int i = 0; census->walkers && i < census->threads; i++) {
        histogram_free(&census->walkers[i]->tally.evicted);
        free(census->walkers[i]);
    }
    for (size_t size = 0; size < LENGTH_OF(census->batches); size++)
        for (size_t i = 0; i < GROUP; i++)
            buffer_free(&census->batches[size][i].children);
    for (size_t slice = 0; slice < SLICES; slice++)
        buffer_free(&census->slices[slice]);
    buffer_free(&census->tasks);
    free(census->walkers);
    free(census);
}

void orbit_result_free(struct orbit_result *result) {
    histogram_free(&result->cells);
    buffer_free(&result->kept);
}
