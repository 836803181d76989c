#include "orbits/samples.h"

#include "support/test.h"

struct point_set random_set(uint64_t *seed, unsigned m, unsigned size) {
    struct point_set set = {0};
    while (point_set_size(set) < size)
        set = point_set_or(set, point_set_of(random_below(seed, 1u << m)));
    return set;
}

struct point_set random_image(uint64_t *seed, struct point_set set, unsigned m) {
    uint8_t points[MAX_POINTS];
    unsigned size = point_set_list(points, set);
    for (unsigned step = 0; step < 8 * m; step++) {
        unsigned from = random_below(seed, m), to = random_below(seed, m);
        for (unsigned i = 0; from != to && i < size; i++)
            points[i] ^= (points[i] >> from & 1) << to;
    }
    struct point_set image = {0};
    for (unsigned i = 0; i < size; i++)
        point_set_toggle(&image, points[i]);
    return point_set_translate(image, random_below(seed, 1u << m));
}

struct orbit_query query_sizes(unsigned m, unsigned first, unsigned last) {
    struct orbit_query query = {.m = m};
    for (unsigned k = first; k <= last; k++)
        query.sizes[k] = true;
    return query;
}

struct orbit_result run_whole(const struct orbit_query *query, struct cpu cpu, uint64_t chunk) {
    struct orbit_census *census = orbit_census_new(query, cpu, &test_error);
    assert_ok(census);
    struct orbit_result result = {0};
    uint64_t units = orbit_census_plan(census)->units;
    for (uint64_t begin = 0, end; begin < units; begin = end) {
        end = begin + min_u64(chunk, units - begin);
        assert_ok(orbit_census_run(&result, census, begin, end, &test_error));
    }
    orbit_census_free(census);
    return result;
}
