#include "io/scanner.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

enum { EXPONENT_LIMIT = 1000000000, SAFE_DIGITS = 19 }; // so many digits always fit in 64 bits

static bool starts_with(struct field text, const char *start) {
    size_t length = strlen(start);
    return (size_t)(text.end - text.begin) >= length && memcmp(text.begin, start, length) == 0;
}

bool scanner_open(struct scanner *scanner, const struct text_matrix *file, struct error *error) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    *scanner = (struct scanner){.file = file, .next_line = file->text};
    if (file->size == 0)
        return refuse_line(scanner, error, "the file is empty");
    struct field all = {file->text, file->text + file->size};
    if (starts_with(all, "\x1F\x8B") || starts_with(all, "PK\x03\x04"))
        return refuse_line(scanner, error, "the file is compressed; unpack it first");
    if (starts_with(all, "\xFF\xFE") || starts_with(all, "\xFE\xFF") ||
        memchr(file->text, 0, min_u64(file->size, 4)))
        return refuse_line(scanner, error, "the file is UTF-16 or not text; save it as UTF-8");
    if (starts_with(all, byte_order_mark))
        scanner->next_line += strlen(byte_order_mark);
    return true;
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_line_end(char c) {
    return c == '\n' || c == '\r';
}

static bool is_separator(char c) {
    return c == ',' || c == ';' || c == '|';
}

static const char *skip_blanks(const char *at, const char *end) {
    while (at < end && is_blank(*at))
        at++;
    return at;
}

// False if there are none, or so many that they might not fit.
static bool take_digits(const char **text, const char *end, uint64_t *number) {
    const char *begin = *text, *at = begin;
    uint64_t value = 0;
    for (; at < end && is_digit(*at); at++)
        value = value * 10 + (uint64_t)(*at - '0');
    *number = value;
    *text = at;
    return at > begin && at - begin <= SAFE_DIGITS;
}

// A spreadsheet's failed cell is no comment, or its line would vanish without a word.
static bool starts_comment(const char *at, const char *end) {
    static const char *const failures[] = {"#N/A",  "#REF!",  "#VALUE!", "#DIV/0!",
                                           "#NUM!", "#NAME?", "#NULL!"};
    if (*at != '#')
        return *at == '%';
    for (size_t i = 0; i < LENGTH_OF(failures); i++)
        if (starts_with((struct field){at, end}, failures[i]))
            return false;
    return true;
}

bool scanner_any_line(struct scanner *scanner) {
    const char *at = scanner->next_line, *end = scanner->file->text + scanner->file->size;
    if (at == end)
        return false;
    scanner->at = scanner->line.begin = at;
    while (at < end && (*at > '%' || !(is_line_end(*at) || starts_comment(at, end))))
        at++;
    scanner->line.end = scanner->comment.begin = at;
    while (at < end && !is_line_end(*at))
        at++;
    scanner->comment.end = at;
    if (at < end)
        at += at + 1 < end && at[0] == '\r' && at[1] == '\n' ? 2 : 1;
    scanner->next_line = at;
    scanner->line_number++;
    scanner->separator = ' ';
    return true;
}

// A line's separator is whatever follows its first field. With only one to a line, 1,234 beside a
// tab is an error and not two numbers.
bool scanner_line(struct scanner *scanner) {
    while (scanner_any_line(scanner)) {
        const char *at = scanner->line.begin, *end = scanner->line.end;
        while (at < end && (is_blank(*at) || is_separator(*at)))
            at++;
        if (at == end)
            continue;
        at = skip_blanks(scanner->line.begin, end);
        while (at < end && !is_blank(*at) && !is_separator(*at))
            at++;
        at = skip_blanks(at, end);
        if (at < end && is_separator(*at))
            scanner->separator = *at;
        return true;
    }
    return false;
}

bool scanner_plain_line(struct scanner *scanner, uint64_t *numbers, size_t count, uint64_t most) {
    const char *at = scanner->next_line, *end = scanner->file->text + scanner->file->size;
    for (size_t i = 0; i < count; i++, at++) {
        if (!take_digits(&at, end, &numbers[i]) || numbers[i] > most || at == end)
            return false;
        bool last = i + 1 == count;
        at += last && *at == '\r' && at + 1 < end;
        if (last ? *at != '\n' : !is_blank(*at) && *at != ',')
            return false;
    }
    scanner->next_line = at;
    scanner->at = NULL;
    scanner->line_number++;
    return true;
}

bool scanner_field(struct scanner *scanner, struct field *field) {
    const char *at = scanner->at, *end = scanner->line.end;
    char separator = scanner->separator;
    if (!at)
        return false;
    while (at < end && is_blank(*at) && (*at == ' ' || separator != '\t'))
        at++;
    if (at == end)
        return false;
    const char *begin = at;
    if (*at == '"') {
        const char *closing = memchr(at + 1, '"', (size_t)(end - at - 1));
        at = closing ? closing : at;
    }
    while (at < end && *at != separator && (separator != ' ' || *at != '\t'))
        at++;
    scanner->at = at < end ? at + 1 : NULL;
    while (at > begin && is_blank(at[-1]))
        at--;
    bool quoted = at - begin >= 2 && *begin == '"' && at[-1] == '"';
    *field = (struct field){begin + quoted, at - quoted};
    return true;
}

bool field_is(struct field field, const char *word) {
    size_t length = strlen(word);
    return (size_t)(field.end - field.begin) == length &&
           strncasecmp(field.begin, word, length) == 0;
}

struct excerpt field_excerpt(struct field field) {
    struct excerpt excerpt = {0};
    size_t length = (size_t)(field.end - field.begin), room = sizeof excerpt.text - sizeof "...";
    for (size_t i = 0; i < min_u64(length, room); i++)
        excerpt.text[i] = field.begin[i] >= ' ' && field.begin[i] <= '~' ? field.begin[i] : '?';
    if (length > room)
        memcpy(excerpt.text + room, "...", sizeof "...");
    return excerpt;
}

static uint64_t append_digit(uint64_t value, unsigned digit) {
    return value > (UINT64_MAX - digit) / 10 ? UINT64_MAX : value * 10 + digit;
}

static uint64_t append_zeros(uint64_t value, int64_t count) {
    for (; count > 0 && value && value != UINT64_MAX; count--)
        value = append_digit(value, 0);
    return value;
}

// Returns whether the sign was a minus.
static bool take_sign(struct field *field) {
    if (field->begin == field->end || (*field->begin != '+' && *field->begin != '-'))
        return false;
    return *field->begin++ == '-';
}

// What follows the digits: nothing, or a power of ten. Fortran writes D for E.
static bool read_exponent(struct field field, int64_t *exponent) {
    *exponent = 0;
    if (field.begin == field.end)
        return true;
    char mark = *field.begin++;
    bool negative = take_sign(&field);
    if ((mark != 'e' && mark != 'E' && mark != 'd' && mark != 'D') || field.begin == field.end)
        return false;
    for (; field.begin < field.end && is_digit(*field.begin); field.begin++)
        *exponent = (int64_t)min_u64(*exponent * 10 + (*field.begin - '0'), EXPONENT_LIMIT);
    *exponent = negative ? -*exponent : *exponent;
    return field.begin == field.end;
}

// The number is taken as digits that end in a non-zero one, times a power of ten. That settles
// whether it is whole, or odd, however long it is.
bool field_number(struct field field, struct number *number) {
    bool negative = take_sign(&field), any_digit = false, after_point = false;
    uint64_t digits = 0;
    int64_t zeros = 0, decimals = 0, exponent;
    unsigned last = 0;
    for (; field.begin < field.end; field.begin++) {
        if (*field.begin == '.' && !after_point) {
            after_point = true;
            continue;
        }
        if (!is_digit(*field.begin))
            break;
        any_digit = true;
        decimals += after_point;
        if (*field.begin == '0') {
            zeros++;
            continue;
        }
        last = (unsigned)(*field.begin - '0');
        digits = append_digit(append_zeros(digits, zeros), last);
        zeros = 0;
    }
    if (!any_digit || !read_exponent(field, &exponent))
        return false;
    exponent += zeros - decimals;
    *number = (struct number){.negative = negative && digits,
                              .whole = !digits || exponent >= 0,
                              .zero = !digits,
                              .odd = exponent == 0 && last % 2,
                              .size = append_zeros(digits, exponent)};
    return true;
}

bool field_count(const struct scanner *scanner, struct field field, uint64_t *count,
                 const char *what, struct error *error) {
    const char *at = field.begin;
    if (take_digits(&at, field.end, count) && at == field.end)
        return true;
    struct number number;
    if (!field_number(field, &number) || !number.whole || number.negative)
        return refuse_line(scanner, error, "expected %s, a whole number from 0, but found '%s'",
                           what, field_excerpt(field).text);
    if (number.size == UINT64_MAX)
        return refuse_line(scanner, error, "%s is too large for %s", field_excerpt(field).text,
                           what);
    *count = number.size;
    return true;
}

bool scanner_count(struct scanner *scanner, uint64_t *count, const char *what,
                   struct error *error) {
    struct field field;
    if (!scanner_field(scanner, &field))
        return refuse_line(scanner, error, "expected %s, but the line ends", what);
    return field_count(scanner, field, count, what, error);
}

bool scanner_end_line(struct scanner *scanner, struct error *error) {
    for (struct field field; scanner_field(scanner, &field);)
        if (field.begin != field.end)
            return refuse_line(scanner, error, "expected the end of the line, but found '%s'",
                               field_excerpt(field).text);
    return true;
}

bool scanner_shape(const struct scanner *scanner, struct matrix *matrix, uint64_t rows,
                   uint64_t cols, struct error *error) {
    u128 bytes = (u128)max_u64(rows, 1) * max_u64(divide_up(cols, 8), 1);
    if (bytes > scanner->file->most_bytes)
        return refuse_line(scanner, error,
                           "a matrix of %" PRIu64 " x %" PRIu64 " bits is too large: it takes %s "
                           "of memory, and the limit is %s",
                           rows, cols, human_bytes((double)bytes).text,
                           human_bytes((double)scanner->file->most_bytes).text);
    *matrix = matrix_dense(1, rows, cols, NULL);
    return true;
}

bool scanner_same_shape(const struct scanner *scanner, struct matrix matrix, struct matrix found,
                        struct error *error) {
    if (matrix.rows != found.rows || matrix.cols != found.cols)
        return refuse_line(scanner, error, FILE_CHANGED);
    return true;
}
