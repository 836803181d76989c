// The kernels of kernels.h for wide shifts, for whichever field/vector_*.h was included first.
#pragma once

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

ALWAYS_INLINE void scale_with(const struct scaling *request, unsigned planes) {
    const struct scaling s = *request;
    const struct byte_tables *tables = byte_tables();
    for (size_t row = 0; row < s.rows; row++)
        for (size_t at = 0; at < s.span; at += planes * VECTOR_BYTES) {
            const uint8_t *in = s.in.bytes + row * s.in.stride + at;
            uint8_t *out = s.out.bytes + row * s.out.stride + at;
            vector x[ELEMENT_PLANES], scaled[ELEMENT_PLANES] = {0};
            if (s.in_form == FORM_WORDS)
                planes_prefetch(in, 2 * s.in.stride, planes);
            if (s.out_form == FORM_WORDS)
                planes_prefetch(out, 2 * s.out.stride, planes);
            bundle_load(x, in, planes, s.in_form);
            if (!s.parts) {
                bundle_store(out, x, planes, s.out_form);
                continue;
            }
            const uint8_t *parts = s.parts + (row >> s.log_leg_rows) * ELEMENT_PARTS;
            add_product(scaled, x, (struct constant){.parts = parts, .tables = tables}, planes);
            bundle_store(out, scaled, planes, s.out_form);
        }
}

static void scale(const struct scaling *s) {
    s->planes == ELEMENT_PLANES ? scale_with(s, ELEMENT_PLANES) : scale_with(s, ELEMENT_PLANES / 2);
}

// Two bundles trade lanes so that one holds all of their u legs, or trade them back.
ALWAYS_INLINE void part_legs(UNUSED vector *u, UNUSED vector *v, UNUSED size_t leg,
                             UNUSED unsigned planes) {
#ifdef VECTOR_HAS_LANES
    unsigned bit = lowest_one(leg / WORD_PLANES) % lowest_one(VECTOR_BYTES);
    UNROLL
    for (unsigned known = 0; known < lowest_one(VECTOR_BYTES); known++)
        if (leg < planes * VECTOR_BYTES && bit == known)
            lanes_exchange(u, v, planes, known);
#endif
}

ALWAYS_INLINE void add_multiple_with(uint8_t *bytes, size_t size, size_t leg, const uint8_t *parts,
                                     unsigned planes) {
    struct constant constant = {.parts = parts, .tables = byte_tables()};
    size_t step = planes * VECTOR_BYTES, distance = max_u64(leg, step);
    for (uint8_t *block = bytes; block < bytes + size; block += 2 * distance)
        for (uint8_t *at = block; at < block + distance; at += step) {
            vector u[ELEMENT_PLANES], v[ELEMENT_PLANES];
            vectors_load(u, at, planes);
            vectors_load(v, at + distance, planes);
            part_legs(u, v, leg, planes);
            add_product(u, v, constant, planes);
            part_legs(u, v, leg, planes);
            vectors_store(at, u, planes);
            vectors_store(at + distance, v, planes);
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
