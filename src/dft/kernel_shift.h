// The kernels of kernels.h for wide shifts, for whichever field/vector_*.h was included first.
#pragma once

#include <string.h>

#include "dft/kernel_product.h"
#include "dft/kernels.h"

ALWAYS_INLINE void bundle_load(vector *x, const uint8_t *bytes, unsigned planes, enum form form) {
    if (form == FORM_WORDS) {
        elements_load(x, bytes, planes);
        return;
    }
    vectors_load(x, bytes, planes);
    if (form == FORM_GROUPS)
        planes_bundle(x, planes);
}

ALWAYS_INLINE void bundle_store(uint8_t *bytes, vector *x, unsigned planes, enum form form) {
    if (form == FORM_WORDS) {
        elements_store(bytes, x, planes);
        return;
    }
    if (form == FORM_GROUPS)
        planes_bundle(x, planes);
    vectors_store(bytes, x, planes);
}

// As `twiddle_parts`, for a vector of elements at once.
static void vector_parts(vector *parts, const vector *t, unsigned planes,
                         const struct byte_tables *tables) {
    vector third[ELEMENT_PLANES / 2];
    memcpy(parts, t, planes * sizeof(vector));
    UNROLL
    for (unsigned level = 0; level < lowest_one(ELEMENT_PLANES); level++) {
        unsigned half = ELEMENT_PLANES / 2 >> level, step = count_parts(half);
        for (vector *at = parts; half < planes && at < parts + count_parts(planes);
             at += 3 * step) {
            vectors_add(at, at + half, half);
            memcpy(third, at, half * sizeof(vector));
            planes_add_times_generator(third, at + half, half, factor_of(tables, BYTE_GENERATOR));
            memmove(at + step, at + half, half * sizeof(vector));
            memcpy(at + 2 * step, third, half * sizeof(vector));
        }
    }
}

ALWAYS_INLINE void scale_with(const struct scaling *request, unsigned planes) {
    const struct scaling s = *request;
    vector parts[ELEMENT_PARTS];
    struct constant constant = {.tables = byte_tables(), .log_stride = lowest_one(VECTOR_BYTES)};
    for (size_t row = 0; row < s.rows; row++) {
        size_t leg = row >> s.log_leg_rows;
        vector x[ELEMENT_PLANES];
        if (s.constants && row % ((size_t)VECTOR_BYTES << s.log_leg_rows) == 0) {
            vector t[ELEMENT_PLANES];
            elements_load(t, (const uint8_t *)(s.constants + leg), ELEMENT_PLANES);
            vector_parts(parts, t, planes, constant.tables);
        }
        constant.parts = (const uint8_t *)parts + lane_of_element(leg % VECTOR_BYTES);
        for (size_t at = 0; at < s.span; at += planes * VECTOR_BYTES) {
            const uint8_t *in = rows_from(s.in, row).bytes + at;
            uint8_t *out = rows_from(s.out, row).bytes + at;
            vector scaled[ELEMENT_PLANES] = {0};
            planes_prefetch(in, 2 * s.in.stride, planes);
            if (s.out_form == FORM_WORDS)
                planes_prefetch(out, 2 * s.out.stride, planes);
            bundle_load(x, in, planes, s.in_form);
            if (s.constants) {
                add_product(scaled, x, constant, planes);
                bundle_store(out, scaled, planes, s.out_form);
            } else {
                bundle_store(out, x, planes, s.out_form);
            }
        }
    }
}

static void scale(const struct scaling *s) {
    s->planes == ELEMENT_PLANES ? scale_with(s, ELEMENT_PLANES) : scale_with(s, ELEMENT_PLANES / 2);
}

// Legs shorter than a bundle alternate in its lanes, by this bit of their numbers. The v legs of
// two bundles are gathered into one, and their multiples are spread back over the u legs.
ALWAYS_INLINE void trade_legs(UNUSED vector *legs, UNUSED uint8_t *pair, UNUSED size_t leg,
                              UNUSED unsigned planes, UNUSED bool back) {
#ifdef VECTOR_HAS_LANES
    UNROLL
    for (unsigned bit = 0; bit < lowest_one(VECTOR_BYTES); bit++) {
        if (bit != lowest_one(leg / WORD_PLANES) % lowest_one(VECTOR_BYTES))
            continue;
        UNROLL
        for (unsigned k = 0; k < planes; k++) {
            unaligned_vector *first = (unaligned_vector *)pair + k, *second = first + planes;
            vector u = back ? legs[k] : *first, v = back ? (vector){0} : *second;
            lanes_exchange(&u, &v, 1, bit);
            if (back) {
                *first ^= u;
                *second ^= v;
            } else {
                legs[k] = v;
            }
        }
    }
#endif
}

ALWAYS_INLINE void add_multiple_with(uint8_t *bytes, size_t size, size_t leg, const uint8_t *parts,
                                     unsigned planes) {
    struct constant constant = {.parts = parts, .tables = byte_tables()};
    size_t step = planes * VECTOR_BYTES, distance = max_u64(leg, step);
    for (uint8_t *block = bytes; block < bytes + size; block += 2 * distance)
        for (uint8_t *at = block; at < block + distance; at += step) {
            vector v[ELEMENT_PLANES] = {0}, multiple[ELEMENT_PLANES] = {0};
            if (leg < step)
                trade_legs(v, at, leg, planes, false);
            else
                vectors_load(v, at + leg, planes);
            add_product(multiple, v, constant, planes);
            if (leg < step) {
                trade_legs(multiple, at, leg, planes, true);
            } else {
                vectors_load(v, at, planes);
                vectors_add(v, multiple, planes);
                vectors_store(at, v, planes);
            }
        }
}

__attribute__((nonnull)) static void add_multiple(uint8_t *bytes, size_t size, size_t leg,
                                                  const uint8_t *parts, unsigned planes) {
    if (planes == ELEMENT_PLANES)
        add_multiple_with(bytes, size, leg, parts, ELEMENT_PLANES);
    else
        add_multiple_with(bytes, size, leg, parts, ELEMENT_PLANES / 2);
}

ALWAYS_INLINE void add_with(uint8_t *bytes, size_t size, size_t leg, unsigned depth) {
    for (uint8_t *block = bytes; block < bytes + size; block += leg << depth)
        for (uint8_t *at = block; at < block + leg; at += VECTOR_BYTES) {
            vector x[1 << ADD_DEPTH];
            UNROLL
            for (unsigned k = 0; k < 1u << depth; k++)
                vectors_load(x + k, at + k * leg, 1);
            UNROLL
            for (unsigned stage = 0; stage < depth; stage++) {
                UNROLL
                for (unsigned k = 0; k < 1u << depth; k += 2u << stage)
                    vectors_add(x + k, x + k + (1u << stage), 1u << stage);
            }
            UNROLL
            for (unsigned k = 0; k + 1 < 1u << depth; k++)
                vectors_store(at + k * leg, x + k, 1);
        }
}

static void add(uint8_t *bytes, size_t size, size_t leg, unsigned depth) {
    UNROLL
    for (unsigned known = 1; known <= ADD_DEPTH; known++)
        if (depth == known)
            add_with(bytes, size, leg, known);
}
