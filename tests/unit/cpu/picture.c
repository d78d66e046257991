#include "tests/unit/cpu/picture.h"

#include <check.h>

#include "kernels/common/colour.h"
#include "kernels/cpu/ht/ht.h"
#include "lib/plan/steps.h"
#include "tests/support/scratch.h"

#define NEW(arena, type, count) ((type *)dwt_arena_take_zeroed((arena), (count), sizeof(type)))

static bool one_in(test_random *random, uint32_t odds)
{
    return random_bits(random) % odds == 0;
}

static dwt_sampling random_sampling(test_random *random)
{
    static const uint8_t depths[] = {1, 8, 8, 8, 9, 10, 12, 16, 24};
    const bool is_subsampled = one_in(random, 5);
    dwt_sampling sampling = {.bits = depths[random_bits(random) % DWT_COUNT(depths)], .dx = 1, .dy = 1};
    sampling.is_signed = one_in(random, 3);
    if (is_subsampled) {
        sampling.dx = random_between(random, 1, 3);
        sampling.dy = random_between(random, 1, 2);
    }
    return sampling;
}

static dwt_component_coding random_coding(test_random *random, dwt_wavelet wavelet, unsigned bits)
{
    dwt_component_coding coding = {.coder = DWT_CODER_HT, .wavelet = wavelet};
    coding.levels = one_in(random, 10) ? DWT_MAX_LEVELS : random_between(random, 0, 5);
    coding.block_width_log2 = one_in(random, 2) ? 6 : random_between(random, 2, 10);
    coding.block_height_log2 = one_in(random, 4) ? 2 : 12 - coding.block_width_log2;
    const bool has_precincts = one_in(random, 5);
    for (unsigned i = 0; i <= coding.levels; i++) {
        coding.precinct_width_log2[i] = has_precincts ? random_between(random, 3, 8) : DWT_NO_PRECINCTS_LOG2;
        coding.precinct_height_log2[i] = has_precincts ? random_between(random, 3, 8) : DWT_NO_PRECINCTS_LOG2;
    }
    if (wavelet == DWT_WAVELET_53)
        dwt_choose_lossless_steps(&coding, bits + 1);
    else
        dwt_choose_lossy_steps(&coding, 0.02, NULL);
    return coding;
}

static void choose_components(picture *made, test_random *random)
{
    const uint32_t count = made->frame.component_count = random_between(random, 1, MOST_COMPONENTS);
    dwt_sampling *samplings = made->frame.components = NEW(made->arena, dwt_sampling, count);
    dwt_component_coding *codings = made->coding.components = NEW(made->arena, dwt_component_coding, count);
    made->coding.colour_transform = count >= 3 && !one_in(random, 3);
    const bool same_sampling = !one_in(random, 4), same_coding = same_sampling && !one_in(random, 3);
    for (uint32_t c = 0; c < count; c++) {
        const bool is_tied = c > 0 && c < 3 && made->coding.colour_transform;
        samplings[c] = c > 0 && (is_tied || same_sampling) ? samplings[0] : random_sampling(random);
        const dwt_wavelet wavelet = is_tied ? codings[0].wavelet : (dwt_wavelet)one_in(random, 2);
        codings[c] = c > 0 && same_coding ? codings[0] : random_coding(random, wavelet, samplings[c].bits);
    }
}

/* `channels` views of one size that share their pixels, in either order, top down or bottom up. */
static void lay_out(dwt_job *job, uint32_t first, uint32_t channels, test_random *random)
{
    const dwt_tile_component *component = &job->plan.components[first];
    const dwt_rect window = dwt_component_window(component);
    const int least_log2 = (component->sampling.bits > 8) + (component->sampling.bits > 16);
    const int size_log2 = one_in(random, 4) ? random_between(random, least_log2, 2) : least_log2;
    const ptrdiff_t size = 1 << size_log2, stride = size * (channels + one_in(random, 6));
    const ptrdiff_t pitch = stride * dwt_rect_width(window) + size * random_between(random, 0, 2);
    dwt_view view = {NEW(job->arena, uint8_t, pitch * dwt_rect_height(window) + stride), stride, pitch,
                     (dwt_sample_type)(2 * size_log2 + component->sampling.is_signed)};
    if (!dwt_rect_is_empty(window) && one_in(random, 4))
        view = (dwt_view){dwt_view_at(&view, 0, dwt_rect_height(window) - 1), stride, -pitch, view.type};
    if (!dwt_rect_is_empty(window) && one_in(random, 8))
        view = (dwt_view){dwt_view_at(&view, dwt_rect_width(window) - 1, 0), -stride, view.row_stride, view.type};
    const bool is_reversed = one_in(random, 4);
    for (uint32_t c = 0; c < channels; c++) {
        job->pixels[first + c] = view;
        job->pixels[first + c].data += size * (is_reversed ? channels - 1 - c : c);
    }
}

static bool could_interleave(const dwt_plan *plan)
{
    bool alike = true;
    for (uint32_t c = 1; c < plan->component_count; c++) {
        const dwt_sampling a = plan->components[0].sampling, b = plan->components[c].sampling;
        const dwt_rect first = dwt_component_window(&plan->components[0]);
        const dwt_rect other = dwt_component_window(&plan->components[c]);
        alike &= a.bits == b.bits && a.is_signed == b.is_signed && dwt_rect_width(first) == dwt_rect_width(other) &&
                 dwt_rect_height(first) == dwt_rect_height(other);
    }
    return alike;
}

static void start_job(dwt_job *job, const picture *source, const dwt_selection *selection, test_random *random)
{
    dwt_diag diag = {0};
    *job = (dwt_job){.arena = source->arena};
    ck_assert_int_eq(dwt_plan_tile(&job->plan, &source->frame, &source->coding, 0, selection, job->arena, &diag),
                     DWT_OK);
    job->blocks = NEW(job->arena, dwt_block, job->plan.block_count);
    job->pixels = NEW(job->arena, dwt_view, job->plan.component_count);
    const uint32_t channels = could_interleave(&job->plan) && !one_in(random, 3) ? job->plan.component_count : 1;
    for (uint32_t c = 0; c < job->plan.component_count; c += channels)
        lay_out(job, c, channels, random);
}

/* Makes a component's pixels, noise or full swings beside a flat part, and returns them level-shifted. */
static reference_plane paint(const dwt_job *job, uint32_t index, test_random *random)
{
    const dwt_tile_component *component = &job->plan.components[index];
    const reference_plane plane = reference_new(job->arena, dwt_component_window(component));
    const int32_t half = 1 << (component->sampling.bits - 1);
    const int32_t shift = dwt_level_shift(component->sampling.bits, component->sampling.is_signed);
    const bool swings = one_in(random, 2);
    reference_value *value = plane.values;
    for (uint32_t y = 0; y < dwt_rect_height(plane.area); y++) {
        for (uint32_t x = 0; x < dwt_rect_width(plane.area); x++, value++) {
            int32_t sample = y % 512 > 300 ? 0 : random_between(random, -half, half - 1);
            if (swings)
                sample = sample < 0 ? -half : half - 1;
            dwt_store_sample(dwt_view_at(&job->pixels[index], x, y), job->pixels[index].type, sample + shift);
            *value = component->coding->wavelet == DWT_WAVELET_53 ? (reference_value){.integer = sample}
                                                                  : (reference_value){.real = (float)sample};
        }
    }
    return plane;
}

static void convert_colour(const reference_plane planes[3], dwt_wavelet wavelet, bool inverse)
{
    for (size_t i = 0; i < dwt_rect_area(planes->area); i++) {
        reference_value *targets[] = {&planes[0].values[i], &planes[1].values[i], &planes[2].values[i]};
        const reference_value a = *targets[0], b = *targets[1], c = *targets[2];
        if (wavelet == DWT_WAVELET_53 && inverse) {
            targets[1]->integer = DWT_RCT_GREEN(a.integer, b.integer, c.integer);
            targets[0]->integer = c.integer + targets[1]->integer;
            targets[2]->integer = b.integer + targets[1]->integer;
        } else if (wavelet == DWT_WAVELET_53) {
            targets[0]->integer = DWT_RCT_Y(a.integer, b.integer, c.integer);
            targets[1]->integer = DWT_RCT_CB(b.integer, c.integer);
            targets[2]->integer = DWT_RCT_CR(a.integer, b.integer);
        } else if (inverse) {
            targets[0]->real = DWT_ICT_RED(a.real, c.real);
            targets[1]->real = DWT_ICT_GREEN(a.real, b.real, c.real);
            targets[2]->real = DWT_ICT_BLUE(a.real, b.real);
        } else {
            targets[0]->real = DWT_ICT_Y(a.real, b.real, c.real);
            targets[1]->real = DWT_ICT_CB(targets[0]->real, c.real);
            targets[2]->real = DWT_ICT_CR(targets[0]->real, a.real);
        }
    }
}

static dwt_block_samples samples_of(const dwt_band *band, reference_plane plane, uint32_t index)
{
    const uint32_t across = dwt_rect_width(band->grid);
    const dwt_rect area = dwt_block_area(band, band->grid.x0 + index % across, band->grid.y0 + index / across);
    return (dwt_block_samples){
        .coefficients = reference_at(plane, area.x0, area.y0),
        .pitch = dwt_rect_width(plane.area),
        .width = dwt_rect_width(area),
        .height = dwt_rect_height(area),
        .type = band->step ? DWT_COEFFICIENT_F32 : DWT_COEFFICIENT_I32,
        .step = band->step,
        .planes = band->planes,
    };
}

static dwt_ht_coder block_coder(void)
{
    dwt_ht_coder coder;
    dwt_ht_coder_init(&coder, dwt_best_isa());
    return coder;
}

static void encode_band(picture *made, const dwt_band *band, reference_plane plane)
{
    const dwt_ht_coder coder = block_coder();
    for (uint32_t i = 0; i < dwt_rect_area(band->grid); i++) {
        const dwt_block_samples samples = samples_of(band, plane, i);
        const uint32_t length = coder.encode(&samples, made->coded + made->coded_size, test_scratch());
        if (length)
            made->blocks[band->first_block + i] = (dwt_block){.offset = made->coded_size,
                                                              .length = length,
                                                              .passes = 1,
                                                              .missing_planes = band->planes - 1,
                                                              .is_ht = true};
        made->coded_size += length;
    }
}

static void encode_component(picture *made, const dwt_tile_component *component, reference_plane plane)
{
    for (uint32_t r = component->top; r > 0; r--) {
        reference_plane bands[4];
        reference_forward(made->arena, component->coding->wavelet, plane, bands);
        for (unsigned i = 0; i < 3; i++)
            encode_band(made, &component->resolutions[r].bands[i], bands[i + 1]);
        plane = bands[DWT_BAND_LL];
    }
    encode_band(made, component->bands, plane);
}

static uint32_t random_origin(test_random *random, uint32_t size)
{
    if (one_in(random, 8))
        return UINT32_MAX - size - random_between(random, 0, 1);
    return one_in(random, 3) ? 0 : random_between(random, 0, 1) * 120 + random_between(random, 0, 140);
}

picture *picture_new(dwt_arena *arena, test_random *random, uint32_t width, uint32_t height)
{
    picture *made = NEW(arena, picture, 1);
    const uint32_t x0 = random_origin(random, width), y0 = random_origin(random, height);
    made->arena = arena;
    made->frame = (dwt_frame){{x0, y0, x0 + width, y0 + height}, x0, y0, width, height, 1, 1, 0, NULL};
    choose_components(made, random);
    start_job(&made->whole, made, NULL, random);

    const dwt_plan *plan = &made->whole.plan;
    reference_plane planes[MOST_COMPONENTS] = {0};
    for (uint32_t c = 0; c < plan->component_count; c++)
        planes[c] = paint(&made->whole, c, random);
    if (made->coding.colour_transform)
        convert_colour(planes, made->coding.components->wavelet, false);
    made->blocks = NEW(arena, dwt_block, plan->block_count);
    made->coded = dwt_arena_take(arena, 1, 5 * plan->samples + 8 * (size_t)plan->block_count + DWT_HT_BLOCK_ROOM);
    for (uint32_t c = 0; c < plan->component_count; c++)
        encode_component(made, &plan->components[c], planes[c]);
    return made;
}

static dwt_rect random_window(test_random *random, dwt_rect area)
{
    const uint32_t x0 = area.x0 + random_between(random, 0, (int32_t)dwt_rect_width(area) / 2);
    const uint32_t y0 = area.y0 + random_between(random, 0, (int32_t)dwt_rect_height(area) / 2);
    const uint32_t width = random_between(random, 1, (int32_t)dwt_rect_width(area) + 1);
    const uint32_t height = random_between(random, 1, (int32_t)dwt_rect_height(area) + 1);
    return dwt_rect_within(area, x0, y0, (uint64_t)x0 + width, (uint64_t)y0 + height);
}

static void copy_records(dwt_job *job, const picture *source)
{
    for (uint32_t c = 0; c < job->plan.component_count; c++) {
        for (uint32_t b = 0; b < job->plan.components[c].band_count; b++) {
            const dwt_band *band = &job->plan.components[c].bands[b],
                           *whole = &source->whole.plan.components[c].bands[b];
            for (uint32_t row = band->grid.y0; row < band->grid.y1; row++)
                for (uint32_t column = band->grid.x0; column < band->grid.x1; column++)
                    job->blocks[dwt_block_index(band, column, row)] =
                        source->blocks[dwt_block_index(whole, column, row)];
        }
    }
    job->coded = source->coded;
    job->coded_size = source->coded_size;
}

dwt_job *picture_decoding(const picture *source, test_random *random, bool is_whole)
{
    const dwt_plan *plan = &source->whole.plan;
    dwt_rect windows[MOST_COMPONENTS];
    dwt_selection selection = {.reduce = one_in(random, 2) ? 0 : random_between(random, 0, 3), .windows = windows};
    for (uint32_t c = 0; c < plan->component_count; c++)
        selection.reduce = DWT_MIN(selection.reduce, plan->components[c].top);
    const dwt_rect window = random_window(random, plan->area);
    for (uint32_t c = 0; c < plan->component_count; c++) {
        const dwt_sampling sampling = plan->components[c].sampling;
        windows[c] = dwt_rect_reduce(dwt_rect_subsample(window, sampling.dx, sampling.dy), selection.reduce);
    }
    dwt_job *job = NEW(source->arena, dwt_job, 1);
    start_job(job, source, is_whole ? NULL : &selection, random);
    copy_records(job, source);
    if (!is_whole && one_in(random, 3))
        job->pixels[random_between(random, 0, (int32_t)plan->component_count - 1)].data = NULL;
    return job;
}

static reference_plane decode_band(const picture *source, const dwt_band *band)
{
    const dwt_ht_coder coder = block_coder();
    const reference_plane plane = reference_new(source->arena, band->area);
    for (uint32_t i = 0; i < dwt_rect_area(band->grid); i++) {
        const dwt_block *block = &source->blocks[band->first_block + i];
        const dwt_block_samples samples = samples_of(band, plane, i);
        const dwt_block_code code = {source->coded + block->offset, block->length, 0, NULL, 1, block->missing_planes};
        if (block->passes && !coder.decode(&code, &samples, test_scratch()))
            ck_abort_msg("the reference's own block does not decode");
    }
    return plane;
}

static reference_plane decode_component(const picture *source, uint32_t index, uint32_t top)
{
    const dwt_tile_component *component = &source->whole.plan.components[index];
    reference_plane bands[4] = {decode_band(source, component->bands)};
    for (uint32_t r = 1; r <= top; r++) {
        for (unsigned i = 0; i < 3; i++)
            bands[i + 1] = decode_band(source, &component->resolutions[r].bands[i]);
        bands[0] = reference_inverse(source->arena, component->coding->wavelet, component->resolutions[r].area, bands);
    }
    return bands[0];
}

static void check_component(const dwt_job *job, uint32_t index, reference_plane plane)
{
    const dwt_tile_component *component = &job->plan.components[index];
    const dwt_view *view = &job->pixels[index];
    const dwt_rect window = dwt_component_window(component);
    const int32_t half = 1 << (component->sampling.bits - 1);
    const int32_t shift = dwt_level_shift(component->sampling.bits, component->sampling.is_signed);
    for (uint32_t y = window.y0; view->data && y < window.y1; y++) {
        for (uint32_t x = window.x0; x < window.x1; x++) {
            const reference_value value = *reference_at(plane, x, y);
            const int32_t expected = component->coding->wavelet == DWT_WAVELET_97
                                         ? dwt_round_sample(value.real, half)
                                         : DWT_MIN(DWT_MAX(value.integer, -half), half - 1);
            const int32_t found = dwt_load_sample(dwt_view_at(view, x - window.x0, y - window.y0), view->type) - shift;
            if (found != expected)
                ck_abort_msg("component %u at (%u, %u): %d, not %d", index, x, y, found, expected);
        }
    }
}

void picture_check_decoded(const picture *source, const dwt_job *job)
{
    const uint32_t count = job->plan.component_count;
    reference_plane planes[MOST_COMPONENTS] = {0};
    for (uint32_t c = 0; c < count; c++)
        planes[c] = decode_component(source, c, job->plan.components[c].top);
    if (source->coding.colour_transform)
        convert_colour(planes, source->coding.components->wavelet, true);
    for (uint32_t c = 0; c < count; c++)
        check_component(job, c, planes[c]);
}
