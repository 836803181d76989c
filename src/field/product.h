// The field product of two runs of elements.
#pragma once

#include "base/cpu.h"

BEGIN_C

// out[i] = a[i] * b[i] over `size` bytes of whole elements of `field` bits, 8 or more. Nothing need
// be aligned. `out` may be `a` or `b`, and may not overlap them otherwise.
void field_mul_run(void *out, const void *a, const void *b, size_t size, unsigned field,
                   enum isa isa);

void field_mul_run_avx2(void *out, const void *a, const void *b, size_t size, unsigned field);
void field_mul_run_avx512(void *out, const void *a, const void *b, size_t size, unsigned field);

END_C
