#include "plan/bitset.h"

struct bitset *bitsets_create(size_t count, size_t size, struct error *error) {
    size_t words = divide_up(size, 64);
    struct bitset *sets = allocate(count, sizeof *sets + words * sizeof(uint64_t), error);
    for (size_t i = 0; sets && i < count; i++)
        sets[i] = (struct bitset){(uint64_t *)(sets + count) + i * words, size};
    return sets;
}

size_t bitset_count(struct bitset set) {
    size_t count = 0;
    for (size_t i = 0; i < divide_up(set.size, 64); i++)
        count += count_ones(set.words[i]);
    return count;
}

void bitset_drop_all(struct bitset set, struct bitset others) {
    for (size_t i = 0; i < divide_up(set.size, 64); i++)
        set.words[i] &= ~others.words[i];
}

size_t bitset_next(struct bitset set, size_t from, size_t limit) {
    for (; from < limit; from = (from / 64 + 1) * 64) {
        uint64_t rest = set.words[from / 64] >> from % 64;
        if (rest)
            return min_u64(from + lowest_one(rest), limit);
    }
    return limit;
}
