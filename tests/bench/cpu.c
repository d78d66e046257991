/* The CPU back end through the API, between buffers in memory, on one thread and on all. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/machine.h"
#include "tests/bench/bench.h"

typedef struct trip {
    dwt_context *context;
    const picture_set *pictures;
    dwt_output coded;
    dwt_image decoded;
} trip;

static void encode_once(void *user)
{
    trip *work = user;
    expect_ok(work->context, dwt_encode(work->context, &work->pictures->image, NULL, &work->coded));
}

static void decode_once(void *user)
{
    trip *work = user;
    dwt_input input = DWT_INPUT_DEFAULTS;
    input.data = work->coded.data;
    input.size = work->coded.size;
    expect_ok(work->context, dwt_decode(work->context, &input, NULL, &work->decoded));
}

static void time_threads(const char *name, const picture_set *pictures, uint32_t threads)
{
    trip work = {open_context(DWT_BACKEND_CPU, threads, false), pictures, DWT_OUTPUT_DEFAULTS, pictures->image};
    uint64_t bound;
    expect_ok(work.context, dwt_encode_bound(work.context, &pictures->image, NULL, &bound));
    work.coded.capacity = bound;
    expect_ok(work.context, dwt_allocate(work.context, DWT_MEMORY_HOST, bound, &work.coded.data));
    expect_ok(work.context, dwt_image_allocate(work.context, &work.decoded));
    memset(work.decoded.data, 0x5A, pictures->picture_bytes);

    const timing encode = time_calls(encode_once, &work, LEAST_CALLS);
    const timing decode = time_calls(decode_once, &work, LEAST_CALLS);
    if (!isinf(psnr_against(pictures, 0, work.decoded.data)))
        die("%s: the picture did not come back exact", name);
    char codec[32];
    snprintf(codec, sizeof codec, "%u thread%s", threads, threads == 1 ? "" : "s");
    report_time(name, codec, "encode ms", encode, 1e3);
    report_time(name, codec, "decode ms", decode, 1e3);
    dwt_context_destroy(work.context);
}

static void time_picture(const char *label, const char *picture)
{
    char name[64];
    snprintf(name, sizeof name, "cpu ht %s lossless", label);
    if (!is_selected(name))
        return;
    if (dwt_usable_cores() > 1)
        time_threads(name, pictures_named(picture), dwt_usable_cores());
    time_threads(name, pictures_named(picture), 1);
}

void bench_cpu(char *const *images, size_t image_count)
{
    time_picture("4k", "4k");
    time_picture("8k", "8k");
    time_picture("4k busy", "4k busy");
    time_picture("4k grey12", "4k grey12");
    for (size_t i = 0; i < image_count; i++) {
        char label[32];
        snprintf(label, sizeof label, "image%zu", i + 1);
        time_picture(label, images[i]);
    }
}
