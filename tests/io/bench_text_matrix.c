// How fast each text format is read from memory, both passes together, as a Markdown table.
#include <math.h>

#include "base/clock.h"
#include "bitmatrix/plain.h"
#include "io/read_text.h"
#include "support/test.h"

enum { SIZE = 8192, SPARSITY = 6, ARRAY_SIZE = 2048, REPEATS = 3 };

static void write_entries(FILE *stream, struct matrix matrix, const char *format, size_t base) {
    for (size_t r = 0; r < matrix.rows; r++) {
        const uint8_t *row = matrix_row(matrix, r);
        for (size_t col = 0; (col = bitmatrix_next_one(row, col, SIZE)) < SIZE; col++)
            fprintf(stream, format, r + base, col + base);
    }
}

static void write_edges(FILE *stream, struct matrix matrix) {
    write_entries(stream, matrix, "%zu\t%zu\n", 0);
}

static void write_csv(FILE *stream, struct matrix matrix) {
    fputs("source,target,weight\r\n", stream);
    write_entries(stream, matrix, "%zu,%zu,0.25\r\n", 0);
}

static void write_reals(FILE *stream, struct matrix matrix) {
    fprintf(stream, "%%%%MatrixMarket matrix coordinate real general\n%d %d %lu\n", SIZE, SIZE,
            bitmatrix_ones(matrix, isa_best()));
    write_entries(stream, matrix, "%zu %zu 1.000000e+00\n", 1);
}

static void write_array(FILE *stream, struct matrix matrix) {
    fprintf(stream, "%%%%MatrixMarket matrix array integer general\n%zu %zu\n", matrix.rows,
            matrix.cols);
    for (size_t col = 0; col < matrix.cols; col++)
        for (size_t r = 0; r < matrix.rows; r++)
            fputs(bit_at(matrix_row(matrix, r), col) ? "1\n" : "0\n", stream);
}

static void write_alist(FILE *stream, struct matrix matrix) {
    struct matrix sides[] = {plain_transpose(matrix), matrix};
    fprintf(stream, "%d %d\n%d %d\n", SIZE, SIZE, SIZE, SIZE);
    for (size_t i = 0; i < 2 * (size_t)SIZE; i++) {
        struct matrix row = matrix_window(sides[i / SIZE], (struct block){i % SIZE, 1, 0, SIZE});
        fprintf(stream, "%lu%c", bitmatrix_ones(row, isa_best()), (i + 1) % SIZE ? ' ' : '\n');
    }
    for (size_t i = 0; i < 2 * (size_t)SIZE; i++) {
        const uint8_t *row = matrix_row(sides[i / SIZE], i % SIZE);
        for (size_t col = 0; (col = bitmatrix_next_one(row, col, SIZE)) < SIZE; col++)
            fprintf(stream, "%zu ", col + 1);
        fputc('\n', stream);
    }
    free(sides[0].bytes);
}

static void time_format(const char *name, const struct text_format *format,
                        void (*write)(FILE *, struct matrix), struct matrix matrix) {
    char *text = NULL;
    struct text_matrix file = {name, .most_bytes = UINT32_MAX};
    FILE *stream = open_memstream(&text, &file.size);
    assert_non_null(stream);
    write(stream, matrix);
    assert_int_equal(fclose(stream), 0);
    file.text = text;
    double best = INFINITY;
    for (int i = 0; i < REPEATS; i++) {
        struct matrix read;
        double start = clock_seconds();
        assert_ok(read_text(&read, format, file, &test_error));
        best = fmin(best, clock_seconds() - start);
        assert_true(matrices_equal(read, matrix));
        free(read.bytes);
    }
    printf("| %s | %.1f | %.0f |\n", name, (double)file.size / 1e6, (double)file.size / 1e6 / best);
    free(text);
}

int main(void) {
    struct matrix sparse = sparse_bits(SIZE, SIZE, SPARSITY, 1);
    struct matrix dense = random_matrix(1, ARRAY_SIZE, ARRAY_SIZE, 2);
    printf("| format | MB | MB/s |\n| --- | --- | --- |\n");
    time_format("Matrix Market, pattern", &matrix_market_format, matrix_market_write, sparse);
    time_format("Matrix Market, real", &matrix_market_format, write_reals, sparse);
    time_format("Matrix Market, array", &matrix_market_format, write_array, dense);
    time_format("alist", &alist_format, write_alist, sparse);
    time_format("edge list", &edge_list_format, write_edges, sparse);
    time_format("edge list, CSV with weights", &edge_list_format, write_csv, sparse);
    free(sparse.bytes);
    free(dense.bytes);
    return 0;
}
