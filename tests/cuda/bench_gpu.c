// The transform, fused chains and transfers on a GPU, as Markdown tables. Every result that is
// timed is compared with the CPU's. On the emulator the shapes are tiny and the times mean nothing.
#include <math.h>
#include <omp.h>

#include "base/clock.h"
#include "cuda/dft.h"
#include "cuda/elementwise.h"
#include "cuda/fixture.h"
#include "dft/dft.h"
#include "dft/reference.h"

enum { TRIALS = 5, CALLS_PER_TRIAL = 20, CHAIN_STEPS = 8, CHAIN_INPUTS = 3, TABLE_SIDE = 256 };

static struct cpu cpu;

// The best time of one call in milliseconds. Calls are queued back to back, as in a job.
static double best_ms(bool (*queue)(const void *), const void *argument) {
    int trials = gpu_is_emulated() ? 1 : TRIALS, calls = gpu_is_emulated() ? 1 : CALLS_PER_TRIAL;
    double best = INFINITY;
    for (int trial = 0; trial < trials; trial++) {
        assert_ok(gpu_finish(gpu, &test_error));
        double start = clock_seconds();
        for (int call = 0; call < calls; call++)
            assert_ok(queue(argument));
        assert_ok(gpu_finish(gpu, &test_error));
        best = fmin(best, (clock_seconds() - start) / calls);
    }
    return 1e3 * best;
}

struct transform {
    struct matrix out, in;
    u128 shift;
};

static bool forward(const void *argument) {
    const struct transform *it = argument;
    return gpu_dft_forward(gpu, it->out, it->in, it->shift, 0, &test_error);
}

static bool inverse(const void *argument) {
    const struct transform *it = argument;
    return gpu_dft_inverse(gpu, it->out, it->in, it->shift, &test_error);
}

static bool copy(const void *argument) {
    const struct transform *it = argument;
    return gpu_copy(gpu, it->out, it->in, &test_error);
}

static bool upload(const void *argument) {
    const struct transform *it = argument;
    return gpu_upload(gpu, it->out, it->in, &test_error);
}

static bool download(const void *argument) {
    const struct transform *it = argument;
    return gpu_download(gpu, it->out, it->in, &test_error);
}

struct transform_case {
    unsigned field, log_rows;
    size_t cols;
    enum { FORWARD, INVERSE, WIDE_SHIFT, ENCODE } kind;
};

static void time_transform(struct transform_case shape) {
    static const char *const kinds[] = {"forward", "inverse", "full-width shift", "rate 1/4"};
    uint64_t seed = 1;
    size_t rows = (size_t)1 << (gpu_is_emulated() ? shape.log_rows / 4 : shape.log_rows);
    size_t cols = gpu_is_emulated() ? min_u64(shape.cols, 65) : shape.cols;
    struct matrix in = random_matrix(shape.field, rows, cols, 1);
    struct matrix out = random_matrix(shape.field, shape.kind == ENCODE ? 4 * rows : rows, cols, 2);
    struct transform transform = {to_device(out), to_device(in),
                                  shape.kind == WIDE_SHIFT ? random_element(&seed, shape.field)
                                                           : 0};
    struct transform plain = {device_matrix(out.field, out.rows, cols), transform.out};

    double ms = best_ms(shape.kind == INVERSE ? inverse : forward, &transform);
    double copy_ms = best_ms(copy, &plain);
    assert_ok(shape.kind == INVERSE ? dft_inverse(out, in, transform.shift, cpu, &test_error)
                                    : dft_forward(out, in, transform.shift, 0, cpu, &test_error));
    assert_true(device_matrix_equals(transform.out, out));
    printf("| %u | 2^%u x %zu | %s | %.4f | %.4f | %.2f |\n", shape.field, highest_one(rows), cols,
           kinds[shape.kind], ms, copy_ms, ms / copy_ms);
    gpu_free(gpu, transform.out.bytes);
    gpu_free(gpu, transform.in.bytes);
    gpu_free(gpu, plain.out.bytes);
    free(in.bytes);
    free(out.bytes);
}

static void time_transforms(void) {
    static const struct transform_case cases[] = {{32, 20, 1},
                                                  {32, 24, 1},
                                                  {32, 28, 1},
                                                  {32, 20, 64},
                                                  {128, 16, 1},
                                                  {128, 20, 1},
                                                  {128, 24, 1},
                                                  {128, 16, 16},
                                                  {128, 20, 16},
                                                  {128, 24, 1, INVERSE},
                                                  {128, 20, 16, INVERSE},
                                                  {128, 20, 16, WIDE_SHIFT},
                                                  {128, 18, 16, ENCODE},
                                                  {128, 22, 3},
                                                  {128, 18, 65},
                                                  {64, 21, 16},
                                                  {16, 16, 2048},
                                                  {8, 8, 1 << 20},
                                                  {8, 8, 1000001}};
    printf("| field | shape | transform | ms | copy of the output ms | copies |\n");
    printf("| --- | --- | --- | --- | --- | --- |\n");
    for (size_t i = 0; i < LENGTH_OF(cases); i++)
        time_transform(cases[i]);
}

struct chain {
    struct program program;
    struct program_operands operands;
};

static bool fused(const void *argument) {
    const struct chain *chain = argument;
    return gpu_program_run(gpu, &chain->program, &chain->operands, &test_error);
}

// A launch for each step, with the output holding what goes from one to the next.
static bool unfused(const void *argument) {
    const struct chain *chain = argument;
    struct chain single = *chain;
    single.program.step_count = 1;
    single.operands.inputs[PROGRAM_INPUTS - 1] = chain->operands.outputs[0];
    for (unsigned i = 0; i < chain->program.step_count; i++) {
        single.program.steps[0] = chain->program.steps[i];
        single.program.steps[0].a = i ? PROGRAM_INPUTS - 1 : 0;
        single.program.steps[0].output = 0;
        if (!fused(&single))
            return false;
    }
    return true;
}

// Boolean steps that take in one input after another, with `middle` as the fourth.
static struct program chain_program(unsigned field, enum element_op middle) {
    static const uint8_t ops[CHAIN_STEPS] = {ELEMENT_XOR, ELEMENT_OR,  ELEMENT_XOR, ELEMENT_NONE,
                                             ELEMENT_XOR, ELEMENT_AND, ELEMENT_XOR, ELEMENT_XOR};
    struct program program = {field, field / 8, 0xff, 1, CHAIN_STEPS};
    for (unsigned i = 0; i < CHAIN_STEPS; i++)
        program.steps[i] =
            (struct instruction){.op = ops[i] ? ops[i] : middle,
                                 .a = i ? PROGRAM_INPUTS : 0,
                                 .b = (i + 1) % CHAIN_INPUTS,
                                 .table = CHAIN_INPUTS,
                                 .output = i + 1 < CHAIN_STEPS ? PROGRAM_NO_OUTPUT : 0};
    return program;
}

static void time_chains(size_t size) {
    static const struct {
        const char *name;
        unsigned field;
        enum element_op middle;
    } cases[] = {{"andnot", 8, ELEMENT_ANDNOT},   {"lut", 8, ELEMENT_LUT},
                 {"8-bit mul", 8, ELEMENT_MUL},   {"16-bit mul", 16, ELEMENT_MUL},
                 {"32-bit mul", 32, ELEMENT_MUL}, {"128-bit mul", 128, ELEMENT_MUL}};
    struct matrix host[CHAIN_INPUTS + 1], device[CHAIN_INPUTS + 1];
    struct matrix expected = random_matrix(8, 1, size, 0), result = to_device(expected);
    struct program_operands on_host = {size, .outputs = {expected.bytes}};
    struct chain chain = {.operands = {size, .outputs = {result.bytes}}};
    for (unsigned i = 0; i <= CHAIN_INPUTS; i++) {
        host[i] = random_matrix(8, 1, i < CHAIN_INPUTS ? size : TABLE_SIDE * TABLE_SIDE, i + 1);
        device[i] = to_device(host[i]);
        on_host.inputs[i] = host[i].bytes;
        chain.operands.inputs[i] = device[i].bytes;
    }
    // A copy moves two operands' bytes, and a chain moves its inputs and its output.
    double plain_ms =
        best_ms(copy, &(struct transform){result, device[0]}) * (CHAIN_INPUTS + 1) / 2;

    printf("| 7 Boolean steps and | fused ms | unfused ms | gain | same bytes at copy speed ms | "
           "ratio |\n| --- | --- | --- | --- | --- | --- |\n");
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        chain.program = chain_program(cases[i].field, cases[i].middle);
        program_run(&chain.program, &on_host, cpu);
        double fused_ms = best_ms(fused, &chain);
        assert_true(device_matrix_equals(result, expected));
        double unfused_ms = best_ms(unfused, &chain);
        assert_true(device_matrix_equals(result, expected));
        printf("| %s | %.3f | %.3f | %.1f | %.3f | %.2f |\n", cases[i].name, fused_ms, unfused_ms,
               unfused_ms / fused_ms, plain_ms, fused_ms / plain_ms);
    }

    printf("\nFrom and to pageable memory: upload %.1f GB/s, download %.1f GB/s\n",
           1e-6 * size / best_ms(upload, &(struct transform){result, expected}),
           1e-6 * size / best_ms(download, &(struct transform){expected, result}));
    for (unsigned i = 0; i <= CHAIN_INPUTS; i++) {
        gpu_free(gpu, device[i].bytes);
        free(host[i].bytes);
    }
    gpu_free(gpu, result.bytes);
    free(expected.bytes);
}

int main(void) {
    if (!gpu_is_present())
        return EXIT_SKIPPED;
    open_gpu(NULL);
    cpu = (struct cpu){isa_best(), omp_get_max_threads()};
    printf("Transforms on %s, with %s\n\n", gpu_describe(gpu)->name, gpu_multiplier(gpu));
    time_transforms();
    size_t size = gpu_is_emulated() ? 1 << 12 : 1 << 30;
    printf("\nChains on %d inputs of %zu bytes\n\n", CHAIN_INPUTS, size);
    time_chains(size);
    return close_gpu(NULL);
}
