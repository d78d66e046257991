/*
 * The vector decoder's last step: from samples, each twice its magnitude plus its sign, to coefficients. It gives
 * exactly what dwt_ht_refine_sample() and quantiser.h give.
 */
#include "kernels/cpu/ht/decode.h"
#include "kernels/cpu/ht/lanes.h"

enum {
    ROW_VECTORS = DWT_HT_MAX_SIDE / 2 / LANES,
    PARTS = LANES / LANES_32, /* the vectors of 32-bit lanes that one of ours widens to */
};

/* A row of quads, by sample. Zeros lie on both sides of it. */
typedef struct sample_row {
    lanes samples[4][1 + ROW_VECTORS + 1];
} sample_row;

DWT_INLINE i32v widen_part(lanes value, int part)
{
#if LANE_BITS == 16
    return widen(part ? __builtin_shufflevector(value, value, COUNT_32(ITSELF, LANES_32))
                      : __builtin_shufflevector(value, value, COUNT_32(ITSELF, 0)));
#else
    (void)part;
    return value;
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

DWT_INLINE void store_lanes(const block_store *store, store_path path, void *line, size_t x, size_t y, lanes samples)
{
    const lanes sign = samples << (LANE_BITS - 1) | samples;
    const lanes value = with_sign(path == STORE_FLOATS ? samples | 1 : samples >> 1, sign);
    if (path == STORE_SHORTS) {
        store_shorts((int16_t *)line + x, value);
        return;
    }
#pragma GCC unroll 2
    for (int part = 0; part < PARTS; part++, x += LANES_32) {
        i32v bits = widen_part(value, part);
        if (path == STORE_FLOATS)
            bits = (i32v)(__builtin_convertvector(bits, f32v) * store->half_step_at_plane);
        if (path == STORE_ANY)
            bits = restore_any(store, (u32v)widen_part(samples, part), (uint32_t)x, (uint32_t)y);
        if (path == STORE_ANY && store->samples.type == DWT_COEFFICIENT_I16)
            STORE(i16_half, (int16_t *)line + x, __builtin_convertvector(bits, i16_half));
        else
            STORE(i32v, (int32_t *)line + x, bits);
    }
}

/* Stores line y of the block, which is the top or the bottom of a row of quads. */
DWT_INLINE void store_line(const block_store *store, store_path path, const sample_row *row, size_t y, size_t vectors)
{
    const size_t size = dwt_coefficient_size(store->samples.type), width = store->samples.width;
    void *line = (uint8_t *)store->samples.coefficients + y * store->samples.pitch * size;
    VECTOR_ALIGNED int32_t overlong[DWT_HT_MAX_SIDE];
    const bool fits = width == 2 * LANES * vectors;
    for (size_t vector = 0; vector < vectors; vector++) {
        lanes samples[2];
        join_columns(samples, row->samples[y % 2][1 + vector], row->samples[y % 2 + 2][1 + vector]);
        store_lanes(store, path, fits ? line : overlong, 2 * vector * LANES, y, samples[0]);
        store_lanes(store, path, fits ? line : overlong, (2 * vector + 1) * LANES, y, samples[1]);
    }
    if (!fits)
        memcpy(line, overlong, width * size);
}

static __attribute__((noinline)) void store_any_line(const block_store *store, const sample_row *row, size_t y,
                                                     size_t vectors)
{
    const block_store copy = *store; /* which no store to a coefficient can change */
    store_line(&copy, STORE_ANY, row, y, vectors);
}

DWT_INLINE void store_samples(const block_store *store, store_path path, const sample_row *row, size_t y,
                              size_t vectors)
{
    if (path == STORE_SHORTS)
        store_line(store, STORE_SHORTS, row, y, vectors);
    else if (path == STORE_FLOATS)
        store_line(store, STORE_FLOATS, row, y, vectors);
    else if (path == STORE_INTS)
        store_line(store, STORE_INTS, row, y, vectors);
    else
        store_any_line(store, row, y, vectors);
}
