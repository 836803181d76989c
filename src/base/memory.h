// Allocation that reports failure as an error. Everything here is released with free().
#pragma once

#include "base/error.h"

BEGIN_C

// `count` items of `size` bytes, zeroed. Never NULL on success, even for no items.
MUST_CHECK void *allocate(size_t count, size_t size, struct error *error);

// Bulk data: not zeroed, aligned to a cache line, and on huge pages when large.
MUST_CHECK void *allocate_bulk(size_t bytes, struct error *error);

// A growing run of bytes. All zero is empty.
struct buffer {
    uint8_t *bytes;
    size_t size, capacity;
};

// Adds `size` unset bytes at the end and returns them. Earlier bytes may move.
MUST_CHECK void *buffer_extend(struct buffer *buffer, size_t size, struct error *error);
MUST_CHECK bool buffer_append(struct buffer *buffer, const void *bytes, size_t size,
                              struct error *error);
// Appends a string with its final 0.
MUST_CHECK bool buffer_append_string(struct buffer *buffer, const char *string,
                                     struct error *error);
void buffer_free(struct buffer *buffer);

END_C
