/* The benchmark's pictures, made from three photographs in Debian's libjxl-testdata and python3-skimage. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/image/image.h"
#include "kernels/common/samples.h"
#include "tests/bench/bench.h"
#include "tests/support/random.h"

enum {
    CROP_SIDE = 512,
    CROPS_A_SIDE = 16,
    CROP_STEP_X = 448,
    CROP_STEP_Y = 240,
};

typedef struct known_set {
    struct known_set *next;
    const char *name;
    picture_set pictures;
} known_set;

typedef struct photograph_file {
    const char *folder, *name;
} photograph_file;

static const char jxl_folder[] = "/usr/share/libjxl-testdata/jxl";
static const photograph_file flower = {jxl_folder, "flower/flower.png"};
static const photograph_file room = {jxl_folder, "hdr_room.png"};
static const photograph_file coffee = {"/usr/lib/python3/dist-packages/skimage/data", "coffee.png"};

static const char *picture_folder; /* not NULL: holds them all */
static known_set *known;

void set_picture_folder(const char *folder)
{
    picture_folder = folder;
}

static picture_set load(const char *path)
{
    picture_set set = {.image = DWT_IMAGE_DEFAULTS, .count = 1};
    io_report problems = {0};
    if (!image_load(path, &set.image, &problems))
        die("%s: %s", path, problems.error);
    set.picture_bytes = image_bytes(&set.image);
    return set;
}

static picture_set shaped_like(const dwt_image *image, uint32_t width, uint32_t height, size_t count)
{
    picture_set set = {.image = DWT_IMAGE_DEFAULTS, .count = count};
    set.image.width = width;
    set.image.height = height;
    set.image.components = image->components;
    set.image.type = image->type;
    set.image.bits = image->bits;
    set.picture_bytes = image_bytes(&set.image);
    set.image.data = allocate(count * set.picture_bytes);
    return set;
}

static uint32_t mirrored(uint32_t position, uint32_t size)
{
    position %= 2 * size;
    return position < size ? position : 2 * size - 1 - position;
}

/* Copies from (x0, y0) of the source as if mirrors extended it without end. */
static void copy_extended(const picture_set *set, size_t index, const dwt_image *source, uint32_t x0, uint32_t y0)
{
    const size_t pixel = source->components * dwt_sample_size(source->type);
    uint8_t *to = (uint8_t *)set->image.data + index * set->picture_bytes;
    for (uint32_t y = y0; y < y0 + set->image.height; y++) {
        const uint8_t *row = (const uint8_t *)source->data + mirrored(y, source->height) * row_bytes(source);
        for (uint32_t x = x0; x < x0 + set->image.width; x++) {
            const uint8_t *from = row + mirrored(x, source->width) * pixel;
            for (size_t i = 0; i < pixel; i++)
                *to++ = from[i];
        }
    }
}

static const picture_set *remembered(const char *name)
{
    for (const known_set *entry = known; entry; entry = entry->next)
        if (strcmp(entry->name, name) == 0)
            return &entry->pictures;
    return NULL;
}

static const picture_set *remember(const char *name, picture_set pictures)
{
    known_set *entry = allocate(sizeof *entry);
    *entry = (known_set){known, name, pictures};
    known = entry;
    return &entry->pictures;
}

static const dwt_image *photograph(const photograph_file *file)
{
    const picture_set *set = remembered(file->name);
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", picture_folder ? picture_folder : file->folder, file->name);
    return &(set ? set : remember(file->name, load(path)))->image;
}

/* From 8 bits to 12, with noise for the grain of film. */
static dwt_image with_grain(const dwt_image *source)
{
    dwt_image image = *source;
    image.type = DWT_SAMPLE_U16;
    image.bits = 12;
    uint16_t *samples = image.data = allocate(image_bytes(&image));
    test_random random = {1};
    for (size_t i = 0; i < image_samples(&image); i++)
        samples[i] = (uint16_t)(((const uint8_t *)source->data)[i] << 4 | random_between(&random, 0, 15));
    return image;
}

/* The top 12 bits of the green of 16-bit RGB. */
static dwt_image as_grey12(const dwt_image *source)
{
    dwt_image image = *source;
    image.components = 1;
    image.bits = 12;
    uint16_t *samples = image.data = allocate(image_bytes(&image));
    for (size_t i = 0; i < image_samples(&image); i++)
        samples[i] = ((const uint16_t *)source->data)[i * source->components + 1] >> 4;
    return image;
}

static picture_set make_pictures(const char *name)
{
    static const struct {
        const char *name;
        const photograph_file *photograph;
        uint32_t width, height, count;
        dwt_image (*convert)(const dwt_image *source);
    } recipes[] = {
        {"flower", &flower, 2268, 1512, 1, NULL},
        {"2k", &flower, 1920, 1080, 1, NULL},
        {"4k", &flower, 3840, 2160, 1, NULL},
        {"4k pan", &flower, 3840, 2160, 8, NULL},
        {"8k", &flower, 7680, 4320, 1, NULL},
        {"square", &flower, 4096, 4096, 1, NULL},
        {"tiles", &flower, CROP_SIDE, CROP_SIDE, CROPS_A_SIDE * CROPS_A_SIDE, NULL},
        {"4k16", &room, 3840, 2160, 1, NULL},
        {"slide", &flower, 7680, 7680, 1, NULL},
        {"2k film", &flower, 2048, 1080, 1, with_grain},
        {"4k film", &flower, 4096, 2160, 8, with_grain},
        {"2k busy", &coffee, 1920, 1080, 1, NULL},
        {"2k busy pan", &coffee, 1920, 1080, 8, NULL},
        {"4k busy", &coffee, 3840, 2160, 1, NULL},
        {"2k grey12", &room, 1920, 1080, 1, as_grey12},
        {"4k grey12", &room, 3840, 2160, 1, as_grey12},
        {"4k grey12 pan", &room, 3840, 2160, 8, as_grey12},
    };
    for (size_t r = 0; r < DWT_COUNT(recipes); r++) {
        if (strcmp(recipes[r].name, name) != 0)
            continue;
        const dwt_image *original = photograph(recipes[r].photograph);
        const dwt_image source = recipes[r].convert ? recipes[r].convert(original) : *original;
        const picture_set set = shaped_like(&source, recipes[r].width, recipes[r].height, recipes[r].count);
        for (uint32_t i = 0; i < set.count; i++)
            copy_extended(&set, i, &source, i % CROPS_A_SIDE * CROP_STEP_X, i / CROPS_A_SIDE * CROP_STEP_Y);
        if (recipes[r].convert)
            free(source.data);
        return set;
    }
    return load(name);
}

const picture_set *pictures_named(const char *name)
{
    const picture_set *set = remembered(name);
    return set ? set : remember(name, make_pictures(name));
}

void save_as_pnm(const picture_set *pictures, const char *path)
{
    const dwt_image *image = &pictures->image;
    const size_t size = dwt_sample_size(image->type);
    if (size > 2 || is_signed_type(image->type) || (image->components != 1 && image->components != 3))
        die("only grey and RGB pictures of up to 16 bits can be saved");
    void *samples = memcpy(allocate(pictures->picture_bytes), image->data, pictures->picture_bytes);
    if (size > 1 && !HOST_IS_BIG_ENDIAN)
        swap_samples(samples, samples, image_samples(image), size);
    const char *magic = image->components == 1 ? "P5" : "P6";
    FILE *file = fopen(path, "wb");
    if (!file || fprintf(file, "%s\n%u %u\n%u\n", magic, image->width, image->height, highest_value(image->bits)) < 0 ||
        fwrite(samples, pictures->picture_bytes, 1, file) != 1 || fclose(file) != 0)
        die("%s: cannot write it", path);
    free(samples);
}

double psnr_against(const picture_set *pictures, size_t index, const void *decoded)
{
    const dwt_image *image = &pictures->image;
    const uint8_t *original = (const uint8_t *)image->data + index * pictures->picture_bytes;
    if (memcmp(original, decoded, pictures->picture_bytes) == 0)
        return INFINITY;
    const size_t size = dwt_sample_size(image->type);
    double error = 0;
    for (size_t at = 0; at < pictures->picture_bytes; at += size) {
        const double difference =
            dwt_load_sample(original + at, image->type) - dwt_load_sample((const uint8_t *)decoded + at, image->type);
        error += difference * difference;
    }
    const double peak = highest_value(dwt_image_plane(image, 0).bits);
    return 10 * log10(peak * peak * (double)image_samples(image) / error);
}
