#include "plan/subset.h"

#include <stdlib.h>

bool contest_create(struct contest *contest, size_t count, struct error *error) {
    *contest = (struct contest){count, allocate(count, sizeof(double), error),
                                bitsets_create(count + 1, count, error)};
    if (!contest->costs || !contest->conflicts)
        return false;
    contest->kept = contest->conflicts[count];
    return true;
}

void contest_free(struct contest *contest) {
    free(contest->costs);
    free(contest->conflicts);
}

void contest_add_conflict(struct contest *contest, size_t a, size_t b) {
    bitset_add(contest->conflicts[a], b);
    bitset_add(contest->conflicts[b], a);
}

struct entrant {
    double cost;
    size_t conflicts, index;
};

static int compare_entrants(const void *left, const void *right) {
    const struct entrant *a = left, *b = right;
    if (a->cost != b->cost)
        return a->cost < b->cost ? -1 : 1;
    if (a->conflicts != b->conflicts)
        return a->conflicts < b->conflicts ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

bool contest_select(struct contest *contest, bool (*admit)(void *context, size_t item),
                    void *context, struct error *error) {
    struct entrant *entrants = allocate(contest->count, sizeof *entrants, error);
    if (!entrants)
        return false;
    // Until its turn, an item is in `kept` if nothing kept so far rules it out.
    for (size_t i = 0; i < contest->count; i++) {
        bitset_drop(contest->conflicts[i], i);
        entrants[i] = (struct entrant){contest->costs[i], bitset_count(contest->conflicts[i]), i};
        bitset_add(contest->kept, i);
    }
    qsort(entrants, contest->count, sizeof *entrants, compare_entrants);
    for (size_t i = 0; i < contest->count; i++) {
        size_t item = entrants[i].index;
        if (bitset_has(contest->kept, item) && admit(context, item))
            bitset_drop_all(contest->kept, contest->conflicts[item]);
        else
            bitset_drop(contest->kept, item);
    }
    free(entrants);
    return true;
}
