// A product of bytes is three products of nibbles, each a sum of logarithms.
#include "field/product.h"

#include "field/vector_avx2.h"

ALWAYS_INLINE vector bytes_enter(vector a, UNUSED const struct byte_tables *tables) {
    return a;
}

ALWAYS_INLINE vector bytes_leave(vector a, UNUSED const struct byte_tables *tables) {
    return a;
}

// The logarithm of 0 keeps its top bit through the sum, and looks up 0.
ALWAYS_INLINE vector nibbles_mul(vector a, vector b, const uint8_t *powers,
                                 const struct byte_tables *tables) {
    vector log = both_halves(tables->nibble_log);
    vector sum = _mm256_adds_epu8(_mm256_shuffle_epi8(log, a), _mm256_shuffle_epi8(log, b));
    sum = _mm256_min_epu8(sum, _mm256_sub_epi8(sum, _mm256_set1_epi8(NIBBLE_VALUES - 1)));
    return _mm256_shuffle_epi8(both_halves(powers), sum);
}

ALWAYS_INLINE vector bytes_mul(vector a, vector b, const struct byte_tables *tables) {
    operand x = operand_of(a), y = operand_of(b);
    return nibbles_mul(x.low, y.low, tables->nibble_power[0], tables) ^
           nibbles_mul(x.low ^ x.high, y.low ^ y.high, tables->nibble_power[1], tables) ^
           nibbles_mul(x.high, y.high, tables->nibble_power[2], tables);
}

ALWAYS_INLINE factor bytes_generator(const struct byte_tables *tables) {
    return factor_of(tables, BYTE_GENERATOR);
}

#include "field/product_kernel.h"

void field_mul_run_avx2(void *out, const void *a, const void *b, size_t size, unsigned field) {
    mul_run(out, a, b, size, field);
}
