// What a checkpoint holds. Tables are small, and their ledgers are always saved. A matrix, or the
// finished part of one, is saved when that costs less than making it again.
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "io/entry.h"
#include "run/parts.h"

static const double FILE_SECONDS = 0.02, DISK_BYTES_A_SECOND = 250e6;
static const double HURRIED_SECONDS = 0.5;
enum { PIECE_BYTES = 64 << 20 };

struct saver {
    struct run *run;
    bool hurried;
    double started_at;
    bool complete; // no value has been left out that rests on others
};

static bool is_worth_saving(const struct saver *saver, uint64_t bytes, double seconds_to_redo) {
    double seconds = FILE_SECONDS + (double)bytes / DISK_BYTES_A_SECOND;
    return seconds < seconds_to_redo &&
           (!saver->hurried || clock_seconds() - saver->started_at + seconds < HURRIED_SECONDS);
}

static bool save_entry(struct run *run, uint32_t node, struct error *error) {
    if (!run_write_entry(run, node, run->checkpoint.directory, error))
        return false;
    bitset_add(*run->saved, node);
    struct ledger *blocks =
        checkpoint_find_ledger(&run->checkpoint, run->plan->decisions[node].key);
    if (blocks)
        ledger_clear(blocks);
    return true;
}

static bool is_alive(const struct value *value) {
    return value->host || value->device || value->disk.file;
}

// While a step runs, the GPU and any input that it overwrites are not ours to read.
static bool is_readable(const struct run *run, uint32_t node) {
    return !run->wave_length ||
           (!run->values[node].device && run->plan->steps[run->wave_first].overwrites != node);
}

static bool save_values(struct saver *saver, struct error *error) {
    struct run *run = saver->run;
    for (size_t i = 0; i < run->plan->member_count; i++) {
        uint32_t node = run->plan->members[i];
        const struct value *value = &run->values[node];
        if (!is_alive(value) || value->unsaved_seconds == 0)
            continue;
        if (!is_readable(run, node) ||
            !is_worth_saving(saver, shape_bytes(value->shape), value->unsaved_seconds))
            saver->complete &= run->plan->decisions[node].input_count == 0;
        else if (!save_entry(run, node, error))
            return false;
    }
    return true;
}

// Once all that is alive is saved, nothing can need the entries of what is not.
static void drop_old_entries(struct run *run) {
    struct bitset saved = *run->saved;
    for (size_t node = 0; (node = bitset_next(saved, node, saved.size)) < saved.size; node++) {
        struct error ignored;
        if (is_alive(&run->values[node]))
            continue;
        char *path =
            entry_path(run->checkpoint.directory, run->plan->decisions[node].key, &ignored);
        if (path && unlink(path) == 0)
            bitset_drop(saved, node);
        free(path);
    }
}

static bool save_span(struct ledger *kept, const struct assignment *assignment, struct span span,
                      struct error *error) {
    const struct value *output = assignment->outputs[0];
    struct staging staging = {0};
    bool ok = true;
    for (struct span chunk;
         ok && (chunk = span_set_first_gap(&kept->done, span), span_length(chunk));) {
        struct block block = task_footprint(assignment->task, &chunk).output;
        while (span_length(chunk) > 1 && block_bytes(output->shape.field, block) > PIECE_BYTES) {
            chunk.end -= span_length(chunk) / 2;
            block = task_footprint(assignment->task, &chunk).output;
        }
        struct matrix matrix;
        ok = value_gather(&matrix, output, block, &staging, error) &&
             spool_add(&kept->pieces, chunk, matrix.bytes, matrix.rows * matrix.stride, error) &&
             span_set_add(&kept->done, chunk, error);
    }
    staging_free(&staging);
    return ok;
}

static bool save_blocks(struct saver *saver, size_t index, struct error *error) {
    struct run *run = saver->run;
    const struct assignment *assignment = &run->assignments[index];
    const struct task *task = assignment->task;
    const struct ledger *ledger = assignment->ledger;
    if (assignment->output_count != 1 || assignment->whole || task->result.bounds_only ||
        !ledger->done.count)
        return true;
    struct key key = run->plan->decisions[run->steps[index].launch.outputs[0]].key;
    struct ledger *kept = checkpoint_find_ledger(&run->checkpoint, key);
    double units = (double)(span_set_size(&ledger->done) - (kept ? span_set_size(&kept->done) : 0));
    if (!is_worth_saving(
            saver, (uint64_t)(units / (double)task->units * (double)shape_bytes(task->result)),
            ledger->seconds - (kept ? kept->seconds : 0)))
        return true;
    bool ok = (kept = checkpoint_ledger(&run->checkpoint, key, task->units, error)) &&
              checkpoint_open_spool(&run->checkpoint, kept, error);
    for (size_t i = 0; ok && i < ledger->done.count; i++)
        ok = save_span(kept, assignment, ledger->done.spans[i], error);
    if (ok)
        kept->seconds = ledger->seconds;
    return ok;
}

bool run_save(struct run *run, bool hurried, struct error *error) {
    struct saver saver = {run, hurried, clock_seconds(), .complete = true};
    bool ok = true;
    for (size_t i = 0; ok && i < run->wave_length; i++)
        ok = save_blocks(&saver, i, error);
    // The state goes first, since a kill may follow a stop at any moment.
    ok = ok && checkpoint_save(&run->checkpoint, error) && save_values(&saver, error);
    if (ok && saver.complete)
        drop_old_entries(run);
    run->saved_at = clock_seconds();
    return ok;
}

bool run_save_if_costly(struct run *run, uint32_t node, struct error *error) {
    const struct value *value = &run->values[node];
    return !run->output || value->unsaved_seconds < run->options.checkpoint_seconds ||
           !is_worth_saving(&(struct saver){run}, shape_bytes(value->shape),
                            value->unsaved_seconds) ||
           (checkpoint_save(&run->checkpoint, error) && save_entry(run, node, error));
}

bool run_restore_blocks(struct run *run, size_t index_in_wave, struct error *error) {
    const struct assignment *assignment = &run->assignments[index_in_wave];
    struct value *output = assignment->outputs[0];
    struct ledger *kept = checkpoint_find_ledger(
        &run->checkpoint, run->plan->decisions[run->steps[index_in_wave].launch.outputs[0]].key);
    if (!kept || assignment->output_count != 1 || !spool_count(&kept->pieces))
        return true;
    struct staging staging = {0};
    bool ok = checkpoint_ledger(&run->checkpoint, kept->key, assignment->task->units, error) &&
              checkpoint_open_spool(&run->checkpoint, kept, error);
    for (size_t i = 0; ok && i < spool_count(&kept->pieces); i++) {
        const struct spool_piece *piece = spool_piece(&kept->pieces, i);
        struct span chunk = piece->chunk;
        struct block block = task_footprint(assignment->task, &chunk).output;
        struct matrix matrix;
        ok = value_place(&matrix, output, block, &staging, error) &&
             file_read(matrix.bytes, matrix.rows * matrix.stride, &kept->pieces.file, piece->offset,
                       error) &&
             value_put(output, block, matrix, error) &&
             span_set_add(&assignment->ledger->done, chunk, error);
    }
    assignment->ledger->seconds = kept->seconds;
    staging_free(&staging);
    return ok;
}
