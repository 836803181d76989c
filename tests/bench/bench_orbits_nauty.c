// bench_orbits_nauty M K: the baseline for the census by classes. It is a plain canonical
// augmentation that screens by planes and asks nauty about every set that passes. It prints the
// classes of size K and the seconds; it computes no cells.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "orbits/nauty_peer.h"

struct search {
    unsigned m, depth;
    uint8_t points[PEER_POINTS];
};

// Whether the last point is the first in canonical order of those in `best`, up to symmetry.
static bool is_canonical(const struct peer_answer *answer, uint64_t best, unsigned last) {
    unsigned at = 0;
    while (!(best >> answer->canonical[at] & 1))
        at++;
    return answer->orbits[answer->canonical[at]] == answer->orbits[last];
}

static uint64_t count_classes(struct search *search, unsigned size) {
    if (size == search->depth)
        return 1;
    uint8_t *points = search->points;
    unsigned pairs[MAX_POINTS] = {0}, planes[MAX_POINTS] = {0}, siblings = 0;
    for (unsigned i = 0; i < size; i++)
        for (unsigned j = 0; j < i; j++) {
            pairs[points[i] ^ points[j]]++;
            for (unsigned l = 0; l < j; l++)
                planes[points[i] ^ points[j] ^ points[l]]++;
        }
    struct point_set forms[MAX_POINTS];
    uint64_t count = 0;
    for (unsigned x = 0; x < 1u << search->m; x++) {
        uint64_t best = 1ull << size;
        unsigned i = 0;
        for (; i < size && points[i] != x && planes[points[i]] + pairs[points[i] ^ x] <= planes[x];
             i++)
            best |= (uint64_t)(planes[points[i]] + pairs[points[i] ^ x] == planes[x]) << i;
        if (i < size)
            continue;
        points[size] = (uint8_t)x;
        struct peer_answer answer;
        peer_examine(&answer, points, size + 1, search->m);
        bool is_new = is_canonical(&answer, best, size);
        for (unsigned j = 0; is_new && j < siblings; j++)
            is_new = memcmp(&forms[j], &answer.form, sizeof answer.form) != 0;
        if (is_new) {
            forms[siblings++] = answer.form;
            count += count_classes(search, size + 1);
        }
    }
    return count;
}

int main(int argc, char **argv) {
    struct search search = {argc == 3 ? atoi(argv[1]) : 0, argc == 3 ? atoi(argv[2]) : 0};
    if (search.m < MIN_DIMENSION || search.m > MAX_DIMENSION || search.depth > PEER_POINTS) {
        fprintf(stderr, "usage: bench_orbits_nauty M K\n");
        return 2;
    }
    double start = clock_seconds();
    uint64_t count = count_classes(&search, 0);
    printf("%llu %.6f\n", (unsigned long long)count, clock_seconds() - start);
    return 0;
}
