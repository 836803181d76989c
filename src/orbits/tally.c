#include "orbits/tally.h"

#include <string.h>

#include "base/splitmix.h"
#include "census/closed_form.h"

// A set whose columns are computed when first wanted.
struct subject {
    struct point_set set;
    unsigned m, k;
    uint32_t known; // a bit for each of `values`
    uint16_t values[COLUMN_LIMIT];
};

static void set_cell(struct subject *subject, struct cell cell) {
    subject->values[COLUMN_ORDER] = (uint16_t)cell.order;
    subject->values[COLUMN_FORM_RANK] = (uint16_t)cell.form_rank;
    subject->values[COLUMN_RANK] = (uint16_t)cell.rank;
    subject->values[COLUMN_SOLVABLE] = (uint16_t)cell.solvable;
}

static uint16_t value_of(struct subject *subject, unsigned column) {
    if (column >= CELL_COLUMNS && !(subject->known >> column & 1)) {
        subject->values[column] = (uint16_t)census_columns[column].value(&subject->set, subject->m);
        subject->known |= 1u << column;
    }
    return subject->values[column];
}

static struct histogram_key key_of(struct subject *subject, const struct orbit_query *query) {
    struct histogram_key key = {.k = (uint16_t)subject->k};
    for (unsigned i = 0; i < query->by_count; i++)
        key.values[i] = value_of(subject, query->by[i]);
    return key;
}

// Counts `count` sets that hold point 0 in the subject's cell.
static bool add_sets(struct tally *tally, struct subject *subject, u128 count,
                     struct error *error) {
    if (subject->values[COLUMN_ORDER] == 2) {
        tally->totals[subject->k][TOTAL_ORDER_TWO] += count;
        tally->totals[subject->k][TOTAL_FORM_ZERO] += subject->values[COLUMN_FORM_RANK] ? 0 : count;
    }
    const struct orbit_query *query = tally->query;
    uint64_t hash = subject->k * SPLITMIX_STEP;
    for (unsigned i = 0; i < query->by_count; i++)
        hash = (hash + value_of(subject, query->by[i])) * SPLITMIX_STEP;
    struct tally_slot *slot = &tally->slots[hash >> (64 - TALLY_SLOT_BITS)];
    unsigned difference = slot->key.k ^ subject->k;
    for (unsigned i = 0; i < query->by_count; i++)
        difference |= slot->key.values[i] ^ subject->values[query->by[i]];
    if (difference) {
        if (!histogram_add(&tally->evicted, slot->key, slot->count, error))
            return false;
        *slot = (struct tally_slot){.key = key_of(subject, query)};
    }
    slot->count += count;
    return true;
}

static bool keep_if_wanted(struct buffer *kept, const struct orbit_query *query,
                           struct subject *subject, const struct class_node *node,
                           struct error *error) {
    for (unsigned i = 0; i < query->condition_count; i++) {
        struct orbit_condition condition = query->conditions[i];
        unsigned value = value_of(subject, condition.column);
        if (value < condition.low || value > condition.high)
            return true;
    }
    struct orbit_class class = {subject->set, node->symmetries, key_of(subject, query)};
    for (unsigned span = node->span; span < 1u << query->m; span = span_after(span))
        class.stabiliser *= (1u << query->m) - span;
    if (subject->k % 2 == 0) {
        uint8_t points[MAX_POINTS] = {0};
        point_set_list(points, subject->set);
        class.set = point_set_translate(subject->set, points[0]);
    }
    return buffer_append(kept, &class, sizeof class, error);
}

// The number of sets in a class: the ways to place its span, over those that give the same set.
static u128 class_size(const struct class_node *node, unsigned m) {
    uint64_t linear = 1;
    for (unsigned span = 1; span < node->span; span *= 2)
        linear *= (1u << m) - span;
    u128 placings = node->span ? (u128)linear << m : 1;
    return node->symmetries == 1 ? placings : placings / node->symmetries;
}

static bool tally_set(struct tally *tally, struct buffer *kept, const struct class_node *node,
                      struct point_set set, unsigned k, struct error *error) {
    const struct orbit_query *query = tally->query;
    unsigned m = query->m;
    struct subject subject;
    subject.set = set, subject.m = m, subject.k = k, subject.known = 0;
    u128 sets = class_size(node, m), holding_zero = sets * k >> m;
    tally->totals[k][TOTAL_CLASSES]++;
    if (k % 2 == 0) {
        set_cell(&subject, cell_by_closed_form(&set, m, k));
        if (!add_sets(tally, &subject, holding_zero, error))
            return false;
    } else {
        // One translate in n sums to 0, and the others are all in one cell.
        unsigned sum = point_set_sum(&set);
        u128 centred = point_set_has(&set, sum) ? sets >> m : 0;
        set_cell(&subject, (struct cell){1, m, 1u << m, 1});
        if (!add_sets(tally, &subject, holding_zero - centred, error))
            return false;
        if (!centred && !query->keep)
            return true;
        subject.set = point_set_translate(set, sum);
        set_cell(&subject, cell_by_closed_form(&subject.set, m, k));
        if (!add_sets(tally, &subject, centred, error))
            return false;
    }
    return !query->keep || keep_if_wanted(kept, query, &subject, node, error);
}

bool tally_node(struct tally *tally, struct buffer *kept, const struct class_node *node,
                unsigned size, struct error *error) {
    const struct orbit_query *query = tally->query;
    unsigned rest = (1u << query->m) - size;
    if (query->sizes[size] && !tally_set(tally, kept, node, node->set, size, error))
        return false;
    return rest == size || !query->sizes[rest] ||
           tally_set(tally, kept, node, point_set_complement(node->set, query->m), rest, error);
}

bool tally_drain(struct orbit_result *result, struct tally *tally, struct error *error) {
    bool ok =
        histogram_merge(&result->cells, tally->evicted.rows.bytes, tally->evicted.rows.size, error);
    histogram_free(&tally->evicted);
    for (size_t i = 0; ok && i < LENGTH_OF(tally->slots); i++)
        ok = histogram_add(&result->cells, tally->slots[i].key, tally->slots[i].count, error);
    for (unsigned k = 1; ok && k <= 1u << tally->query->m; k++)
        for (unsigned kind = 0; ok && kind < TOTAL_KINDS; kind++)
            ok = histogram_add(&result->totals, (struct histogram_key){k, {kind}},
                               tally->totals[k][kind], error);
    memset(tally->slots, 0, sizeof tally->slots);
    memset(tally->totals, 0, sizeof tally->totals);
    return ok;
}
