#include "census/colex.h"

#include "census/counting.h"

uint64_t colex_choose(unsigned n, unsigned k) {
    u128 count;
    return count_subsets(&count, n, k) ? (uint64_t)count : 0;
}

uint64_t colex_set(uint64_t index, unsigned k) {
    uint64_t set = 1;
    for (unsigned point = MASK_POINTS - 1; k > 1; point--) {
        uint64_t without_point = colex_choose(point - 1, k - 1);
        if (index >= without_point) {
            index -= without_point;
            set |= 1ull << point;
            k--;
        }
    }
    return set;
}

// A mask below the bound first departs from it at a point that only the bound holds. That settles
// all points from there up, and their partners; the other pairs are free.
uint64_t colex_count_periodic(uint64_t bound, unsigned k, unsigned period) {
    uint64_t count = 0;
    for (; bound; bound &= bound - 1) {
        uint64_t settled = ~mask_first(lowest_one(bound)), above = bound & (bound - 1);
        uint64_t held = above | 1 | mask_translate(above | 1, period);
        if ((held & settled) != above || count_ones(held) > k)
            continue;
        uint64_t open = ~(held | settled | mask_translate(settled, period));
        count += colex_choose(count_ones(open) / 2, (k - count_ones(held)) / 2);
    }
    return count;
}
