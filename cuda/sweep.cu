// One launch and one read-back for a range of any length. A warp runs one task at a time. Its lanes
// take neighbouring upper halves of one size and sum, so they walk the same classes and buckets.
#include "cuda/sweep.h"

#include "cuda/device.cuh"

namespace {

constexpr unsigned BLOCK_THREADS = 256;
constexpr unsigned BLOCKS_PER_MULTIPROCESSOR = 2; // leaves a thread the registers to eliminate in
constexpr unsigned TASKS_PER_WARP = 16;           // tasks differ tenfold in cost

const char TABLES_KEY = 0;

struct progress {
    unsigned long long by_rank[SWEEP_RANKS];
    unsigned tasks_taken;
};

__device__ unsigned take_task(struct progress *progress, unsigned lane) {
    return __shfl_sync(ALL_LANES, lane ? 0 : atomicAdd(&progress->tasks_taken, 1u), 0);
}

__global__ void __launch_bounds__(BLOCK_THREADS, BLOCKS_PER_MULTIPROCESSOR)
    sweep_rows(struct progress *progress, const sweep_tables *__restrict__ tables, sweep_span span,
               sweep_tasks tasks) {
    unsigned lane = threadIdx.x % WARP_LANES;
    sweep_tally tally = {};
    for (unsigned task = take_task(progress, lane); task < tasks.count;
         task = take_task(progress, lane))
        tally_row(&tally, tables, span, sweep_share_of(tasks, task, lane, WARP_LANES));

    for (unsigned rank = 0; rank < SWEEP_RANKS; rank++) {
        unsigned long long count = tally.by_rank[rank];
        for (unsigned distance = WARP_LANES / 2; distance; distance /= 2)
            count += __shfl_xor_sync(ALL_LANES, count, distance);
        if (lane == 0 && count)
            atomicAdd(&progress->by_rank[rank], count);
    }
}

bool queue_rows(struct gpu *gpu, struct progress *progress, const sweep_tables *tables,
                sweep_span span, struct error *error) {
    const void *on_device = gpu_table_find(gpu, &TABLES_KEY);
    if (!on_device)
        on_device = gpu_table_add(gpu, &TABLES_KEY, tables, sizeof *tables, error);
    if (!on_device || !gpu_zero(gpu, matrix_dense(8, 1, sizeof *progress, progress), error))
        return false;
    constexpr unsigned BLOCK_WARPS = BLOCK_THREADS / WARP_LANES;
    unsigned blocks = gpu_describe(gpu)->multiprocessors * BLOCKS_PER_MULTIPROCESSOR;
    sweep_tasks tasks = sweep_tasks_of(span, blocks * BLOCK_WARPS * TASKS_PER_WARP);
    blocks = min_u64(blocks, divide_up(tasks.count, BLOCK_WARPS));
    return gpu_launch(gpu, sweep_rows, {blocks, BLOCK_THREADS, 0}, error, progress,
                      static_cast<const sweep_tables *>(on_device), span, tasks);
}

} // namespace

bool gpu_sweep_census(struct gpu *gpu, struct histogram *cells, const struct sweep_tables *tables,
                      struct sweep_range range, struct cpu cpu, struct error *error) {
    auto *progress =
        static_cast<struct progress *>(gpu_allocate(gpu, sizeof(struct progress), error));
    if (!progress)
        return false;
    sweep_span span = sweep_span_of(range);
    sweep_tally ends = {}, rows = {};
    bool ok = queue_rows(gpu, progress, tables, span, error);
    if (ok) {
        sweep_tally_ends(&ends, tables, span, cpu);
        ok = gpu_download(gpu, matrix_dense(64, 1, SWEEP_RANKS, rows.by_rank),
                          matrix_dense(64, 1, SWEEP_RANKS, progress), error);
    }
    gpu_free(gpu, progress);
    sweep_tally_add(&rows, &ends);
    return ok && sweep_record(cells, &rows, range, error);
}
