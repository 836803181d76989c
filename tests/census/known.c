#include "census/known.h"

#include <ctype.h>
#include <inttypes.h>

#include "census/invariants.h"
#include "support/test.h"

u128 read_count(char **text) {
    u128 count = 0;
    for (; isdigit((unsigned char)**text); ++*text)
        count = 10 * count + (unsigned)(**text - '0');
    ++*text;
    return count;
}

static void for_each_known(const char *path, bool has_ranges,
                           void (*check)(const struct known_census *)) {
    FILE *file = fopen(path, "r");
    if (!file)
        fail_msg("cannot open %s", path);
    struct known_census known = {0};
    for (char line[256]; fgets(line, sizeof line, file);) {
        if (!isdigit((unsigned char)line[0]))
            continue;
        char *text = line;
        struct known_census next = {.m = read_count(&text)};
        next.k = read_count(&text);
        next.begin = has_ranges ? read_count(&text) : 0;
        next.end = has_ranges ? read_count(&text) : 0;
        if (next.m != known.m || next.k != known.k || next.begin != known.begin ||
            next.end != known.end) {
            if (known.m)
                check(&known);
            histogram_free(&known.cells);
            known = next;
        }
        struct histogram_key key = {.k = known.k};
        for (unsigned i = 0; i < CELL_COLUMNS; i++)
            key.values[i] = read_count(&text);
        assert_ok(histogram_add(&known.cells, key, read_count(&text), &test_error));
    }
    fclose(file);
    check(&known);
    histogram_free(&known.cells);
}

void for_each_known_table(void (*check)(const struct known_census *)) {
    for_each_known(TEST_DATA "/census-tables.tsv", false, check);
}

void for_each_known_range(void (*check)(const struct known_census *)) {
    for_each_known(TEST_DATA "/census-ranges.tsv", true, check);
}

static void print_rows(const char *title, const struct histogram *histogram) {
    for (size_t i = 0; i < histogram_length(histogram); i++) {
        struct histogram_row row = histogram_rows(histogram)[i];
        print_error("%s (%u, %u, %u, %u): %.0Lf\n", title, row.key.values[0], row.key.values[1],
                    row.key.values[2], row.key.values[3], (long double)row.count);
    }
}

void assert_census_equal(const struct histogram *found, const struct known_census *known) {
    size_t size = found->rows.size;
    if (size == known->cells.rows.size &&
        (!size || !memcmp(found->rows.bytes, known->cells.rows.bytes, size)))
        return;
    print_rows("found", found);
    print_rows("known", &known->cells);
    fail_msg("wrong census for m = %u, k = %u, range %" PRIu64 ":%" PRIu64, known->m, known->k,
             known->begin, known->end);
}
