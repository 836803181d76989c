#include "io/spool.h"

#include <stdlib.h>

bool spool_add(struct spool *spool, struct span chunk, const void *bytes, size_t size,
               struct error *error) {
    struct spool_piece piece = {chunk, spool->end, size, hash_bytes(bytes, size)};
    if (!file_write(&spool->file, spool->end, bytes, size, error) ||
        !buffer_append(&spool->pieces, &piece, sizeof piece, error))
        return false;
    spool->end += size;
    return true;
}

size_t spool_count(const struct spool *spool) {
    return spool->pieces.size / sizeof(struct spool_piece);
}

const struct spool_piece *spool_piece(const struct spool *spool, size_t index) {
    return (const struct spool_piece *)spool->pieces.bytes + index;
}

bool spool_check(const struct spool *spool, struct error *error) {
    for (size_t i = 0; i < spool_count(spool); i++) {
        const struct spool_piece *piece = spool_piece(spool, i);
        struct key hash;
        if (!file_hash(&hash, &spool->file, piece->offset, piece->size, error))
            return false;
        if (!keys_equal(hash, piece->hash))
            return fail(error, "%s is damaged; run the job again", spool->file.name);
    }
    return true;
}

void spool_close(struct spool *spool) {
    file_close(&spool->file);
    buffer_free(&spool->pieces);
    spool->end = 0;
}

struct spooled_list {
    struct spool spool;
    unsigned record_bytes;
    size_t piece;   // where the last read stopped, since reads mostly go forward
    uint64_t start; // of that piece, in the list's bytes
};

static bool read_records(void *records, void *source, uint64_t first, size_t count,
                         struct error *error) {
    struct spooled_list *list = source;
    uint64_t begin = first * list->record_bytes, end = begin + count * list->record_bytes;
    if (begin < list->start)
        list->piece = list->start = 0;
    for (uint64_t at = begin; at < end;) {
        const struct spool_piece *piece = spool_piece(&list->spool, list->piece);
        if (at >= list->start + piece->size) {
            list->start += piece->size;
            list->piece++;
            continue;
        }
        size_t size = min_u64(end, list->start + piece->size) - at;
        if (!file_read((uint8_t *)records + (at - begin), size, &list->spool.file,
                       piece->offset + at - list->start, error))
            return false;
        at += size;
    }
    return true;
}

static void close_list(void *source) {
    spool_close(&((struct spooled_list *)source)->spool);
    free(source);
}

static int compare_pieces(const void *a, const void *b) {
    const struct spool_piece *left = a, *right = b;
    return (left->chunk.begin > right->chunk.begin) - (left->chunk.begin < right->chunk.begin);
}

bool spool_become_list(struct list *list, struct spool *spool, struct error *error) {
    struct spooled_list *source = allocate(1, sizeof *source, error);
    if (!source)
        return false;
    *source = (struct spooled_list){{.file = spool->file}, list->layout.record_bytes};
    spool->file = (struct file){0};
    list->count = spool->end / list->layout.record_bytes;
    list->source = source;
    list->read = read_records;
    list->close = close_list;
    if (!buffer_append(&source->spool.pieces, spool->pieces.bytes, spool->pieces.size, error))
        return false;
    qsort(source->spool.pieces.bytes, spool_count(spool), sizeof(struct spool_piece),
          compare_pieces);
    return true;
}
