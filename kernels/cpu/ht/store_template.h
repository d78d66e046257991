/*
 * The vector decoder's last step: from samples, each twice its magnitude plus its sign, to coefficients. It gives
 * exactly what dwt_ht_refine_sample() and quantiser.h give.
 */
#include "kernels/cpu/ht/decode.h"
#include "kernels/cpu/ht/lanes.h"

enum {
    ROW_VECTORS = DWT_HT_MAX_SIDE / 2 / LANES,
    PARTS = 2 * LANES / LANES_32, /* the vectors of 32-bit lanes that two of ours widen to */
};

/* A row of quads, by sample. Zeros lie on both sides of it. */
typedef struct sample_row {
    lanes samples[4][1 + ROW_VECTORS + 1];
} sample_row;

/* join_columns(), into 32-bit lanes. */
DWT_INLINE void join_and_widen(i32v parts[PARTS], lanes even, lanes odd)
{
#if LANE_BITS == 32
    join_columns(parts, even, odd);
#elif DWT_VECTOR_BYTES == 32
    /* Moves between the halves of a vector are slow, so one puts each sample in the half where it ends up. */
    const native order = _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7);
    const native a = _mm256_permutevar8x32_epi32((native)even, order),
                 b = _mm256_permutevar8x32_epi32((native)odd, order);
    const native joined[2] = {_mm256_unpacklo_epi16(a, b), _mm256_unpackhi_epi16(a, b)};
    for (size_t i = 0; i < 2; i++) {
        const native signs = _mm256_srai_epi16(joined[i], 15);
        parts[2 * i] = (i32v)_mm256_unpacklo_epi16(joined[i], signs);
        parts[2 * i + 1] = (i32v)_mm256_unpackhi_epi16(joined[i], signs);
    }
#else
    lanes joined[2];
    join_columns(joined, even, odd);
    for (size_t i = 0; i < 2; i++) {
        parts[2 * i] = widen(__builtin_shufflevector(joined[i], joined[i], COUNT_32(ITSELF, 0)));
        parts[2 * i + 1] = widen(__builtin_shufflevector(joined[i], joined[i], COUNT_32(ITSELF, LANES_32)));
    }
#endif
}

/* Each sample's bit of its group's `ones`, with that of `negative` 16 places higher. */
DWT_INLINE u32v load_refinement(const dwt_ht_refinement *block, uint32_t x, uint32_t y)
{
    const dwt_ht_group *groups = dwt_ht_group_of(block, x, y);
#define MASKS_OF_COLUMN(i) LOAD(uint32_t, &groups[(i) / 4].ones)
#define BIT_OF_COLUMN(i) ((i) % 4 * 4)
    return (u32v){COUNT_32(MASKS_OF_COLUMN, 0)} >> y % 4 >> (u32v){COUNT_32(BIT_OF_COLUMN, 0)};
}

/* Returns the coefficients' bits. `lowest` stands for 2 to the power of quantiser.h's. */
DWT_INLINE i32v restore_any(const block_store *store, u32v samples, uint32_t x, uint32_t y)
{
    u32v magnitude = samples >> 1 << store->plane, negative = samples & 1, lowest = (u32v){0} + (1u << store->plane);
    if (store->passes > 1 && x < store->samples.width) {
        const u32v bits = load_refinement(&store->refinement, x, y), is_new = (u32v)(samples == 0);
        negative |= is_new & bits >> 16 & 1;
        magnitude |= (bits & 1) << (store->plane - 1);
        lowest = store->passes > 2 ? lowest >> 1 : SELECT(is_new, lowest >> 1, lowest);
    }
    if (store->samples.roi_shift) {
        const u32v shifted = magnitude >> store->samples.roi_shift, outside = (u32v)(shifted == 0);
        magnitude = SELECT(outside, magnitude, shifted);
        lowest = SELECT(outside, lowest, (u32v)max_32((i32v)(lowest >> store->samples.roi_shift), (i32v){0} + 1));
    }
    if (store->samples.type != DWT_COEFFICIENT_F32)
        return (i32v)(((magnitude + (lowest >> 1)) ^ -negative) + negative) & (magnitude != 0);
    const f32v middle = __builtin_convertvector(2 * magnitude + lowest, f32v) * (0.5f * store->samples.step);
    return (i32v)((u32v)middle ^ negative << 31) & (magnitude != 0);
}

/* The common blocks, which have one pass and no ROI, take short cuts. */
typedef enum store_path {
    STORE_SHORTS, /* integers whose every plane is coded */
    STORE_INTS,
    STORE_FLOATS,
    STORE_ANY,
} store_path;

DWT_INLINE store_path choose_path(const block_store *store)
{
    if (store->passes > 1 || store->samples.roi_shift)
        return STORE_ANY;
    if (store->samples.type == DWT_COEFFICIENT_F32)
        return store->samples.planes < DWT_MAX_PLANES ? STORE_FLOATS : STORE_ANY;
    return store->plane ? STORE_ANY : store->samples.type == DWT_COEFFICIENT_I16 ? STORE_SHORTS : STORE_INTS;
}

/* The coefficients of a vector of quads in one line, from its even and its odd columns. */
DWT_INLINE void store_lanes(const block_store *store, store_path path, void *line, size_t x, size_t y, lanes even,
                            lanes odd)
{
    if (path != STORE_ANY) {
        even = with_sign(path == STORE_FLOATS ? even | 1 : even >> 1, even << (LANE_BITS - 1) | even);
        odd = with_sign(path == STORE_FLOATS ? odd | 1 : odd >> 1, odd << (LANE_BITS - 1) | odd);
    }
    if (path == STORE_SHORTS) {
        lanes joined[2];
        join_columns(joined, even, odd);
        store_shorts((int16_t *)line + x, joined[0]);
        store_shorts((int16_t *)line + x + LANES, joined[1]);
        return;
    }
    i32v parts[PARTS];
    join_and_widen(parts, even, odd);
#pragma GCC unroll 4
    for (int part = 0; part < PARTS; part++, x += LANES_32) {
        i32v bits = parts[part];
        if (path == STORE_FLOATS)
            bits = (i32v)(__builtin_convertvector(bits, f32v) * store->half_step_at_plane);
        if (path == STORE_ANY)
            bits = restore_any(store, (u32v)bits, (uint32_t)x, (uint32_t)y);
        if (path == STORE_ANY && store->samples.type == DWT_COEFFICIENT_I16)
            STORE(i16_half, (int16_t *)line + x, __builtin_convertvector(bits, i16_half));
        else
            STORE(i32v, (int32_t *)line + x, bits);
    }
}

/* Stores the lines of the row of quads whose top is line y. `store` is a copy, which no coefficient can alias. */
DWT_INLINE void store_lines(block_store store, store_path path, const sample_row *row, bool is_blank, size_t y,
                            size_t vectors)
{
    const size_t size = path == STORE_ANY ? dwt_coefficient_size(store.samples.type) : path == STORE_SHORTS ? 2 : 4;
    VECTOR_ALIGNED int32_t overlong[DWT_HT_MAX_SIDE];
    const bool fits = store.samples.width == 2 * LANES * vectors;
#pragma GCC unroll 2
    for (size_t n = 0; n < 2; n++) {
        if (y + n == store.samples.height)
            return;
        void *line = (uint8_t *)store.samples.coefficients + (y + n) * store.samples.pitch * size;
        if (is_blank) {
            memset(line, 0, store.samples.width * size);
            continue;
        }
        for (size_t vector = 0; vector < vectors; vector++)
            store_lanes(&store, path, fits ? line : overlong, 2 * vector * LANES, y + n, row->samples[n][1 + vector],
                        row->samples[n + 2][1 + vector]);
        if (!fits)
            memcpy(line, overlong, store.samples.width * size);
    }
}

static __attribute__((noinline)) void store_any_lines(const block_store *store, const sample_row *row, size_t y,
                                                      size_t vectors)
{
    store_lines(*store, STORE_ANY, row, false, y, vectors);
}

DWT_INLINE void store_row(const block_store *store, store_path path, const sample_row *row, bool is_blank, size_t y,
                          size_t vectors)
{
    if (path == STORE_SHORTS)
        store_lines(*store, STORE_SHORTS, row, is_blank, y, vectors);
    else if (path == STORE_FLOATS)
        store_lines(*store, STORE_FLOATS, row, is_blank, y, vectors);
    else if (path == STORE_INTS)
        store_lines(*store, STORE_INTS, row, is_blank, y, vectors);
    else
        store_any_lines(store, row, y, vectors);
}
