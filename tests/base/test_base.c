#include "base/memory.h"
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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splitmix_starts_with_its_published_word),
        cmocka_unit_test(a_place_goes_before_the_cause),
        cmocka_unit_test(a_buffer_keeps_its_bytes_as_it_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
