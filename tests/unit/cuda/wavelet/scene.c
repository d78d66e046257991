#include "tests/unit/cuda/wavelet/scene.h"

#include <stdlib.h>

#include "lib/plan/steps.h"

static bool one_in(test_random *random, int chances)
{
    return random_between(random, 1, chances) == 1;
}

static void choose_line(test_random *random, int most, bool tidy, uint32_t *start, uint32_t *end)
{
    const uint32_t length = random_between(random, 1, !tidy && one_in(random, 4) ? 5 : most);
    *start = tidy                ? 0
             : one_in(random, 8) ? UINT32_MAX - length - random_between(random, 0, 2)
                                 : (uint32_t)random_between(random, 0, 70);
    *end = *start + (tidy ? DIVANDRND(length, 8) * 8 : length);
}

static dwt_sampling choose_sampling(test_random *random, bool tidy)
{
    static const uint8_t depths[] = {8, 8, 8, 16, 16, 1, 5, 10, 12, 24};
    const bool subsampled = !tidy && one_in(random, 4);
    return (dwt_sampling){depths[random_between(random, 0, tidy ? 4 : 9)],
                          subsampled ? random_between(random, 1, 3) : 1, subsampled ? random_between(random, 1, 3) : 1,
                          one_in(random, 4), false};
}

static void choose_coding(dwt_component_coding *coding, test_random *random)
{
    *coding = (dwt_component_coding){
        .wavelet = one_in(random, 2) ? DWT_WAVELET_53 : DWT_WAVELET_97,
        .levels = one_in(random, 12) ? DWT_MAX_LEVELS : random_between(random, 0, 6),
        .block_width_log2 = random_between(random, 2, 6),
        .block_height_log2 = random_between(random, 2, 6),
    };
    for (unsigned r = 0; r <= coding->levels; r++) {
        coding->precinct_width_log2[r] = one_in(random, 8) ? random_between(random, 1, 4) : DWT_NO_PRECINCTS_LOG2;
        coding->precinct_height_log2[r] = DWT_NO_PRECINCTS_LOG2;
    }
}

static void choose_components(test_scene *scene, scene_recipe recipe, test_random *random)
{
    const bool tidy = recipe.tidy;
    const uint32_t count = scene->frame.component_count =
        random_between(random, recipe.lossy_colour ? 3 : 1, MOST_COMPONENTS);
    const bool unlike = !tidy && one_in(random, 3);
    scene->coding.colour_transform = recipe.lossy_colour || (count >= 3 && !one_in(random, 4));
    for (uint32_t c = 0; c < count; c++) {
        dwt_sampling *sampling = &scene->sampling[c];
        dwt_component_coding *coding = &scene->component_coding[c];
        *sampling = c == 0 || (unlike && one_in(random, 2)) ? choose_sampling(random, tidy) : scene->sampling[0];
        *coding = scene->component_coding[0];
        if (c == 0 || (unlike && one_in(random, 2)))
            choose_coding(coding, random);
        if (recipe.lossy_colour) {
            *sampling = (dwt_sampling){8, 1, 1, false, false};
            coding->wavelet = DWT_WAVELET_97;
        }
        if (scene->coding.colour_transform && c < 3) {
            sampling->dx = scene->sampling[0].dx;
            sampling->dy = scene->sampling[0].dy;
            coding->wavelet = scene->component_coding[0].wavelet;
        }
        dwt_choose_lossless_steps(coding, sampling->bits + scene->coding.colour_transform);
    }
}

static dwt_rect choose_window(const test_scene *scene, uint32_t c, test_random *random)
{
    const dwt_rect area = dwt_rect_reduce(
        dwt_rect_subsample(scene->frame.area, scene->sampling[c].dx, scene->sampling[c].dy), scene->reduce);
    const int width = (int)dwt_rect_width(area), height = (int)dwt_rect_height(area);
    const uint32_t x0 = area.x0 + random_between(random, 0, width * 2 / 3),
                   y0 = area.y0 + random_between(random, 0, height * 2 / 3);
    return dwt_rect_within(area, x0, y0, (uint64_t)x0 + random_between(random, 1, width + 1),
                           (uint64_t)y0 + random_between(random, 1, height + 1));
}

static void plan_scene(test_scene *scene, bool partial, test_random *random)
{
    dwt_rect windows[MOST_COMPONENTS];
    scene->reduce = partial ? random_between(random, 0, 2) : 0;
    for (uint32_t c = 0; c < scene->frame.component_count; c++)
        scene->reduce = DWT_MIN(scene->reduce, scene->component_coding[c].levels);
    const test_random shared = {random_bits(random)};
    for (uint32_t c = 0; c < scene->frame.component_count; c++) {
        test_random own = shared;
        windows[c] = one_in(random, 10) ? (dwt_rect){0} : choose_window(scene, c, &own);
    }
    const dwt_selection selection = {.reduce = scene->reduce, .windows = windows};
    dwt_diag diag = {0};
    const dwt_status status = dwt_plan_tile(&scene->job.plan, &scene->frame, &scene->coding, 0,
                                            partial ? &selection : NULL, &scene->arena, &diag);
    ck_assert_msg(status == DWT_OK, "%s", diag.message);
}

static dwt_sample_type container_for(dwt_sampling sampling, unsigned bits)
{
    return (dwt_sample_type)((bits <= 8    ? DWT_SAMPLE_U8
                              : bits <= 16 ? DWT_SAMPLE_U16
                                           : DWT_SAMPLE_U32) +
                             sampling.is_signed);
}

/* Sets the host's views as offsets, in one of the layouts that dwt_image can describe. */
static void choose_layout(test_scene *scene, bool tidy, test_random *random)
{
    const uint32_t count = scene->frame.component_count;
    size_t width = 1, height = 1;
    unsigned bits = one_in(random, 8) ? 9 : 1;
    for (uint32_t c = 0; c < count; c++) {
        const dwt_rect window = dwt_component_window(&scene->job.plan.components[c]);
        width = DWT_MAX(width, dwt_rect_width(window));
        height = DWT_MAX(height, dwt_rect_height(window));
        bits = DWT_MAX(bits, scene->sampling[c].bits);
    }
    const size_t size = dwt_sample_bytes(container_for(scene->sampling[0], bits));
    const bool interleaved = one_in(random, 2);
    const bool upwards = !tidy && one_in(random, 4), leftwards = !tidy && one_in(random, 10);
    const size_t pixel = size * ((interleaved ? count : 1) + (!tidy && one_in(random, 10)));
    const size_t row = width * pixel + (tidy ? 0 : size * random_between(random, 0, 3));
    size_t start = tidy ? 0 : size * random_between(random, 0, 3);
    for (uint32_t c = 0; c < count; c++) {
        const size_t corner = start + (upwards ? (height - 1) * row : 0) + (leftwards ? (width - 1) * pixel : 0);
        scene->host_views[c] = (dwt_view){(uint8_t *)corner, (ptrdiff_t)(leftwards ? -pixel : pixel),
                                          (ptrdiff_t)(upwards ? -row : row), container_for(scene->sampling[c], bits)};
        scene->size = start + (height - 1) * row + (width - 1) * pixel + size;
        start += interleaved ? size : height * row + (!tidy && one_in(random, 4) ? 4 : 0);
    }
}

static void allocate_pixels(test_scene *scene, bool partial, test_random *random)
{
    scene->host = malloc(scene->size);
    ck_assert_ptr_nonnull(scene->host);
    for (size_t i = 0; i < scene->size; i++)
        scene->host[i] = (uint8_t)random_bits(random);
    ck_assert_cuda(cudaMalloc((void **)&scene->device, scene->size));
    for (uint32_t c = 0; c < scene->frame.component_count; c++) {
        const size_t offset = (size_t)scene->host_views[c].data;
        const bool stored = !partial || !one_in(random, 10);
        scene->device_views[c] = scene->host_views[c];
        scene->host_views[c].data = stored ? scene->host + offset : NULL;
        scene->device_views[c].data = stored ? scene->device + offset : NULL;
    }
}

void scene_create(test_scene *scene, scene_recipe recipe, test_random *random)
{
    *scene = (test_scene){
        .frame = {.tile_width = UINT32_MAX,
                  .tile_height = UINT32_MAX,
                  .tiles_across = 1,
                  .tiles_down = 1,
                  .components = scene->sampling},
        .coding.components = scene->component_coding,
    };
    choose_line(random, recipe.most_width, recipe.tidy, &scene->frame.area.x0, &scene->frame.area.x1);
    choose_line(random, recipe.most_height, recipe.tidy, &scene->frame.area.y0, &scene->frame.area.y1);
    choose_components(scene, recipe, random);
    plan_scene(scene, recipe.partial, random);
    choose_layout(scene, recipe.tidy, random);
    allocate_pixels(scene, recipe.partial, random);
}

void scene_destroy(test_scene *scene)
{
    ck_assert_cuda(cudaFree(scene->device));
    free(scene->host);
    dwt_arena_release(&scene->arena);
}
