#include "census/sweep_tables.h"

#include <string.h>

#include "base/memory.h"

static uint32_t point_moments(unsigned point) {
    uint32_t moments = point * FORMS;
    for (unsigned j = 1; j < MASK_DIMENSION; j++)
        if (point >> j & 1)
            moments |= point % (1u << j) << form_bit(0, j);
    return moments;
}

static void build_moments(struct sweep_tables *tables) {
    for (unsigned i = 0; i < LENGTH_OF(tables->byte_moments); i++)
        for (unsigned byte = 1; byte < LENGTH_OF(tables->byte_moments[i]); byte++)
            tables->byte_moments[i][byte] = tables->byte_moments[i][byte & (byte - 1)] ^
                                            point_moments(8 * i + lowest_one(byte));
}

// The forms of rank 2 are those of planes, and a form of rank 4 is the sum of two of them.
static void build_form_ranks(struct sweep_tables *tables) {
    memset(tables->forms_of_rank_6, 0xFF, sizeof tables->forms_of_rank_6);
    uint64_t *small = tables->forms_to_rank_2;
    for (unsigned a = 0; a < MASK_POINTS; a++)
        for (unsigned b = 0; b <= a; b++) {
            unsigned form = point_moments(a) ^ point_moments(b) ^ point_moments(a ^ b);
            small[form / QUARTER_FORMS] |= 1ull << form % QUARTER_FORMS;
        }
    for (unsigned form = 0; form < FORMS; form++)
        if (small[form / QUARTER_FORMS] >> form % QUARTER_FORMS & 1)
            for (unsigned word = 0; word < FORMS / QUARTER_FORMS; word++)
                tables->forms_of_rank_6[word ^ form / QUARTER_FORMS] &=
                    ~mask_translate(small[word], form);
}

static struct coordinate_swap swap_of(unsigned low, unsigned high) {
    return (struct coordinate_swap){mask_coordinate(low) & ~mask_coordinate(high),
                                    (1u << high) - (1u << low)};
}

// The cubic bits are moments of the set projected along the form's plane. There the lowest quarter
// spans 2 dimensions for j < 4, and for j = 4 the three other than i.
static void build_cuts(struct sweep_tables *tables) {
    for (unsigned j = 1; j < MASK_DIMENSION; j++)
        for (unsigned i = 0; i < j; i++) {
            unsigned fixed = j < 4 ? 0xF : j == 4 ? 0xF ^ 8 >> i : 0;
            tables->cuts[form_bit(i, j)] =
                (struct cut){swap_of(j, 5), swap_of(i, 4), fixed << LOG_CUBIC_SHIFT};
        }
}

// Convolves a set with 1 + the monomial, in which variable i is the set {0, 2^i}.
static uint16_t times_generator(uint16_t set, unsigned monomial) {
    uint16_t product = set;
    for (unsigned i = 0; i < QUARTER_DIMENSION; i++)
        if (monomial >> i & 1)
            product ^= mask_flip(product, i);
    return set ^ product;
}

// `powers` becomes the inverse of the logarithms.
static void build_logarithms(struct sweep_tables *tables, uint16_t *powers) {
    powers[0] = 1;
    unsigned known = 1;
    for (unsigned degree = 1; degree <= QUARTER_DIMENSION; degree++)
        for (unsigned monomial = mask_first(degree); monomial < QUARTER_POINTS;
             monomial = mask_next(monomial), known *= 2)
            for (unsigned log = known; log < 2 * known; log++) {
                powers[log] = times_generator(powers[log - known], monomial);
                tables->logarithms[powers[log]] = log;
            }
}

// A lower half of non-zero sum is, up to 16 translations, a pair of odd quarters that sum to 0.
static void count_halves_by_key(struct sweep_tables *tables, const uint16_t *powers) {
    uint8_t sizes[HALF_KEYS];
    for (unsigned key = 0; key < HALF_KEYS; key++)
        sizes[key] = count_ones(powers[key << LOG_QUADRATIC_SHIFT]);
    for (unsigned first = 0; first < HALF_KEYS; first++)
        for (unsigned second = 0; second <= first; second++)
            tables->halves[(sizes[first] + sizes[second]) / 2][first ^ second].empty_determinant +=
                second < first ? 2 : 1;
}

// The two halves' keys add up to the determinant's, which starts with the determinant's form.
static void finish_half_counts(struct half_counts *counts, uint64_t forms_to_rank_2) {
    uint32_t by_form[QUARTER_FORMS] = {0};
    for (unsigned key = 0; key < HALF_KEYS; key++)
        by_form[key % QUARTER_FORMS] += counts[key].empty_determinant;
    for (unsigned form = 0; form < QUARTER_FORMS; form++) {
        struct half_counts sums = {.form_2 = by_form[form]};
        for (unsigned difference = 1; difference < QUARTER_FORMS; difference++)
            *(forms_to_rank_2 >> difference & 1 ? &sums.form_4 : &sums.form_6) +=
                by_form[form ^ difference];
        for (unsigned key = form; key < HALF_KEYS; key += QUARTER_FORMS) {
            sums.empty_determinant = counts[key].empty_determinant;
            sums.full_determinant =
                counts[key ^ LOG_QUARTIC >> LOG_QUADRATIC_SHIFT].empty_determinant;
            counts[key] = sums;
        }
    }
}

static unsigned place_in_list(const struct sweep_tables *tables, unsigned set) {
    uint32_t moments = moments_of(tables, set);
    return quarter_bucket(count_ones(set), moments_sum(moments)) * QUARTER_FORMS +
           moments_form(moments);
}

// A counting sort of all sets, or with `origin` 1 of those that hold point 0.
static void build_list(struct quarter_list *list, const struct sweep_tables *tables,
                       unsigned origin) {
    for (unsigned set = origin; set < QUARTER_SETS; set += 1 + origin)
        list->starts[place_in_list(tables, set)]++;
    for (unsigned place = 1; place < LENGTH_OF(list->starts); place++)
        list->starts[place] += list->starts[place - 1];
    for (unsigned set = origin; set < QUARTER_SETS; set += 1 + origin) {
        unsigned place = place_in_list(tables, set);
        list->sets[--list->starts[place]] = set;
        list->forms_present[place / QUARTER_FORMS] |= 1ull << place % QUARTER_FORMS;
    }
}

// How many translates a set has, or 0 if it is not the least of them.
static unsigned translates_if_least(uint16_t set) {
    unsigned periods = 1;
    for (unsigned shift = 1; shift < QUARTER_POINTS; shift++) {
        uint64_t moved = mask_translate(set, shift);
        if (moved < set)
            return 0;
        periods += moved == set;
    }
    return QUARTER_POINTS / periods;
}

static void build_classes(struct sweep_tables *tables) {
    const struct quarter_list *list = &tables->all_quarters;
    unsigned count = 0;
    for (unsigned size = 0; size <= QUARTER_POINTS; size++) {
        uint32_t end = *bucket_starts(list, quarter_bucket(size + 1, 0));
        for (uint32_t i = *bucket_starts(list, quarter_bucket(size, 0)); i < end; i++) {
            uint16_t set = list->sets[i], translates = size % 2 ? 0 : translates_if_least(set);
            if (translates)
                tables->classes[count++] = (struct quarter_class){
                    moments_of(tables, (uint64_t)set << QUARTER_POINTS), set, translates};
        }
        tables->class_starts[size + 1] = count;
    }
}

struct sweep_tables *sweep_tables_build(struct error *error) {
    struct sweep_tables *tables = allocate(1, sizeof *tables, error);
    if (!tables)
        return NULL;
    build_moments(tables);
    build_form_ranks(tables);
    build_cuts(tables);
    build_list(&tables->all_quarters, tables, 0);
    build_list(&tables->quarters_with_origin, tables, 1);
    build_classes(tables);

    uint16_t powers[QUARTER_SETS / 2];
    build_logarithms(tables, powers);
    count_halves_by_key(tables, powers);
    for (unsigned i = 0; i < LENGTH_OF(tables->halves); i++)
        finish_half_counts(tables->halves[i], tables->forms_to_rank_2[0]);
    return tables;
}
