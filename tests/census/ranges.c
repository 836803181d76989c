#include "census/ranges.h"

#include "census/colex.h"
#include "support/test.h"

struct sweep_range range_of(const struct known_census *known) {
    uint64_t total = colex_choose((1u << known->m) - 1, known->k - 1);
    return (struct sweep_range){known->m, known->k, known->begin, known->end ? known->end : total};
}

uint64_t sets_below(uint64_t bound, unsigned k) {
    uint64_t count = 0;
    for (; bound && k; bound ^= 1ull << highest_one(bound))
        count += colex_choose(highest_one(bound) - 1, --k);
    return count;
}

struct sweep_range random_long_range(uint64_t *seed, unsigned k, unsigned halves) {
    uint64_t total = colex_choose(MASK_POINTS - 1, k - 1), half = 0;
    for (unsigned tries = 0; tries < 200; tries++) {
        half = colex_set(random_below(seed, total), k) >> HALF_POINTS;
        unsigned sum = 0;
        for (uint64_t rest = half; rest; rest &= rest - 1)
            sum ^= HALF_POINTS + lowest_one(rest);
        if (!sum)
            break;
    }
    uint64_t first = half - min_u64(half, 1 + random_below(seed, halves));
    uint64_t last = min_u64(first + halves + 1, mask_first(HALF_POINTS));
    // An even bound inside each of the two halves.
    uint64_t begin = sets_below(first << HALF_POINTS | 2 * random_below(seed, 1u << 31), k);
    uint64_t end = sets_below(last << HALF_POINTS | 2 * random_below(seed, 1u << 31), k);
    begin = min_u64(begin, total - 1);
    return (struct sweep_range){MASK_DIMENSION, k, begin, max_u64(end, begin + 1)};
}
