#include "field/field.h"

#include <string.h>

#include "field/tower.h"

unsigned field_of(u128 a) {
    unsigned field = 8;
    while (field < FIELD_MAX_BITS && a >> field)
        field *= 2;
    return field;
}

static uint64_t mul_64(uint64_t a, uint64_t b) {
    // A factor from a subfield acts on each of the other's coordinates alone.
    if (a >> 32)
        return tower_lanes_mul(a, b, 64);
    if (a >> 16)
        return tower_lanes_mul(a * 0x0000000100000001ull, b, 32);
    return tower_lanes_mul(a * 0x0001000100010001ull, b, 16);
}

u128 field_mul(u128 a, u128 b) {
    u128 small = a < b ? a : b, large = a < b ? b : a;
    uint64_t low = (uint64_t)large, high = (uint64_t)(large >> 64);
    if (small >> 64)
        return tower_mul_128(a, b);
    return (u128)(high ? mul_64((uint64_t)small, high) : 0) << 64 | mul_64((uint64_t)small, low);
}

u128 field_square(u128 a) {
    uint64_t high = tower_lanes_square((uint64_t)(a >> 64), 64);
    return (u128)tower_lanes_times_generator(high, 64) << 64 |
           (tower_lanes_square((uint64_t)a, 64) ^ high);
}

// An element times its conjugate lies in the field below, and so on down to 1.
u128 field_inverse(u128 a) {
    u128 inverse = a != 0;
    for (unsigned half = FIELD_MAX_BITS / 2; half > 0; half /= 2) {
        uint64_t high = (uint64_t)(a >> half);
        if (high) {
            u128 conjugate = a ^ tower_lanes_times_generator(high, half);
            inverse = field_mul(inverse, conjugate);
            a = field_mul(a, conjugate);
        }
    }
    return inverse;
}

u128 field_load(const void *bytes, size_t index, unsigned field) {
    u128 value = 0;
    memcpy(&value, (const uint8_t *)bytes + index * (field / 8), field / 8);
    return value;
}

void field_store(void *bytes, size_t index, unsigned field, u128 value) {
    memcpy((uint8_t *)bytes + index * (field / 8), &value, field / 8);
}
