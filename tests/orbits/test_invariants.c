// The columns of a census against their definitions.
#include "census/closed_form.h"
#include "orbits/samples.h"
#include "support/test.h"

static unsigned plain_dimension(struct point_set set, unsigned m UNUSED) {
    uint8_t points[MAX_POINTS] = {0};
    unsigned size = point_set_list(points, set);
    struct point_set span = point_set_of(points[0]);
    for (unsigned i = 1; i < size; i++)
        span = point_set_or(span, point_set_translate(span, points[i] ^ points[0]));
    return highest_one(point_set_size(span));
}

static unsigned plain_degree(struct point_set set, unsigned m) {
    unsigned most = 0;
    for (unsigned term = 0; term < 1u << m; term++) {
        bool coefficient = false;
        for (unsigned x = 0; x <= term; x++)
            coefficient ^= !(x & ~term) && point_set_has(&set, x);
        most = coefficient ? max_u64(most, count_ones(term)) : most;
    }
    return most;
}

static unsigned plain_nonlinearity(struct point_set set, unsigned m) {
    unsigned n = 1u << m, least = n;
    for (unsigned linear = 0; linear < n; linear++) {
        unsigned distance = 0;
        for (unsigned x = 0; x < n; x++)
            distance += point_set_has(&set, x) != count_ones(x & linear) % 2;
        least = min_u64(least, min_u64(distance, n - distance));
    }
    return least;
}

static unsigned plain_max_autocorrelation(struct point_set set, unsigned m) {
    unsigned most = 0;
    for (unsigned shift = 1; shift < 1u << m; shift++)
        most = max_u64(most, point_set_size(point_set_and(set, point_set_translate(set, shift))));
    return most;
}

// In the order of the table.
static unsigned (*const definitions[])(struct point_set, unsigned) = {
    plain_dimension, plain_degree, plain_nonlinearity, plain_max_autocorrelation};

// A sum of a few flats of one dimension, which has low degree and often a small form.
static struct point_set structured_set(uint64_t *seed, unsigned m) {
    struct point_set set = {0}, flat = point_set_first(1u << random_below(seed, m + 1));
    for (unsigned count = 1 + random_below(seed, 4); count--;)
        set = point_set_xor(set, random_image(seed, flat, m));
    return random_below(seed, 2) ? set : point_set_complement(set, m);
}

static struct point_set sample(uint64_t seed, unsigned m) {
    struct point_set set = seed % 2 ? structured_set(&seed, m)
                                    : random_set(&seed, m, 1 + random_below(&seed, 1u << m));
    return point_set_is_empty(&set) ? point_set_of(1) : set;
}

TEST(invariants_equal_their_definitions) {
    assert_int_equal(CELL_COLUMNS + LENGTH_OF(definitions), invariant_count);
    for (unsigned m = MIN_DIMENSION; m <= MAX_DIMENSION; m++)
        for (uint64_t seed = 0; seed < 100; seed++) {
            uint64_t stream = seed;
            struct point_set set = sample(seed, m), image = random_image(&stream, set, m);
            for (unsigned i = 0; i < LENGTH_OF(definitions); i++) {
                const struct invariant *invariant = &invariants[CELL_COLUMNS + i];
                if (invariant->value(&image, m) != definitions[i](set, m))
                    fail_msg("%s is wrong for m = %u, seed %d", invariant->name, m, (int)seed);
            }
        }
}

TEST(closed_forms_equal_elimination) {
    for (unsigned m = MIN_DIMENSION; m <= MAX_DIMENSION; m++)
        for (uint64_t seed = 0; seed < 600; seed++) {
            struct point_set set = sample(seed, m);
            if (seed % 3 == 0) // make it sum to 0
                point_set_toggle(&set, point_set_sum(&set));
            struct cell fast = cell_by_closed_form(&set, m, point_set_size(set));
            struct cell plain = cell_by_definition(set, m);
            if (memcmp(&fast, &plain, sizeof fast) != 0)
                fail_msg("wrong cell for m = %u, seed %d", m, (int)seed);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(invariants_equal_their_definitions),
        cmocka_unit_test(closed_forms_equal_elimination),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
