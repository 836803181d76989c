#include "census/cell.h"

// A subspace of F_2^256. Each row has a pivot bit that no later row has.
struct span {
    struct point_set rows[MAX_POINTS];
    uint8_t pivots[MAX_POINTS];
    unsigned rank;
};

// Adds a vector, and returns whether it was outside the span.
static bool span_add(struct span *span, struct point_set vector) {
    for (unsigned i = 0; i < span->rank; i++)
        if (point_set_has(&vector, span->pivots[i]))
            vector = point_set_xor(vector, span->rows[i]);
    for (unsigned i = 0; i < POINT_SET_WORDS; i++)
        if (vector.words[i]) {
            span->pivots[span->rank] = (uint8_t)(i * MASK_POINTS + lowest_one(vector.words[i]));
            span->rows[span->rank++] = vector;
            return true;
        }
    return false;
}

static unsigned form_rank(const uint8_t *points, unsigned size, unsigned m) {
    struct span span;
    span.rank = 0;
    for (unsigned i = 0; i < m; i++) {
        struct point_set row = {0};
        for (unsigned p = 0; p < size; p++)
            if (points[p] >> i & 1)
                row.words[0] ^= points[p] & ~(1u << i);
        span_add(&span, row);
    }
    return span.rank;
}

struct cell cell_by_definition(struct point_set set, unsigned m) {
    uint8_t points[MAX_POINTS];
    unsigned size = point_set_list(points, set), sum = 0;
    for (unsigned p = 0; p < size; p++)
        sum ^= points[p];

    struct span span;
    span.rank = 0;
    struct point_set target = {0};
    for (unsigned shift = 0; shift < 1u << m; shift++) {
        struct point_set row = point_set_translate(set, shift);
        span_add(&span, row);
        if (point_set_size(point_set_and(row, set)) & 2)
            point_set_toggle(&target, shift);
    }
    struct cell cell = {.order = sum ? 1 : 2, .rank = span.rank};
    cell.form_rank = sum ? m : form_rank(points, size, m);
    cell.solvable = !span_add(&span, target); // the matrix is symmetric
    return cell;
}
