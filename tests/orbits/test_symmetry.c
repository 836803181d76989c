// Stabilisers and canonical forms of sets whose groups are known, and children of large sets.
#include "orbits/augment.h"
#include "orbits/samples.h"
#include "support/test.h"

static struct symmetry symmetry;

// The set spans F_2^m. Every image of it has the same form, and a group of the given order.
static void check_group(struct point_set set, unsigned m, uint64_t order) {
    uint8_t points[MAX_POINTS];
    unsigned size = point_set_list(points, set);
    symmetry_find(&symmetry, points, size, 1u << m, orbit_kernels_for(ISA_PORTABLE));
    struct point_set form = symmetry.form;
    uint64_t seed = order;
    FOR_EACH_ISA(isa) {
        point_set_list(points, random_image(&seed, set, m));
        symmetry_find(&symmetry, points, size, 1u << m, orbit_kernels_for(isa));
        assert_int_equal(symmetry.order, order);
        assert_memory_equal(&symmetry.form, &form, sizeof form);
    }
}

static uint64_t affine_order(unsigned m) {
    uint64_t order = 1u << m;
    for (unsigned i = 0; i < m; i++)
        order *= (1u << m) - (1u << i);
    return order;
}

TEST(subspaces_have_the_whole_affine_group) {
    for (unsigned m = 1; m < MAX_DIMENSION; m++)
        check_group(point_set_first(1u << m), m, affine_order(m));
}

TEST(independent_points_have_the_symmetric_group) {
    struct point_set set = point_set_of(0);
    uint64_t factorial = 1;
    for (unsigned m = 1; m <= MAX_DIMENSION; m++) {
        point_set_toggle(&set, 1u << (m - 1));
        check_group(set, m, factorial *= m + 1);
    }
}

TEST(quadratic_bent_supports_have_the_symplectic_group) {
    uint64_t order = 6; // of Sp(2, 2)
    for (unsigned half = 2; 2 * half <= MAX_DIMENSION; half++) {
        order *= ((1u << 2 * half) - 1) << (2 * half - 1);
        struct point_set set = {0};
        for (unsigned x = 0; x < 1u << 2 * half; x++)
            if (count_ones(x & x >> half & ((1u << half) - 1)) % 2)
                point_set_toggle(&set, x);
        check_group(set, 2 * half, order);
    }
}

// Hadamard difference sets are as regular as sets can be, so colours tell the search little.
TEST(bent_supports_of_higher_degree_keep_their_form) {
    for (uint64_t seed = 0; seed < 8; seed++) {
        unsigned half = 3, side = 1u << half;
        uint8_t permutation[MAX_POINTS] = {0}, points[MAX_POINTS];
        uint64_t stream = seed;
        for (unsigned i = 1; i < side; i++) {
            unsigned j = random_below(&stream, i + 1);
            permutation[i] = permutation[j];
            permutation[j] = (uint8_t)i;
        }
        struct point_set set = {0};
        for (unsigned x = 0; x < side * side; x++)
            if (count_ones(x % side & permutation[x / side]) % 2)
                point_set_toggle(&set, x);
        symmetry_find(&symmetry, points, point_set_list(points, set), side * side,
                      orbit_kernels_for(isa_best()));
        check_group(set, 2 * half, symmetry.order);
    }
}

static void refine_nothing(uint16_t *colours UNUSED, unsigned width UNUSED) {}

// The worst that collisions of colours could do.
TEST(the_search_is_exact_without_refinement) {
    const struct orbit_kernels blind = {.refine = refine_nothing};
    for (uint64_t seed = 0; seed < 12; seed++) {
        uint64_t stream = seed;
        struct point_set set = random_set(&stream, 4, 9 + seed % 4); // too many for a hyperplane
        uint8_t points[MAX_POINTS];
        symmetry_find(&symmetry, points, point_set_list(points, set), 16, &blind);
        check_group(set, 4, symmetry.order);
    }
}

// No whole census in a test reaches these sizes.
TEST(children_of_large_sets_are_the_same_on_every_instruction_set) {
    static struct augmenter augmenter;
    for (uint64_t seed = 0; seed < 60; seed++) {
        uint64_t stream = seed;
        unsigned m = 6 + seed % 3, size = m + 1 + random_below(&stream, (1u << (m - 1)) - m - 1);
        struct class_node parent = {point_set_of(0), 1, 1u << m}, children[ISA_COUNT][MAX_POINTS];
        for (unsigned i = 0; point_set_size(parent.set) < size; i++)
            parent.set = point_set_or(
                parent.set, point_set_of(i < m ? 1u << i : random_below(&stream, 1u << m)));
        unsigned counts[ISA_COUNT];
        FOR_EACH_ISA(isa) {
            struct sums sums;
            augmenter.kernels = orbit_kernels_for(isa);
            augmenter.m = m;
            augment_sums(&sums, &augmenter, parent.set);
            counts[isa] = augment(children[isa], &augmenter, &parent, &sums);
            assert_int_equal(counts[isa], counts[0]);
            for (unsigned i = 0; i < counts[0]; i++)
                assert_int_equal(children[isa][i].newest, children[0][i].newest);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(subspaces_have_the_whole_affine_group),
        cmocka_unit_test(independent_points_have_the_symmetric_group),
        cmocka_unit_test(quadratic_bent_supports_have_the_symplectic_group),
        cmocka_unit_test(bent_supports_of_higher_degree_keep_their_form),
        cmocka_unit_test(the_search_is_exact_without_refinement),
        cmocka_unit_test(children_of_large_sets_are_the_same_on_every_instruction_set),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
