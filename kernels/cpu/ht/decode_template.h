/* The vector decoder's second stage, MagSgn, in lanes of LANE_BITS. Defines the function named READ_MAGSGN. */
#include "kernels/cpu/ht/decode.h"
#include "kernels/cpu/ht/lanes.h"

#if LANE_BITS == 16
#define FROM_LANE_BEFORE(i) ((i) < 1 ? LANES_64 : (i)-1)
#define FROM_TWO_BEFORE(i) ((i) < 2 ? LANES_64 : (i)-2)
#define FROM_FOUR_BEFORE(i) ((i) < 4 ? LANES_64 : (i)-4)

/* The sum of each lane and all before it. */
DWT_INLINE lanes running_sum(lanes value)
{
    u64v sums = (u64v)value;
    sums += sums << 16;
    sums += sums << 32;
    u64v carried = __builtin_shufflevector(sums >> 48, (u64v){0}, COUNT_64(FROM_LANE_BEFORE, 0));
    if (LANES_64 > 2)
        carried += __builtin_shufflevector(carried, (u64v){0}, COUNT_64(FROM_LANE_BEFORE, 0));
    if (LANES_64 > 2)
        carried += __builtin_shufflevector(carried, (u64v){0}, COUNT_64(FROM_TWO_BEFORE, 0));
    if (LANES_64 > 4)
        carried += __builtin_shufflevector(carried, (u64v){0}, COUNT_64(FROM_FOUR_BEFORE, 0));
    carried |= carried << 16;
    return (lanes)(sums + (carried | carried << 32));
}

#define LOW_HALVES_32(i) ((i) % 2 ? LANES_32 + (i) : (i))
#define LOW_HALVES_16(i) ((i) % 2 ? LANES_16 + (i) : (i))

/* The low half of each lane of `low`, with that of `high` above it. */
DWT_INLINE u32v join_halves_64(u64v low, u64v high)
{
    return __builtin_shufflevector((u32v)low, (u32v)(high << 32), COUNT_32(LOW_HALVES_32, 0));
}

DWT_INLINE lanes join_halves_32(u32v low, u32v high)
{
    return __builtin_shufflevector((lanes)low, (lanes)(high << 16), COUNT_16(LOW_HALVES_16, 0));
}

/*
 * Fetches each sample's bits, with others above them, and returns the position after the last. A quad's bits are loaded
 * into a 64-bit lane, which is halved twice. Wide lane j takes quads 4j to 4j + 3, so nothing crosses lanes.
 */
DWT_INLINE size_t fetch_fields(lanes fields[4], const uint8_t *bytes, size_t position, const lanes lengths[4])
{
    const lanes left_lengths = lengths[0] + lengths[1], all_lengths = left_lengths + lengths[2] + lengths[3];
    const lanes ends = running_sum(all_lengths), starts = ends - all_lengths + (lane)(position % 8);
    volatile u16v offsets = (u16v)starts >> 3; /* loading a lane is cheaper than extracting it */
    bytes += position / 8;
    u64v left[4], right[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
#define WORD_OF_QUAD(j) LOAD(uint64_t, bytes + ((const volatile uint16_t *)&offsets)[4 * (j) + i])
        left[i] = (u64v){COUNT_64(WORD_OF_QUAD, 0)} >> ((u64v)starts >> 16 * i & 7);
        right[i] = left[i] >> ((u64v)left_lengths >> 16 * i & 0xFFFF);
    }
#pragma GCC unroll 2
    for (int n = 0; n < 4; n += 2) {
        const u64v *column = n ? right : left;
        const u32v even = join_halves_64(column[0], column[2]), odd = join_halves_64(column[1], column[3]);
        fields[n] = join_halves_32(even, odd);
        fields[n + 1] = join_halves_32(even >> ((u32v)lengths[n] & 0xFFFF), odd >> ((u32v)lengths[n] >> 16));
    }
    return position + (uint16_t)ends[LANES - 1];
}
#else
DWT_INLINE size_t fetch_fields(lanes fields[4], const uint8_t *bytes, size_t position, const lanes lengths[4])
{
    lane fetched[4][LANES];
    for (int quad = 0; quad < LANES; quad++)
        EACH_SAMPLE(n)
        {
            fetched[n][quad] = (lane)bits_at(bytes, position);
            position += (size_t)lengths[n][quad];
        }
    memcpy(fields, fetched, sizeof fetched);
    return position;
}
#endif

/* How coefficients come from twice their magnitudes plus one: the middle of what the cleanup pass leaves open. */
typedef struct dequantiser {
    int right_shift, left_shift; /* for integers */
    float scale;
} dequantiser;

DWT_INLINE void store_part(uint8_t *at, ptrdiff_t room, const void *vector, size_t size)
{
    if (room >= (ptrdiff_t)size)
        memcpy(at, vector, size);
    else if (room > 0)
        memcpy(at, vector, (size_t)room);
}

DWT_INLINE void store_32(uint8_t *at, ptrdiff_t room, i32v value, dwt_coefficient_type type, const dequantiser *restore)
{
    const i32v stored = type == DWT_COEFFICIENT_F32 ? (i32v)(__builtin_convertvector(value, f32v) * restore->scale)
                                                    : (i32v)((u32v)value << restore->left_shift);
    store_part(at, room, &stored, sizeof stored);
}

/* Stores at most `room` bytes. */
DWT_INLINE void store_lanes(uint8_t *at, ptrdiff_t room, lanes value, dwt_coefficient_type type,
                            const dequantiser *restore)
{
    if (type == DWT_COEFFICIENT_I16) {
        int16_t stored[LANES];
        store_shorts(stored, value << restore->left_shift);
        store_part(at, room, stored, sizeof stored);
        return;
    }
#if LANE_BITS == 16
    store_32(at, room, widen(__builtin_shufflevector(value, value, COUNT_32(ITSELF, 0))), type, restore);
    if (room > DWT_VECTOR_BYTES)
        store_32(at + DWT_VECTOR_BYTES, room - DWT_VECTOR_BYTES,
                 widen(__builtin_shufflevector(value, value, COUNT_32(ITSELF, LANES_32))), type, restore);
#else
    store_32(at, room, value, type, restore);
#endif
}

DWT_INLINE void store_stretch(uint8_t *at, ptrdiff_t room, lanes even, lanes odd, dwt_coefficient_type type,
                              const dequantiser *restore)
{
    const ptrdiff_t size = (ptrdiff_t)(LANES * dwt_coefficient_size(type));
    lanes row[2];
    join_columns(row, even, odd);
    if (__builtin_expect(room >= 2 * size, true)) {
        store_lanes(at, size, row[0], type, restore);
        store_lanes(at + size, size, row[1], type, restore);
    } else if (room > 0) {
        store_lanes(at, room, row[0], type, restore);
        if (room > size)
            store_lanes(at + size, room - size, row[1], type, restore);
    }
}

/* The v of a row of quads' bottom samples, for the next row's predictors. The first quad is at LANES. */
typedef struct bottom_row {
    VECTOR_ALIGNED lane left[DWT_HT_MAX_SIDE / 2 + 3 * LANES], right[DWT_HT_MAX_SIDE / 2 + 3 * LANES];
} bottom_row;

typedef struct row_reader {
    const magsgn_stream *magsgn;
    size_t position;
    lanes limit;
    const bottom_row *above;
    bottom_row *below;
} row_reader;

DWT_INLINE lanes load_u(const uint8_t *at)
{
#if LANE_BITS == 16 && DWT_VECTOR_BYTES == 64
    return (lanes)_mm512_cvtepu8_epi16(LOAD(__m256i, at));
#elif LANE_BITS == 16 && DWT_VECTOR_BYTES == 32
    return (lanes)_mm256_cvtepu8_epi16(LOAD(__m128i, at));
#else
    typedef uint8_t bytes __attribute__((vector_size(LANES)));
    return __builtin_convertvector(LOAD(bytes, at), lanes);
#endif
}

DWT_INLINE lanes find_kappa(const bottom_row *above, size_t x, lanes rho)
{
    const lane *left = above->left + LANES + x, *right = above->right + LANES + x;
    const lanes all = LOAD(lanes, right - 1) | LOAD(lanes, left) | LOAD(lanes, right) | LOAD(lanes, left + 1);
    return highest_bit((all & ((rho & (rho - 1)) > 0)) | 2);
}

/* Gives the quads' samples as the dequantiser takes them. Returns false at a U above the limit. */
DWT_INLINE bool read_samples(row_reader *reader, size_t x, lanes entries, lanes rho, lanes u, int right_shift,
                             lanes samples[4])
{
    const lanes bound = find_kappa(reader->above, x, rho) + u;
    if (ANY(bound > reader->limit))
        return false;
    lanes is_significant[4], top_is_known[4], lengths[4], fields[4];
    EACH_SAMPLE(n)
    {
        is_significant[n] = has_bit(rho, n);
        top_is_known[n] = has_bit(entries, DWT_HT_E_K_SHIFT + n);
        lengths[n] = (bound + top_is_known[n]) & is_significant[n];
    }
    const size_t position = DWT_MIN(reader->position, 8 * reader->magsgn->length);
    reader->position = fetch_fields(fields, reader->magsgn->bytes, position, lengths);

    /* The top bit is the stream's if it is not known. Either way the mark must be set too, as it is for any rho. */
    const lanes top = power_of_two(bound - 1), below_top = top - 1;
    lanes v[4];
    EACH_SAMPLE(n)
    v[n] = (fields[n] | (top & top_is_known[n])) & is_significant[n] &
           (below_top | (top & has_bit(entries, DWT_HT_MARKS_SHIFT + n)));
    STORE(lanes, reader->below->left + LANES + x, v[1]);
    STORE(lanes, reader->below->right + LANES + x, v[3]);
    EACH_SAMPLE(n)
    {
        const lanes negative = has_bit(v[n], 0), magnitude = ((v[n] | 1) + 2) >> right_shift;
        samples[n] = ((magnitude ^ negative) - negative) & is_significant[n];
    }
    return true;
}

DWT_INLINE bool read_rows(const quad_reader *quads, row_reader reader, const dwt_block_samples *block,
                          dwt_coefficient_type type, dequantiser restore)
{
    const size_t across = quads->across, height = block->height, size = dwt_coefficient_size(type);
    const size_t pitch = block->pitch * size, row_bytes = block->width * size;
    uint8_t *const coefficients = block->coefficients;
    bottom_row bottoms[2];
    for (int i = 0; i < 2; i++) {
        memset(bottoms[i].left, 0, (across + 3 * LANES) * sizeof(lane));
        memset(bottoms[i].right, 0, (across + 3 * LANES) * sizeof(lane));
    }
    for (size_t y = 0, start = 1; y < height; y += 2, start += across + 1) {
        reader.above = &bottoms[y / 2 % 2];
        reader.below = &bottoms[1 - y / 2 % 2];
        for (size_t x = 0; x < across; x += LANES) {
            const lanes present = lanes_below((int)(across - x)),
                        entries = load_shorts(quads->entries + start + x) & present;
            const lanes rho = (entries >> DWT_HT_E_K_SHIFT | entries >> DWT_HT_MARKS_SHIFT) & 15;
            lanes samples[4] = {0};
            if (!ANY(rho)) {
                STORE(lanes, reader.below->left + LANES + x, splat(0));
                STORE(lanes, reader.below->right + LANES + x, splat(0));
            } else if (!read_samples(&reader, x, entries, rho, load_u(quads->u + start + x) & present,
                                     restore.right_shift, samples)) {
                return false;
            }
            uint8_t *at = coefficients + y * pitch + 2 * x * size;
            const ptrdiff_t room = (ptrdiff_t)(row_bytes - 2 * x * size);
            store_stretch(at, room, samples[0], samples[2], type, &restore);
            if (y + 1 < height)
                store_stretch(at + pitch, room, samples[1], samples[3], type, &restore);
        }
    }
    return true;
}

bool READ_MAGSGN(const quad_reader *quads, const magsgn_stream *magsgn, unsigned limit, unsigned plane,
                 const dwt_block_samples *samples)
{
    const row_reader reader = {.magsgn = magsgn, .limit = splat((int)limit)};
    const dequantiser integers = {plane == 0, plane ? (int)plane - 1 : 0, 0};
    if (samples->type == DWT_COEFFICIENT_I16)
        return read_rows(quads, reader, samples, DWT_COEFFICIENT_I16, integers);
    if (samples->type == DWT_COEFFICIENT_I32)
        return read_rows(quads, reader, samples, DWT_COEFFICIENT_I32, integers);
    const dequantiser floats = {0, 0, (float)(1u << plane) * (0.5f * samples->step)};
    return read_rows(quads, reader, samples, DWT_COEFFICIENT_F32, floats);
}
