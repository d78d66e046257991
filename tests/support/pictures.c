#include "tests/support/pictures.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "lib/schedule/image.h"

enum {
    GUARD = 0xA5
};

static size_t sample_count(const test_component *component)
{
    return (size_t)component->width * component->height;
}

void reshape_component(test_picture *picture, uint32_t index, uint32_t dx, uint32_t dy, uint32_t bits, bool is_signed)
{
    test_component *component = &picture->components[index];
    *component =
        (test_component){DIVANDRND(picture->width, dx), DIVANDRND(picture->height, dy), dx, dy, bits, is_signed, NULL};
    component->samples = scratch(sample_count(component), sizeof(int32_t));
}

test_picture new_picture(uint32_t width, uint32_t height, uint32_t count, uint32_t bits, bool is_signed)
{
    test_picture picture = {.width = width, .height = height, .count = count};
    for (uint32_t c = 0; c < count; c++)
        reshape_component(&picture, c, 1, 1, bits, is_signed);
    return picture;
}

int32_t lowest_sample(const test_component *component)
{
    return component->is_signed ? -(1 << (component->bits - 1)) : 0;
}

int32_t highest_sample(const test_component *component)
{
    return lowest_sample(component) + (1 << component->bits) - 1;
}

/* From 0 to 1. */
static double level_at(test_content content, uint32_t x, uint32_t y, uint32_t c, test_random *random)
{
    const uint32_t bits = random_bits(random);
    const double noise = bits / (double)UINT32_MAX;
    if (content == CONTENT_NOISE)
        return noise;
    if (content == CONTENT_EXTREMES)
        return bits & 1;
    if (content == CONTENT_SPARSE)
        return bits % 97 ? 0.5 : noise;
    return 0.4 + 0.3 * sin(x * 0.05 + c) * cos(y * 0.037) + 0.2 * ((x / 23 + y / 17) % 2) + 0.02 * noise;
}

void fill_picture(const test_picture *picture, test_content content, test_random *random)
{
    for (uint32_t c = 0; c < picture->count; c++) {
        const test_component *component = &picture->components[c];
        const double spread = highest_sample(component) - lowest_sample(component);
        int32_t *sample = component->samples;
        for (uint32_t y = 0; y < component->height; y++)
            for (uint32_t x = 0; x < component->width; x++)
                *sample++ = lowest_sample(component) + (int32_t)(spread * level_at(content, x, y, c, random) + 0.5);
    }
}

static bool is_uniform(const test_picture *picture)
{
    const test_component *first = picture->components;
    for (const test_component *other = first; other < first + picture->count; other++)
        if (other->dx != 1 || other->dy != 1 || other->bits != first->bits || other->is_signed != first->is_signed)
            return false;
    return true;
}

static dwt_sample_type seeded_type(const test_component *component, uint64_t seed)
{
    return dwt_type_for(component->bits + (seed % 7 == 3 ? 8 : 0), component->is_signed);
}

/* These two leave offsets in the place of pointers, and return the size. */
static size_t lay_out_uniform(dwt_image *image, const test_picture *picture, uint64_t seed, ptrdiff_t *start)
{
    image->type = seeded_type(picture->components, seed);
    image->bits = picture->components->bits;
    const ptrdiff_t size = (ptrdiff_t)dwt_sample_size(image->type);
    const bool planar = seed % 3 == 1;
    image->pixel_stride = size * (planar ? 1 : picture->count + (seed % 11 == 5));
    const ptrdiff_t row = image->pixel_stride * picture->width + size * (ptrdiff_t)(seed % 2 * (seed % 13));
    image->component_stride = planar ? row * picture->height : size;
    image->row_stride = seed % 5 == 4 ? -row : row;
    *start = image->row_stride < 0 ? row * (picture->height - 1) : 0;
    return (size_t)(row * picture->height * (planar ? picture->count : 1));
}

static size_t lay_out_planes(dwt_plane *planes, const test_picture *picture, uint64_t seed, ptrdiff_t *starts)
{
    size_t size = 0;
    for (uint32_t c = 0; c < picture->count; c++) {
        const test_component *component = &picture->components[c];
        planes[c] = (dwt_plane){NULL,
                                0,
                                0,
                                component->width,
                                component->height,
                                component->dx,
                                component->dy,
                                seeded_type(component, seed),
                                component->bits};
        starts[c] = (ptrdiff_t)size;
        size += (sample_count(component) * dwt_sample_size(planes[c].type) / 4 + 2) * 4;
    }
    return size;
}

/* Writes the picture's samples into a host copy of the placed memory, or reads them and leaves guards behind. */
static void exchange_samples(const placed_picture *placed, uint8_t *host, const test_picture *picture, bool write)
{
    for (uint32_t c = 0; c < picture->count; c++) {
        const dwt_plane plane = dwt_image_plane(&placed->image, c);
        dwt_view view = dwt_view_of(&plane);
        view.data = host + (view.data - placed->memory);
        int32_t *sample = picture->components[c].samples;
        for (uint32_t y = 0; y < plane.height; y++) {
            for (uint32_t x = 0; x < plane.width; x++, sample++) {
                if (!write)
                    *sample = dwt_load_sample(dwt_view_at(&view, x, y), view.type);
                dwt_store_sample(dwt_view_at(&view, x, y), view.type, write ? *sample : (int32_t)(GUARD * 0x01010101u));
            }
        }
    }
}

static void point_at(placed_picture *placed, dwt_plane *planes, const ptrdiff_t *starts, uint8_t *memory)
{
    placed->memory = memory;
    placed->image.data = memory + starts[0];
    for (uint32_t c = 0; planes && c < placed->image.components; c++)
        planes[c].data = memory + starts[c];
}

placed_picture place_picture(const target *where, const test_picture *picture, uint64_t seed)
{
    placed_picture placed = {.where = where, .image = DWT_IMAGE_DEFAULTS};
    dwt_image *image = &placed.image;
    image->width = picture->width;
    image->height = picture->height;
    image->components = picture->count;
    image->colour = picture->colour;
    image->alpha = picture->alpha;
    image->memory = where->memory;
    ptrdiff_t starts[MOST_TEST_COMPONENTS] = {0};
    dwt_plane *planes = is_uniform(picture) ? NULL : scratch(picture->count, sizeof *planes);
    image->planes = planes;
    placed.size =
        planes ? lay_out_planes(planes, picture, seed, starts) : lay_out_uniform(image, picture, seed, starts);

    uint8_t *host = memset(scratch(placed.size, 1), GUARD, placed.size);
    point_at(&placed, planes, starts, host);
    exchange_samples(&placed, host, picture, true);
    /* Half the time, host pixels stay in pageable memory. */
    if (where->memory == DWT_MEMORY_DEVICE || seed / 2 % 2)
        point_at(&placed, planes, starts, copy_to_target(where, host, placed.size));
    return placed;
}

void collect_picture(const placed_picture *placed, const test_picture *picture)
{
    uint8_t *host = scratch(placed->size, 1);
    copy_from_target(placed->where, host, placed->memory, placed->size);
    exchange_samples(placed, host, picture, false);
    size_t guarded = 0;
    while (guarded < placed->size && host[guarded] == GUARD)
        guarded++;
    ck_assert_msg(guarded == placed->size, "byte %zu, between the samples, was written", guarded);
    dwt_free(placed->where->context, placed->memory);
}

dwt_input input_of(test_file file)
{
    dwt_input input = DWT_INPUT_DEFAULTS;
    input.data = file.bytes;
    input.size = file.size;
    return input;
}

dwt_output output_for(const target *where, const dwt_image *image, const dwt_encode_options *options)
{
    dwt_output output = DWT_OUTPUT_DEFAULTS;
    uint64_t bound = 0;
    ck_assert_ok(where->context, dwt_encode_bound(where->context, image, options, &bound));
    output.capacity = bound;
    output.data = scratch(bound, 1);
    return output;
}

test_file encode_on(const target *where, const test_picture *picture, const dwt_encode_options *options, uint64_t seed)
{
    const placed_picture placed = place_picture(where, picture, seed);
    dwt_output output = output_for(where, &placed.image, options);
    ck_assert_ok(where->context, dwt_encode(where->context, &placed.image, options, &output));
    ck_assert_int_eq(dwt_context_backend(where->context), where->backend);
    dwt_free(where->context, placed.memory);
    /* A copy of the exact size, so that ASan sees any read past the end. */
    return (test_file){memcpy(scratch(output.size, 1), output.data, output.size), output.size};
}

test_picture picture_for(const target *where, test_file file, const dwt_decode_options *options)
{
    const dwt_input input = input_of(file);
    dwt_image layout = DWT_IMAGE_DEFAULTS;
    ck_assert_ok(where->context, dwt_decode_layout(where->context, &input, options, &layout));
    test_picture picture = {layout.width, layout.height, layout.components, layout.colour, layout.alpha, {{0}}};
    for (uint32_t c = 0; c < picture.count; c++) {
        const dwt_plane plane = dwt_image_plane(&layout, c);
        picture.components[c] = (test_component){plane.width,
                                                 plane.height,
                                                 plane.dx,
                                                 plane.dy,
                                                 plane.bits,
                                                 dwt_sample_is_signed(plane.type),
                                                 scratch((size_t)plane.width * plane.height, sizeof(int32_t))};
    }
    fill_picture(&picture, CONTENT_NOISE, &(test_random){1});
    return picture;
}

test_picture decode_on(const target *where, test_file file, const dwt_decode_options *options, uint64_t seed)
{
    const dwt_input input = input_of(file);
    const test_picture picture = picture_for(where, file, options);
    const placed_picture placed = place_picture(where, &picture, seed);
    ck_assert_ok(where->context, dwt_decode(where->context, &input, options, &placed.image));
    collect_picture(&placed, &picture);
    return picture;
}

test_file transcode_on(const target *where, test_file file, const dwt_transcode_options *options)
{
    const dwt_input input = input_of(file);
    dwt_output output = DWT_OUTPUT_DEFAULTS;
    output.capacity = 4 * file.size + 1000;
    output.data = scratch(output.capacity, 1);
    ck_assert_ok(where->context, dwt_transcode(where->context, &input, options, &output));
    return (test_file){output.data, output.size};
}

void assert_same_picture(const test_picture *got, const test_picture *expected, const char *what)
{
    ck_assert_uint_eq(got->count, expected->count);
    for (uint32_t c = 0; c < got->count; c++) {
        const test_component *a = &got->components[c];
        const test_component *b = &expected->components[c];
        ck_assert_msg(a->width == b->width && a->height == b->height && a->bits == b->bits &&
                          a->is_signed == b->is_signed,
                      "%s: component %u has another shape", what, c);
        for (size_t i = 0; i < sample_count(a); i++)
            if (a->samples[i] != b->samples[i])
                ck_abort_msg("%s: component %u of %ux%u has %d at (%zu, %zu), not %d", what, c, a->width, a->height,
                             a->samples[i], i % a->width, i / a->width, b->samples[i]);
    }
}

void assert_same_file(test_file got, test_file expected, const char *what)
{
    ck_assert_msg(got.size == expected.size && memcmp(got.bytes, expected.bytes, got.size) == 0,
                  "%s: the files differ (%zu and %zu bytes)", what, got.size, expected.size);
}

double psnr_between(const test_picture *a, const test_picture *b)
{
    double error = 0;
    double count = 0;
    for (uint32_t c = 0; c < a->count; c++) {
        const test_component *component = &a->components[c];
        const double peak = highest_sample(component) - lowest_sample(component);
        for (size_t i = 0; i < sample_count(component); i++)
            error += pow((component->samples[i] - b->components[c].samples[i]) / peak, 2);
        count += (double)sample_count(component);
    }
    return 10 * log10(count / error);
}

void assert_round_trip(const target *where, const test_picture *picture, const dwt_encode_options *options,
                       uint64_t seed)
{
    char what[96];
    snprintf(what, sizeof what, "%s, seed %llu", where->name, (unsigned long long)seed);
    dwt_decode_options stored = DWT_DECODE_DEFAULTS;
    stored.render = DWT_RENDER_COMPONENTS;
    const test_file file = encode_on(reference_target(), picture, options, 0);
    assert_same_file(encode_on(where, picture, options, seed), file, what);
    const test_picture expected = decode_on(reference_target(), file, &stored, 0);
    const test_picture decoded = decode_on(where, file, &stored, seed / 3);
    assert_same_picture(&decoded, &expected, what);

    const dwt_input input = input_of(file);
    dwt_info info = DWT_INFO_DEFAULTS;
    ck_assert_ok(where->context, dwt_read_info(where->context, &input, &info));
    if (dwt_info_component(&info, 0)->wavelet == DWT_WAVELET_53)
        assert_same_picture(&decoded, picture, what);
}

dwt_encode_options random_structure(test_random *random, uint32_t width, uint32_t height)
{
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.levels = random_between(random, 0, 15) ? random_between(random, 0, 6) : random_between(random, 7, 32);
    if (random_between(random, 0, 2)) {
        const int width_log2 = random_between(random, 2, 10);
        options.block = (dwt_extent){1u << width_log2, 1u << random_between(random, 2, 12 - width_log2)};
    }
    if (!random_between(random, 0, 2))
        options.tile = (dwt_extent){random_between(random, (int32_t)width / 4 + 1, (int32_t)width + 3),
                                    random_between(random, (int32_t)height / 4 + 1, (int32_t)height + 3)};
    const int least_log2 = (size_t)width * height < 1000 ? 1 : 3;
    for (int i = random_between(random, -3, 3); i-- > 0;)
        options.precincts[i] =
            (dwt_extent){1u << random_between(random, least_log2, 7), 1u << random_between(random, least_log2, 7)};
    options.order = (dwt_order)random_between(random, DWT_ORDER_LRCP, DWT_ORDER_CPRL);
    options.markers = random_between(random, 0, 1) ? random_between(random, 0, 15) : 0;
    options.container = (dwt_container)random_between(random, DWT_CONTAINER_BOXES, DWT_CONTAINER_BARE);
    return options;
}

dwt_input input_of_open(dwt_file *file)
{
    dwt_input input = DWT_INPUT_DEFAULTS;
    input.file = file;
    return input;
}

test_picture decode_input_on(const target *where, const dwt_input *input, const dwt_decode_options *options,
                             const test_picture *like)
{
    test_picture picture = *like;
    for (test_component *component = picture.components; component < picture.components + picture.count; component++)
        component->samples = scratch((size_t)component->width * component->height, sizeof(int32_t));
    const placed_picture placed = place_picture(where, &picture, 0);
    ck_assert_ok(where->context, dwt_decode(where->context, input, options, &placed.image));
    collect_picture(&placed, &picture);
    return picture;
}
