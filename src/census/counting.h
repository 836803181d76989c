// Exact counts that a census must reproduce. Each returns false if its count passes 128 bits.
#pragma once

#include "base/portable.h"

BEGIN_C

// C(n, k), which is 0 for k > n.
MUST_CHECK bool count_subsets(u128 *count, unsigned n, unsigned k);

// The words of weight k in the Reed-Muller code RM(m - 1 - degree, m), which is the dual of
// RM(degree, m). `degree` is 1 or 2, m is from 2 to 8, and k is at most 2^m.
MUST_CHECK bool count_reed_muller_words(u128 *count, unsigned m, unsigned degree, unsigned k);

// The k-subsets of F_2^m that hold point 0 and have order 2 (`degree` 1), or order 2 and form
// rank 0 (`degree` 2). k is from 1 to 2^m, odd or even.
MUST_CHECK bool count_vanishing_moments(u128 *count, unsigned m, unsigned degree, unsigned k);

END_C
