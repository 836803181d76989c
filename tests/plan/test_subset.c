#include "plan/subset.h"
#include "support/test.h"

static bool admit_all(void *context UNUSED, size_t item UNUSED) {
    return true;
}

struct selection_case {
    size_t count;
    double (*cost)(size_t item);
    size_t conflicts[2][2], conflict_count;
    size_t dropped[2], dropped_count;
};

static double by_index(size_t item) {
    return (double)item;
}

static double middle_first(size_t item) {
    return (double)((item + 2) % 3);
}

static double two_cheap(size_t item) {
    return item == 255 ? 1 : item == 1 ? 2 : 10;
}

TEST(known_selections) {
    const struct selection_case cases[] = {
        {3, middle_first},
        {4, by_index, {{0, 1}}, 1, {1}, 1},
        {257, by_index, {{255, 256}, {0, 1}}, 2, {1, 256}, 2},
        {257, two_cheap, {{255, 1}}, 1, {1}, 1},
        {257, two_cheap, {{1, 255}}, 1, {1}, 1},
    };
    for (const struct selection_case *known = cases; known < cases + LENGTH_OF(cases); known++) {
        struct contest contest;
        assert_ok(contest_create(&contest, known->count, &test_error));
        for (size_t i = 0; i < known->count; i++)
            contest.costs[i] = known->cost(i);
        for (size_t i = 0; i < known->conflict_count; i++)
            contest_add_conflict(&contest, known->conflicts[i][0], known->conflicts[i][1]);
        assert_ok(contest_select(&contest, admit_all, NULL, &test_error));
        assert_int_equal(bitset_count(contest.kept), known->count - known->dropped_count);
        for (size_t i = 0; i < known->dropped_count; i++)
            assert_false(bitset_has(contest.kept, known->dropped[i]));
        contest_free(&contest);
    }
}

// Each item weighs its index modulo 7.
static bool admit_within_budget(void *context, size_t item) {
    size_t *left = context;
    if (item % 7 > *left)
        return false;
    *left -= item % 7;
    return true;
}

// The rule as it is stated, on a plain matrix.
static void select_plainly(bool *kept, const bool *conflicts, const double *costs, size_t count,
                           size_t budget) {
    size_t *degrees = calloc(count + 1, sizeof *degrees);
    bool *seen = calloc(count + 1, 1);
    for (size_t cell = 0; cell < count * count; cell++)
        degrees[cell / count] += conflicts[cell];
    for (size_t turn = 0; turn < count; turn++) {
        size_t best = count;
        for (size_t i = 0; i < count; i++)
            if (!seen[i] && (best == count || costs[i] < costs[best] ||
                             (costs[i] == costs[best] && degrees[i] < degrees[best])))
                best = i;
        bool clear = seen[best] = true;
        for (size_t i = 0; i < count; i++)
            clear &= !(kept[i] && conflicts[best * count + i]);
        kept[best] = clear && admit_within_budget(&budget, best);
    }
    free(degrees);
    free(seen);
}

TEST(selection_follows_the_rule_at_every_size) {
    const size_t counts[] = {0, 1, 2, 63, 64, 65, 128, 257, 1000, 4097};
    for (uint64_t seed = 0, trial = 0; trial < LENGTH_OF(counts); trial++) {
        size_t count = counts[trial], budget = count;
        bool *conflicts = calloc(count * count + 1, 1), *kept = calloc(count + 1, 1);
        struct contest contest;
        assert_ok(contest_create(&contest, count, &test_error));
        for (size_t i = 0; i < 2 * count; i++) {
            size_t a = random_below(&seed, count), b = random_below(&seed, count);
            contest.costs[a] = (double)random_below(&seed, 4);
            contest_add_conflict(&contest, a, b);
            conflicts[a * count + b] = conflicts[b * count + a] = a != b;
        }
        select_plainly(kept, conflicts, contest.costs, count, budget);
        assert_ok(contest_select(&contest, admit_within_budget, &budget, &test_error));
        for (size_t i = 0; i < count; i++)
            if (bitset_has(contest.kept, i) != kept[i])
                fail_msg("item %zu of %zu", i, count);
        contest_free(&contest);
        free(conflicts);
        free(kept);
    }
}

TEST(bitsets_agree_with_arrays) {
    enum { SIZE = 4200 };
    struct bitset *sets = bitsets_create(2, SIZE, &test_error);
    assert_ok(sets);
    bool expected[SIZE];
    uint64_t seed = 1;
    for (size_t i = 0; i < SIZE; i++) {
        bool selected = random_below(&seed, 40) == 0, dead = random_below(&seed, 2);
        if (selected)
            bitset_add(sets[0], i);
        if (dead)
            bitset_add(sets[1], i);
        expected[i] = selected && !dead;
    }
    bitset_drop_all(sets[0], sets[1]);
    for (size_t from = 0; from < SIZE; from++) {
        size_t limit = from + random_below(&seed, SIZE - from + 1), next = from;
        while (next < limit && !expected[next])
            next++;
        assert_int_equal(bitset_next(sets[0], from, limit), next);
    }
    free(sets);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_selections),
        cmocka_unit_test(selection_follows_the_rule_at_every_size),
        cmocka_unit_test(bitsets_agree_with_arrays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
