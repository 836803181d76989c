// Times the sweep's kernel at m = 6, with its tables built. Prints the cells, then the seconds.
//   bench_sweep portable|avx2|avx512|gpu THREADS K BEGIN END
#include <inttypes.h>

#include "base/clock.h"
#include "cuda/sweep.h"
#include "support/test.h"

enum { ARGUMENTS = 6, MOST_RUNS = 3 };
static const double SECONDS_FOR_RUNS = 1;

static bool time_sweep(struct gpu *gpu, const struct sweep_tables *tables, struct sweep_range range,
                       struct cpu cpu, struct error *error) {
    struct histogram cells = {0};
    double best = 0, start = clock_seconds();
    bool ok = true;
    for (unsigned run = 0; ok && run < MOST_RUNS && clock_seconds() < start + SECONDS_FOR_RUNS;
         run++) {
        histogram_free(&cells);
        double seconds = clock_seconds();
        ok = GF2FLOW_CUDA && gpu ? gpu_sweep_census(gpu, &cells, tables, range, cpu, error)
                                 : sweep_census(&cells, tables, range, cpu, error);
        seconds = clock_seconds() - seconds;
        best = run && best < seconds ? best : seconds;
    }
    for (size_t i = 0; i < histogram_length(&cells); i++) {
        struct histogram_row row = histogram_rows(&cells)[i];
        printf("%u\t%u\t%u\t%u\t%" PRIu64 "\n", row.key.values[0], row.key.values[1],
               row.key.values[2], row.key.values[3], (uint64_t)row.count);
    }
    printf("%.9f\n", best);
    histogram_free(&cells);
    return ok;
}

static bool open_device(struct gpu **gpu, struct cpu *cpu, const char *name, struct error *error) {
    if (strcmp(name, "gpu") == 0)
        return gpu_count(error) && GF2FLOW_CUDA && gpu_open(gpu, 0, error);
    FOR_EACH_ISA(isa) {
        cpu->isa = isa;
        if (strcmp(name, isa_names[isa]) == 0)
            return true;
    }
    return refuse(error, "this machine has no device '%s'", name);
}

int main(int count, char **arguments) {
    if (count != ARGUMENTS) {
        fputs("usage: bench_sweep portable|avx2|avx512|gpu THREADS K BEGIN END\n", stderr);
        return STATUS_BAD_INPUT;
    }
    struct cpu cpu = {isa_best(), (int)strtol(arguments[2], NULL, 10)};
    struct sweep_range range = {MASK_DIMENSION, strtoul(arguments[3], NULL, 10),
                                strtoull(arguments[4], NULL, 10), strtoull(arguments[5], NULL, 10)};
    struct error error;
    struct gpu *gpu = NULL;
    struct sweep_tables *tables = sweep_tables_build(&error);
    bool ok = tables && open_device(&gpu, &cpu, arguments[1], &error) &&
              time_sweep(gpu, tables, range, cpu, &error);
    if (!ok)
        fprintf(stderr, "bench_sweep: %s\n", error.message);
    if (GF2FLOW_CUDA && gpu)
        gpu_close(gpu);
    free(tables);
    return ok ? STATUS_OK : STATUS_FAILED;
}
