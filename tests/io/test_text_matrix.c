#include "bitmatrix/plain.h"
#include "io/read_text.h"
#include "support/test.h"

#define COORDINATE(kind) "%%MatrixMarket matrix coordinate " kind "\n"
#define ARRAY(kind) "%%MatrixMarket matrix array " kind "\n"
#define ALIST_WEIGHTS "3 2\n2 2\n1 2 1\n2 2\n"

struct sample {
    const char *text;
    const char *expected; // rows of bits such as "10/01", or part of a refusal, which has a colon
    enum entry_values values;
};

static struct text_matrix file_of(const char *text, enum entry_values values) {
    return (struct text_matrix){"in", text, strlen(text), values, 1 << 20};
}

static void check_samples(const struct text_format *format, const struct sample *samples,
                          size_t count) {
    for (size_t i = 0; i < count; i++) {
        struct sample sample = samples[i];
        struct matrix matrix;
        char found[sizeof test_error.message] = "";
        bool read = read_text(&matrix, format, file_of(sample.text, sample.values), &test_error);
        for (size_t r = 0, at = 0; read && r < matrix.rows && at < sizeof found / 2; r++) {
            for (size_t col = 0; col < min_u64(matrix.cols, 64); col++)
                found[at++] = bit_at(matrix_row(matrix, r), col) ? '1' : '0';
            found[at++] = r + 1 < matrix.rows ? '/' : 0;
        }
        free(matrix.bytes);
        bool right = strchr(sample.expected, ':')
                         ? !read && test_error.status == STATUS_BAD_INPUT &&
                               strstr(test_error.message, sample.expected)
                         : read && strcmp(found, sample.expected) == 0;
        if (!right)
            fail_msg("%s\ngave '%s', not '%s'", sample.text, read ? found : test_error.message,
                     sample.expected);
    }
}

TEST(matrix_market_forms) {
    const struct sample samples[] = {
        {COORDINATE("pattern general") "% note\n\n2 3 2\n1 1\n2 3\n", "100/001"},
        {COORDINATE("pattern general") "2 2 0", "00/00"},
        {COORDINATE("pattern general") "0 5 0\n", ""},
        {COORDINATE("pattern symmetric") "3 3 3\n1 1\n3 1\n2 3\n", "101/001/110"},
        {COORDINATE("integer skew-symmetric") "2 2 1\n2 1 -1\n", "01/10"},
        {COORDINATE("integer general") "1 4 4\n1 1 3\n1 2 0\n1 3 -1\n1 4 +1\n", "1011"},
        {COORDINATE("real general") "1 4 4\n1 1 1.0\n1 2 -0.0\n1 3 0.1E+01\n1 4 300d-2\n", "1011"},
        {COORDINATE("integer general") "1 1 1\n1 1 123456789012345678901234567890001\n", "1"},
        {"\xEF\xBB\xBF%%matrixmarket MATRIX Coordinate Pattern General\r\n 1 2 1 \r\n1\t2\r\n",
         "01"},
        {"\n" COORDINATE("pattern general") "1 2 1\r1 2 % why\r", "01"},
        {ARRAY("integer general") "2 3\n1\n0\n1\n1\n0\n0\n", "110/010"},
        {ARRAY("real symmetric") "3 3\n1\n0\n1\n0\n1\n0\n", "101/001/110"},
        {ARRAY("integer skew-symmetric") "3 3\n1\n0\n1\n", "010/101/010"},
        {ARRAY("integer skew-symmetric") "0 0\n", ""},
    };
    check_samples(&matrix_market_format, samples, LENGTH_OF(samples));
}

TEST(matrix_market_values_and_repeats) {
    const char *even = COORDINATE("real general") "1 3 3\n1 1 1\n1 2 2\n1 3 1e30\n";
    const char *repeated = COORDINATE("pattern general") "1 2 3\n1 1\n1 2\n1 1\n";
    const char *both_halves = COORDINATE("pattern symmetric") "2 2 2\n1 2\n2 1\n";
    const char *fraction = COORDINATE("real general") "1 1 1\n1 1 1.00000000000000000001\n";
    const struct sample samples[] = {
        {even, "in:4: the value 2 is even; set values"},
        {even, "100", VALUES_MOD2},
        {even, "111", VALUES_NONZERO},
        {repeated, "in:5: entry (1, 1) is repeated; set values"},
        {repeated, "01", VALUES_MOD2},
        {repeated, "11", VALUES_NONZERO},
        {both_halves, "in:4: entry (2, 1) or its mirror image is repeated"},
        {both_halves, "00/00", VALUES_MOD2},
        {fraction, "in:3: the value 1.00000000000000000001 is not whole", VALUES_MOD2},
        {fraction, "1", VALUES_NONZERO},
    };
    check_samples(&matrix_market_format, samples, LENGTH_OF(samples));
}

TEST(matrix_market_faults) {
    const struct sample samples[] = {
        {"", "in:1: the file is empty"},
        {"\x1F\x8B\x08", "in:1: the file is compressed"},
        {"\xFF\xFE%", "in:1: the file is UTF-16"},
        {"2 2 1\n1 1\n", "in:1: no Matrix Market banner"},
        {"%%MatrixMarket matrix", "in:1: the banner ends"},
        {COORDINATE("complex general"), "in:1: the banner says 'complex'"},
        {ARRAY("pattern general"), "in:1: an array has values"},
        {COORDINATE("pattern general") "% only this\n", "in:2: the file ends before its size"},
        {COORDINATE("pattern general") "2 2\n", "in:2: expected the number of entries"},
        {COORDINATE("pattern general") "-2 2 0\n", "in:2: expected the number of rows"},
        {COORDINATE("pattern general") "4000000000 4000000000 1\n", "in:2: a matrix of 4000000000"},
        {COORDINATE("pattern general") "1e18 0 0\n", "in:2: a matrix of"},
        {COORDINATE("pattern general") "18446744073709551617 1 0\n",
         "in:2: 18446744073709551617 is"},
        {COORDINATE("pattern symmetric") "2 3 0\n", "in:2: a symmetric matrix is square"},
        {COORDINATE("pattern general") "2 2 2\n1 1\n", "in:3: the file ends after 1 of its 2"},
        {COORDINATE("pattern general") "2 2 1\n1 1\n2 2\n", "in:4: there are more entries"},
        {COORDINATE("pattern general") "2 2 1\n0 1\n", "in:3: expected a row from 1 to 2"},
        {COORDINATE("pattern general") "2 2 1\n1 3\n", "in:3: expected a column from 1 to 2"},
        {COORDINATE("pattern general") "2 2 1\n1 1 0\n", "in:3: expected the end of the line"},
        {COORDINATE("integer general") "2 2 1\n1 1", "in:3: expected a value"},
        {COORDINATE("real general") "2 2 1\n1 1 nan\n", "in:3: expected a value, but found 'nan'"},
        {COORDINATE("real general") "2 2 1\n1 1 1e\n", "in:3: expected a value"},
        {ARRAY("integer general") "2 1\r\n1\r\n2\r\n", "in:4: the value 2 is even"},
        {ARRAY("integer general") "2 2\n1 0\n0 1\n", "in:3: expected the end of the line"},
        {ARRAY("integer general") "2 2\n1\n0\n0\n", "in:5: the file ends after 3 of its 4"},
    };
    check_samples(&matrix_market_format, samples, LENGTH_OF(samples));
}

TEST(alists) {
    const struct sample samples[] = {
        {ALIST_WEIGHTS "1\n1 2\n2\n1 2\n2 3\n", "110/011"},
        {"# note\r\n" ALIST_WEIGHTS "1 0\r\n2 1\n\n2\t0\n1 2 \n2 3", "110/011"},
        {"3 2\n1 2\n1\n0 1\n0 2\n2\n\n2\n\n1 3\n", "000/101"},
        {"3 2\n1 2\n1 0 1\n2 0\n1\n0\n1\n1 3\n0 0\n", "101/000"},
        {"# only this", "in:1: the file ends before its size"},
        {"3 2\n", "in:1: the file ends after its size"},
        {"3 2 4\n", "in:1: expected the end of the line"},
        {"99999999 99999999\n", "in:1: a matrix of"},
        {"3 2\n2 2\n1 2 1\n", "in:3: the file ends among the weights"},
        {"3 2\n2 2\n1 3 1\n", "in:3: column 2 has weight 3"},
        {"3 2\n2 2\n1 2 1 1\n", "in:3: there are more weights than the 3 columns"},
        {"3 2\n2 2\n1 2 1\n2 1\n", "in:4: the column weights add up to 4"},
        {ALIST_WEIGHTS "1\n1 2\n2\n", "in:7: the file ends before the list of row 1"},
        {ALIST_WEIGHTS "1\n1 2\n2\n1 2\n2", "in:9: row 2 has weight 2, but lists 1"},
        {ALIST_WEIGHTS "1 2\n", "in:5: column 1 has weight 1, but lists 2"},
        {ALIST_WEIGHTS "3\n", "in:5: row 3 is past the last, 2"},
        {ALIST_WEIGHTS "1\n1 1\n", "in:6: column 2 lists row 1 twice"},
        {ALIST_WEIGHTS "1\n1 2\n2\n1 3\n2 3\n", "in:8: row 1 lists column 3"},
        {ALIST_WEIGHTS "1\n1 2\n2\n1 1\n2 3\n", "in:8: row 1 lists column 1 twice"},
        {ALIST_WEIGHTS "1\n1 2\n2\n1 2\n2 3\n1\n", "in:10: there are more lists"},
    };
    check_samples(&alist_format, samples, LENGTH_OF(samples));
}

TEST(edge_lists) {
    const char *graph = "010/001/000";
    const struct sample samples[] = {
        {"0 1\n1 2\n", graph},
        {"# Nodes: 3 Edges: 3\n% more\n0\t1\r\n\r\n1,2 # why\r\n0 1", graph},
        {"\xEF\xBB\xBFSource,Target,Weight\n0, 1, 0.5\n1,2,\n,,\n", graph},
        {"\"u\";\"v\";\"w\"\n\"0\";\"1\";0,5\n1;2;0\n", graph},
        {",source,target\n0,0,1\n1,1,2\n", graph},
        {"to\tfrom\tlast seen\tweight\n1\t0\t7\t1\n2\t1\t8\t1\n", graph},
        {"0.0 1.000000e+00\n1 2 {'weight': 2, 'day': 3}\n", graph},
        {"target,source\r\n1,0\r\n2,1\r\n1 0\r2 1\r", graph},
        {"2 2\n", "000/000/001"},
        {"5 4\n4 3\n3 2\n2 1\n1 0\n", "000000/100000/010000/001000/000100/000010"},
        {"# only this\nsource,target\n", "in:2: the file has no edges"},
        {"0 1\n2", "in:2: expected two vertices"},
        {"-1 2\n", "in:1: expected a vertex, a whole number from 0, but found '-1'"},
        {"x 2\n0 1\n", "in:1: expected a vertex"},
        {"ann bob\nbob cat\n", "in:2: expected a vertex"},
        {"0,1\n1,,2\n", "in:2: expected a vertex"},
        {"0,1\n#N/A,2\n", "in:2: expected a vertex, a whole number from 0, but found '#N/A'"},
        {"0 1.5\n", "in:1: expected a vertex"},
        {"1,234\t5\n", "in:1: expected a vertex"},
        {"0 1 1 0\n1 0 0 1\n", "in:1: too many numbers"},
        {",u,v\n0,0,1\n", "in:1: the first column seems to number the lines"},
        {"3 5\n0 1\n1 2\n2 0\n0 2\n1 0\n", "in:1: this line seems to count"},
        {"3 3 5\n1 2\n2 3\n3 1\n1 3\n2 1\n", "in:1: this line seems to count"},
        {"1 0 0\n0 1 0\n0 0 1\n", "in:1: these lines seem to be a matrix's rows"},
        {"1.0e+00,0.0e+00,1.0e+00\n0,1,0\n0,0,1\n", "in:1: these lines seem to be a matrix's"},
        {"# Nodes: 3 Edges: 3\n0 1\n1 2\n", "in:3: the file ends after 2 edges, but line 1"},
        {COORDINATE("pattern general") "2 2 1\n1 1\n", "in:1: this is a Matrix Market file"},
        {"0 1\n1 99999999999\n2 3\n", "in:2: a matrix of 100000000000 x 100000000000"},
        {"0 18446744073709551615\n", "in:1: 18446744073709551615 is too large"},
    };
    check_samples(&edge_list_format, samples, LENGTH_OF(samples));
}

TEST(a_file_cut_anywhere_is_refused) {
    const char *texts[] = {COORDINATE("integer general") "2 2 2\n1 1 1\n2 2 1",
                           ALIST_WEIGHTS "1\n1 2\n2\n1 2\n2 3"};
    const struct text_format *formats[] = {&matrix_market_format, &alist_format};
    for (size_t i = 0; i < LENGTH_OF(texts); i++)
        for (struct text_matrix file = file_of(texts[i], VALUES_UNSAID); file.size-- > 0;) {
            struct matrix matrix;
            assert_fails(read_text(&matrix, formats[i], file, &test_error), STATUS_BAD_INPUT,
                         "in:");
            free(matrix.bytes);
        }
}

TEST(a_file_that_grows_between_passes_is_refused) {
    const char *texts[] = {COORDINATE("pattern general") "9 9 1\n9 9\n", "9 9\n", "9 9\n"};
    const struct text_format *formats[] = {&matrix_market_format, &alist_format, &edge_list_format};
    struct matrix matrix = zero_bits(2, 2);
    for (size_t i = 0; i < LENGTH_OF(texts); i++) {
        struct text_matrix file = file_of(texts[i], VALUES_UNSAID);
        assert_fails(formats[i]->fill(matrix, &file, &test_error), STATUS_BAD_INPUT, "changed");
    }
    free(matrix.bytes);
}

TEST(written_matrices_read_back) {
    for (uint64_t seed = 0; seed < 20; seed++) {
        uint64_t stream = seed;
        size_t rows = awkward_size(&stream, 100), cols = awkward_size(&stream, 200);
        struct matrix matrix = sparse_bits(rows, cols, 1 + seed % 5, seed);
        if (!survives_writing(matrix, &test_error))
            fail_msg("seed %lu", seed);
        free(matrix.bytes);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matrix_market_forms),
        cmocka_unit_test(matrix_market_values_and_repeats),
        cmocka_unit_test(matrix_market_faults),
        cmocka_unit_test(alists),
        cmocka_unit_test(edge_lists),
        cmocka_unit_test(a_file_cut_anywhere_is_refused),
        cmocka_unit_test(a_file_that_grows_between_passes_is_refused),
        cmocka_unit_test(written_matrices_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
