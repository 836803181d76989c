#include "dft/dft.h"

#include "dft/schedule.h"
#include "field/field.h"

static const struct tuning tuning = {
    .leaf_bytes = 32 << 10,
    .staged_bytes = 256 << 10,
    .in_place_bytes = 4 << 20,
    .wide_bytes = 16 << 20,
    .thread_bytes = 128 << 10,
    .scaling_bytes = 512,
    .streaming_bytes = 64 << 20,
    .far_stages = 8,
};

bool dft_forward(struct matrix out, struct matrix in, u128 shift, uint64_t first_coset,
                 struct cpu cpu, struct error *error) {
    struct transform transform = {out, in, cantor_index(shift), first_coset, .inverse = false};
    return schedule_run(&transform, &tuning, cpu, error);
}

bool dft_inverse(struct matrix out, struct matrix in, u128 shift, struct cpu cpu,
                 struct error *error) {
    struct transform transform = {out, in, cantor_index(shift), .inverse = true};
    return schedule_run(&transform, &tuning, cpu, error);
}
