// Rows as 64-bit words, and scratch as a run of arrays. For this module only.
#pragma once

#include <string.h>

#include "bitmatrix/bitmatrix.h"

enum {
    WORD_BITS = 64,
    LINE_BYTES = 64, // a cache line, which is the width of a tile
    LINE_WORDS = LINE_BYTES / 8,
    LINE_BITS = LINE_BYTES * 8,
};

ALWAYS_INLINE uint64_t load_word(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

ALWAYS_INLINE void store_word(uint8_t *bytes, uint64_t word) {
    memcpy(bytes, &word, sizeof word);
}

// Word `index` of a row of `size` bytes, which may end within that word.
ALWAYS_INLINE uint64_t row_word(const uint8_t *row, size_t size, size_t index) {
    size_t rest = size - 8 * index;
    if (rest >= 8)
        return load_word(row + 8 * index);
    if (index > 0)
        return load_word(row + size - 8) >> (8 * (8 - rest));
    uint64_t word = 0;
    for (size_t i = 0; i < rest; i++)
        word |= (uint64_t)row[i] << (8 * i);
    return word;
}

// See bitmatrix_next_one.
ALWAYS_INLINE size_t row_next_one(const uint8_t *row, size_t from, size_t cols) {
    uint64_t wanted = UINT64_MAX << from % WORD_BITS;
    for (size_t w = from / WORD_BITS; w * WORD_BITS < cols; w++, wanted = UINT64_MAX) {
        uint64_t word = row_word(row, divide_up(cols, 8), w) & wanted;
        if (word)
            return w * WORD_BITS + lowest_one(word);
    }
    return cols;
}

// The part of a rectangle that lies within the matrix. Its first corner does.
ALWAYS_INLINE struct matrix clipped_window(struct matrix matrix, struct block block) {
    block.rows = min_u64(block.rows, matrix.rows - block.first_row);
    block.cols = min_u64(block.cols, matrix.cols - block.first_col);
    return matrix_window(matrix, block);
}

// Deals out scratch. One function lays out a computation's arrays, and with no base it only
// measures them, so the size asked for and the size used cannot differ.
struct arena {
    uint8_t *base;
    size_t used;
};

static inline void *arena_take(struct arena *arena, size_t bytes) {
    static uint8_t nowhere;
    size_t start = arena->used;
    arena->used += round_up(bytes, LINE_BYTES);
    return arena->base ? arena->base + start : &nowhere;
}

// Rows are an odd number of lines apart, which spreads a column over all the sets of a cache.
static inline struct matrix arena_matrix(struct arena *arena, size_t rows, size_t cols) {
    size_t stride = (divide_up(cols, LINE_BITS) | 1) * LINE_BYTES;
    return (struct matrix){1, rows, cols, stride, arena_take(arena, rows * stride)};
}
