#include "dft/tile.h"

#include <string.h>

// A sweep fetches ahead within rows that are long, and otherwise in the rows that come next.
enum { LONG_ROW = 2048, FETCH_DISTANCE = 256 };

// A tile while it runs. Its words come from `source`, the stages work on groups in `home`, and the
// words go to `target`. The first and last are the matrix if whole units can be moved there.
struct state {
    struct worker *worker;
    const struct tile *tile;
    size_t group; // in bytes
    struct rows source, home, target;
};

// Joins rows that follow one another, and has the sweep fetch ahead on the side that is far away.
static void run_sweep(const struct state *state, struct sweep sweep) {
    const struct worker *worker = state->worker;
    sweep.tables = worker->tables;
    sweep.inverse = worker->inverse;
    sweep.fetch_out = sweep.out.stride != sweep.span && sweep.in.stride == sweep.span;
    size_t stride = sweep.fetch_out ? sweep.out.stride : sweep.in.stride;
    if (stride == sweep.span) {
        sweep.in.stride = sweep.out.stride = sweep.span *= sweep.leg_rows;
        sweep.leg_rows = 1;
    } else if (!sweep.streams) {
        size_t next_rows = sweep.leg_rows > 1 ? 1 : 1u << sweep.depth;
        sweep.ahead = sweep.span > LONG_ROW ? FETCH_DISTANCE : next_rows * stride;
    }
    (sweep.span < state->group ? worker->kernels->sweep_lanes : worker->kernels->sweep)(&sweep);
}

static void copy(const struct state *state, struct rows out, struct rows in, size_t count) {
    const struct kernels *kernels = state->worker->kernels;
    size_t span = state->tile->span;
    // Only rows in `staging` are ever padded.
    bool repacks = span < state->tile->width && (out.stride == span || in.stride == span);
    (repacks ? kernels->repack_rows : kernels->copy_rows)(out, in, count, span);
}

static void load(const struct state *state, size_t first, size_t count) {
    const struct tile *tile = state->tile;
    struct rows source = rows_from(state->source, first), in = rows_from(tile->in, first);
    if (source.bytes == in.bytes)
        return;
    size_t rows = min_u64(count, (size_t)1 << tile->in_log_rows);
    copy(state, source, in, rows);
    for (; rows < count; rows *= 2)
        memcpy(rows_from(source, rows).bytes, source.bytes, rows * tile->width);
}

static void store(const struct state *state, size_t first, size_t count) {
    struct rows target = rows_from(state->target, first), out = rows_from(state->tile->out, first);
    if (target.bytes != out.bytes)
        copy(state, out, target, count);
}

// The sweep over 2^log_rows rows that starts just below stage `top`, as deep as it can be
// without widening its twiddles. Sweeps that meet the words or trade lanes take whole groups.
static struct sweep plan_sweep(const struct state *state, size_t first, unsigned log_rows,
                               unsigned top) {
    const struct tile *tile = state->tile;
    bool inverse = state->worker->inverse, in_lanes = tile->width << (top - 1) < state->group;
    const unsigned *max_depth = state->worker->kernels->max_depth;
    bool meets_top = top == tile->stages && !tile->shift_planes;
    uint32_t index = tile->index ^ first, last = index | (((size_t)1 << log_rows) - 1);
    unsigned planes = twiddle_planes(last >> (top - 1)), low = top - 1;
    if (in_lanes || meets_top || top <= max_depth[planes])
        planes = tile->planes;
    while (low > 0 && top - low < max_depth[planes] && tile->width << (low - 1) >= state->group &&
           twiddle_planes(last >> (low - 1)) <= planes)
        low--;
    bool reads = inverse ? low == 0 : meets_top, writes = inverse ? meets_top : low == 0;
    return (struct sweep){
        .out = rows_from(writes ? state->target : state->home, first),
        .in = rows_from(reads ? state->source : state->home, first),
        .in_words = reads && planes > 1,
        .out_words = writes && planes > 1,
        .blocks = (size_t)1 << (log_rows - top),
        .leg_rows = (size_t)1 << low,
        .span = tile->width,
        .index = index >> low,
        .depth = top - low,
        .planes = planes,
        .streams = writes && tile->streams,
    };
}

// The stages below `top` on rows that fit in the first-level cache, a sweep over them all at a
// time.
static void run_leaf(const struct state *state, size_t first, unsigned log_rows, unsigned top) {
    if (top == 0)
        return;
    struct sweep sweep = plan_sweep(state, first, log_rows, top);
    if (!state->worker->inverse)
        run_sweep(state, sweep);
    run_leaf(state, first, log_rows, top - sweep.depth);
    if (state->worker->inverse)
        run_sweep(state, sweep);
}

// Depth first, so that each block is finished in the smallest cache that holds it. The side of
// the transform with the lowest stage meets the matrix here, leaf by leaf.
static void descend(const struct state *state, size_t first, unsigned log_rows) {
    const struct tile *tile = state->tile;
    size_t count = (size_t)1 << log_rows;
    bool inverse = state->worker->inverse;
    if (log_rows == 0 || log_rows > tile->stages ||
        tile->width * count <= state->worker->leaf_bytes) {
        if (inverse)
            load(state, first, count);
        run_leaf(state, first, log_rows, min_u64(log_rows, tile->stages));
        if (!inverse)
            store(state, first, count);
    } else {
        struct sweep sweep = plan_sweep(state, first, log_rows, log_rows);
        if (!inverse)
            run_sweep(state, sweep);
        for (size_t row = 0; row < count; row += count >> sweep.depth)
            descend(state, first + row, log_rows - sweep.depth);
        if (inverse)
            run_sweep(state, sweep);
    }
}

// Rows that lie far apart crowd into a few sets of the cache, so they are gathered, unless the
// twiddles have 8 bits: such a tile takes few sweeps, and no planes need be made.
size_t tile_staging_bytes(const struct tile *tile) {
    bool long_rows = tile->planes == 1 && tile->width >= tile->unit &&
                     tile->log_rows == tile->in_log_rows && !tile->streams;
    bool in_place = tile->span == tile->width && (tile->out.stride == tile->width || long_rows);
    return in_place ? 0 : tile->width << tile->log_rows;
}

// Whether whole units can be read from these rows of the matrix, or written to them.
static bool holds_units(const struct tile *tile, struct rows rows) {
    return tile->span == tile->width && (tile->width >= tile->unit || rows.stride == tile->width);
}

void tile_run(struct worker *worker, const struct tile *tile) {
    struct rows home =
        tile_staging_bytes(tile) ? (struct rows){worker->staging, tile->width} : tile->out;
    struct state state = {
        .worker = worker,
        .tile = tile,
        .group = tile->planes * worker->kernels->vector_bytes,
        .source =
            holds_units(tile, tile->in) && tile->in_log_rows == tile->log_rows ? tile->in : home,
        .home = home,
        .target = holds_units(tile, tile->out) ? tile->out : home,
    };
    size_t rows = (size_t)1 << tile->log_rows;
    if (worker->inverse)
        descend(&state, 0, tile->log_rows);
    else
        load(&state, 0, rows);
    if (tile->shift_planes)
        shifter_apply(worker, tile, home.bytes, worker->inverse ? state.target : state.source);
    if (worker->inverse)
        store(&state, 0, rows);
    else
        descend(&state, 0, tile->log_rows);
}
