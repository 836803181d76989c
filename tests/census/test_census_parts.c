#include <ctype.h>

#include "census/cell.h"
#include "census/counting.h"
#include "census/known.h"
#include "support/test.h"

TEST(translation_adds_the_shift_to_every_point) {
    uint64_t seed = 1;
    for (unsigned shift = 0; shift < MAX_POINTS; shift++) {
        struct point_set set;
        for (unsigned i = 0; i < POINT_SET_WORDS; i++)
            set.words[i] = splitmix_next(&seed);
        struct point_set moved = point_set_translate(set, shift);
        for (unsigned x = 0; x < MAX_POINTS; x++)
            assert_int_equal(point_set_has(&moved, x ^ shift), point_set_has(&set, x));
    }
}

static void check_by_definition(const struct known_census *known) {
    if (known->m > 4 && known->k > (known->m == 5 ? 4 : 3))
        return;
    if (known->m > MASK_DIMENSION)
        return;
    struct histogram found = {0};
    u128 total;
    assert_true(count_subsets(&total, (1u << known->m) - 1, known->k - 1));
    for (uint64_t rest = mask_first(known->k - 1); total--; rest = total ? mask_next(rest) : 0) {
        struct cell cell = cell_by_definition((struct point_set){{rest << 1 | 1}}, known->m);
        struct histogram_key key = {known->k,
                                    {cell.order, cell.form_rank, cell.rank, cell.solvable}};
        assert_ok(histogram_add(&found, key, 1, &test_error));
    }
    assert_census_equal(&found, known);
    histogram_free(&found);
}

TEST(the_definition_gives_the_known_small_tables) {
    for_each_known_table(check_by_definition);
}

TEST(a_subspace_has_one_independent_row_for_each_coset) {
    struct point_set subspace = {{1, 1, 1, 1}};
    struct cell cell = cell_by_definition(subspace, MAX_DIMENSION);
    assert_memory_equal(&cell, (&(struct cell){2, 2, MAX_POINTS / 4, 1}), sizeof cell);
}

TEST(binomials_follow_pascal_until_they_overflow) {
    for (unsigned n = 1; n <= MAX_POINTS; n++)
        for (unsigned k = 1; k <= n + 1; k++) {
            u128 left, right, sum = 0, count;
            bool fits = count_subsets(&left, n - 1, k - 1) && count_subsets(&right, n - 1, k) &&
                        !__builtin_add_overflow(left, right, &sum);
            assert_int_equal(count_subsets(&count, n, k), fits);
            assert_true(!fits || count == sum);
        }
}

static void check_moments(const struct known_census *known) {
    u128 totals[3] = {0}, count;
    for (size_t i = 0; i < histogram_length(&known->cells); i++) {
        struct histogram_row row = histogram_rows(&known->cells)[i];
        totals[1] += row.key.values[0] == 2 ? row.count : 0;
        totals[2] += row.key.values[1] == 0 ? row.count : 0;
    }
    for (unsigned degree = 1; degree <= 2; degree++)
        if (!count_vanishing_moments(&count, known->m, degree, known->k) || count != totals[degree])
            fail_msg("m = %u, k = %u, degree %u", known->m, known->k, degree);
}

TEST(macwilliams_gives_the_totals_of_the_known_tables) {
    for_each_known_table(check_moments);
}

TEST(macwilliams_gives_the_published_weights) {
    for (unsigned m = 5; m <= 7; m++)
        for (unsigned degree = 1; degree <= 2; degree++) {
            char line[256];
            snprintf(line, sizeof line, "published/rm-%u-%u.tsv", m - 1 - degree, m);
            FILE *file = fopen(vector_path(line), "r");
            assert_non_null(file);
            unsigned checked = 0;
            while (fgets(line, sizeof line, file)) {
                if (!isdigit((unsigned char)line[0]))
                    continue;
                char *text = line;
                u128 count;
                assert_true(count_reed_muller_words(&count, m, degree, read_count(&text)));
                assert_true(count == read_count(&text));
                checked++;
            }
            fclose(file);
            assert_true(checked > 0);
        }
}

// The extended Hamming code has (C(n, k) + (n - 1) C(n / 2, k / 2)) / n words for k = 0 mod 4.
TEST(macwilliams_sums_may_pass_128_bits) {
    u128 words = 0, subsets = 0, paired = 0;
    assert_true(count_subsets(&subsets, 256, 24) && count_subsets(&paired, 128, 12));
    assert_true(count_reed_muller_words(&words, 8, 1, 24));
    assert_true(words == (subsets + 255 * paired) / 256);
    assert_true(count_reed_muller_words(&words, 8, 2, 8));
    assert_int_equal(words, 32 * 97155); // the flats of dimension 3
    assert_true(count_reed_muller_words(&words, 8, 2, 256 - 32));
    assert_true(words >> 96 && !(words >> 102)); // about C(256, 32) / 2^36
    assert_false(count_reed_muller_words(&words, 8, 2, 128));
}

TEST(a_histogram_sorts_merges_and_refuses_overflow) {
    struct histogram a = {0}, b = {0};
    for (unsigned i = 0; i < 300; i++) {
        struct histogram_key key = {i * 7 % 3, {[MAX_COLUMNS - 1] = i * 13 % 100}};
        assert_ok(histogram_add(&a, key, (u128)1 << 100, &test_error));
    }
    assert_ok(histogram_add(&a, (struct histogram_key){9}, 0, &test_error));
    for (unsigned i = 0; i < 2; i++)
        assert_ok(histogram_merge(&b, a.rows.bytes, a.rows.size, &test_error));
    assert_int_equal(histogram_length(&b), 300);
    for (unsigned i = 0; i < 300; i++) {
        struct histogram_row row = histogram_rows(&b)[i];
        assert_int_equal(row.key.k * 100 + row.key.values[MAX_COLUMNS - 1], i);
        assert_true(row.count == (u128)1 << 101);
    }
    assert_fails(histogram_add(&b, (struct histogram_key){0}, ~(u128)0, &test_error), STATUS_FAILED,
                 "128 bits");
    assert_fails(histogram_merge(&b, a.rows.bytes, 1, &test_error), STATUS_FAILED, "not the rows");
    histogram_free(&a);
    histogram_free(&b);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(translation_adds_the_shift_to_every_point),
        cmocka_unit_test(the_definition_gives_the_known_small_tables),
        cmocka_unit_test(a_subspace_has_one_independent_row_for_each_coset),
        cmocka_unit_test(binomials_follow_pascal_until_they_overflow),
        cmocka_unit_test(macwilliams_gives_the_totals_of_the_known_tables),
        cmocka_unit_test(macwilliams_gives_the_published_weights),
        cmocka_unit_test(macwilliams_sums_may_pass_128_bits),
        cmocka_unit_test(a_histogram_sorts_merges_and_refuses_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
