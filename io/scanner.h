// The lines, fields and numbers of a text matrix. Lines end in LF, CRLF or CR, and a comment runs
// from # or % to the end of its line.
#pragma once

#include "io/text_matrix.h"

#define FILE_CHANGED "the file changed while it was read; run again"

// A run of the file's text.
struct field {
    const char *begin, *end;
};

struct scanner {
    const struct text_matrix *file;
    const char *next_line;
    size_t line_number; // of the current line, from 1
    struct field line;  // without its comment and line end
    struct field comment;
    const char *at; // how far its fields have been taken; NULL once the last has been
    char separator; // between fields; a space stands for any run of spaces and tabs
};

// A decimal number such as 7, -3, 2.0 or 1e+03, taken exactly.
struct number {
    bool negative, whole, zero, odd;
    uint64_t size; // its absolute value if whole, or UINT64_MAX if that is more
};

// Skips a byte order mark, and refuses what is plainly not text.
MUST_CHECK bool scanner_open(struct scanner *scanner, const struct text_matrix *file,
                             struct error *error);

// Each moves to the next line, or is false at the end. The second skips lines without a field.
bool scanner_any_line(struct scanner *scanner);
bool scanner_line(struct scanner *scanner);

// A short cut for the commonest lines. If the next one is just `count` numbers up to `most`, with
// a single space, tab or comma between them, this takes it whole. Otherwise it takes nothing.
bool scanner_plain_line(struct scanner *scanner, uint64_t *numbers, size_t count, uint64_t most);

// The line's next field, without the blanks or quotes around it. False at the end of the line.
bool scanner_field(struct scanner *scanner, struct field *field);

// The line's next field as a whole number from 0. `what` names it in messages: "a row number".
MUST_CHECK bool scanner_count(struct scanner *scanner, uint64_t *count, const char *what,
                              struct error *error);
// Refuses a line that has more fields.
MUST_CHECK bool scanner_end_line(struct scanner *scanner, struct error *error);
// Sets a bit matrix's shape, unless it is too large.
MUST_CHECK bool scanner_shape(const struct scanner *scanner, struct matrix *matrix, uint64_t rows,
                              uint64_t cols, struct error *error);
// Refuses a shape other than that of the matrix to be filled.
MUST_CHECK bool scanner_same_shape(const struct scanner *scanner, struct matrix matrix,
                                   struct matrix found, struct error *error);

bool field_is(struct field field, const char *word); // in either case
bool field_number(struct field field, struct number *number);
MUST_CHECK bool field_count(const struct scanner *scanner, struct field field, uint64_t *count,
                            const char *what, struct error *error);

// A field fit to be printed: short, and without control characters.
struct excerpt {
    char text[40];
};
struct excerpt field_excerpt(struct field field);

// As `refuse`, with the file and the current line before the message.
#define refuse_line(scanner, error, ...)                                                           \
    (error_set(error, STATUS_BAD_INPUT, __VA_ARGS__),                                              \
     fail_at(error, "%s:%zu", (scanner)->file->name, (size_t)max_u64((scanner)->line_number, 1)))
