// The binary tower fields of 8 to 128 bits (defined in tower.h) and their Cantor basis.
//
// Each field contains the smaller ones, so functions on single elements need not be told which.
#pragma once

#include "base/portable.h"

BEGIN_C

enum { FIELD_MAX_BITS = 128 };

u128 field_mul(u128 a, u128 b);
u128 field_square(u128 a);
// 0 for 0.
u128 field_inverse(u128 a);

// The size in bits of the smallest of the fields that holds `a`.
unsigned field_of(u128 a);

// v(index): v(0) = 1, and v(i) is the even solution of x^2 + x = v(i - 1). The field of b bits
// holds v(0) to v(b - 1).
u128 cantor_basis(unsigned index);

// D(index): the sum of v(r) over the set bits r of `index`.
u128 cantor_point(u128 index);

// The index whose point is `point`; every element is one.
u128 cantor_index(u128 point);

// W_level(x), where W_0(x) = x and W_(j+1) = W_j^2 + W_j. It takes D(i) to D(i >> level).
u128 cantor_subspace_polynomial(unsigned level, u128 x);

// Element `index` of a run of elements of `field` bits.
u128 field_load(const void *bytes, size_t index, unsigned field);
void field_store(void *bytes, size_t index, unsigned field, u128 value);

END_C
