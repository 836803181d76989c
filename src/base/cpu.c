#include "base/cpu.h"

const char *const isa_names[ISA_COUNT + 1] = {"portable", "avx2", "avx512", NULL};

enum isa isa_best(void) {
#ifdef __x86_64__
#define HAS __builtin_cpu_supports
    if (!(HAS("avx2") && HAS("bmi") && HAS("bmi2") && HAS("popcnt") && HAS("pclmul")))
        return ISA_PORTABLE;
    if (!(HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vl") &&
          HAS("avx512vbmi") && HAS("avx512vbmi2") && HAS("avx512bitalg") &&
          HAS("avx512vpopcntdq") && HAS("gfni") && HAS("vpclmulqdq")))
        return ISA_AVX2;
    return ISA_AVX512;
#else
    return ISA_PORTABLE;
#endif
}
