// Matrix Market: a banner, a size line, and then one entry to a line. Indices start at 1.
#include <inttypes.h>

#include "bitmatrix/bitmatrix.h"
#include "io/scanner.h"

#define BANNER "%%MatrixMarket matrix coordinate pattern general"

struct header {
    bool array, pattern;
    bool mirrored, skew; // a skew-symmetric array leaves out the diagonal
    struct matrix shape;
    uint64_t entries;
};

// Takes the banner's next word, which is one of `words`, and gives its place among them.
static bool read_choice(struct scanner *scanner, size_t *choice, const char *const *words,
                        const char *listed, struct error *error) {
    struct field field = {0};
    if (!scanner_field(scanner, &field))
        return refuse_line(scanner, error, "the banner ends where it should say %s", listed);
    for (*choice = 0; words[*choice]; ++*choice)
        if (field_is(field, words[*choice]))
            return true;
    return refuse_line(scanner, error, "the banner says '%s', but only %s can be read as bits",
                       field_excerpt(field).text, listed);
}

// The banner looks like a comment, so that becomes the line.
static bool find_banner(struct scanner *scanner) {
    struct field field;
    while (scanner_any_line(scanner) && !scanner_field(scanner, &field)) {
        scanner->line = scanner->comment;
        scanner->at = scanner->line.begin;
        if (scanner_field(scanner, &field) &&
            (field_is(field, "%%MatrixMarket") || field_is(field, "%MatrixMarket")))
            return true;
    }
    return false;
}

static bool read_banner(struct scanner *scanner, struct header *header, struct error *error) {
    static const char *const objects[] = {"matrix", NULL};
    static const char *const layouts[] = {"coordinate", "array", NULL};
    static const char *const types[] = {"pattern", "integer",          "real",
                                        "double",  "unsigned-integer", NULL};
    static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric", NULL};
    if (!find_banner(scanner))
        return refuse_line(scanner, error, "no Matrix Market banner; start with a line like '%s'",
                           BANNER);
    size_t object, layout, type, symmetry;
    if (!read_choice(scanner, &object, objects, "matrix", error) ||
        !read_choice(scanner, &layout, layouts, "coordinate or array", error) ||
        !read_choice(scanner, &type, types, "pattern, integer or real", error) ||
        !read_choice(scanner, &symmetry, symmetries, "general, symmetric or skew-symmetric", error))
        return false;
    *header = (struct header){.array = layout == 1,
                              .pattern = type == 0,
                              .mirrored = symmetry > 0,
                              .skew = symmetry == 2};
    if (header->array && header->pattern)
        return refuse_line(scanner, error, "an array has values; say integer in place of pattern");
    return true;
}

static bool read_header(struct scanner *scanner, struct header *header,
                        const struct text_matrix *file, struct error *error) {
    if (!scanner_open(scanner, file, error) || !read_banner(scanner, header, error))
        return false;
    if (!scanner_line(scanner))
        return refuse_line(scanner, error, "the file ends before its size line");
    uint64_t rows, cols;
    if (!scanner_count(scanner, &rows, "the number of rows", error) ||
        !scanner_count(scanner, &cols, "the number of columns", error) ||
        (!header->array &&
         !scanner_count(scanner, &header->entries, "the number of entries", error)) ||
        !scanner_end_line(scanner, error) ||
        !scanner_shape(scanner, &header->shape, rows, cols, error))
        return false;
    if (header->mirrored && rows != cols)
        return refuse_line(scanner, error,
                           "a symmetric matrix is square, but this is %" PRIu64 " x %" PRIu64, rows,
                           cols);
    if (header->array)
        header->entries = !header->mirrored ? rows * cols
                          : header->skew    ? rows * (rows - 1) / 2
                                            : rows * (rows + 1) / 2;
    return true;
}

static bool measure(struct matrix *matrix, const struct text_matrix *file, struct error *error) {
    struct scanner scanner;
    struct header header;
    if (!read_header(&scanner, &header, file, error))
        return false;
    *matrix = header.shape;
    return true;
}

// Gives an index from 0.
static bool read_index(struct scanner *scanner, uint64_t *index, uint64_t count, const char *what,
                       struct error *error) {
    if (!scanner_count(scanner, index, what, error))
        return false;
    if (*index < 1 || *index > count)
        return refuse_line(scanner, error, "expected %s from 1 to %" PRIu64 ", but found %" PRIu64,
                           what, count, *index);
    --*index;
    return true;
}

static bool read_value(struct scanner *scanner, uint64_t *one, struct error *error) {
    enum entry_values values = scanner->file->values;
    struct field field;
    struct number number;
    if (!scanner_field(scanner, &field))
        return refuse_line(scanner, error, "expected a value, but the line ends");
    if (!field_number(field, &number))
        return refuse_line(scanner, error, "expected a value, but found '%s'",
                           field_excerpt(field).text);
    if (values != VALUES_NONZERO && !number.whole)
        return refuse_line(scanner, error,
                           "the value %s is not whole; set values to nonzero to read it as 1",
                           field_excerpt(field).text);
    if (values == VALUES_UNSAID && !number.zero && !number.odd)
        return refuse_line(scanner, error,
                           "the value %s is even; set values to mod2 to read it as 0, or to "
                           "nonzero to read it as 1",
                           field_excerpt(field).text);
    *one = values == VALUES_NONZERO ? !number.zero : number.odd;
    return true;
}

// An array's line has no place in it, and a pattern's has no value.
static bool read_entry(struct scanner *scanner, const struct header *header, uint64_t *row,
                       uint64_t *col, uint64_t *one, struct error *error) {
    if (!header->array && (!read_index(scanner, row, header->shape.rows, "a row", error) ||
                           !read_index(scanner, col, header->shape.cols, "a column", error)))
        return false;
    return (header->pattern || read_value(scanner, one, error)) && scanner_end_line(scanner, error);
}

static bool add_one(const struct scanner *scanner, struct matrix matrix, uint64_t row, uint64_t col,
                    bool mirrored, struct error *error) {
    if (bit_at(matrix_row(matrix, row), col)) {
        if (scanner->file->values == VALUES_NONZERO)
            return true;
        if (scanner->file->values == VALUES_UNSAID)
            return refuse_line(scanner, error,
                               "entry (%" PRIu64 ", %" PRIu64 ")%s is repeated; set values to mod2 "
                               "to add repeats, or to nonzero to count them once",
                               row + 1, col + 1, mirrored ? " or its mirror image" : "");
    }
    bit_flip(matrix_row(matrix, row), col);
    if (mirrored && row != col)
        bit_flip(matrix_row(matrix, col), row);
    return true;
}

static bool fill(struct matrix matrix, const struct text_matrix *file, struct error *error) {
    struct scanner scanner;
    struct header header;
    if (!read_header(&scanner, &header, file, error) ||
        !scanner_same_shape(&scanner, matrix, header.shape, error))
        return false;
    uint64_t row = header.skew, col = 0; // an array goes down each column
    for (uint64_t done = 0; done < header.entries; done++) {
        uint64_t one = 1;
        bool taken = header.array && scanner_plain_line(&scanner, &one, 1, 1);
        if (!taken && !scanner_line(&scanner))
            return refuse_line(&scanner, error,
                               "the file ends after %" PRIu64 " of its %" PRIu64 " entries", done,
                               header.entries);
        if ((!taken && !read_entry(&scanner, &header, &row, &col, &one, error)) ||
            (one && !add_one(&scanner, matrix, row, col, header.mirrored, error)))
            return false;
        if (header.array && ++row == matrix.rows) {
            col++;
            row = header.mirrored ? col + header.skew : 0;
        }
    }
    if (scanner_line(&scanner))
        return refuse_line(&scanner, error,
                           "there are more entries than the %" PRIu64 " that the size line gives",
                           header.entries);
    return true;
}

const struct text_format matrix_market_format = {measure, fill};

void matrix_market_write(FILE *stream, struct matrix matrix) {
    fprintf(stream, "%s\n%zu %zu %" PRIu64 "\n", BANNER, matrix.rows, matrix.cols,
            bitmatrix_ones(matrix, isa_best()));
    for (size_t r = 0; matrix.cols && r < matrix.rows && !ferror(stream); r++) {
        const uint8_t *row = matrix_row(matrix, r);
        for (size_t col = 0; (col = bitmatrix_next_one(row, col, matrix.cols)) < matrix.cols; col++)
            fprintf(stream, "%zu %zu\n", r + 1, col + 1);
    }
}
