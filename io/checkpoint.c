#include "io/checkpoint.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK "lock"
#define STATE "state"
#define PREVIOUS_STATE "state.previous"
#define SPOOL_SUFFIX ".spool"

char *checkpoint_directory(const char *output, struct error *error) {
    return text_format(error, "%s" CHECKPOINT_SUFFIX, output);
}

static char *path_in(const struct checkpoint *checkpoint, const char *name, const char *suffix,
                     struct error *error) {
    return text_format(error, "%s/%s%s", checkpoint->directory, name, suffix);
}

static size_t ledger_count(const struct checkpoint *checkpoint) {
    return checkpoint->ledgers.size / sizeof(struct ledger *);
}

static struct ledger **ledgers_of(const struct checkpoint *checkpoint) {
    return (struct ledger **)checkpoint->ledgers.bytes;
}

static bool is_state(const char *name) {
    return !strcmp(name, STATE) || !strcmp(name, PREVIOUS_STATE);
}

// Anything else in the directory is the user's, and stays.
static bool is_ours(const char *name) {
    const char *suffix = name + strspn(name, "0123456789abcdef");
    return is_draft(name) || (suffix == name + 2 * sizeof(struct key) &&
                              (!strcmp(suffix, ".h5") || !strcmp(suffix, SPOOL_SUFFIX)));
}

bool checkpoint_lock(struct checkpoint *checkpoint, const char *output, struct error *error) {
    if (!(checkpoint->directory = checkpoint_directory(output, error)))
        return false;
    if (mkdir(checkpoint->directory, 0777) != 0 && errno != EEXIST) {
        bool no_room = errno == ENOSPC || errno == EDQUOT;
        error_set(error, no_room ? STATUS_FAILED : STATUS_BAD_INPUT, "cannot write %s: %s", output,
                  strerror(errno));
        return false;
    }
    char *path = path_in(checkpoint, LOCK, "", error);
    bool busy, ok = path && lock_take(&checkpoint->lock, &busy, path, error);
    free(path);
    if (!ok) {
        rmdir(checkpoint->directory);
        return false;
    }
    if (busy)
        return refuse(error, "another run is writing %s; wait for it, or name another output",
                      output);
    directory_remove_files(checkpoint->directory, is_draft, 0);
    return true;
}

bool checkpoint_check_held(const struct checkpoint *checkpoint, struct error *error) {
    return !lock_is_lost(&checkpoint->lock) ||
           fail(error, "another run has taken over %s, so this one ends; let that one finish",
                checkpoint->directory);
}

static void forget_ledgers(struct checkpoint *checkpoint) {
    for (size_t i = 0; i < ledger_count(checkpoint); i++) {
        ledger_clear(ledgers_of(checkpoint)[i]);
        free(ledgers_of(checkpoint)[i]);
    }
    buffer_free(&checkpoint->ledgers);
    key_map_free(&checkpoint->places);
}

bool checkpoint_open_spool(const struct checkpoint *checkpoint, struct ledger *ledger,
                           struct error *error) {
    if (ledger->pieces.file.name)
        return true;
    char *path = path_in(checkpoint, key_hex(ledger->key).text, SPOOL_SUFFIX, error);
    bool ok = path && file_open_writable(&ledger->pieces.file, path, error);
    free(path);
    return ok;
}

static bool check_spool(const struct checkpoint *checkpoint, struct ledger *ledger,
                        struct error *error) {
    struct spool *spool = &ledger->pieces;
    bool ok = !spool_count(spool) ||
              (checkpoint_open_spool(checkpoint, ledger, error) && spool_check(spool, error));
    file_close(&spool->file);
    return ok;
}

static bool read_state(struct checkpoint *checkpoint, const char *path, struct error *error) {
    struct file file;
    struct key job;
    bool ok = file_open(&file, path, error) &&
              checkpoint_file_read(&checkpoint->ledgers, &job, &file, error);
    file_close(&file);
    if (ok && !keys_equal(job, checkpoint->job))
        return refuse(error,
                      "%s holds unfinished work of another job, or of other input; run that job to "
                      "its end, remove the directory, or name another output",
                      checkpoint->directory);
    for (size_t i = 0; ok && i < ledger_count(checkpoint); i++)
        ok = check_spool(checkpoint, ledgers_of(checkpoint)[i], error) &&
             key_map_add(&checkpoint->places, ledgers_of(checkpoint)[i]->key, i, error);
    return ok;
}

// A damaged state is left where it is, until a save replaces it.
static bool try_state(struct checkpoint *checkpoint, const char *name, struct error *error) {
    char *path = path_in(checkpoint, name, "", error);
    if (!path)
        return false;
    bool ok = true;
    if (access(path, F_OK) == 0 && !(checkpoint->has_state = read_state(checkpoint, path, error))) {
        forget_ledgers(checkpoint);
        checkpoint->fell_back = true;
        ok = error->status != STATUS_BAD_INPUT;
    }
    free(path);
    return ok;
}

bool checkpoint_load(struct checkpoint *checkpoint, struct key job, struct error *error) {
    checkpoint->job = job;
    return try_state(checkpoint, STATE, error) &&
           (checkpoint->has_state || try_state(checkpoint, PREVIOUS_STATE, error));
}

struct ledger *checkpoint_find_ledger(const struct checkpoint *checkpoint, struct key key) {
    uint32_t place = key_map_find(&checkpoint->places, key);
    return place == NO_NODE ? NULL : ledgers_of(checkpoint)[place];
}

struct ledger *checkpoint_ledger(struct checkpoint *checkpoint, struct key key, uint64_t units,
                                 struct error *error) {
    struct ledger *ledger = checkpoint_find_ledger(checkpoint, key);
    if (ledger && ledger->units != units) {
        error_set(error, STATUS_BAD_INPUT,
                  "%s is from a release that cut this work into %s units, not %s; finish it with "
                  "that release, or remove the directory",
                  checkpoint->directory, decimal(ledger->units).text, decimal(units).text);
        return NULL;
    }
    if (ledger)
        return ledger;
    ledger = allocate(1, sizeof *ledger, error);
    if (!ledger || !buffer_append(&checkpoint->ledgers, &ledger, sizeof ledger, error)) {
        free(ledger);
        return NULL;
    }
    ledger->key = key;
    ledger->units = units;
    return key_map_add(&checkpoint->places, key, ledger_count(checkpoint) - 1, error) ? ledger
                                                                                      : NULL;
}

static bool sync_spools(const struct checkpoint *checkpoint, struct error *error) {
    for (size_t i = 0; i < ledger_count(checkpoint); i++) {
        const struct file *file = &ledgers_of(checkpoint)[i]->pieces.file;
        if (file->name && !file_sync(file, error))
            return false;
    }
    return true;
}

bool checkpoint_save(struct checkpoint *checkpoint, struct error *error) {
    struct file draft = {0};
    char *state = path_in(checkpoint, STATE, "", error);
    char *previous = path_in(checkpoint, PREVIOUS_STATE, "", error);
    bool ok = state && previous && checkpoint_check_held(checkpoint, error) &&
              sync_spools(checkpoint, error) &&
              draft_create(&draft, checkpoint->directory, error) &&
              checkpoint_file_write(&draft, checkpoint->job, ledgers_of(checkpoint),
                                    ledger_count(checkpoint), error) &&
              file_sync(&draft, error);
    // A damaged state must not take the place of the sound one before it.
    ok = ok && (checkpoint->fell_back || rename(state, previous) == 0 || errno == ENOENT ||
                fail(error, "cannot write %s: %s", previous, strerror(errno)));
    ok = ok && draft_publish(&draft, state, error);
    checkpoint->has_state |= ok;
    checkpoint->fell_back &= !ok;
    draft_discard(&draft);
    free(state);
    free(previous);
    return ok;
}

static bool holds(const struct checkpoint *checkpoint, const char *name) {
    struct error ignored;
    char *path = path_in(checkpoint, name, "", &ignored);
    bool absent = path && access(path, F_OK) != 0 && errno == ENOENT;
    free(path);
    return !absent;
}

void checkpoint_close(struct checkpoint *checkpoint, bool finished) {
    forget_ledgers(checkpoint);
    bool held = checkpoint->lock.file.name && !lock_is_lost(&checkpoint->lock);
    if (held && finished)
        directory_remove_files(checkpoint->directory, is_state, 0);
    if (held && !holds(checkpoint, STATE) && !holds(checkpoint, PREVIOUS_STATE))
        directory_remove_files(checkpoint->directory, is_ours, 0);
    lock_release(&checkpoint->lock);
    if (held)
        rmdir(checkpoint->directory); // only if that has left it empty
    free(checkpoint->directory);
    *checkpoint = (struct checkpoint){0};
}
