#include "field/product.h"

#include "field/vector_portable.h"

ALWAYS_INLINE vector bytes_enter(vector a, UNUSED const struct byte_tables *tables) {
    return a;
}

ALWAYS_INLINE vector bytes_leave(vector a, UNUSED const struct byte_tables *tables) {
    return a;
}

ALWAYS_INLINE vector bytes_mul(vector a, vector b, const struct byte_tables *tables) {
    return tables->product[a][b];
}

ALWAYS_INLINE factor bytes_generator(const struct byte_tables *tables) {
    return factor_of(tables, BYTE_GENERATOR);
}

#include "field/product_kernel.h"

static void field_mul_run_portable(void *out, const void *a, const void *b, size_t size,
                                   unsigned field) {
    mul_run(out, a, b, size, field);
}

void field_mul_run(void *out, const void *a, const void *b, size_t size, unsigned field,
                   enum isa isa) {
    ISA_PICK(isa, field_mul_run_portable, field_mul_run_avx2, field_mul_run_avx512)
    (out, a, b, size, field);
}
