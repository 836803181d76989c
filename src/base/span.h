// Intervals of whole numbers, and sets made of them.
#pragma once

#include "base/memory.h"

BEGIN_C

struct span {
    uint64_t begin, end; // `end` is excluded
};

static inline uint64_t span_length(struct span span) {
    return span.end - span.begin;
}

// Ascending spans that neither touch nor overlap. All zero is the empty set.
struct span_set {
    struct span *spans;
    size_t count, capacity;
};

// Quickest when spans come in ascending order.
MUST_CHECK bool span_set_add(struct span_set *set, struct span span, struct error *error);
uint64_t span_set_size(const struct span_set *set);
// The first run of `within` that the set lacks. It is empty if the set has it all.
struct span span_set_first_gap(const struct span_set *set, struct span within);
void span_set_free(struct span_set *set);

END_C
