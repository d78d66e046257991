/* The vector encoder's stages that handle samples, in lanes of LANE_BITS. Defines the function named ENCODE. */
#include "kernels/common/quantiser.h"
#include "kernels/cpu/ht/encode.h"
#include "kernels/cpu/ht/lanes.h"

enum {
    ROW_ABOVE = DWT_HT_MAX_SIDE / 2 + LANES, /* room before the first quad, for its neighbours */
};

typedef struct quad_samples {
    /* T.814's v = 2 * (magnitude - 1) + sign, which is negative where a sample is not significant. */
    VECTOR_ALIGNED lane v[4][ROW_ABOVE + DWT_HT_MAX_QUADS + LANES_16];
    VECTOR_ALIGNED lane top_bit[DWT_HT_MAX_QUADS], below_top[DWT_HT_MAX_QUADS]; /* U - 1, and that many ones */
} quad_samples;

typedef struct quantiser {
    f32v inverse_step, ceiling;
} quantiser;

DWT_INLINE i32v load_32(const uint8_t *at, dwt_coefficient_type type, const quantiser *scale)
{
    if (type == DWT_COEFFICIENT_I32)
        return LOAD(i32v, at);
    const f32v scaled = LOAD(f32v, at) * scale->inverse_step;
#if LANE_BITS == 16 && defined X86
    /* Whatever needs a clamp comes out too great for the block's planes, and is left to wider lanes. */
    return (i32v)X86(cvttps_epi32)(scaled);
#else
    return __builtin_convertvector(clamp_float(scaled, scale->ceiling), i32v);
#endif
}

/* The indices from column x of a row on. It loads no vector that lies wholly after the row. */
DWT_INLINE lanes load_indices(const uint8_t *row, int x, int width, dwt_coefficient_type type, const quantiser *scale)
{
    if (x >= width)
        return splat(0);
    const uint8_t *at = row + (size_t)x * dwt_coefficient_size(type);
    if (type == DWT_COEFFICIENT_I16)
        return load_shorts(at);
#if LANE_BITS == 16
    return narrow(load_32(at, type, scale),
                  x + LANES_32 < width ? load_32(at + DWT_VECTOR_BYTES, type, scale) : (i32v){0});
#else
    return load_32(at, type, scale);
#endif
}

/* Loads a stretch of a row into its two planes, and returns the OR of its magnitudes. */
DWT_INLINE lanes load_stretch(lane *even, lane *odd, const uint8_t *row, int width, dwt_coefficient_type type,
                              const quantiser *scale)
{
    lanes v[2], all = splat(0), columns[2];
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++) {
        lanes indices = load_indices(row, i * LANES, width, type, scale);
        if (width < 2 * LANES)
            indices &= lanes_below(width - i * LANES);
        const lanes magnitudes = abs_lanes(indices);
        all |= magnitudes;
        v[i] = magnitudes + magnitudes - 2 - (indices >> (LANE_BITS - 1));
    }
    split_columns(v, &columns[0], &columns[1]);
    STORE(lanes, even, columns[0]);
    STORE(lanes, odd, columns[1]);
    return all;
}

DWT_INLINE lanes load_rows(quad_samples *quads, const dwt_block_samples *samples, size_t across,
                           dwt_coefficient_type type, const quantiser *scale)
{
    const size_t width = samples->width, height = samples->height, size = dwt_coefficient_size(type),
                 pitch = samples->pitch * size;
    const uint8_t *row = samples->coefficients;
    lanes all = splat(0);
    for (size_t y = 0; y < height; y++, row += pitch) {
        lane *even = quads->v[y % 2] + ROW_ABOVE + y / 2 * across;
        lane *odd = quads->v[y % 2 + 2] + ROW_ABOVE + y / 2 * across;
        size_t x = 0;
        for (; x + 2 * LANES <= width; x += 2 * LANES)
            all |= load_stretch(even + x / 2, odd + x / 2, row + x * size, 2 * LANES, type, scale);
        if (x < width)
            all |= load_stretch(even + x / 2, odd + x / 2, row + x * size, (int)(width - x), type, scale);
    }
    return all;
}

/* Lossy pictures have many blocks of zeros, and finding one costs much less than quantising it. */
static bool quantises_to_zero(const dwt_block_samples *samples, f32v inverse_step)
{
    const float *row = samples->coefficients;
    const size_t whole = (samples->width - 1) / LANES_32 * LANES_32;
    const i32v in_last = (i32v){COUNT_32(ITSELF, 0)} < (int32_t)(samples->width - whole);
    for (uint32_t y = 0; y < samples->height; y++, row += samples->pitch) {
        /* Without their signs, floats are in the order of their bits. */
        i32v greatest = LOAD(i32v, row + whole) & (in_last & INT32_MAX);
#pragma GCC unroll 8
        for (size_t x = 0; x < whole; x += LANES_32)
            greatest = max_32(greatest, LOAD(i32v, row + x) & INT32_MAX);
        if (ANY(~((f32v)greatest * inverse_step < 1.0f)))
            return false;
    }
    return true;
}

/* Stage 1. Returns the OR of all magnitudes. */
static lanes load_block(quad_samples *quads, const dwt_block_samples *samples, size_t across)
{
    if (samples->type == DWT_COEFFICIENT_I16)
        return load_rows(quads, samples, across, DWT_COEFFICIENT_I16, NULL);
    if (samples->type == DWT_COEFFICIENT_I32)
        return load_rows(quads, samples, across, DWT_COEFFICIENT_I32, NULL);
    const quantiser scale = {(f32v){0} + 1.0f / samples->step, (f32v){0} + dwt_magnitude_ceiling(samples->planes)};
    if (quantises_to_zero(samples, scale.inverse_step))
        return splat(0);
    return load_rows(quads, samples, across, DWT_COEFFICIENT_F32, &scale);
}

/* Makes insignificant what lies above the block, below an odd last row, and in the rest of the last vector. */
static void surround_block(quad_samples *quads, const quad_codes *codes, uint32_t height)
{
    for (int n = 0; n < 4; n++) {
        lane *v = quads->v[n] + ROW_ABOVE;
        const uint32_t before = 1 + n % 2 * codes->across, missing = n % 2 * (height % 2) * codes->across;
        memset(v - before, -1, before * sizeof *v);
        memset(v + codes->count - missing, -1, (missing + LANES_16) * sizeof *v);
    }
}

/* Where a vector's quads lie in the block, as masks. */
typedef struct places {
    lanes first_row, leftmost, rightmost, present;
} places;

/* Returns DWT_HT_PATTERNS times the context. `above` gets the greatest v of the four samples above each quad. */
DWT_INLINE lanes find_context(const quad_samples *quads, size_t at, size_t across, const places *place, lanes *above)
{
    lanes left[4];
    EACH_SAMPLE(n)
    left[n] = LOAD(lanes, quads->v[n] + at - 1) | place->leftmost;
    const lane *above_1 = quads->v[1] + at - across, *above_3 = quads->v[3] + at - across;
    const lanes above_left = max_lanes(LOAD(lanes, above_3 - 1) | place->leftmost, LOAD(lanes, above_1));
    const lanes above_right = max_lanes(LOAD(lanes, above_3), LOAD(lanes, above_1 + 1) | place->rightmost);
    *above = max_lanes(above_left, above_right);
    /* An AND of two v is negative only if neither is significant. */
    const lanes first = SELECT(place->first_row, left[0] & left[1], above_left);
    const lanes second = left[2] & (left[3] | place->first_row);
    const lanes third = SELECT(place->first_row, left[3], above_right);
    const lanes missing =
        ((first < 0) & DWT_HT_PATTERNS) + ((second < 0) & 2 * DWT_HT_PATTERNS) + ((third < 0) & 4 * DWT_HT_PATTERNS);
    return (7 * DWT_HT_PATTERNS - missing) & place->present;
}

/* Of one vector's quads, a bit for each. */
typedef struct quad_marks {
    uint64_t significant, has_event;
} quad_marks;

#define PAIR_WEIGHT(i) ((i) % 2 ? DWT_HT_U_RANGE : 1)

DWT_INLINE quad_marks analyse_quads(quad_samples *quads, quad_codes *codes, size_t quad, size_t across,
                                    const places *place)
{
    lanes v[4], above, digits[4];
    const lanes context = find_context(quads, ROW_ABOVE + quad, across, place, &above);
    EACH_SAMPLE(n)
    {
        v[n] = LOAD(lanes, quads->v[n] + ROW_ABOVE + quad);
        digits[n] = v[n] < 0; /* one less than the pattern's */
    }
    const lanes greatest = max_lanes(max_lanes(v[0], v[1]), max_lanes(v[2], v[3]));
    const uint64_t all = ((uint64_t)1 << LANES) - 1, significant = mask_lanes(greatest) ^ all;
    const uint64_t has_event = mask_lanes((context == 0) & place->present);

    const lanes several = digits[0] + digits[1] + digits[2] + digits[3] > -3;
    const lanes predictor = max_lanes((above & several) >> 1, splat(1)); /* as long as kappa */
    const lanes top_bit = highest_bit(max_lanes(greatest, predictor)), u = top_bit - highest_bit(predictor);
    const lanes below_top = power_of_two(top_bit) - 1, threshold = below_top | ((u == 0) & ((1 << DEEPEST) - 1));
    EACH_SAMPLE(n)
    digits[n] -= v[n] > threshold;
    const lanes pattern = digits[0] + 3 * digits[1] + 9 * (digits[2] + 3 * digits[3]) + DWT_HT_PATTERNS / 2;

    STORE(lanes, quads->top_bit + quad, top_bit);
    STORE(lanes, quads->below_top + quad, below_top);
    store_shorts(codes->codewords + quad, context + pattern + (place->first_row & DWT_HT_FIRST_ROW_PATTERNS));
    store_shorts(codes->pair_parts + quad,
                 u * (lanes){COUNT_LANES(PAIR_WEIGHT, 0)} + (place->first_row & DWT_HT_FIRST_ROW_PAIRS / 2));
    return (quad_marks){significant, has_event};
}

/* Sets the bits of a vector's quads. Vectors come in order. */
DWT_INLINE void mark_quads(uint64_t *set, size_t quad, uint64_t bits)
{
    uint8_t *at = (uint8_t *)set + quad / 8;
    if (LANES < 8 && quad % 8)
        bits = bits << LANES | *at;
    memcpy(at, &bits, DIVANDRND(LANES, 8));
}

/* Stage 2. */
static void analyse_block(quad_samples *quads, quad_codes *codes, uint32_t width)
{
    const size_t across = codes->across, count = codes->count;
    const lanes end = splat((int)across), last = splat((int)(width - 1) / 2), step = splat((int)(LANES % across));
    lanes column = {COUNT_LANES(ITSELF, 0)};
    if (across < LANES)
        column %= end;
    codes->significant[(count - 1) / 64] = codes->has_event[(count - 1) / 64] = 0;
    /* Stage 3 takes whole vectors of 16-bit lanes. */
    for (size_t quad = 0; quad < DIVANDRND(count, LANES_16) * LANES_16; quad += LANES) {
        places place = {splat(0), column == 0, column == last, (column <= last) & lanes_below((int)(count - quad))};
        quad_marks marks;
        if (quad < across) {
            place.first_row = lanes_below((int)(across - quad));
            marks = analyse_quads(quads, codes, quad, across, &place);
        } else {
            marks = analyse_quads(quads, codes, quad, across, &place);
        }
        mark_quads(codes->significant, quad, marks.significant);
        mark_quads(codes->has_event, quad, marks.has_event);
        column += step;
        column -= end & (column >= end);
    }
}

#if LANE_BITS == 16
/* Joins each quad's four fields, in lanes that double in width twice. The quads of one wide lane are neighbours. */
DWT_INLINE void pack_fields(packer *stream, const lanes fields[4], const lanes lengths[4])
{
    const u64v left_lengths = (u64v)(lengths[0] + lengths[1]),
               all_lengths = left_lengths + (u64v)(lengths[2] + lengths[3]);
    u64v columns[2][2], pieces[4], piece_lengths[4];
#pragma GCC unroll 2
    for (int side = 0; side < 2; side++) {
        const u32v top = (u32v)fields[2 * side], bottom = (u32v)fields[2 * side + 1], length = (u32v)lengths[2 * side];
        columns[side][0] = (u64v)((top & 0xFFFF) | (bottom & 0xFFFF) << (length & 0xFFFF));
        columns[side][1] = (u64v)(top >> 16 | bottom >> 16 << (length >> 16));
    }
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        const u64v left = columns[0][i % 2] >> i / 2 * 32 & UINT32_MAX,
                   right = columns[1][i % 2] >> i / 2 * 32 & UINT32_MAX;
        pieces[i] = left | right << (left_lengths >> 16 * i & 0xFFFF);
        piece_lengths[i] = all_lengths >> 16 * i & 0xFFFF;
    }
    pack_lanes(stream, pieces, piece_lengths, 4);
}
#else
DWT_INLINE void pack_fields(packer *stream, const lanes fields[4], const lanes lengths[4])
{
    for (int quad = 0; quad < LANES; quad++)
        EACH_SAMPLE(n)
    pack(stream, (uint32_t)fields[n][quad], (uint32_t)lengths[n][quad]);
}
#endif

/* Stage 4. */
static dwt_ht_writer write_magsgn(const quad_samples *quads, const quad_codes *codes, uint8_t *bytes,
                                  dwt_scratch scratch)
{
    uint16_t vectors[DWT_HT_MAX_QUADS / LANES];
    const uint32_t vector_count = list_vectors(vectors, codes->significant, codes->count, LANES);
    uint8_t *packed = DWT_TAKE(scratch, uint8_t, DWT_HT_MAX_SAMPLES / 8 * DEEPEST + PACKER_SLACK);
    packer stream = {packed, 0, 0};
    for (uint32_t i = 0; i < vector_count; i++) {
        const size_t quad = vectors[i];
        const lanes codewords = load_shorts(codes->codewords + quad), bound = LOAD(lanes, quads->top_bit + quad) + 1;
        const lanes below_top = LOAD(lanes, quads->below_top + quad);
        lanes fields[4], lengths[4];
        EACH_SAMPLE(n)
        {
            const lanes v = LOAD(lanes, quads->v[n] + ROW_ABOVE + quad), is_zero = v >> (LANE_BITS - 1);
            const lanes top_is_known = has_bit(codewords, DWT_HT_WRITTEN_E_K_SHIFT + n);
            lengths[n] = (bound + top_is_known) & ~is_zero;
            fields[n] = v & ~(is_zero | (top_is_known & ~below_top));
        }
        pack_fields(&stream, fields, lengths);
    }
    return stuff(bytes, packed, &stream, false);
}

bool ENCODE(const dwt_block_samples *samples, uint8_t *bytes, uint32_t *length, dwt_scratch scratch)
{
    quad_samples *quads = DWT_TAKE(scratch, quad_samples, 1);
    quad_codes codes;
    codes.across = DIVANDRND(samples->width, 4) * 2;
    codes.count = codes.across * DIVANDRND(samples->height, 2);
    const lanes magnitudes = load_block(quads, samples, codes.across);
    *length = 0;
    if (!ANY(magnitudes))
        return true;
    if (ANY(magnitudes >> DWT_MIN(samples->planes, DEEPEST - 1)))
        return false;

    surround_block(quads, &codes, samples->height);
    analyse_block(quads, &codes, samples->width);
    suffix_streams suffix;
    DWT_ISA_NAME(dwt_ht_write_suffix)(&codes, &suffix);
    dwt_ht_writer magsgn = write_magsgn(quads, &codes, bytes, scratch);
    *length = dwt_ht_finish_cleanup(&magsgn, &suffix.mel, suffix.mel_bytes, &suffix.vlc);
    return true;
}
