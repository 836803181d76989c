#include "io/checkpoint_file.h"

#include <stdlib.h>

static const char MAGIC[8] = "gf2flowC";

// These go to the file as they are in memory.
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stored numbers are little-endian");
_Static_assert(sizeof(struct span) == 16 && sizeof(struct spool_piece) == 48, "no padding");

struct file_head {
    char magic[8];
    uint64_t version;
    struct key job;
};

struct ledger_head {
    struct key key;
    uint64_t units;
    double seconds;
    uint64_t span_count, piece_count, total_bytes;
};

void ledger_clear(struct ledger *ledger) {
    span_set_free(&ledger->done);
    buffer_free(&ledger->total);
    spool_close(&ledger->pieces);
    ledger->seconds = 0;
}

static bool append_ledger(struct buffer *bytes, const struct ledger *ledger, struct error *error) {
    struct ledger_head head = {.key = ledger->key,
                               .units = ledger->units,
                               .seconds = ledger->seconds,
                               .span_count = ledger->done.count,
                               .piece_count = spool_count(&ledger->pieces),
                               .total_bytes = ledger->total.size};
    return buffer_append(bytes, &head, sizeof head, error) &&
           buffer_append(bytes, ledger->done.spans, head.span_count * sizeof(struct span), error) &&
           buffer_append(bytes, ledger->pieces.pieces.bytes, ledger->pieces.pieces.size, error) &&
           buffer_append(bytes, ledger->total.bytes, ledger->total.size, error);
}

bool checkpoint_file_write(const struct file *file, struct key job, struct ledger *const *ledgers,
                           size_t count, struct error *error) {
    struct file_head head = {.version = CHECKPOINT_FORMAT_VERSION, .job = job};
    memcpy(head.magic, MAGIC, sizeof MAGIC);
    struct buffer bytes = {0};
    bool ok = buffer_append(&bytes, &head, sizeof head, error);
    for (size_t i = 0; ok && i < count; i++)
        ok = !ledgers[i]->done.count || append_ledger(&bytes, ledgers[i], error);
    ok = ok && file_write(file, 0, bytes.bytes, bytes.size, error) && file_seal(file, error);
    buffer_free(&bytes);
    return ok;
}

struct cursor {
    const struct file *file;
    uint64_t at, end;
};

static bool check_left(const struct cursor *cursor, uint64_t count, size_t size,
                       struct error *error) {
    return count <= (cursor->end - cursor->at) / size ||
           fail(error, "%s is damaged", cursor->file->name);
}

static bool take(void *bytes, size_t size, struct cursor *cursor, struct error *error) {
    if (!check_left(cursor, size, 1, error))
        return false;
    cursor->at += size;
    return file_read(bytes, size, cursor->file, cursor->at - size, error);
}

static bool take_many(struct buffer *buffer, uint64_t count, size_t size, struct cursor *cursor,
                      struct error *error) {
    return check_left(cursor, count, size, error) && buffer_extend(buffer, count * size, error) &&
           take(buffer->bytes, count * size, cursor, error);
}

static bool take_ledger(struct ledger *ledger, struct cursor *cursor, struct error *error) {
    struct ledger_head head;
    if (!take(&head, sizeof head, cursor, error))
        return false;
    ledger->key = head.key;
    ledger->units = head.units;
    ledger->seconds = head.seconds;
    for (uint64_t i = 0; i < head.span_count; i++) {
        struct span span;
        if (!take(&span, sizeof span, cursor, error) || !span_set_add(&ledger->done, span, error))
            return false;
    }
    struct spool *spool = &ledger->pieces;
    if (!take_many(&spool->pieces, head.piece_count, sizeof(struct spool_piece), cursor, error))
        return false;
    for (size_t i = 0; i < head.piece_count; i++)
        spool->end += spool_piece(spool, i)->size;
    return take_many(&ledger->total, head.total_bytes, 1, cursor, error);
}

bool checkpoint_file_read(struct buffer *ledgers, struct key *job, const struct file *file,
                          struct error *error) {
    struct cursor cursor = {.file = file};
    struct file_head head;
    if (!file_check_seal(file, error) || !file_size(&cursor.end, file, error))
        return false;
    cursor.end -= sizeof(struct key);
    if (!take(&head, sizeof head, &cursor, error))
        return false;
    if (memcmp(head.magic, MAGIC, sizeof MAGIC) != 0 || head.version > CHECKPOINT_FORMAT_VERSION)
        return refuse(error, "%s is from a later release of gf2flow; upgrade to resume from it",
                      file->name);
    *job = head.job;
    while (cursor.at < cursor.end) {
        struct ledger *ledger = allocate(1, sizeof *ledger, error);
        if (!ledger || !buffer_append(ledgers, &ledger, sizeof ledger, error)) {
            free(ledger);
            return false;
        }
        if (!take_ledger(ledger, &cursor, error))
            return false;
    }
    return true;
}
