#include "kernels/cpu/classic/lanes/encode_list.h"

#include "kernels/cpu/classic/lanes/vector.h"

void DWT_LANES_NAME(dwt_pair_symbols)(const dwt_block_model *model, dwt_symbol_pairs *pairs)
{
    /* 16 bytes of a map are four cells, and each byte stands for eight samples, one in each of the eight maps. */
    const size_t cells_a_piece = 4;
    for (size_t at = model->first, end = model->end; at < end; at += DWT_LANES / sizeof(uint32_t)) {
        FOR_EACH_HALF (half) {
            words square[DWT_SYMBOL_WORDS];
            UNROLLED
            for (size_t i = 0; i < DWT_SYMBOL_WORDS; i++) {
                const uint8_t *words_at = (const uint8_t *)model + i * sizeof(dwt_map) + at * sizeof(uint32_t);
                bytes symbols, signs;
                memcpy(&symbols, words_at + offsetof(dwt_block_model, symbols), sizeof symbols);
                memcpy(&signs, words_at + offsetof(dwt_block_model, signs), sizeof signs);
                square[i] = widen(symbols, signs, half);
            }
            transpose_words(square);
            UNROLLED
            for (size_t i = 0; i < DWT_SYMBOL_WORDS; i++)
                store_pieces(&pairs->cells[at + 2 * half + i / 4][16 * (i % 4)], cells_a_piece * sizeof pairs->cells[0],
                             square[i]);
        }
    }
}

DWT_INLINE uint8_t *list_refinements(const uint8_t *pairs, uint32_t members, uint8_t *next)
{
    UNROLLED
    for (size_t i = 0; i < DWT_CELL_SAMPLES / 8; i++) {
        const uint8_t wanted = (uint8_t)(members >> 8 * i);
        pick_bytes(next, pairs + 16 * i, dwt_lane_picks.symbols[wanted]);
        next += dwt_lane_picks.counts[wanted];
    }
    return next;
}

/* `fresh` are those of the members whose signs are coded. A run's end is the first member of its column. */
DWT_INLINE uint8_t *list_columns(const uint8_t *pairs, uint32_t members, uint32_t fresh, uint32_t ends_run,
                                 uint8_t *next)
{
    const uint32_t even = 0x0F0F0F0F;
    const uint32_t wanted_by_parity[2] = {dwt_blend(even, members, fresh << 4), dwt_blend(even, members >> 4, fresh)};
    UNROLLED
    for (unsigned column = 0; column < DWT_CELL_COLUMNS; column++) {
        if (ends_run) {
            const uint32_t end = ends_run >> DWT_STRIPE_ROWS * column & 15;
            next[0] = dwt_run_symbol(0, false);
            next[1] = dwt_run_symbol(1, end > 3);
            next += end ? 2 : 0;
        }
        const uint8_t wanted = (uint8_t)(wanted_by_parity[column % 2] >> 8 * (column / 2));
        pick_bytes(next, pairs + 8 * (size_t)column, dwt_lane_picks.with_signs[wanted]);
        next += dwt_lane_picks.counts[wanted];
    }
    return next;
}

DWT_INLINE uint8_t *list_cell(const uint8_t *pairs, dwt_pass_kind kind, uint32_t members, uint32_t fresh, uint8_t *next)
{
#ifdef __AVX512VBMI2__
    const uint64_t symbols = UINT64_MAX / 3;
    const uint64_t wanted =
        _pdep_u64(members, symbols) | (kind == DWT_PASS_REFINEMENT ? 0 : _pdep_u64(fresh, ~symbols));
    _mm512_storeu_si512(next, _mm512_maskz_compress_epi8(wanted, _mm512_load_si512(pairs)));
    return next + __builtin_popcountll(wanted);
#else
    return kind == DWT_PASS_REFINEMENT ? list_refinements(pairs, members, next)
                                       : list_columns(pairs, members, fresh, 0, next);
#endif
}

DWT_INLINE uint8_t *list_cells(const dwt_block_model *model, const dwt_symbol_pairs *pairs, dwt_pass_kind kind,
                               uint8_t *next)
{
    for (size_t at = model->first, end = model->end; at < end; at++) {
        const uint32_t members = model->members[kind][at], fresh = members & model->fresh[at];
        if (kind == DWT_PASS_CLEANUP && model->ends_run[at])
            next = list_columns(pairs->cells[at], members, fresh, model->ends_run[at], next);
        else if (members)
            next = list_cell(pairs->cells[at], kind, members, fresh, next);
    }
    return next;
}

size_t DWT_LANES_NAME(dwt_list_pairs)(const dwt_block_model *model, const dwt_symbol_pairs *pairs, dwt_pass_kind kind,
                                      uint8_t *symbols)
{
    if (kind == DWT_PASS_SIGNIFICANCE)
        return (size_t)(list_cells(model, pairs, DWT_PASS_SIGNIFICANCE, symbols) - symbols);
    if (kind == DWT_PASS_REFINEMENT)
        return (size_t)(list_cells(model, pairs, DWT_PASS_REFINEMENT, symbols) - symbols);
    uint8_t *end = list_cells(model, pairs, DWT_PASS_CLEANUP, symbols);
    return (size_t)(end - symbols) + dwt_list_segmentation(model->samples->style, end);
}
