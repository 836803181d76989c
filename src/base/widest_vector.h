// The widest vector of the instruction set that the including file is compiled for.
#pragma once

#include <string.h>

#include "base/portable.h"

#if defined(__AVX512F__)
#include <immintrin.h>
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#include <immintrin.h>
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

typedef uint64_t vector __attribute__((vector_size(VECTOR_BYTES)));

ALWAYS_INLINE vector vector_load(const void *bytes) {
    vector value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

ALWAYS_INLINE void vector_store(void *bytes, vector value) {
    memcpy(bytes, &value, sizeof value);
}
