#include "base/span.h"
#include "base/text.h"
#include "support/test.h"

TEST(splitmix_starts_with_its_published_word) {
    uint64_t seed = 0;
    assert_int_equal(splitmix_next(&seed), 0xe220a8397b1dcdafull);
    assert_int_equal(splitmix_next(&seed), splitmix_at(0, 1));
}

TEST(a_place_goes_before_the_cause) {
    struct error *error = &test_error;
    assert_fails(refuse(error, "cause") || fail_at(error, "job.yaml:%d", 3), STATUS_BAD_INPUT,
                 "job.yaml:3: cause");
}

TEST(a_buffer_keeps_its_bytes_as_it_grows) {
    struct buffer buffer = {0};
    for (uint32_t i = 0; i < 1000; i++)
        assert_ok(buffer_append(&buffer, &i, sizeof i, &test_error));
    for (uint32_t i = 0; i < 1000; i++)
        assert_int_equal(((uint32_t *)buffer.bytes)[i], i);
    buffer_free(&buffer);
}

TEST(span_sets_agree_with_masks) {
    for (uint64_t trial = 0; trial < 500; trial++) {
        struct span_set set = {0};
        uint64_t seed = trial, mask = 0;
        for (unsigned i = 0; i < 12; i++) {
            uint64_t begin = random_below(&seed, 54), length = random_below(&seed, 9);
            struct span gap = span_set_first_gap(&set, (struct span){begin, 63});
            assert_int_equal(gap.begin, begin + lowest_one(~mask >> begin));
            assert_int_equal(gap.end, gap.begin + lowest_one((mask | 1ull << 63) >> gap.begin));
            assert_ok(span_set_add(&set, (struct span){begin, begin + length}, &test_error));
            mask |= ((1ull << length) - 1) << begin;
            assert_int_equal(span_set_size(&set), count_ones(mask));
            assert_int_equal(set.count, count_ones(mask & ~(mask << 1)));
        }
        span_set_free(&set);
    }
}

TEST(numbers_keep_all_128_bits_and_no_more) {
    const char *largest = "340282366920938463463374607431768211455", *text = largest;
    u128 number;
    assert_true(scan_number(&number, &text) && number == ~(u128)0);
    assert_string_equal(decimal(number).text, largest);
    text = "340282366920938463463374607431768211456";
    assert_false(scan_number(&number, &text));
    text = " 0XfF ,";
    assert_true(scan_number(&number, &text) && number == 255 && *text == ',');
    assert_string_equal(with_commas(1234567).text, "1,234,567");
    assert_string_equal(with_commas(0).text, "0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splitmix_starts_with_its_published_word),
        cmocka_unit_test(a_place_goes_before_the_cause),
        cmocka_unit_test(a_buffer_keeps_its_bytes_as_it_grows),
        cmocka_unit_test(span_sets_agree_with_masks),
        cmocka_unit_test(numbers_keep_all_128_bits_and_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
