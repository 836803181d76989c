// The Cantor basis, solved for on first use.
#include <pthread.h>

#include "field/field.h"

// Pairs of a value and its preimage under a linear map, each filed under the value's highest bit.
struct echelon {
    u128 value[FIELD_MAX_BITS], preimage[FIELD_MAX_BITS];
};

static u128 basis[FIELD_MAX_BITS];
static struct echelon indices; // of the map from an index to its point
static pthread_once_t derived = PTHREAD_ONCE_INIT;

static unsigned highest_bit(u128 a) {
    return a >> 64 ? 64 + highest_one((uint64_t)(a >> 64)) : highest_one((uint64_t)a);
}

// Takes known pairs from this one until its value is 0 or has a new highest bit.
static void reduce(u128 *value, u128 *preimage, const struct echelon *echelon) {
    while (*value && echelon->value[highest_bit(*value)]) {
        unsigned bit = highest_bit(*value);
        *value ^= echelon->value[bit];
        *preimage ^= echelon->preimage[bit];
    }
}

static void insert(struct echelon *echelon, u128 value, u128 preimage) {
    reduce(&value, &preimage, echelon);
    echelon->value[highest_bit(value)] = value;
    echelon->preimage[highest_bit(value)] = preimage;
}

static u128 solve(const struct echelon *echelon, u128 value) {
    u128 preimage = 0;
    reduce(&value, &preimage, echelon);
    return preimage;
}

static void derive(void) {
    // x^2 + x is linear, and one to one on the even elements.
    struct echelon quadratic = {0};
    for (unsigned bit = 1; bit < FIELD_MAX_BITS; bit++)
        insert(&quadratic, cantor_subspace_polynomial(1, (u128)1 << bit), (u128)1 << bit);
    for (unsigned i = 0; i < FIELD_MAX_BITS; i++) {
        basis[i] = i == 0 ? 1 : solve(&quadratic, basis[i - 1]);
        insert(&indices, basis[i], (u128)1 << i);
    }
}

u128 cantor_basis(unsigned index) {
    return cantor_point((u128)1 << index);
}

u128 cantor_point(u128 index) {
    pthread_once(&derived, derive);
    u128 point = 0;
    for (; index; index ^= (u128)1 << highest_bit(index))
        point ^= basis[highest_bit(index)];
    return point;
}

u128 cantor_index(u128 point) {
    pthread_once(&derived, derive);
    return solve(&indices, point);
}

u128 cantor_subspace_polynomial(unsigned level, u128 x) {
    for (; level > 0; level--)
        x ^= field_square(x);
    return x;
}
