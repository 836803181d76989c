// Products by Four Russians tables, for thin shapes and for GPUs without 1-bit AND tensor cores.
//
// A block makes 1024 x 1024 bits of the result. A warp looks up a whole table entry at a time, a
// word to each lane, so no two lanes meet in a bank. When the result has too few such tiles to
// occupy the device, as a vector has, the depth is shared out too and the parts are added after.
#include "cuda/bitmatrix.cuh"

namespace {

constexpr unsigned WARPS = 16, THREADS = WARPS * WARP_LANES; // a warp builds 16 entries of a table
constexpr unsigned WARP_ROWS = 64, TILE_ROWS = WARPS * WARP_ROWS, TILE_COLS = 32 * WARP_LANES;
constexpr unsigned STEP_BITS = 64, STEP_BYTES = STEP_BITS / 8;
constexpr unsigned ROW_GROUP = sizeof(uint4); // rows whose indices are read together
constexpr unsigned MOST_PARTIAL_TILES = GPU_PRODUCT_PASSING_BYTES / (TILE_ROWS * TILE_COLS / 8);

struct step_memory {
    unsigned table[256][WARP_LANES];
    unsigned right[STEP_BITS][WARP_LANES];
    uint4 left[STEP_BYTES][TILE_ROWS / ROW_GROUP]; // a byte for each row
};

template <semiring RING> __device__ __forceinline__ unsigned add(unsigned a, unsigned b) {
    return RING == SEMIRING_GF2 ? a ^ b : a | b;
}

__device__ __forceinline__ void load_step(step_memory &shared, const matrix &a, const matrix &b,
                                          size_t first_row, size_t word, size_t step) {
    for (unsigned k = threadIdx.x / WARP_LANES; k < STEP_BITS; k += WARPS)
        shared.right[k][threadIdx.x % WARP_LANES] =
            load_bits<unsigned>(b, step * STEP_BITS + k, word);
    for (unsigned r = threadIdx.x; r < TILE_ROWS; r += THREADS) {
        auto bytes = load_bits<uint64_t>(a, first_row + r, step);
#pragma unroll
        for (unsigned i = 0; i < STEP_BYTES; i++)
            reinterpret_cast<uint8_t *>(shared.left[i])[r] = static_cast<uint8_t>(bytes >> 8 * i);
    }
}

template <semiring RING>
__device__ __forceinline__ void build_table(step_memory &shared, unsigned byte) {
    unsigned warp = threadIdx.x / WARP_LANES, lane = threadIdx.x % WARP_LANES;
    unsigned base = 0, rows[4];
#pragma unroll
    for (unsigned bit = 0; bit < 4; bit++) {
        rows[bit] = shared.right[8 * byte + bit][lane];
        if (warp >> bit & 1)
            base = add<RING>(base, shared.right[8 * byte + 4 + bit][lane]);
    }
#pragma unroll
    for (unsigned i = 0; i < 16; i++) {
        unsigned entry = base;
#pragma unroll
        for (unsigned bit = 0; bit < 4; bit++)
            entry = add<RING>(entry, i >> bit & 1 ? rows[bit] : 0);
        shared.table[16 * warp + i][lane] = entry;
    }
}

// The warp has `rows` rows, or if that is more than WARP_ROWS, all of its rows.
template <semiring RING>
__device__ __forceinline__ void look_up(unsigned (&sums)[WARP_ROWS], const step_memory &shared,
                                        unsigned byte, unsigned rows) {
    unsigned warp = threadIdx.x / WARP_LANES, lane = threadIdx.x % WARP_LANES;
#pragma unroll
    for (unsigned first = 0; first < WARP_ROWS; first += ROW_GROUP) {
        if (first >= rows)
            continue;
        uint4 group = shared.left[byte][(warp * WARP_ROWS + first) / ROW_GROUP];
        unsigned indices[4] = {group.x, group.y, group.z, group.w};
#pragma unroll
        for (unsigned i = 0; i < ROW_GROUP; i++)
            sums[first + i] = add<RING>(sums[first + i],
                                        shared.table[indices[i / 4] >> 8 * (i % 4) & 0xFF][lane]);
    }
}

// Part blockIdx.y of the depth gives its own copy of `c`, and the copies follow one another.
template <semiring RING>
__global__ void __launch_bounds__(THREADS, 1) multiply_tiles(matrix c, matrix a, matrix b) {
    step_memory &shared = *dynamic_shared<step_memory>();
    auto across = static_cast<unsigned>(divide_up(c.cols, TILE_COLS));
    size_t first_row = size_t{blockIdx.x / across} * TILE_ROWS;
    size_t word = size_t{blockIdx.x % across} * WARP_LANES + threadIdx.x % WARP_LANES;
    size_t warp_row = first_row + threadIdx.x / WARP_LANES * WARP_ROWS;
    auto rows = static_cast<unsigned>(min_u64(WARP_ROWS, c.rows - min_u64(c.rows, warp_row)));

    unsigned sums[WARP_ROWS] = {};
    for (size_t step = blockIdx.y; step * STEP_BITS < a.cols; step += gridDim.y) {
        load_step(shared, a, b, first_row, word, step);
        __syncthreads();
#pragma unroll 1
        for (unsigned byte = 0; byte < STEP_BYTES; byte++) {
            build_table<RING>(shared, byte);
            __syncthreads();
            look_up<RING>(sums, shared, byte, rows);
            __syncthreads();
        }
    }
    c.bytes += blockIdx.y * c.rows * c.stride;
#pragma unroll
    for (unsigned r = 0; r < WARP_ROWS; r++)
        store_bits(c, warp_row + r, word, sums[r]);
}

template <semiring RING>
__global__ void add_parts(matrix c, const unsigned *parts, unsigned count) {
    size_t row_words = divide_up(c.cols, 32), words = c.rows * row_words;
    size_t index = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (index >= words)
        return;
    unsigned sum = 0;
    for (unsigned part = 0; part < count; part++)
        sum = add<RING>(sum, parts[part * words + index]);
    store_bits(c, index / row_words, index % row_words, sum);
}

template <semiring RING>
bool multiply(struct gpu *gpu, matrix c, matrix a, matrix b, struct error *error) {
    auto tiles = static_cast<unsigned>(divide_up(c.rows, TILE_ROWS) * divide_up(c.cols, TILE_COLS));
    size_t room = min_u64(2 * gpu_describe(gpu)->multiprocessors, MOST_PARTIAL_TILES);
    auto count = static_cast<unsigned>(min_u64(room / tiles, divide_up(a.cols, STEP_BITS)));
    if (count <= 1)
        return gpu_launch(gpu, multiply_tiles<RING>, {tiles, THREADS, sizeof(step_memory)}, error,
                          c, a, b);

    matrix part = matrix_dense(1, c.rows, round_up(c.cols, 32), nullptr);
    size_t words = part.rows * part.cols / 32;
    auto *parts =
        static_cast<unsigned *>(gpu_allocate(gpu, count * words * sizeof(unsigned), error));
    part.bytes = reinterpret_cast<uint8_t *>(parts);
    bool ok = parts &&
              gpu_launch(gpu, multiply_tiles<RING>, {{tiles, count}, THREADS, sizeof(step_memory)},
                         error, part, a, b) &&
              gpu_launch(gpu, add_parts<RING>,
                         {static_cast<unsigned>(divide_up(words, THREADS)), THREADS}, error, c,
                         parts, count);
    gpu_free(gpu, parts);
    return ok;
}

} // namespace

bool multiply_by_tables(struct gpu *gpu, matrix c, matrix a, matrix b, semiring ring,
                        struct error *error) {
    return ring == SEMIRING_GF2 ? multiply<SEMIRING_GF2>(gpu, c, a, b, error)
                                : multiply<SEMIRING_BOOLEAN>(gpu, c, a, b, error);
}
