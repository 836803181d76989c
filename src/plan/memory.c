// Follows rank 0's memory through the steps.
#include "plan/stages.h"

// Whether input `index` is a value that this step is the last to need, and names it first.
static bool dies_here(const struct plan *plan, const struct launch *launch, size_t step,
                      unsigned index) {
    for (unsigned i = 0; i < index; i++)
        if (launch->inputs[i] == launch->inputs[index])
            return false;
    return plan->decisions[launch->inputs[index]].last_step == step;
}

bool launch_touches_disk(const struct launch *launch, const struct plan *plan) {
    bool any = false;
    for (unsigned i = 0; i < launch->input_count; i++)
        any |= plan->decisions[launch->inputs[i]].on_disk;
    for (unsigned i = 0; i < launch->output_count; i++)
        any |= plan->decisions[launch->outputs[i]].on_disk;
    return any;
}

static uint32_t choose_overwritten(const struct plan *plan, const struct launch *launch,
                                   size_t step) {
    const struct task *task = launch->task;
    if (!task || plan->steps[step].shared || task->result.bounds_only ||
        launch_touches_disk(launch, plan))
        return NO_NODE;
    for (unsigned i = 0; i < launch->input_count; i++) {
        uint32_t input = launch->inputs[i];
        unsigned times = 0;
        for (unsigned j = 0; j < launch->input_count; j++)
            times += launch->inputs[j] == input;
        bool is_table = task->op == &op_fused && launch->group.tables >> i & 1;
        if (task->overwritable >> i & 1 && !is_table && times == 1 &&
            plan->decisions[input].last_step == step &&
            shapes_equal(plan_task(plan, input)->result, task->result))
            return input;
    }
    return NO_NODE;
}

// The blocks of the smallest chunk that must pass through memory on their way from or to disk.
static uint64_t least_staged_bytes(const struct plan *plan, const struct launch *launch) {
    const struct task *task = launch->task;
    if (!task || !task->units || !launch_touches_disk(launch, plan))
        return 0;
    struct footprint footprint = task_footprint(task, &(struct span){0, 1});
    uint64_t bytes = 0;
    for (unsigned i = 0; i < launch->input_count; i++)
        if (plan->decisions[launch->inputs[i]].on_disk)
            bytes += block_bytes(task->inputs[i].field, footprint.inputs[i]);
    for (unsigned i = 0; i < launch->output_count; i++)
        if (plan->decisions[launch->outputs[i]].on_disk)
            bytes += block_bytes(task->result.field, footprint.output);
    return bytes;
}

struct tally {
    uint64_t made, freed, scratch, staged;
};

static void tally_step(struct tally *tally, struct plan *plan, size_t index) {
    struct step *step = &plan->steps[index];
    struct launch launch;
    plan_launch(&launch, plan, index);
    step->overwrites = choose_overwritten(plan, &launch, index);
    for (unsigned i = step->overwrites != NO_NODE; i < launch.output_count; i++)
        tally->made += held_bytes(plan, launch.outputs[i]);
    for (unsigned i = 0; i < launch.output_count; i++)
        if (plan->decisions[launch.outputs[i]].last_step == index)
            tally->freed += held_bytes(plan, launch.outputs[i]);
    for (unsigned i = 0; i < launch.input_count; i++)
        if (dies_here(plan, &launch, index, i) && launch.inputs[i] != step->overwrites)
            tally->freed += held_bytes(plan, launch.inputs[i]);
    if (launch.task)
        tally->scratch =
            max_u64(tally->scratch, task_scratch_bytes(launch.task, plan->options.threads));
    tally->staged = max_u64(tally->staged, least_staged_bytes(plan, &launch));
}

size_t plan_account_memory(struct plan *plan) {
    uint64_t live = 0, budget = plan->options.memory_bytes;
    size_t fullest = 0;
    plan->peak_bytes = 0;
    for (size_t first = 0, length; first < plan->step_count; first += length) {
        length = plan_wave_length(plan, first);
        struct tally tally = {0};
        for (size_t i = first; i < first + length; i++)
            tally_step(&tally, plan, i);
        uint64_t held = live + tally.made + tally.scratch;
        for (size_t i = first; i < first + length; i++) {
            plan->steps[i].memory_bytes = held + tally.staged;
            plan->steps[i].room_bytes = budget - min_u64(budget, held);
        }
        if (held + tally.staged > plan->peak_bytes) {
            plan->peak_bytes = held + tally.staged;
            fullest = first;
        }
        live += tally.made - tally.freed;
    }
    return fullest;
}
