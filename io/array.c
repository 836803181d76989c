// Turns an array of integers into a matrix, whatever file it came from.
#include "io/array.h"

#include <stdlib.h>
#include <string.h>

enum { STRIP_BYTES = 1 << 20 };

void array_close(struct array *array) {
    if (array->close)
        array->close(array->source);
    *array = (struct array){0};
}

// A 128-bit element is two items.
static unsigned element_bytes(const struct array *array) {
    return array->dimensions == 3 ? 16 : array->item_bytes;
}

static uint64_t array_rows(const struct array *array) {
    return array->dimensions ? array->extent[0] : 1;
}

static uint64_t array_cols(const struct array *array) {
    return array->dimensions > 1 ? array->extent[1] : 1;
}

static bool is_packed(const struct array *array) {
    return array->says.field == 1 && array->says.cols;
}

static bool packed_shape(struct shape *shape, const struct array *array, struct error *error) {
    *shape = matrix_shape(1, array_rows(array), array->says.cols);
    return (array->dimensions == 2 && array->item_bytes == 1 &&
            array_cols(array) == divide_up(shape->cols, 8)) ||
           refuse(error, "%zu columns of packed bits need rows of %s bytes", shape->cols,
                  decimal(divide_up(shape->cols, 8)).text);
}

bool array_shape(struct shape *shape, const struct array *array, struct array_wishes wishes,
                 struct error *error) {
    if (array->is_table || array->dimensions == 0) {
        *shape = array->is_table ? (struct shape){.kind = KIND_TABLE} : number_shape();
        return true;
    }
    if (array->dimensions > 2 && !(array->dimensions == 3 && array->extent[2] == 2 &&
                                   array->item_bytes == 8 && !array->is_signed))
        return refuse(error,
                      "it has %u dimensions; reshape it to one or two, or to [rows, cols, 2] of "
                      "uint64 for field 128",
                      array->dimensions);
    if (array->says.field && wishes.field && array->says.field != wishes.field)
        return refuse(error, "it says that its field is %u, not %u; leave field out",
                      array->says.field, wishes.field);
    unsigned field = array->says.field ? array->says.field
                     : wishes.field    ? wishes.field
                     : array->is_bool  ? 1
                                       : 8 * element_bytes(array);
    *shape = field == 1 && array->dimensions == 1
                 ? matrix_shape(1, 1, array_rows(array))
                 : matrix_shape(field, array_rows(array), array_cols(array));
    return check_field(field, error) && (!is_packed(array) || packed_shape(shape, array, error)) &&
           (!wishes.cols || wishes.cols == shape->cols ||
            refuse(error, "it has %zu columns, not %s; leave cols out", shape->cols,
                   decimal(wishes.cols).text)) &&
           shape_check_size(*shape, error);
}

// Whether the array's bytes are the matrix's.
static bool loads_unchanged(const struct array *array, unsigned field) {
    return is_packed(array) || field == 8 * element_bytes(array);
}

// A multiple of 8, so that each strip of a vector of bits starts a byte.
static uint64_t strip_rows(const struct array *array) {
    uint64_t row_bytes = max_u64(1, array_cols(array) * element_bytes(array));
    uint64_t rows =
        round_up(divide_up(STRIP_BYTES, row_bytes), max_u64(1, array->rows_read_together));
    return array->dimensions == 1 ? round_up(rows, 8) : rows;
}

uint64_t array_scratch_bytes(const struct array *array, struct shape shape) {
    uint64_t strip = min_u64(strip_rows(array), array_rows(array)) * array_cols(array);
    // A reader that wants rows together holds them once more itself.
    unsigned copies = !loads_unchanged(array, shape.field) + (array->rows_read_together > 1);
    return array->is_table ? 0 : copies * strip * element_bytes(array);
}

// The bits that no element of the field has, in an element of the array.
static u128 forbidden_bits(const struct array *array, unsigned field) {
    unsigned bits = 8 * element_bytes(array), allowed = min_u64(field, bits - array->is_signed);
    return allowed == 128 ? 0 : (~(u128)0 >> (128 - bits)) >> allowed << allowed;
}

// Whether any element has one of the `bits`, 16 bytes at a time.
static bool any_has(const uint8_t *elements, size_t count, unsigned size, u128 bits) {
    u128 seen = 0, word;
    size_t at = 0;
    for (; at + sizeof word <= count * size; at += sizeof word) {
        memcpy(&word, elements + at, sizeof word);
        seen |= word;
    }
    word = 0;
    memcpy(&word, elements + at, count * size - at);
    seen |= word;
    for (unsigned half = 64; half >= 8 * size; half /= 2)
        seen |= seen >> half;
    return (seen & bits) != 0;
}

static bool check_values(const uint8_t *elements, const struct array *array, uint64_t first_row,
                         uint64_t rows, unsigned field, struct error *error) {
    unsigned size = element_bytes(array);
    uint64_t cols = array_cols(array);
    u128 forbidden = forbidden_bits(array, field), value = 0;
    if (!forbidden || !any_has(elements, rows * cols, size, forbidden))
        return true;
    uint64_t at = 0;
    for (; memcpy(&value, elements + at * size, size), !(value & forbidden); at++)
        ;
    if (array->is_signed && value >> (8 * size - 1))
        error_set(error, STATUS_BAD_INPUT,
                  "the value is negative; if the bits are meant, store them as unsigned");
    else
        error_set(error, STATUS_BAD_INPUT, "%s does not fit field %u; use a larger field",
                  decimal(value).text, field);
    return fail_at(error, "row %s, column %s", decimal(first_row + at / cols).text,
                   decimal(at % cols).text);
}

static bool check_padding(struct matrix rows, uint64_t first_row, struct error *error) {
    for (size_t row = 0; rows.cols % 8 && row < rows.rows; row++)
        if (matrix_row(rows, row)[rows.cols / 8] & ~last_byte_mask(1, rows.cols))
            return refuse(error,
                          "row %s has bits set past its %zu columns; check cols, and pack with "
                          "bitorder=\"little\"",
                          decimal(first_row + row).text, rows.cols);
    return true;
}

static void pack_bits(uint8_t *bits, const uint8_t *elements, size_t count, unsigned size) {
    size_t at = 0;
    for (uint64_t eight; size == 1 && at + 8 <= count; at += 8) {
        memcpy(&eight, elements + at, 8);
        bits[at / 8] = eight * 0x0102040810204080 >> 56; // gathers each byte's low bit
    }
    for (; at < count; at += 8) {
        unsigned byte = 0;
        for (unsigned bit = 0; bit < 8 && at + bit < count; bit++)
            byte |= (unsigned)elements[(at + bit) * size] << bit;
        bits[at / 8] = byte;
    }
}

// Writes `count` of the array's rows, which are from row `done` of those wanted.
static void convert(struct matrix rows, const struct array *array, uint8_t *elements, uint64_t done,
                    uint64_t count) {
    unsigned size = element_bytes(array), wanted = rows.field / 8;
    if (rows.field == 1 && array->dimensions == 1) {
        pack_bits(rows.bytes + done / 8, elements, count, size);
    } else if (rows.field == 1) {
        for (size_t row = 0; row < count; row++)
            pack_bits(matrix_row(rows, done + row), elements + row * rows.cols * size, rows.cols,
                      size);
    } else {
        uint8_t *to = memset(matrix_row(rows, done), 0, count * rows.stride);
        for (unsigned byte = 0; byte < min_u64(size, wanted); byte++)
            for (size_t i = 0; i < count * rows.cols; i++)
                to[i * wanted + byte] = elements[i * size + byte];
    }
}

bool array_load(struct matrix rows, const struct array *array, uint64_t first_row,
                struct error *error) {
    uint64_t total = rows.field == 1 && array->dimensions == 1 ? rows.cols : rows.rows;
    if (rows.rows == 0 || rows.cols == 0)
        return true;
    uint64_t height = min_u64(strip_rows(array), total);
    bool unchanged = loads_unchanged(array, rows.field);
    uint8_t *strip =
        allocate_bulk(unchanged ? 0 : height * array_cols(array) * element_bytes(array), error);
    bool ok = strip != NULL;
    for (uint64_t done = 0; ok && done < total; done += height) {
        uint64_t count = min_u64(height, total - done);
        uint8_t *elements = unchanged ? matrix_row(rows, done) : strip;
        ok = array->read(elements, array, first_row + done, count, error) &&
             (is_packed(array) ||
              check_values(elements, array, first_row + done, count, rows.field, error));
        if (ok && !unchanged)
            convert(rows, array, elements, done, count);
    }
    free(strip);
    return ok && (!is_packed(array) || check_padding(rows, first_row, error));
}
