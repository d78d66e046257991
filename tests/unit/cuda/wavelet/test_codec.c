/* The codec's wavelet stages against the reference, bit for bit, on groups of unlike jobs. */
#include <stdlib.h>
#include <string.h>

#include "kernels/common/colour.h"
#include "lib/plan/steps.h"
#include "tests/unit/cuda/wavelet/reference.h"
#include "tests/unit/cuda/wavelet/scene.h"

enum {
    MOST_JOBS = 6
};

typedef struct job_group {
    dwt_cuda_workspace *workspace;
    test_random random;
    size_t count;
    test_scene scenes[MOST_JOBS];
    dwt_cuda_job jobs[MOST_JOBS];
    reference_plane planes[MOST_JOBS][MOST_COMPONENTS];
} job_group;

static void create_group(job_group *group, int seed, bool partial)
{
    /* Wide enough for several swaths, tall enough for chunks of many rows, or small. */
    const int shapes[][2] = {{40, 40}, {700 * EFFORT, 14 * EFFORT}, {24 * EFFORT, 200 * EFFORT}};
    const bool quantised = seed % 5 == 1;
    *group = (job_group){.workspace = fresh_workspace(), .random = {seed}, .count = seed % 4 ? 1 : MOST_JOBS};
    for (size_t j = 0; j < group->count; j++) {
        test_scene *scene = &group->scenes[j];
        const int *shape = shapes[random_between(&group->random, 0, 2)];
        scene_create(scene, (scene_recipe){shape[0], shape[1], seed % 3 == 0 || seed % 10 == 1, partial, quantised},
                     &group->random);
        group->jobs[j] = (dwt_cuda_job){&scene->job, scene->device_views, NULL};
        for (uint32_t c = 0; c < scene->frame.component_count; c++) {
            const dwt_rect area = dwt_rect_subsample(scene->frame.area, scene->sampling[c].dx, scene->sampling[c].dy);
            group->planes[j][c] = reference_create(area, scene->component_coding[c].wavelet);
        }
    }
    ck_assert_queued(group->workspace, dwt_cuda_list_bands(group->workspace, group->jobs, group->count));
    if (quantised)
        dwt_cuda_quantise_bands(group->jobs, group->count);
    ck_assert_queued(group->workspace, dwt_cuda_place_bands(group->workspace, group->jobs, group->count));
}

static void destroy_group(job_group *group)
{
    for (size_t j = 0; j < group->count; j++) {
        for (uint32_t c = 0; c < group->scenes[j].frame.component_count; c++)
            free(group->planes[j][c].values);
        scene_destroy(&group->scenes[j]);
    }
}

static void send(const job_group *group, void *device, const void *host, size_t size)
{
    ck_assert_cuda(cudaMemcpyAsync(device, host, size, cudaMemcpyHostToDevice, group->workspace->queue.stream));
    ck_assert_queued(group->workspace, dwt_cuda_wait(group->workspace));
}

static void transform_colour(reference_value *a, reference_value *b, reference_value *c, bool real, bool inverse)
{
    const reference_value x = *a, y = *b, z = *c;
    if (real && inverse) {
        a->real = DWT_ICT_RED(x.real, z.real);
        b->real = DWT_ICT_GREEN(x.real, y.real, z.real);
        c->real = DWT_ICT_BLUE(x.real, y.real);
    } else if (real) {
        a->real = DWT_ICT_Y(x.real, y.real, z.real);
        b->real = DWT_ICT_CB(a->real, z.real);
        c->real = DWT_ICT_CR(a->real, x.real);
    } else if (inverse) {
        b->integer = DWT_RCT_GREEN(x.integer, y.integer, z.integer);
        a->integer = z.integer + b->integer;
        c->integer = y.integer + b->integer;
    } else {
        a->integer = DWT_RCT_Y(x.integer, y.integer, z.integer);
        b->integer = DWT_RCT_CB(y.integer, z.integer);
        c->integer = DWT_RCT_CR(x.integer, y.integer);
    }
}

static void transform_colours(const test_scene *scene, const reference_plane *planes, bool inverse)
{
    for (size_t i = 0; scene->coding.colour_transform && i < dwt_rect_area(planes->area); i++)
        transform_colour(&planes[0].values[i], &planes[1].values[i], &planes[2].values[i],
                         planes->wavelet == DWT_WAVELET_97, inverse);
}

static uint8_t *host_sample(const test_scene *scene, uint32_t c, size_t index)
{
    const uint32_t width = dwt_rect_width(dwt_component_window(&scene->job.plan.components[c]));
    return dwt_view_at(&scene->host_views[c], index % width, index / width);
}

static void set_value(const reference_plane *plane, size_t index, int32_t value)
{
    plane->values[index] =
        plane->wavelet == DWT_WAVELET_97 ? (reference_value){.real = (float)value} : (reference_value){value};
}

/* Gives a component noise. With `spoil`, returns whether one sample could be made too large; it counts as clamped. */
static bool draw_pixels(const test_scene *scene, uint32_t c, const reference_plane *plane, bool spoil,
                        test_random *random)
{
    const dwt_sampling sampling = scene->sampling[c];
    const dwt_sample_type type = scene->host_views[c].type;
    const int32_t half = 1 << (sampling.bits - 1), shift = dwt_level_shift(sampling.bits, sampling.is_signed);
    const size_t count = dwt_rect_area(plane->area);
    for (size_t i = 0; i < count; i++) {
        const int32_t value = random_between(random, -half, half - 1);
        dwt_store_sample(host_sample(scene, c, i), type, value + shift);
        set_value(plane, i, value);
    }
    if (!spoil || !count || sampling.bits == 8 * dwt_sample_bytes(type))
        return false;
    const size_t spoilt = random_bits(random) % count;
    const bool far = random_bits(random) % 2;
    dwt_store_sample(host_sample(scene, c, spoilt), type, !far ? half + shift : sampling.is_signed ? -half - 1 : -1);
    set_value(plane, spoilt, far && sampling.is_signed ? -half : half - 1);
    return true;
}

enum {
    SPARSENESS = 500
};

typedef enum band_action {
    CHECK_BAND,
    FILL_BAND,
} band_action;

/* Returns whether the coefficient is what the reference has. */
static bool visit_coefficient(uint8_t *at, size_t size, reference_value expected, band_action action)
{
    const int16_t narrow = (int16_t)expected.integer;
    const void *bytes = size == 2 ? (const void *)&narrow : &expected;
    if (action == FILL_BAND)
        memcpy(at, bytes, size);
    return !memcmp(at, bytes, size);
}

/* What a quantised band holds for a value: its index, or, to fill the band, a count of half steps that replaces it. */
static reference_value quantise_value(reference_value *value, float step, bool is_blank, band_action action)
{
    if (action == CHECK_BAND)
        return (reference_value){(int32_t)(value->real * (1.0f / step))};
    const int32_t half_steps = is_blank ? 0 : (int32_t)value->real;
    value->real = (float)half_steps * (0.5f * step);
    return (reference_value){half_steps};
}

static void visit_band(job_group *group, const dwt_tile_component *component, uint32_t index, dwt_cuda_band placed,
                       const reference_plane *plane, band_action action)
{
    const dwt_band *band = &component->bands[index];
    const dwt_rect coverage = dwt_band_coverage(band);
    if (dwt_rect_is_empty(coverage))
        return;
    const size_t size = placed.quantised ? sizeof(int16_t) : dwt_coefficient_size(component->coefficient_type);
    ck_assert_uint_eq(((uintptr_t)placed.data - coverage.x0 % 8 * size) % 16, 0);
    ck_assert_uint_eq(placed.pitch * size % 16, 0);
    const size_t bytes = ((size_t)(dwt_rect_height(coverage) - 1) * placed.pitch + dwt_rect_width(coverage)) * size;
    uint8_t *copy = malloc(bytes);
    ck_assert_ptr_nonnull(copy);
    copy_from_device(group->workspace, copy, placed.data, bytes);
    for (uint32_t y = band->window.y0; y < band->window.y1; y++) {
        for (uint32_t x = band->window.x0; x < band->window.x1; x++) {
            uint8_t *at = copy + ((size_t)(y - coverage.y0) * placed.pitch + (x - coverage.x0)) * size;
            reference_value *value =
                reference_at(plane, dwt_band_level(component->coding, index), band->orientation, x, y);
            /* So sparse that a warp's rows are often blank, and otherwise have few details. */
            const bool is_blank = placed.quantised && random_bits(&group->random) % (y % 8 ? SPARSENESS : 2);
            if (!visit_coefficient(
                    at, size, placed.quantised ? quantise_value(value, band->step, is_blank, action) : *value, action))
                ck_abort_msg("band %u differs at (%u, %u)", index, x, y);
        }
    }
    if (action == FILL_BAND)
        send(group, placed.data, copy, bytes);
    free(copy);
}

static void visit_bands(job_group *group, size_t j, band_action action)
{
    const dwt_plan *plan = &group->scenes[j].job.plan;
    const dwt_cuda_band *placed = group->jobs[j].bands;
    for (uint32_t c = 0; c < plan->component_count; c++) {
        for (uint32_t b = 0; b < plan->components[c].band_count; b++)
            visit_band(group, &plan->components[c], b, *placed++, &group->planes[j][c], action);
    }
}

START_TEST(analysis_matches_the_reference)
{
    static job_group group;
    create_group(&group, _i, false);
    uint8_t spoilt[MOST_JOBS] = {0}, reported[MOST_JOBS];
    for (size_t j = 0; j < group.count; j++) {
        const test_scene *scene = &group.scenes[j];
        for (uint32_t c = 0; c < scene->frame.component_count; c++)
            spoilt[j] |= draw_pixels(scene, c, &group.planes[j][c], random_bits(&group.random) % 6 == 0, &group.random);
        send(&group, scene->device, scene->host, scene->size);
        transform_colours(scene, group.planes[j], false);
        for (uint32_t c = 0; c < scene->frame.component_count; c++)
            reference_forward(&group.planes[j][c], scene->component_coding[c].levels);
    }
    uint8_t *out_of_range = filled_on_device(group.workspace, 0, group.count);
    ck_assert_queued(group.workspace, dwt_cuda_analyse(group.workspace, group.jobs, group.count, out_of_range));
    copy_from_device(group.workspace, reported, out_of_range, group.count);
    ck_assert_mem_eq(reported, spoilt, group.count);
    for (size_t j = 0; j < group.count; j++)
        visit_bands(&group, j, CHECK_BAND);
    destroy_group(&group);
}
END_TEST

static void store_expected_pixels(const test_scene *scene, uint32_t c, const reference_plane *plane)
{
    const dwt_rect window = dwt_component_window(&scene->job.plan.components[c]);
    const dwt_sampling sampling = scene->sampling[c];
    const int32_t half = 1 << (sampling.bits - 1);
    for (size_t i = 0; scene->host_views[c].data && i < dwt_rect_area(window); i++) {
        const reference_value value =
            *reference_at(plane, scene->reduce, DWT_BAND_LL, window.x0 + i % dwt_rect_width(window),
                          window.y0 + i / dwt_rect_width(window));
        const int32_t centred = plane->wavelet == DWT_WAVELET_97 ? dwt_round_sample(value.real, half)
                                                                 : DWT_MIN(DWT_MAX(value.integer, -half), half - 1);
        dwt_store_sample(host_sample(scene, c, i), scene->host_views[c].type,
                         centred + dwt_level_shift(sampling.bits, sampling.is_signed));
    }
}

/* The coefficients are noise, so that some samples need clamping and no rounding is undone by a round trip. */
static void prepare_synthesis(job_group *group, size_t j)
{
    const test_scene *scene = &group->scenes[j];
    const reference_plane *planes = group->planes[j];
    for (uint32_t c = 0; c < scene->frame.component_count; c++) {
        const int32_t half = 1 << (scene->sampling[c].bits - 1);
        for (size_t i = 0; i < dwt_rect_area(planes[c].area); i++)
            set_value(&planes[c], i, random_between(&group->random, -half, half));
    }
    visit_bands(group, j, FILL_BAND);
    send(group, scene->device, scene->host, scene->size);
    for (uint32_t c = 0; c < scene->frame.component_count; c++)
        reference_inverse(&planes[c], scene->component_coding[c].levels, scene->reduce);
    transform_colours(scene, planes, true);
    for (uint32_t c = 0; c < scene->frame.component_count; c++)
        store_expected_pixels(scene, c, &planes[c]);
}

/* The bytes between and round the samples must stay as they were. */
static void check_synthesis(int seed, bool partial)
{
    static job_group group;
    create_group(&group, seed, partial);
    for (size_t j = 0; j < group.count; j++)
        prepare_synthesis(&group, j);
    ck_assert_queued(group.workspace, dwt_cuda_synthesise(group.workspace, group.jobs, group.count));
    for (size_t j = 0; j < group.count; j++) {
        const test_scene *scene = &group.scenes[j];
        uint8_t *made = dwt_cuda_take_host(group.workspace, scene->size, 1);
        copy_from_device(group.workspace, made, scene->device, scene->size);
        ck_assert_msg(!memcmp(made, scene->host, scene->size), "job %zu differs", j);
    }
    destroy_group(&group);
}

START_TEST(synthesis_matches_the_reference)
{
    check_synthesis(_i, false);
}
END_TEST

START_TEST(a_window_is_part_of_the_whole)
{
    check_synthesis(_i, true);
}
END_TEST

void add_codec_tests(TCase *tests)
{
    tcase_add_loop_test(tests, analysis_matches_the_reference, 0, cases(120));
    tcase_add_loop_test(tests, synthesis_matches_the_reference, 1000, 1000 + cases(120));
    tcase_add_loop_test(tests, a_window_is_part_of_the_whole, 2000, 2000 + cases(120));
}
