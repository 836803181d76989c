// The transform one stage and one element at a time, with the arguments of dft/dft.h.
#pragma once

#include "base/matrix.h"

BEGIN_C

void reference_dft_forward(struct matrix out, struct matrix in, u128 shift, uint64_t first_coset);
void reference_dft_inverse(struct matrix out, struct matrix in, u128 shift);

// A uniformly random element of the field of `field` bits.
u128 random_element(uint64_t *seed, unsigned field);

END_C
