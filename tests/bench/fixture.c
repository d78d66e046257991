#include "tests/bench/fixture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/common/portable.h"

enum {
    POISON = 0x5A,
    HEADER_ROOM = 4096,
    POISONED_CODED_BYTES = 4096,
    LEAST_LOSSY_PSNR = 30,
};

/* Pinning is slow, so the cases share what the largest so far has needed. */
static uint8_t *pinned_memory(size_t size)
{
    static void *memory;
    static size_t held;
    if (size > held) {
        if (memory)
            EXPECT_CUDA(cudaFreeHost(memory));
        EXPECT_CUDA(cudaMallocHost(&memory, size));
        held = size;
    }
    return memory;
}

/* Treats the picture as a matrix of samples with this many columns. */
static void transpose(const picture_set *pictures, uint8_t *to, const uint8_t *from, size_t columns)
{
    const size_t size = dwt_sample_size(pictures->image.type);
    const size_t rows = pictures->picture_bytes / size / columns;
    for (size_t byte = 0; byte < size; byte++)
        for (size_t row = 0; row < rows; row++)
            for (size_t column = 0; column < columns; column++)
                to[(column * rows + row) * size + byte] = from[(row * columns + column) * size + byte];
}

static uint8_t *device_memory(size_t size)
{
    void *memory;
    EXPECT_CUDA(cudaMalloc(&memory, size));
    return memory;
}

static uint8_t *load_frames(const fixture *bench, bool planar)
{
    const picture_set *pictures = bench->pictures;
    const size_t bytes = pictures->picture_bytes;
    uint8_t *frames = device_memory(bench->frames * bytes);
    for (size_t i = 0; i < bench->frames; i++) {
        const uint8_t *from = (const uint8_t *)pictures->image.data + i % pictures->count * bytes;
        if (i >= pictures->count) {
            from = frames + i % pictures->count * bytes;
        } else if (planar) {
            transpose(pictures, bench->staging, from, pictures->image.components);
            from = bench->staging;
        }
        EXPECT_CUDA(cudaMemcpy(frames + i * bytes, from, bytes, cudaMemcpyDefault));
    }
    EXPECT_CUDA(cudaDeviceSynchronize());
    return frames;
}

void rig_open(fixture *bench, const codec_case *what, size_t frames)
{
    const picture_set *pictures = pictures_named(what->pictures);
    const size_t bytes = pictures->picture_bytes;
    size_t free_bytes;
    size_t all_bytes;
    EXPECT_CUDA(cudaMemGetInfo(&free_bytes, &all_bytes));
    frames = DWT_MIN(frames, free_bytes / 8 / bytes + 1);
    const size_t room = (size_t)((double)bytes * what->most_ratio);
    *bench = (fixture){
        .what = what, .pictures = pictures, .frames = frames, .capacity = (room / HEADER_ROOM + 2) * HEADER_ROOM};
    const size_t staging_bytes = DIVANDRND(2 * bytes, HEADER_ROOM) * HEADER_ROOM;
    const size_t coded_bytes = frames * bench->capacity;
    bench->staging = pinned_memory(staging_bytes + (what->on_device ? 0 : coded_bytes));
    bench->coded = what->on_device ? device_memory(coded_bytes) : bench->staging + staging_bytes;
    bench->sources = load_frames(bench, false);
    bench->decoded = device_memory(frames * bytes);
    bench->sizes = allocate(frames * sizeof *bench->sizes);
}

void rig_add_planes(fixture *bench)
{
    bench->planes = load_frames(bench, true);
}

void rig_close(fixture *bench)
{
    EXPECT_CUDA(cudaFree(bench->sources));
    EXPECT_CUDA(cudaFree(bench->planes));
    EXPECT_CUDA(cudaFree(bench->decoded));
    if (bench->what->on_device)
        EXPECT_CUDA(cudaFree(bench->coded));
    free(bench->sizes);
}

void rig_poison(const fixture *bench, size_t frames, bool coded_too)
{
    EXPECT_CUDA(cudaMemset(bench->decoded, POISON, frames * bench->pictures->picture_bytes));
    for (size_t i = 0; coded_too && i < frames; i++) {
        uint8_t *file = bench->coded + i * bench->capacity;
        if (bench->what->on_device)
            EXPECT_CUDA(cudaMemset(file, POISON, POISONED_CODED_BYTES));
        else
            memset(file, POISON, POISONED_CODED_BYTES);
    }
    EXPECT_CUDA(cudaDeviceSynchronize());
}

/* A frame that equals the first of its picture needs no second look. */
double rig_lowest_psnr(const fixture *bench, size_t frames, bool planar)
{
    const picture_set *pictures = bench->pictures;
    const size_t bytes = pictures->picture_bytes;
    uint8_t *interleaved = allocate(bytes);
    double lowest = INFINITY;
    for (size_t picture = 0; picture < pictures->count; picture++) {
        for (size_t i = picture; i < frames; i += pictures->count) {
            uint8_t *frame = bench->staging + (i == picture ? 0 : bytes);
            EXPECT_CUDA(cudaMemcpy(frame, bench->decoded + i * bytes, bytes, cudaMemcpyDeviceToHost));
            if (i != picture && memcmp(bench->staging, frame, bytes) == 0)
                continue;
            if (planar)
                transpose(pictures, interleaved, frame, (size_t)pictures->image.width * pictures->image.height);
            lowest = fmin(lowest, psnr_against(pictures, picture, planar ? interleaved : frame));
        }
    }
    free(interleaved);
    return lowest;
}

bool rig_accepts(const fixture *bench, double psnr)
{
    return bench->what->loss == LOSSLESS ? isinf(psnr) : psnr >= LEAST_LOSSY_PSNR;
}

static size_t coded_total(const fixture *bench)
{
    size_t total = 0;
    for (size_t i = 0; i < bench->frames; i++)
        total += bench->sizes[i];
    return total;
}

void rig_report_files(const fixture *bench, const char *codec, double psnr)
{
    report(bench->what->name, codec, "bytes", round((double)coded_total(bench) / (double)bench->frames));
    if (!isinf(psnr))
        report(bench->what->name, codec, "dB", psnr);
}

typedef struct transfer {
    const fixture *bench;
    enum cudaMemcpyKind direction;
    size_t bytes;
} transfer;

static void transfer_once(void *user)
{
    const transfer *work = user;
    const bool up = work->direction == cudaMemcpyHostToDevice;
    uint8_t *device = work->bench->decoded;
    uint8_t *host = work->bench->coded;
    EXPECT_CUDA(cudaMemcpy(up ? device : host, up ? host : device, work->bytes, work->direction));
    EXPECT_CUDA(cudaDeviceSynchronize());
}

/* As one large copy, which no codec can beat. */
void rig_report_floor(const fixture *bench)
{
    const size_t total = coded_total(bench);
    const size_t bytes = DWT_MIN(total, bench->frames * bench->pictures->picture_bytes);
    const double frames = (double)bench->frames * (double)bytes / (double)total;
    const timing up = time_calls(transfer_once, &(transfer){bench, cudaMemcpyHostToDevice, bytes}, LEAST_CALLS);
    const timing down = time_calls(transfer_once, &(transfer){bench, cudaMemcpyDeviceToHost, bytes}, LEAST_CALLS);
    report_rate(bench->what->name, "transfer floor", "decode /s", up, frames);
    report_rate(bench->what->name, "transfer floor", "encode /s", down, frames);
}
