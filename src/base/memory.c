#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

static void *checked(void *memory, double bytes, struct error *error) {
    if (!memory)
        error_set(error, STATUS_FAILED, "out of memory, asking for %.0f bytes", bytes);
    return memory;
}

void *allocate(size_t count, size_t size, struct error *error) {
    return checked(calloc(count ? count : 1, size ? size : 1), (double)count * (double)size, error);
}

void *allocate_bulk(size_t bytes, struct error *error) {
    bool huge = bytes >= HUGE_PAGE;
    void *memory = NULL;
    if (posix_memalign(&memory, huge ? HUGE_PAGE : CACHE_LINE, bytes ? bytes : 1) != 0)
        return checked(NULL, (double)bytes, error);
    if (huge)
        madvise(memory, bytes, MADV_HUGEPAGE); // only advice, so failure is harmless
    return memory;
}

void *buffer_extend(struct buffer *buffer, size_t size, struct error *error) {
    if (!buffer->bytes || size > buffer->capacity - buffer->size) {
        size_t capacity = max_u64(buffer->size + size, max_u64(2 * buffer->capacity, CACHE_LINE));
        uint8_t *bytes = checked(realloc(buffer->bytes, capacity), (double)capacity, error);
        if (!bytes)
            return NULL;
        buffer->bytes = bytes;
        buffer->capacity = capacity;
    }
    buffer->size += size;
    return buffer->bytes + buffer->size - size;
}

bool buffer_append(struct buffer *buffer, const void *bytes, size_t size, struct error *error) {
    void *end = buffer_extend(buffer, size, error);
    if (end && size)
        memcpy(end, bytes, size);
    return end != NULL;
}

bool buffer_append_string(struct buffer *buffer, const char *string, struct error *error) {
    return buffer_append(buffer, string, strlen(string) + 1, error);
}

void buffer_free(struct buffer *buffer) {
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}
