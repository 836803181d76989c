#include "census/walsh.h"

#include <string.h>

#include "census/point_set.h"

// Each stage pairs the two halves and interleaves the results, which compilers vectorise.
static void walsh_stage(uint16_t *restrict out, const uint16_t *restrict in, size_t half) {
    for (size_t i = 0; i < half; i++) {
        out[2 * i] = in[i] + in[i + half];
        out[2 * i + 1] = in[i] - in[i + half];
    }
}

void walsh_transform(uint16_t *values, unsigned width) {
    uint16_t other[MAX_POINTS];
    unsigned stages = lowest_one(width);
    for (; stages >= 2; stages -= 2) {
        walsh_stage(other, values, width / 2);
        walsh_stage(values, other, width / 2);
    }
    if (stages) {
        walsh_stage(other, values, width / 2);
        memcpy(values, other, width * sizeof *values);
    }
}
