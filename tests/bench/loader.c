/*
 * Files in ordinary memory to pixels on the GPU, as a training or viewing program does it: default threads, and the
 * environment as it is found.
 *
 * It prints figures as dwt-bench does. --slices names a picture of your own to cut the slices from.
 */
#include <cuda_runtime_api.h>
#include <getopt.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "kernels/common/portable.h"
#include "tests/bench/bench.h"
#include "tests/support/random.h"

enum {
    CALLS = 9,
    WINDOW_SIDE = 256,
    MIB = 1 << 20,
};

static const char usage[] = "usage: dwt-bench-loader [--only REGEX] [--pictures DIR] [--slices FILE]";

typedef enum material {
    SLICES, /* 16-bit grey */
    TILES,  /* 8-bit RGB, as the rest */
    FRAMES,
    WINDOWS, /* of one file */
} material;

static struct {
    const char *picture;
    dwt_extent size;
    uint32_t components;
} materials[] = {
    [SLICES] = {"4k16", {512, 512}, 1},
    [TILES] = {"slide", {256, 256}, 3},
    [FRAMES] = {"slide", {3840, 2160}, 3},
    [WINDOWS] = {"slide", {WINDOW_SIDE, WINDOW_SIDE}, 3},
};

typedef struct loader_case {
    const char *name;
    material material;
    dwt_coder coder;
    size_t counts[2];
    double ratio, quality;
    uint32_t tile_side, layers;
    uint64_t free_memory; /* not 0: the rest of the GPU's is taken first, as by a model */
} loader_case;

static const loader_case cases[] = {
    {"slices classic lossless", SLICES, DWT_CODER_CLASSIC, {16, 256}, .layers = 1},
    {"slices ht lossless", SLICES, DWT_CODER_HT, {256}, .layers = 1},
    {"tiles classic", TILES, DWT_CODER_CLASSIC, {64, 1024}, .ratio = 12, .layers = 1},
    {"tiles ht", TILES, DWT_CODER_HT, {1024}, .ratio = 12, .layers = 1},
    {"windows ht", WINDOWS, DWT_CODER_HT, {1, 64}, .quality = 90, .layers = 1},
    {"windows classic lossless", WINDOWS, DWT_CODER_CLASSIC, {64}, .tile_side = 1024, .layers = 1},
    {"frames ht lossless", FRAMES, DWT_CODER_HT, {1, 16}, .layers = 1},
    {"frames ht lossless, 1.5 GiB free", FRAMES, DWT_CODER_HT, {16}, .layers = 1, .free_memory = 1536 * MIB},
    {"frames ht 2 bpp", FRAMES, DWT_CODER_HT, {64}, .ratio = 12, .layers = 1},
    {"frames classic, 12 layers", FRAMES, DWT_CODER_CLASSIC, {1, 16}, .layers = 12},
};

typedef enum way {
    FROM_BYTES,
    SUBMITTED, /* and then waited for */
    FROM_OPEN_FILES,
    FROM_THE_DEVICE,
    WAYS,
} way;

static const char *const way_names[WAYS] = {"libdwt", "libdwt submitted", "libdwt open files", "libdwt on the device"};

typedef struct sample {
    dwt_input bytes, input;
    dwt_decode_options options;
    dwt_image image;
} sample;

typedef struct data_set {
    sample *samples;
    dwt_decode_item *items;
    size_t count, picture_bytes;
    uint8_t *expected, *decoded; /* on the host, and on the device */
} data_set;

static void expect_cuda(cudaError_t error)
{
    if (error != cudaSuccess)
        die("%s", cudaGetErrorString(error));
}

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static size_t free_memory(void)
{
    size_t available, total;
    expect_cuda(cudaMemGetInfo(&available, &total));
    return available;
}

static dwt_input encode_crop(dwt_context *context, const loader_case *what, dwt_image image, dwt_region crop)
{
    const dwt_plane whole = dwt_image_plane(&image, 0);
    image.data = (uint8_t *)image.data + crop.y * whole.row_stride + crop.x * whole.sample_stride;
    image.pixel_stride = whole.sample_stride;
    image.row_stride = whole.row_stride;
    image.width = crop.width;
    image.height = crop.height;
    image.components = materials[what->material].components;
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.coder = what->coder;
    options.ratio = what->ratio;
    options.quality = what->quality;
    options.tile = (dwt_extent){what->tile_side, what->tile_side};
    options.layers = what->layers;
    if (what->layers > 1)
        options.precincts[0] = (dwt_extent){256, 256};
    dwt_output output = DWT_OUTPUT_DEFAULTS;
    output.capacity = (size_t)crop.width * crop.height * whole.sample_stride;
    output.data = allocate(output.capacity);
    expect_ok(context, dwt_encode(context, &image, &options, &output));
    dwt_input input = DWT_INPUT_DEFAULTS;
    input.data = output.data;
    input.size = output.size;
    return input;
}

/* The right pixels come from the CPU. */
static data_set make_data_set(const loader_case *what, size_t count)
{
    const dwt_image source = pictures_named(materials[what->material].picture)->image;
    const dwt_extent size = materials[what->material].size;
    if (source.width < size.width || source.height < size.height)
        die("%s is smaller than %ux%u", materials[what->material].picture, size.width, size.height);
    data_set set = {allocate(count * sizeof(sample)),
                    allocate(count * sizeof(dwt_decode_item)),
                    count,
                    (size_t)size.width * size.height * materials[what->material].components *
                        dwt_sample_size(source.type),
                    NULL,
                    NULL};
    set.expected = allocate(count * set.picture_bytes);
    expect_cuda(cudaMalloc((void **)&set.decoded, count * set.picture_bytes));
    dwt_context *context = open_context(DWT_BACKEND_CUDA, 0, false);
    test_random random = {1};
    for (size_t i = 0; i < count; i++) {
        sample *one = &set.samples[i];
        dwt_region crop = {random_between(&random, 0, (int32_t)(source.width - size.width)), 0, size.width,
                           size.height};
        crop.y = random_between(&random, 0, (int32_t)(source.height - size.height));
        *one = (sample){.options = DWT_DECODE_DEFAULTS, .image = DWT_IMAGE_DEFAULTS};
        if (what->material == WINDOWS) {
            one->options.region = crop;
            crop = (dwt_region){0, 0, source.width, source.height};
        }
        one->bytes = what->material == WINDOWS && i > 0 ? set.samples->bytes : encode_crop(context, what, source, crop);
        one->input = one->bytes;
        expect_ok(context, dwt_decode_layout(context, &one->input, &one->options, &one->image));
        one->image.data = set.expected + i * set.picture_bytes;
        set.items[i] = (dwt_decode_item){&one->input, &one->options, &one->image, DWT_OK};
    }
    dwt_context_destroy(context);
    context = open_context(DWT_BACKEND_CPU, 0, false);
    expect_ok(context, dwt_decode_batch(context, set.items, count));
    dwt_context_destroy(context);
    for (size_t i = 0; i < count; i++) {
        set.samples[i].image.memory = DWT_MEMORY_DEVICE;
        set.samples[i].image.data = set.decoded + i * set.picture_bytes;
    }
    return set;
}

static bool is_own_file(const data_set *set, size_t index)
{
    return index == 0 || set->samples[index].bytes.data != set->samples->bytes.data;
}

static void free_data_set(const data_set *set)
{
    for (size_t i = set->count; i-- > 0;)
        if (is_own_file(set, i))
            free((void *)set->samples[i].bytes.data);
    free(set->samples);
    free(set->items);
    free(set->expected);
    expect_cuda(cudaFree(set->decoded));
}

static void open_files(dwt_context *context, const data_set *set, size_t count, bool on_device)
{
    dwt_file_options options = DWT_FILE_DEFAULTS;
    options.copy_to_device = on_device;
    for (size_t i = 0; i < count; i++) {
        sample *one = &set->samples[i];
        one->input.file = set->samples->input.file;
        if (is_own_file(set, i))
            expect_ok(context, dwt_file_open(context, &one->bytes, &options, &one->input.file));
    }
}

static void close_files(const data_set *set, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (is_own_file(set, i))
            dwt_file_close(set->samples[i].input.file);
        set->samples[i].input.file = NULL;
    }
}

static void decode(dwt_context *context, const data_set *set, size_t count, way how)
{
    if (how != SUBMITTED) {
        expect_ok(context, dwt_decode_batch(context, set->items, count));
        return;
    }
    dwt_ticket *ticket;
    expect_ok(context, dwt_decode_submit(context, set->items, count, NULL, &ticket));
    if (dwt_ticket_wait(ticket) != DWT_OK)
        die("a submitted decode failed");
    dwt_ticket_free(ticket);
}

static void time_way(const loader_case *what, const char *name, const data_set *set, size_t count, way how)
{
    void *model = NULL;
    if (what->free_memory && free_memory() > what->free_memory)
        expect_cuda(cudaMalloc(&model, free_memory() - what->free_memory));
    dwt_context *context = open_context(DWT_BACKEND_AUTO, 0, false);
    if (how >= FROM_OPEN_FILES)
        open_files(context, set, count, how == FROM_THE_DEVICE);
    expect_cuda(cudaMemset(set->decoded, 0, count * set->picture_bytes));
    const size_t free_before = free_memory();
    for (int warming = 0; warming < 3; warming++)
        decode(context, set, count, how);

    /* A kernel may count CPU time in ticks, so that is a mean over all the calls. */
    double times[MOST_CALLS];
    size_t calls = 0;
    const double cpu_start = seconds_on(CLOCK_PROCESS_CPUTIME_ID), end = seconds_on(CLOCK_MONOTONIC) + 0.1;
    while (calls < CALLS || (calls < MOST_CALLS && seconds_on(CLOCK_MONOTONIC) < end)) {
        const double start = seconds_on(CLOCK_MONOTONIC);
        decode(context, set, count, how);
        times[calls++] = seconds_on(CLOCK_MONOTONIC) - start;
    }
    const double cpu_seconds = (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu_start) / (double)calls;
    const double held = (double)free_before - (double)free_memory();

    uint8_t *picture = allocate(set->picture_bytes);
    for (size_t i = 0; i < count; i++) {
        expect_cuda(cudaMemcpy(picture, set->samples[i].image.data, set->picture_bytes, cudaMemcpyDeviceToHost));
        if (memcmp(picture, set->expected + i * set->picture_bytes, set->picture_bytes) != 0)
            die("%s: %s gave other pixels than the CPU", name, way_names[how]);
    }
    free(picture);
    report_time(name, way_names[how], "decode ms", timing_of(times, calls), 1e3);
    report(name, way_names[how], "CPU ms", 1e3 * cpu_seconds);
    report(name, way_names[how], "GPU MiB", held / MIB);
    close_files(set, count);
    dwt_context_destroy(context);
    expect_cuda(cudaFree(model));
}

int main(int argc, char **argv)
{
    static const struct option options[] = {{"only", required_argument, NULL, 'o'},
                                            {"pictures", required_argument, NULL, 'p'},
                                            {"slices", required_argument, NULL, 's'},
                                            {0}};
    const char *only = "";
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 'o')
            only = optarg;
        else if (option == 'p')
            set_picture_folder(optarg);
        else if (option == 's')
            materials[SLICES].picture = optarg;
        else
            die("%s", usage);
    }
    regex_t selection;
    if (regcomp(&selection, only, REG_EXTENDED | REG_NOSUB) != 0)
        die("%s", usage);
    int devices = 0;
    if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0)
        return EXIT_SUCCESS;

    for (const loader_case *what = cases; what < cases + DWT_COUNT(cases); what++) {
        data_set set = {0};
        for (size_t c = 0; c < DWT_COUNT(what->counts) && what->counts[c]; c++) {
            char name[96];
            snprintf(name, sizeof name, "loader %zu %s", what->counts[c], what->name);
            if (regexec(&selection, name, 0, NULL, 0) != 0)
                continue;
            if (!set.count)
                set = make_data_set(what, DWT_MAX(what->counts[0], what->counts[1]));
            for (way how = FROM_BYTES; how < (what->free_memory ? SUBMITTED : WAYS); how++)
                time_way(what, name, &set, what->counts[c], how);
        }
        free_data_set(&set);
    }
    regfree(&selection);
    return EXIT_SUCCESS;
}
