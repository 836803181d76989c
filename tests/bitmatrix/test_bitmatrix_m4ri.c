// M4RI's opinion, at sizes where the definitions would take too long.
#include "bitmatrix/m4ri_peer.h"
#include "support/test.h"

TEST(products_agree) {
    struct matrix a = random_matrix(1, 4200, 4170, 1), b = random_matrix(1, 4170, 1100, 2);
    struct matrix c = zero_bits(a.rows, b.cols);
    mzd_t *left = m4ri_from(a), *right = m4ri_from(b), *product = mzd_mul(NULL, left, right, 0);
    FOR_EACH_ISA(isa) {
        struct product how = {SEMIRING_GF2, {isa, 1 + (int)isa}};
        how.scratch = dirty_scratch(bitmatrix_multiply_scratch(a.rows, a.cols, how.cpu));
        bitmatrix_clear(c);
        bitmatrix_multiply(c, a, b, how);
        assert_true(m4ri_agrees(product, c));
        free(how.scratch);
    }
    mzd_free(left);
    mzd_free(right);
    mzd_free(product);
    free(a.bytes);
    free(b.bytes);
    free(c.bytes);
}

TEST(echelon_forms_agree) {
    for (unsigned sparsity = 1; sparsity <= 10; sparsity += 9) {
        struct matrix matrix = sparse_bits(2700, 3001, sparsity, 3);
        mzd_t *theirs = m4ri_from(matrix);
        size_t rank = (size_t)mzd_echelonize(theirs, 1);
        FOR_EACH_ISA(isa) {
            struct cpu cpu = {isa, 1 + (int)isa};
            struct matrix ours = copy_bits(matrix);
            void *scratch = dirty_scratch(bitmatrix_eliminate_scratch(ours, cpu));
            assert_int_equal(bitmatrix_echelon(ours, scratch, cpu), rank);
            assert_true(m4ri_agrees(theirs, ours));
            free(scratch);
            free(ours.bytes);
        }
        mzd_free(theirs);
        free(matrix.bytes);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_agree),
        cmocka_unit_test(echelon_forms_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
