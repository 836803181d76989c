#include "census/cell.h"
#include "census/certify.h"
#include "census/colex.h"
#include "census/ranges.h"
#include "support/test.h"

static struct sweep_tables *tables;

static void sweep(struct histogram *cells, struct sweep_range range, struct cpu cpu) {
    assert_ok(sweep_census(cells, tables, range, cpu, &test_error));
}

static void check_on(const struct known_census *known, struct cpu cpu) {
    struct histogram found = {0};
    sweep(&found, range_of(known), cpu);
    assert_census_equal(&found, known);
    histogram_free(&found);
}

static void check_everywhere(const struct known_census *known) {
    for (enum isa isa = ISA_PORTABLE; isa <= isa_best() && isa <= ISA_AVX2; isa++)
        check_on(known, (struct cpu){isa, isa == ISA_PORTABLE ? 1 : 3});
}

static void check_table(const struct known_census *known) {
    enum { QUICK_SIZE = 10 };
    if (known->m < 6 || (known->m == 6 && (known->k <= QUICK_SIZE || known->k > 64 - QUICK_SIZE)))
        check_everywhere(known);
}

TEST(whole_sizes_equal_the_known_tables) {
    for_each_known_table(check_table);
}

TEST(ranges_equal_the_known_ranges) {
    for_each_known_range(check_everywhere);
}

static void check_by_definition(struct sweep_range range) {
    struct known_census known = {range.m, range.k, range.begin, range.end};
    uint64_t rest = colex_set(range.begin, range.k) >> 1;
    for (uint64_t index = range.begin; index < range.end; index++) {
        rest = index > range.begin ? mask_next(rest) : rest;
        struct cell cell = cell_by_definition((struct point_set){{rest << 1 | 1}}, range.m);
        struct histogram_key key = {range.k,
                                    {cell.order, cell.form_rank, cell.rank, cell.solvable}};
        assert_ok(histogram_add(&known.cells, key, 1, &test_error));
    }
    check_on(&known, (struct cpu){isa_best(), 1});
    histogram_free(&known.cells);
}

// A few sets before number `index`, and a few from it on. Either part may be empty.
static void check_around(unsigned m, unsigned k, uint64_t index, uint64_t *seed) {
    enum { REACH = 24 };
    uint64_t total = colex_choose((1u << m) - 1, k - 1);
    uint64_t begin = index - min_u64(index, random_below(seed, 3) ? random_below(seed, REACH) : 0);
    uint64_t end = min_u64(total, index + (random_below(seed, 3) ? random_below(seed, REACH) : 0));
    if (begin < end)
        check_by_definition((struct sweep_range){m, k, begin, end});
}

TEST(every_size_of_the_smallest_spaces_follows_the_definition) {
    for (unsigned m = 2; m <= 3; m++)
        for (unsigned k = 1; k <= 1u << m; k++)
            check_by_definition(range_of(&(struct known_census){m, k}));
}

TEST(cuts_at_the_ends_of_the_index_and_of_buckets_follow_the_definition) {
    uint64_t seed = 1;
    for (unsigned m = 4; m <= 6; m++)
        for (unsigned k = 1; k <= 1u << m; k++) {
            uint64_t total = colex_choose((1u << m) - 1, k - 1);
            check_around(m, k, 0, &seed);
            check_around(m, k, total, &seed);
            for (unsigned cleared = 1; cleared < MASK_POINTS; cleared += cleared == 1 ? 15 : 16) {
                uint64_t set = colex_set(random_below(&seed, total), k);
                check_around(m, k, sets_below(set >> cleared << cleared, k), &seed);
            }
        }
}

// The points where a random polynomial is 1, moved to hold point 0. Degree 3 gives form 0.
static uint64_t random_support(uint64_t *seed, unsigned degree, unsigned terms) {
    uint64_t set = 0;
    while (terms--) {
        uint64_t product = ~0ull;
        for (unsigned factor = 0; factor < degree; factor++) {
            uint64_t affine = -random_below(seed, 2);
            for (unsigned i = 0; i < MASK_DIMENSION; i++)
                affine ^= mask_coordinate(i) & -random_below(seed, 2);
            product &= affine;
        }
        set ^= product;
    }
    return set ? mask_translate(set, lowest_one(set)) : 1;
}

// A random range almost never holds a set of form rank 0 or 2, or one with a period.
TEST(planted_rare_sets_follow_the_definition) {
    uint64_t seed = 2;
    for (unsigned round = 0; round < 4000; round++) {
        uint64_t set = random_support(&seed, 1 + round % 4, 1 + random_below(&seed, 6));
        if (round % 3 == 1)
            set ^= random_support(&seed, 4, 1);
        if (round % 7 == 0) {
            set = (set & splitmix_next(&seed)) | 1;
            set |= mask_translate(set, random_below(&seed, MASK_POINTS));
        }
        unsigned k = count_ones(set | 1);
        uint64_t index = sets_below(set & ~1ull, k);
        assert_int_equal(colex_set(index, k), set | 1);
        check_by_definition((struct sweep_range){MASK_DIMENSION, k, index, index + 1});
    }
}

// Sums the range's pieces that share all points from `step` up. Each is swept by a simpler path
// than the whole: quarters one at a time, or halves by their quarters.
static void check_by_pieces(struct sweep_range range, unsigned step) {
    struct known_census known = {range.m, range.k, range.begin, range.end};
    for (struct sweep_range piece = range; piece.begin < range.end; piece.begin = piece.end) {
        uint64_t bound = (colex_set(piece.begin, range.k) | mask_first(step)) + 1;
        piece.end = bound ? min_u64(sets_below(bound, range.k), range.end) : range.end;
        sweep(&known.cells, piece, (struct cpu){ISA_PORTABLE, 1});
    }
    check_everywhere(&known);
    histogram_free(&known.cells);
}

TEST(whole_quarters_equal_their_sets_one_at_a_time) {
    uint64_t seed = 3;
    for (unsigned k = 3; k < MASK_POINTS; k++) {
        struct sweep_range range = random_long_range(&seed, k, 1);
        range.begin += random_below(&seed, range.end - range.begin);
        range.end = min_u64(range.end, range.begin + 3000 * min_u64(k, MASK_POINTS - k));
        check_by_pieces(range, QUARTER_POINTS - 1);
    }
}

TEST(whole_halves_equal_their_quarters) {
    uint64_t seed = 4;
    for (unsigned k = 2; k < MASK_POINTS; k++)
        check_by_pieces(random_long_range(&seed, k, 12), HALF_POINTS);
    // Low ranges are rich in rare sets.
    for (unsigned k = 16; k <= 22; k += 3)
        check_by_pieces((struct sweep_range){6, k, 0, sets_below(256ull << HALF_POINTS, k)},
                        HALF_POINTS);
}

TEST(certification_notices_a_lost_or_moved_subset) {
    static const struct {
        struct histogram_key from, to;
        const char *words;
    } faults[] = {
        {{8, {1, 5, 16, 0}}, {9, {1, 5, 16, 0}}, "subsets, but"},
        {{8, {1, 5, 16, 0}}, {8, {2, 4, 12, 1}}, "of order 2"},
        {{8, {2, 0, 4, 1}}, {8, {2, 4, 12, 1}}, "of form rank 0"},
    };
    for (size_t i = 0; i < LENGTH_OF(faults); i++) {
        struct histogram cells = {0};
        sweep(&cells, range_of(&(struct known_census){5, 8}), (struct cpu){ISA_PORTABLE, 1});
        assert_ok(census_certify(&cells, 5, 8, &test_error));
        struct histogram_row *rows = (struct histogram_row *)cells.rows.bytes;
        for (size_t row = 0; row < histogram_length(&cells); row++)
            rows[row].count -= memcmp(&rows[row].key, &faults[i].from, sizeof faults[i].from) == 0;
        assert_ok(histogram_add(&cells, faults[i].to, 1, &test_error));
        assert_fails(census_certify(&cells, 5, 8, &test_error), STATUS_FAILED, faults[i].words);
        histogram_free(&cells);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_sizes_equal_the_known_tables),
        cmocka_unit_test(ranges_equal_the_known_ranges),
        cmocka_unit_test(every_size_of_the_smallest_spaces_follows_the_definition),
        cmocka_unit_test(cuts_at_the_ends_of_the_index_and_of_buckets_follow_the_definition),
        cmocka_unit_test(planted_rare_sets_follow_the_definition),
        cmocka_unit_test(whole_quarters_equal_their_sets_one_at_a_time),
        cmocka_unit_test(whole_halves_equal_their_quarters),
        cmocka_unit_test(certification_notices_a_lost_or_moved_subset),
    };
    tables = sweep_tables_build(&test_error);
    int failures = tables ? cmocka_run_group_tests(tests, NULL, NULL) : 1;
    free(tables);
    return failures;
}
