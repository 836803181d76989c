#include "census/counting.h"

#include "census/point_set.h"

// Multiplies by a fraction, where the product is known to be whole.
static bool scale(u128 *value, unsigned numerator, unsigned denominator) {
    u128 rest = *value % denominator * numerator / denominator;
    return !__builtin_mul_overflow(*value / denominator, numerator, value) &&
           !__builtin_add_overflow(*value, rest, value);
}

bool count_subsets(u128 *count, unsigned n, unsigned k) {
    *count = k <= n;
    for (unsigned i = 1; i <= k && i + k <= n; i++)
        if (!scale(count, n + 1 - i, i))
            return false;
    return true;
}

// An integer modulo 2^320, low limb first. A MacWilliams sum is from 0 to 2^256, so terms may wrap.
enum { WIDE_LIMBS = 5 };
struct wide {
    uint64_t limbs[WIDE_LIMBS];
};

static void wide_add_multiple(struct wide *sum, struct wide term, uint64_t factor) {
    u128 carry = 0;
    for (unsigned i = 0; i < WIDE_LIMBS; i++) {
        carry += (u128)term.limbs[i] * factor + sum->limbs[i];
        sum->limbs[i] = (uint64_t)carry;
        carry >>= 64;
    }
}

static void wide_subtract(struct wide *difference, struct wide term) {
    bool borrow = false;
    for (unsigned i = 0; i < WIDE_LIMBS; i++) {
        u128 limb = (u128)difference->limbs[i] - term.limbs[i] - borrow;
        difference->limbs[i] = (uint64_t)limb;
        borrow = limb >> 64;
    }
}

// The coefficient of z^k in (1 - z)^weight (1 + z)^(n - weight).
static struct wide krawtchouk(unsigned n, unsigned weight, unsigned k) {
    struct wide coefficients[MAX_POINTS + 1] = {{{1}}};
    for (unsigned factor = 0; factor < n; factor++)
        for (unsigned i = k; i > 0; i--)
            if (factor < weight)
                wide_subtract(&coefficients[i], coefficients[i - 1]);
            else
                wide_add_multiple(&coefficients[i], coefficients[i - 1], 1);
    return coefficients[k];
}

bool count_reed_muller_words(u128 *count, unsigned m, unsigned degree, unsigned k) {
    unsigned n = 1u << m, dual_dimension = 1 + m + (degree == 2 ? m * (m - 1) / 2 : 0);
    struct wide sum = {0};
    // Each alternating form of rank 2h gives the dual 4^h words of each weight (n +- n / 2^h) / 2.
    // Every other word of the dual is balanced.
    uint64_t balanced = 1ull << dual_dimension, words = 1;
    for (unsigned h = 0; h <= (degree == 2 ? m / 2 : 0); h++) {
        if (h > 0)
            words = (words << 2 * h) * ((4u << (m - 2 * h)) - 1) * ((2u << (m - 2 * h)) - 1) /
                    ((1u << 2 * h) - 1);
        wide_add_multiple(&sum, krawtchouk(n, (n - (n >> h)) / 2, k), words);
        wide_add_multiple(&sum, krawtchouk(n, (n + (n >> h)) / 2, k), words);
        balanced -= 2 * words;
    }
    wide_add_multiple(&sum, krawtchouk(n, n / 2, k), balanced);

    *count = ((u128)sum.limbs[2] << 64 | sum.limbs[1]) << (64 - dual_dimension) |
             sum.limbs[0] >> dual_dimension;
    return !(sum.limbs[2] >> dual_dimension | sum.limbs[3] | sum.limbs[4]);
}

// Point 0 adds nothing to a moment, so for odd k the sets are the words of weight k - 1 without it.
bool count_vanishing_moments(u128 *count, unsigned m, unsigned degree, unsigned k) {
    unsigned n = 1u << m, weight = k - k % 2;
    return count_reed_muller_words(count, m, degree, weight) &&
           scale(count, k % 2 ? n - weight : weight, n);
}
