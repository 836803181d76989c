// MacKay's alist: the numbers of columns and rows; the largest weight of each; every column's
// weight; every row's; then a line for each column listing its rows, and a line for each row
// listing its columns. Indices start at 1, and a list may be padded with zeros.
#include <inttypes.h>

#include "bitmatrix/bitmatrix.h"
#include "io/scanner.h"

// The columns, or the rows.
struct side {
    const char *name, *other_name;
    uint64_t count, other_count, largest_weight, ones;
    struct scanner weights; // where they start, to be read again beside the lists
};

static bool read_header(struct scanner *scanner, struct matrix *shape,
                        const struct text_matrix *file, struct error *error) {
    if (!scanner_open(scanner, file, error))
        return false;
    if (!scanner_line(scanner))
        return refuse_line(scanner, error, "the file ends before its size line");
    uint64_t rows, cols;
    return scanner_count(scanner, &cols, "the number of columns", error) &&
           scanner_count(scanner, &rows, "the number of rows", error) &&
           scanner_end_line(scanner, error) && scanner_shape(scanner, shape, rows, cols, error);
}

static bool measure(struct matrix *matrix, const struct text_matrix *file, struct error *error) {
    struct scanner scanner;
    return read_header(&scanner, matrix, file, error);
}

// Weights may run on over several lines.
static bool read_weight(struct scanner *scanner, uint64_t *weight, struct error *error) {
    struct field field;
    while (!scanner_field(scanner, &field))
        if (!scanner_line(scanner))
            return refuse_line(scanner, error, "the file ends among the weights");
    return field_count(scanner, field, weight, "a weight", error);
}

static bool read_weights(struct scanner *scanner, struct side *side, struct error *error) {
    side->weights = *scanner;
    uint64_t most = min_u64(side->largest_weight, side->other_count);
    for (uint64_t i = 0, weight; i < side->count; i++) {
        if (!read_weight(scanner, &weight, error))
            return false;
        if (weight > most)
            return refuse_line(scanner, error,
                               "%s %" PRIu64 " has weight %" PRIu64
                               ", but the first two lines allow at most %" PRIu64,
                               side->name, i + 1, weight, most);
        side->ones += weight;
    }
    return scanner_end_line(scanner, error) ||
           refuse_line(scanner, error, "there are more weights than the %" PRIu64 " %ss",
                       side->count, side->name);
}

// Gives the line's next index, from 1, or 0 at its end.
static bool read_index(struct scanner *scanner, uint64_t *index, struct error *error) {
    *index = 0;
    for (struct field field; !*index && scanner_field(scanner, &field);)
        if (!field_count(scanner, field, index, "an index", error))
            return false;
    return true;
}

// Moves to the next line that is more than padding, and gives its first index, or 0 at the end.
static bool find_list(struct scanner *scanner, uint64_t *index, struct error *error) {
    *index = 0;
    while (!*index && scanner_line(scanner))
        if (!read_index(scanner, index, error))
            return false;
    return true;
}

// Flips each entry of list `own`, which must be `expected` beforehand. So a column's list sets its
// entries, a row's list clears them, and neither can name one twice.
static bool flip_list(struct scanner *scanner, struct matrix matrix, const struct side *side,
                      bool by_rows, uint64_t own, uint64_t weight, bool expected,
                      struct error *error) {
    uint64_t index, listed = 0;
    if (!find_list(scanner, &index, error))
        return false;
    if (!index)
        return refuse_line(scanner, error, "the file ends before the list of %s %" PRIu64,
                           side->name, own + 1);
    for (; index; listed++) {
        if (index > side->other_count)
            return refuse_line(scanner, error, "%s %" PRIu64 " is past the last, %" PRIu64,
                               side->other_name, index, side->other_count);
        uint8_t *row = matrix_row(matrix, by_rows ? own : index - 1);
        uint64_t col = by_rows ? index - 1 : own;
        if (bit_at(row, col) != expected)
            return refuse_line(scanner, error, "%s %" PRIu64 " lists %s %" PRIu64 " twice%s",
                               side->name, own + 1, side->other_name, index,
                               by_rows ? ", or that column does not list it" : "");
        bit_flip(row, col);
        if (!read_index(scanner, &index, error))
            return false;
    }
    if (listed != weight)
        return refuse_line(scanner, error,
                           "%s %" PRIu64 " has weight %" PRIu64 ", but lists %" PRIu64
                           " (indices start at 1)",
                           side->name, own + 1, weight, listed);
    return true;
}

static bool read_lists(struct scanner *scanner, struct matrix matrix, struct side *side,
                       bool by_rows, struct error *error) {
    for (uint64_t own = 0, weight; own < side->count; own++) {
        if (!read_weight(&side->weights, &weight, error))
            return false;
        if (weight == 0)
            continue;
        struct scanner again = *scanner;
        if (!flip_list(scanner, matrix, side, by_rows, own, weight, by_rows, error) ||
            (by_rows && !flip_list(&again, matrix, side, true, own, weight, false, error)))
            return false;
    }
    return true;
}

static bool fill(struct matrix matrix, const struct text_matrix *file, struct error *error) {
    struct scanner scanner;
    struct matrix shape;
    if (!read_header(&scanner, &shape, file, error) ||
        !scanner_same_shape(&scanner, matrix, shape, error))
        return false;
    struct side cols = {"column", "row", matrix.cols, matrix.rows};
    struct side rows = {"row", "column", matrix.rows, matrix.cols};
    if (!scanner_line(&scanner))
        return refuse_line(&scanner, error, "the file ends after its size line");
    if (!scanner_count(&scanner, &cols.largest_weight, "the largest column weight", error) ||
        !scanner_count(&scanner, &rows.largest_weight, "the largest row weight", error) ||
        !scanner_end_line(&scanner, error) || !read_weights(&scanner, &cols, error) ||
        !read_weights(&scanner, &rows, error))
        return false;
    if (cols.ones != rows.ones)
        return refuse_line(&scanner, error,
                           "the column weights add up to %" PRIu64
                           ", but the row weights to %" PRIu64,
                           cols.ones, rows.ones);
    uint64_t extra;
    if (!read_lists(&scanner, matrix, &cols, false, error) ||
        !read_lists(&scanner, matrix, &rows, true, error) || !find_list(&scanner, &extra, error))
        return false;
    return !extra || refuse_line(&scanner, error, "there are more lists than rows and columns");
}

const struct text_format alist_format = {measure, fill};
