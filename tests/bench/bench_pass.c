// The baseline of a fused group: a plain loop that reads its inputs once and writes its output.
//   bench_pass BYTES 3|9 THREADS    prints the best seconds
#include <math.h>

#include "base/clock.h"
#include "support/test.h"

enum { FEW_INPUTS = 3, MOST_INPUTS = 9, REPEATS = 3 };

// The number of inputs is a constant wherever this is inlined, so the loop is vectorised.
ALWAYS_INLINE void sum_words(uint64_t *output, uint64_t *const *inputs, unsigned count,
                             size_t begin, size_t end) {
    const uint64_t *from[MOST_INPUTS];
    memcpy(from, inputs, count * sizeof *from);
#pragma omp simd
    for (size_t i = begin; i < end; i++) {
        uint64_t sum = 0;
#pragma GCC unroll 9
        for (unsigned input = 0; input < count; input++)
            sum ^= from[input][i];
        output[i] = sum;
    }
}

// It writes over its first input, which spares it the page faults of a fresh output.
static void pass(uint64_t *const *inputs, unsigned count, size_t words, int threads) {
#pragma omp parallel for num_threads(threads)
    for (int part = 0; part < threads; part++) {
        size_t begin = words * part / threads, end = words * (part + 1) / threads;
        if (count == FEW_INPUTS)
            sum_words(inputs[0], inputs, FEW_INPUTS, begin, end);
        else
            sum_words(inputs[0], inputs, MOST_INPUTS, begin, end);
    }
}

int main(int argc, char **argv) {
    if (argc != 4)
        return EXIT_FAILURE;
    size_t words = strtoull(argv[1], NULL, 10) / 8;
    unsigned count = strtoul(argv[2], NULL, 10) == FEW_INPUTS ? FEW_INPUTS : MOST_INPUTS;
    int threads = (int)strtol(argv[3], NULL, 10);
    uint64_t *inputs[MOST_INPUTS];
    for (unsigned i = 0; i < count; i++)
        inputs[i] = (uint64_t *)random_matrix(64, words, 1, i).bytes;
    double best = INFINITY;
    for (unsigned repeat = 0; repeat < REPEATS; repeat++) {
        double start = clock_seconds();
        pass(inputs, count, words, threads);
        best = fmin(best, clock_seconds() - start);
    }
    printf("%g\n", best);
    for (unsigned i = 0; i < count; i++)
        free(inputs[i]);
    return EXIT_SUCCESS;
}
