// A libFuzzer target for the text formats; docs/bit-matrices.md says how to run it. Every reader
// must refuse its input with a line number, or give a matrix that survives being written.
#include "io/read_text.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void try_format(const struct text_format *format, struct text_matrix file) {
    struct matrix matrix;
    struct error error;
    size_t line = 0;
    if (read_text(&matrix, format, file, &error)) {
        if (!survives_writing(matrix, &error))
            abort();
    } else if (error.status != STATUS_BAD_INPUT || sscanf(error.message, "fuzz:%zu", &line) != 1 ||
               line > file.size + 1 || strpbrk(error.message, "\r\n")) {
        abort();
    }
    free(matrix.bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct text_matrix file = {"fuzz", (const char *)bytes, size, .most_bytes = 1 << 14};
    try_format(&alist_format, file);
    try_format(&edge_list_format, file);
    for (file.values = VALUES_UNSAID; file.values <= VALUES_NONZERO; file.values++)
        try_format(&matrix_market_format, file);
    return 0;
}
