// Bit matrices as text: Matrix Market, alist and edge lists. Errors name the file and the line.
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "base/matrix.h"

// What a Matrix Market file's values and repeated entries mean.
enum entry_values {
    VALUES_UNSAID,  // refuse a file on which the other two would disagree
    VALUES_MOD2,    // an entry is the parity of the sum of its values
    VALUES_NONZERO, // an entry is 1 if any of its values is not 0
};

struct text_matrix {
    const char *name; // for messages
    const char *text; // the whole file, which need not end in a 0 byte
    size_t size;
    enum entry_values values;
    uint64_t most_bytes; // a larger matrix is refused at the line that asks for it
};

struct text_format {
    // Sets the matrix's shape, and not its bytes. It allocates nothing, and reads only the header
    // of a format that has one.
    bool (*measure)(struct matrix *matrix, const struct text_matrix *file, struct error *error);
    // Fills a matrix of that shape, which is all zeros beforehand.
    bool (*fill)(struct matrix matrix, const struct text_matrix *file, struct error *error);
};

extern const struct text_format matrix_market_format, alist_format, edge_list_format;

// Writes in coordinate pattern form. The caller checks the stream for failure.
void matrix_market_write(FILE *stream, struct matrix matrix);
