// cmocka, and what most tests want beside it.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#undef fail // the product has its own; tests use fail_msg

#include "base/cpu.h"
#include "base/error.h"
#include "base/matrix.h"
#include "base/splitmix.h"

#undef fail_msg
// cmocka's failure jumps away, which abort() makes plain to static analysis.
#define fail_msg(...)                                                                              \
    (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__), abort())

#define TEST(name) static void name(void **state UNUSED)

// The exit code of a test program that cannot run here at all.
enum { EXIT_SKIPPED = 77 };

// The error argument of calls under `assert_ok` and `assert_fails`.
extern struct error test_error;

#define assert_ok(call) ((call) ? (void)0 : fail_msg("%s: %s", #call, test_error.message))
#define assert_fails(call, status, words) check_failure(call, status, words, #call)
void check_failure(bool succeeded, enum status status, const char *words, const char *call);

#define FOR_EACH_ISA(isa) for (enum isa isa = ISA_PORTABLE; (isa) <= isa_best(); (isa)++)

static inline uint64_t random_below(uint64_t *seed, uint64_t bound) {
    return splitmix_next(seed) % bound;
}

// A dense matrix holding the splitmix64 stream of `seed`. Release its bytes with free().
struct matrix random_matrix(unsigned field, size_t rows, size_t cols, uint64_t seed);

// Whether two matrices have the same shape and elements.
bool matrices_equal(struct matrix a, struct matrix b);

// The path of a file of other people's data, valid until the next call. Skips the test if absent.
const char *vector_path(const char *name);
