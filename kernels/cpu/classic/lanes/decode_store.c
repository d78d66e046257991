/*
 * From the lanes' maps to coefficients. Two transpositions, of bits and then of words, give each block rows of 16-bit
 * samples: the bits of its planes, and under them the sign. The compiler vectorises the rest.
 */

#include "kernels/cpu/classic/lanes/decoder.h"

typedef uint16_t stripe_samples[DWT_STRIPE_ROWS][DWT_LANE_MOST_SIDE];

/* What dwt_magnitude_of() and dwt_restore_integer() or _float() give, in the narrowest arithmetic that holds it. */
DWT_INLINE void restore_row(const uint16_t *restrict row, void *restrict to, unsigned width, dwt_coefficient_type type,
                            dwt_depth depth, float step)
{
    const uint32_t unit = 1u << depth.lowest, refined_unit = unit << depth.is_unrefined;
    for (unsigned x = 0; x < width; x++) {
        if (type == DWT_COEFFICIENT_I16) {
            const int16_t bits = (int16_t)(row[x] >> 1), sign = (int16_t)(0 - (row[x] & 1));
            const int16_t half = bits > 1 ? (int16_t)(refined_unit / 2) : bits ? (int16_t)(unit / 2) : 0;
            ((int16_t *)to)[x] = (int16_t)((int16_t)((int16_t)(bits * (int16_t)unit + half) ^ sign) - sign);
            continue;
        }
        const uint32_t word = row[x], bits = word >> 1;
        const uint32_t last = (refined_unit & -(uint32_t)(word > 3)) | (unit & -(uint32_t)(bits == 1));
        const uint32_t doubled = (bits << depth.lowest << 1) + last;
        if (type == DWT_COEFFICIENT_I32) {
            ((uint32_t *)to)[x] = (doubled / 2 ^ -(word & 1)) + (word & 1);
            continue;
        }
        union {
            float value;
            uint32_t bits;
        } middle = {(float)(int32_t)doubled * (0.5f * step)};
        middle.bits |= word << 31;
        ((float *)to)[x] = middle.value;
    }
}

DWT_INLINE void store_rows(stripe_samples rows, unsigned width, const dwt_block_samples *samples,
                           dwt_coefficient_type type, unsigned top, dwt_depth depth)
{
    const size_t size = dwt_coefficient_size(type), pitch = samples->pitch * size;
    for (unsigned y = top; y < DWT_MIN(top + DWT_STRIPE_ROWS, samples->height); y++) {
        uint8_t *to = (uint8_t *)samples->coefficients + y * pitch;
        for (size_t x = 0; y + DWT_STRIPE_ROWS < samples->height && x < width * size; x += 64)
            __builtin_prefetch(to + DWT_STRIPE_ROWS * pitch + x, 1, 2);
        restore_row(rows[y - top], to, width, type, depth, samples->step);
    }
}

/* Each call is compiled apart, for its constants. */
DWT_INLINE void store_block(stripe_samples rows, unsigned width, const dwt_block_samples *samples, unsigned top,
                            dwt_depth depth)
{
    if (samples->type == DWT_COEFFICIENT_I16)
        store_rows(rows, width, samples, DWT_COEFFICIENT_I16, top, depth);
    else if (samples->type == DWT_COEFFICIENT_I32)
        store_rows(rows, width, samples, DWT_COEFFICIENT_I32, top, depth);
    else
        store_rows(rows, width, samples, DWT_COEFFICIENT_F32, top, depth);
}

DWT_INLINE void swap_bits(bytes *a, bytes *b, unsigned distance, uint8_t low_bits)
{
    const bytes change = (shift_down(*a, distance) ^ *b) & all(low_bits);
    *a ^= shift_up(change, distance);
    *b ^= change;
}

/* Turns a column of eight maps into a byte for each of its four samples. */
DWT_INLINE void gather_column(const bytes *const maps[8], size_t x, bytes rows[DWT_STRIPE_ROWS])
{
    UNROLLED
    for (unsigned i = 0; i < DWT_STRIPE_ROWS; i++)
        rows[i] = shift_down(maps[i][x], 1) | shift_up(maps[i + 4][x], 3);
    swap_bits(&rows[0], &rows[1], 1, 0x55);
    swap_bits(&rows[2], &rows[3], 1, 0x55);
    swap_bits(&rows[0], &rows[2], 2, 0x33);
    swap_bits(&rows[1], &rows[3], 2, 0x33);
}

DWT_INLINE bytes negative_rows(bytes signs)
{
    return look_up_16(TABLE_16(0, 0, 2, 2, 0, 0, 2, 2, 4, 4, 6, 6, 4, 4, 6, 6), signs & all(15)) |
           look_up_16(TABLE_16(0, 0, 8, 8, 0, 0, 8, 8, 16, 16, 24, 24, 16, 16, 24, 24), shift_down(signs, 4) & all(15));
}

void DWT_LANES_NAME(dwt_lanes_store)(const lane_decoder *decoder, dwt_listed_block *const *blocks, unsigned count,
                                     unsigned planes, unsigned stripe, unsigned width, dwt_scratch scratch)
{
    stripe_samples *rows = DWT_TAKE(scratch, stripe_samples, DWT_LANES);
    bytes negative[DWT_LANE_MOST_SIDE], low[8][DWT_STRIPE_ROWS], high[8][DWT_STRIPE_ROWS];
    memset(high, 0, sizeof high);
    const bytes *const empty_stripe = decoder->visited, *maps[1 + DWT_LANE_MOST_PLANES] = {negative};
    for (unsigned plane = 0; plane < DWT_LANE_MOST_PLANES; plane++)
        maps[1 + plane] = plane < planes ? &decoder->ones[plane][first_column(stripe)] : empty_stripe;

    for (unsigned x = 0; x < width; x += 8) {
        for (unsigned i = 0; i < 8; i++) {
            negative[x + i] = negative_rows(decoder->signs[first_column(stripe) + x + i]);
            gather_column(maps, x + i, low[i]);
            if (planes > 7)
                gather_column(maps + 8, x + i, high[i]);
        }
        for (unsigned row = 0; row < DWT_STRIPE_ROWS; row++) {
            FOR_EACH_HALF (half) {
                words square[8];
                UNROLLED
                for (unsigned i = 0; i < 8; i++)
                    square[i] = widen(low[i][row], high[i][row], half);
                transpose_words(square);
                UNROLLED
                for (unsigned i = 0; i < 8; i++)
                    store_pieces((uint8_t *)&rows[8 * half + i][row][x], 16 * sizeof rows[0], square[i]);
            }
        }
    }
    for (unsigned lane = 0; lane < count; lane++) {
        const dwt_block_samples samples = blocks[lane]->samples;
        const dwt_depth depth = decoder->plans[lane].depth;
        if (samples.width == DWT_LANE_MOST_SIDE)
            store_block(rows[lane], DWT_LANE_MOST_SIDE, &samples, DWT_STRIPE_ROWS * stripe, depth);
        else
            store_block(rows[lane], samples.width, &samples, DWT_STRIPE_ROWS * stripe, depth);
    }
}
