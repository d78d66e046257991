/*
 * Transcoding by the wall clock, between whole files in ordinary host memory, on the GPU and on all the CPU's threads.
 * The frames differ, as in the classic cases of codecs.c.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/common/portable.h"
#include "lib/base/machine.h"
#include "tests/bench/bench.h"

enum {
    GPU_BATCH = 48,
    CPU_BATCH = 4, /* the CPU is as busy with these, and more would only take longer */
    POISON = 0x5A,
};

typedef struct transcode_case {
    const char *name;
    dwt_coder from, to;
    double bits_per_pixel; /* 0 is lossless. Otherwise classic blocks are cut within a plane. */
} transcode_case;

static const transcode_case cases[] = {
    {"transcode 4k lossless to ht", DWT_CODER_CLASSIC, DWT_CODER_HT, 0},
    {"transcode 4k lossless to classic", DWT_CODER_HT, DWT_CODER_CLASSIC, 0},
    {"transcode 4k 2 bpp to ht", DWT_CODER_CLASSIC, DWT_CODER_HT, 2},
};

/* Frame i is a copy of picture i % pictures, so that every frame has bytes of its own to read. */
typedef struct collection {
    size_t pictures;
    dwt_transcode_options options;
    dwt_input inputs[GPU_BATCH];
    dwt_output outputs[GPU_BATCH];
    dwt_output expected[GPU_BATCH]; /* for each picture */
    dwt_transcode_item items[GPU_BATCH];
} collection;

static dwt_output new_output(size_t capacity)
{
    dwt_output output = DWT_OUTPUT_DEFAULTS;
    output.capacity = capacity;
    output.data = allocate(capacity);
    return output;
}

static dwt_input input_like(const void *bytes, size_t size)
{
    dwt_input input = DWT_INPUT_DEFAULTS;
    input.data = memcpy(allocate(size), bytes, size);
    input.size = size;
    return input;
}

/* The CPU writes the files, and the results that every timed call must equal. */
static void open_collection(collection *files, const transcode_case *what)
{
    const picture_set *pictures = pictures_named("4k pan");
    dwt_context *context = open_context(DWT_BACKEND_CPU, 0, false);
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.coder = what->from;
    options.bits_per_pixel = what->bits_per_pixel;
    files->pictures = DWT_MIN(pictures->count, (size_t)GPU_BATCH);
    files->options = (dwt_transcode_options)DWT_TRANSCODE_DEFAULTS;
    files->options.coder = what->to;
    dwt_output coded = new_output(pictures->picture_bytes);
    for (size_t i = 0; i < GPU_BATCH; i++) {
        if (i < files->pictures) {
            dwt_image image = pictures->image;
            image.data = (uint8_t *)image.data + i * pictures->picture_bytes;
            expect_ok(context, dwt_encode(context, &image, &options, &coded));
            files->inputs[i] = input_like(coded.data, coded.size);
            files->expected[i] = new_output(2 * coded.size);
            expect_ok(context, dwt_transcode(context, &files->inputs[i], &files->options, &files->expected[i]));
        } else {
            files->inputs[i] =
                input_like(files->inputs[i - files->pictures].data, files->inputs[i - files->pictures].size);
        }
        files->outputs[i] = new_output(files->expected[i % files->pictures].size);
        files->items[i] = (dwt_transcode_item){&files->inputs[i], &files->options, &files->outputs[i], DWT_OK};
    }
    free(coded.data);
    dwt_context_destroy(context);
}

static void close_collection(collection *files)
{
    for (size_t i = 0; i < GPU_BATCH; i++) {
        free((void *)files->inputs[i].data);
        free(files->outputs[i].data);
        if (i < files->pictures)
            free(files->expected[i].data);
    }
}

/* Each call takes the next `count` of the first `frames`. */
typedef struct timed_files {
    dwt_context *context;
    collection *files;
    size_t count, frames, next;
} timed_files;

static void transcode_next(void *user)
{
    timed_files *work = user;
    dwt_transcode_item *items = work->files->items + work->next % work->frames;
    expect_ok(work->context, dwt_transcode_batch(work->context, items, work->count));
    work->next += work->count;
}

static timing checked_time(dwt_context *context, collection *files, size_t count, size_t frames, const char *name)
{
    for (size_t i = 0; i < frames; i++)
        memset(files->outputs[i].data, POISON, files->outputs[i].capacity);
    timed_files work = {context, files, count, frames, 0};
    const timing time = time_calls(transcode_next, &work, (unsigned)(frames / count));
    for (size_t i = 0; i < frames; i++) {
        const dwt_output *expected = &files->expected[i % files->pictures];
        if (files->outputs[i].size != expected->size ||
            memcmp(files->outputs[i].data, expected->data, expected->size) != 0)
            die("%s: frame %zu does not have the expected bytes", name, i);
    }
    return time;
}

static void time_backend(collection *files, const char *name, const char *codec, dwt_backend backend, size_t batch)
{
    dwt_context *context = open_context(backend, 0, false);
    report_time(name, codec, "transcode ms", checked_time(context, files, 1, files->pictures, name), 1e3);
    report_rate(name, codec, "transcode /s", checked_time(context, files, batch, batch, name), (double)batch);
    dwt_context_destroy(context);
}

void bench_transcoding(bool has_gpu)
{
    char threads[32];
    snprintf(threads, sizeof threads, "%u thread%s", dwt_usable_cores(), dwt_usable_cores() == 1 ? "" : "s");
    for (size_t i = 0; i < DWT_COUNT(cases); i++) {
        if (!is_selected(cases[i].name))
            continue;
        collection files;
        open_collection(&files, &cases[i]);
        if (has_gpu)
            time_backend(&files, cases[i].name, "libdwt", DWT_BACKEND_CUDA, GPU_BATCH);
        time_backend(&files, cases[i].name, threads, DWT_BACKEND_CPU, CPU_BATCH);
        close_collection(&files);
    }
}
