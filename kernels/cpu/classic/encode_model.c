#include "kernels/cpu/classic/encode_model.h"

#include <string.h>

DWT_INLINE uint32_t load_sample(const dwt_block_samples *samples, size_t at, dwt_coefficient_type type,
                                dwt_loading loading)
{
    if (type == DWT_COEFFICIENT_F32)
        return dwt_load_float(((const float *)samples->coefficients)[at], loading);
    if (type == DWT_COEFFICIENT_I32)
        return dwt_load_integer(((const int32_t *)samples->coefficients)[at], loading);
    return dwt_load_integer(((const int16_t *)samples->coefficients)[at], loading);
}

/* Puts sample i of each cell in planes[i], ready to be transposed. Returns the OR of them all. */
DWT_INLINE uint32_t load_samples(dwt_block_model *model, dwt_coefficient_type type, dwt_loading loading)
{
    const dwt_block_samples samples = *model->samples;
    const size_t across = (size_t)model->shape.pitch - 1;
    uint32_t row[DWT_MAX_CELLS * DWT_STRIPE_ROWS], all = 0;
    memset(row, 0, across * DWT_CELL_COLUMNS * sizeof *row);
    for (uint32_t y = 0; y < samples.height; y++) {
        for (size_t x = 0; x < samples.width; x++) {
            row[x] = load_sample(&samples, y * samples.pitch + x, type, loading);
            all |= row[x];
        }
        const size_t first = dwt_map_index(model->shape, 0, y / DWT_STRIPE_ROWS), down = y % DWT_STRIPE_ROWS;
        for (size_t cell = 0; cell < across; cell++)
            for (size_t x = 0; x < DWT_CELL_COLUMNS; x++)
                model->planes[x * DWT_STRIPE_ROWS + down][first + cell] = row[cell * DWT_CELL_COLUMNS + x];
    }
    return all;
}

static void transpose_cells(dwt_block_model *model)
{
    for (size_t at = model->first, end = model->end; at < end; at++) {
        uint32_t words[DWT_CELL_SAMPLES];
        DWT_UNROLLED
        for (unsigned i = 0; i < DWT_CELL_SAMPLES; i++)
            words[i] = model->planes[i][at];
        dwt_transpose_cell(words);
        DWT_UNROLLED
        for (unsigned i = 0; i < DWT_CELL_SAMPLES; i++)
            model->planes[i][at] = words[i];
    }
}

static void clear_map(const dwt_block_model *model, dwt_map map)
{
    memset(map, 0, (model->end + model->first) * sizeof *map);
}

static void start_maps(dwt_block_model *model)
{
    const uint32_t width = model->samples->width, height = model->samples->height;
    clear_map(model, model->present);
    clear_map(model, model->before);
    clear_map(model, model->middle);
    clear_map(model, model->after);
    for (uint32_t y = 0; y < height; y += DWT_STRIPE_ROWS)
        for (uint32_t x = 0; x < width; x += DWT_CELL_COLUMNS)
            model->present[dwt_map_index(model->shape, x / DWT_CELL_COLUMNS, y / DWT_STRIPE_ROWS)] =
                dwt_present_samples(width - x, height - y);
}

unsigned DWT_ISA_NAME(dwt_model_block)(dwt_block_model *model, const dwt_block_samples *samples, bool wants_gains)
{
    const dwt_loading loading = dwt_loading_for(samples->step, samples->planes, wants_gains);
    model->samples = samples;
    model->shape = dwt_map_shape_of(samples->width, samples->style);
    model->first = dwt_map_index(model->shape, 0, 0);
    model->end = dwt_map_index(model->shape, 0, DIVANDRND(samples->height, DWT_STRIPE_ROWS)) - 1;
    model->fraction_bits = loading.fraction_bits;
    /* A block's rows are too short for the processor to see them coming. */
    const size_t size = dwt_coefficient_size(samples->type);
    for (size_t y = 0; y < samples->height; y++)
        for (size_t x = 0; x < samples->width * size; x += 64)
            __builtin_prefetch((const uint8_t *)samples->coefficients + y * samples->pitch * size + x);
    for (unsigned i = 0; i < DWT_CELL_SAMPLES; i++)
        clear_map(model, model->planes[i]);

    const uint32_t all = samples->type == DWT_COEFFICIENT_I16   ? load_samples(model, DWT_COEFFICIENT_I16, loading)
                         : samples->type == DWT_COEFFICIENT_I32 ? load_samples(model, DWT_COEFFICIENT_I32, loading)
                                                                : load_samples(model, DWT_COEFFICIENT_F32, loading);
    model->plane = dwt_bit_length((all & loading.magnitudes) >> loading.fraction_bits);
    if (model->plane) {
        transpose_cells(model);
        start_maps(model);
    }
    return model->plane;
}

static void advance_maps(dwt_block_model *model, const uint32_t *restrict bits)
{
    const dwt_map_shape shape = model->shape;
    const size_t first = model->first, end = model->end;
    for (size_t at = first; at < end; at++) {
        model->refined[at] = model->before[at];
        model->before[at] = model->middle[at] = model->after[at];
        model->after[at] |= bits[at];
    }
    /* Most new ones have a neighbour that was significant before. Only the others need the cells in their order. */
    dwt_map lonely;
    for (size_t at = first; at < end; at++)
        lonely[at] = bits[at] & ~(model->before[at] | dwt_any_around(dwt_look_around(&model->before[at], shape)));
    for (size_t at = first; at < end; at++)
        model->middle[at] |= bits[at] & ~lonely[at];
    uint16_t waiting[DWT_MAP_WORDS];
    size_t count = 0;
    for (size_t at = first; at < end; at++) {
        waiting[count] = (uint16_t)at;
        count += lonely[at] != 0;
    }
    for (size_t i = 0; i < count; i++) {
        const size_t at = waiting[i];
        model->middle[at] |= dwt_spread_in_cell(bits[at] & ~model->before[at],
                                                ~lonely[at] | dwt_reach_of_earlier_cells(&model->middle[at], shape));
    }
}

DWT_INLINE void model_cells(dwt_block_model *model, const uint32_t *bits, dwt_orientation band, uint32_t bypassed)
{
    const dwt_map_shape shape = model->shape;
    const size_t end = model->end;
    /* No cell writes what another reads, but the pitch hides that. */
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
    for (size_t at = model->first; at < end; at++) {
        const dwt_cell_state state = {
            .present = model->present[at],
            .bits = bits[at],
            .negative = model->planes[DWT_SIGN_PLANE][at],
            .refined = model->refined[at],
            .significant = model->before[at],
            .before = dwt_look_around(&model->before[at], shape),
            .middle = dwt_look_around(&model->middle[at], shape),
            .after = dwt_look_around(&model->after[at], shape),
            .negatives = dwt_look_around(&model->planes[DWT_SIGN_PLANE][at], shape),
        };
        const dwt_cell_symbols cell = dwt_model_cell(&state, band, bypassed);
        DWT_UNROLLED
        for (unsigned kind = 0; kind < DWT_PASS_KINDS; kind++)
            model->members[kind][at] = cell.members[kind];
        model->fresh[at] = cell.fresh;
        model->ends_run[at] = cell.ends_run;
        DWT_UNROLLED
        for (unsigned i = 0; i < DWT_SYMBOL_WORDS; i++) {
            model->symbols[i][at] = cell.symbols[i];
            model->signs[i][at] = cell.signs[i];
        }
    }
}

void DWT_ISA_NAME(dwt_model_plane)(dwt_block_model *model, bool is_bypassed)
{
    const uint32_t *bits = model->planes[--model->plane + model->fraction_bits];
    const uint32_t bypassed = is_bypassed ? UINT32_MAX : 0;
    advance_maps(model, bits);
    if (model->samples->orientation == DWT_BAND_HH)
        model_cells(model, bits, DWT_BAND_HH, bypassed);
    else if (model->samples->orientation == DWT_BAND_HL)
        model_cells(model, bits, DWT_BAND_HL, bypassed);
    else
        model_cells(model, bits, DWT_BAND_LH, bypassed);
}

/* Symbols that may not be due are stored all the same, and kept or not, which spares a branch that is hard to guess. */
DWT_INLINE uint8_t *list_cell(const dwt_block_model *model, size_t at, dwt_pass_kind kind, uint8_t *next)
{
    const uint32_t fresh = model->fresh[at], ends_run = model->ends_run[at];
    for (uint32_t waiting = model->members[kind][at]; waiting; waiting &= waiting - 1) {
        const unsigned sample = (unsigned)__builtin_ctz(waiting), word = sample % DWT_SYMBOL_WORDS;
        if (kind == DWT_PASS_CLEANUP) {
            next[0] = dwt_run_symbol(0, false);
            next[1] = dwt_run_symbol(1, DWT_LOWER_ROWS >> sample & 1);
            next += 2 * (size_t)(ends_run >> sample & 1);
        }
        *next++ = (uint8_t)(model->symbols[word][at] >> (sample - word));
        if (kind != DWT_PASS_REFINEMENT) {
            *next = (uint8_t)(model->signs[word][at] >> (sample - word));
            next += fresh >> sample & 1;
        }
    }
    return next;
}

DWT_INLINE size_t list_cells(const dwt_block_model *model, dwt_pass_kind kind, uint8_t *symbols)
{
    uint8_t *next = symbols;
    for (size_t at = model->first, end = model->end; at < end; at++)
        next = list_cell(model, at, kind, next);
    return (size_t)(next - symbols);
}

size_t DWT_ISA_NAME(dwt_list_symbols)(const dwt_block_model *model, dwt_pass_kind kind, uint8_t *symbols)
{
    if (kind == DWT_PASS_SIGNIFICANCE)
        return list_cells(model, DWT_PASS_SIGNIFICANCE, symbols);
    if (kind == DWT_PASS_REFINEMENT)
        return list_cells(model, DWT_PASS_REFINEMENT, symbols);
    const size_t count = list_cells(model, DWT_PASS_CLEANUP, symbols);
    return count + dwt_list_segmentation(model->samples->style, symbols + count);
}

int32_t DWT_ISA_NAME(dwt_gain_of_pass)(const dwt_block_model *model, dwt_pass_kind kind)
{
    const size_t word = model->plane + model->fraction_bits;
    int32_t gain = 0;
    for (size_t at = model->first; at < model->end; at++) {
        const uint32_t *bits = (const uint32_t *)model->planes + word * DWT_MAP_WORDS + at;
        if (!(model->members[kind][at] & (kind == DWT_PASS_REFINEMENT ? UINT32_MAX : *bits)))
            continue;
        const dwt_fractions fractions =
            dwt_fractions_below(bits, DWT_MAP_WORDS, model->plane, model->fraction_bits, model->samples->step == 0);
        gain += dwt_gain_of_cell(&fractions, kind, model->members[kind][at], *bits);
    }
    return gain;
}
