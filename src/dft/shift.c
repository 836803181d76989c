#include "dft/shift.h"

#include <string.h>

#include "dft/tile.h"
#include "field/field.h"
#include "field/product.h"

enum { MAX_STAGES = 32, MIN_SCALED_STAGES = 5 };

// The table holds the parts of each stage's constant, then of each P(k), then of each 1 / P(k).
size_t shifter_table_bytes(unsigned max_scaled) {
    return (MAX_STAGES + ((size_t)2 << max_scaled)) * ELEMENT_PARTS;
}

static uint8_t *scales(const struct shifter *shifter, bool back) {
    size_t legs = (size_t)1 << (shifter->stages - shifter->low);
    return shifter->table + (MAX_STAGES + (back ? legs : 0)) * ELEMENT_PARTS;
}

static void tabulate(struct shifter *shifter, enum isa isa) {
    u128 products[1 << SHIFTER_SCALED_STAGES], factors[1 << SHIFTER_SCALED_STAGES];
    size_t legs = 1;
    products[0] = 1;
    for (unsigned stage = 0; stage < shifter->stages; stage++) {
        u128 constant = cantor_point(shifter->shift >> stage);
        twiddle_parts(shifter->table + stage * ELEMENT_PARTS, constant, shifter->planes);
        if (stage < shifter->low)
            continue;
        for (size_t leg = 0; leg < legs; leg++)
            factors[leg] = constant;
        field_mul_run(products + legs, products, factors, legs * sizeof(u128), FIELD_MAX_BITS, isa);
        legs *= 2;
    }
    if (legs == 1)
        return;
    // P(k) times P of the complement of k is the product of all the constants.
    u128 inverse = field_inverse(products[legs - 1]);
    for (size_t leg = 0; leg < legs; leg++)
        factors[leg] = inverse;
    field_mul_run(factors, factors, products, legs * sizeof(u128), FIELD_MAX_BITS, isa);
    for (size_t leg = 0; leg < legs; leg++) {
        twiddle_parts(scales(shifter, false) + leg * ELEMENT_PARTS, products[leg], shifter->planes);
        twiddle_parts(scales(shifter, true) + leg * ELEMENT_PARTS, factors[legs - 1 - leg],
                      shifter->planes);
    }
}

// Scaling needs legs of whole bundles, and constants that are not 0.
static void prepare(struct shifter *shifter, const struct kernels *kernels,
                    const struct tile *tile) {
    unsigned low = tile->stages - min_u64(tile->stages, shifter->max_scaled);
    while (tile->width << low < tile->unit)
        low++;
    if (low + MIN_SCALED_STAGES > tile->stages || tile->log_rows > tile->stages ||
        tile->shift >> (tile->stages - 1) == 0)
        low = tile->stages;
    struct shifter wanted = {shifter->max_scaled, shifter->table,    tile->shift, low,
                             tile->stages,        tile->shift_planes};
    if (shifter->shift != wanted.shift || shifter->low != low || shifter->stages != wanted.stages ||
        shifter->planes != wanted.planes) {
        *shifter = wanted;
        tabulate(shifter, kernels->isa);
    }
}

// The stages below `top` on 2^log_rows rows of bundles, depth first. Their order is free.
static void move(const struct worker *worker, const struct tile *tile, uint8_t *bytes,
                 unsigned log_rows, unsigned top) {
    const struct shifter *shifter = &worker->shifter;
    size_t size = tile->width << log_rows;
    if (top > shifter->low) {
        unsigned low = top - min_u64(top - shifter->low, ADD_DEPTH);
        size_t leg = tile->width << low;
        worker->kernels->add(bytes, size, leg, top - low);
        if (size <= worker->leaf_bytes || leg < 2 * tile->unit)
            move(worker, tile, bytes, log_rows, low);
        else
            for (size_t at = 0; at < size; at += leg)
                move(worker, tile, bytes + at, low, low);
        return;
    }
    for (unsigned stage = 0; stage < top; stage++)
        worker->kernels->add_multiple(bytes, size, tile->width << stage,
                                      shifter->table + stage * ELEMENT_PARTS, tile->shift_planes);
}

void shifter_apply(struct worker *worker, const struct tile *tile, uint8_t *home,
                   struct rows words) {
    struct shifter *shifter = &worker->shifter;
    prepare(shifter, worker->kernels, tile);
    bool scaled = shifter->low < tile->stages, inverse = worker->inverse;
    // Rows shorter than a bundle follow one another, so several make a longer one.
    unsigned joined = tile->width < tile->unit ? lowest_one(tile->unit / tile->width) : 0;
    struct rows bundles = {home, tile->width << joined};
    words.stride <<= joined;
    struct scaling scaling = {
        .out = bundles,
        .in = inverse ? bundles : words,
        .out_form = FORM_BUNDLES,
        .in_form = inverse ? FORM_GROUPS : FORM_WORDS,
        .rows = (size_t)1 << (tile->log_rows - joined),
        .span = bundles.stride,
        .log_leg_rows = scaled ? shifter->low - joined : 0,
        .planes = tile->shift_planes,
        .parts = scaled ? scales(shifter, false) : NULL,
    };
    worker->kernels->scale(&scaling);
    move(worker, tile, home, tile->log_rows, tile->stages);
    scaling.out = inverse ? words : bundles;
    scaling.in = bundles;
    scaling.out_form = inverse ? FORM_WORDS : FORM_GROUPS;
    scaling.in_form = FORM_BUNDLES;
    scaling.parts = scaled ? scales(shifter, true) : NULL;
    worker->kernels->scale(&scaling);
}
