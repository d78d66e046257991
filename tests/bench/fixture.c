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

void rig_open(fixture *bench, const codec_case *what)
{
    const picture_set *pictures = pictures_named(what->pictures);
    const size_t bytes = pictures->picture_bytes;
    size_t free_bytes;
    size_t all_bytes;
    EXPECT_CUDA(cudaMemGetInfo(&free_bytes, &all_bytes));
    const size_t frames = DWT_MIN(what->frames, free_bytes / 8 / bytes + 1);
    const size_t room = (size_t)((double)bytes * what->most_ratio);
    *bench = (fixture){
        .what = what, .pictures = pictures, .frames = frames, .capacity = (room / HEADER_ROOM + 2) * HEADER_ROOM};
    EXPECT_CUDA(cudaMalloc((void **)&bench->sources, frames * bytes));
    EXPECT_CUDA(cudaMalloc((void **)&bench->decoded, frames * bytes));
    bench->staging = pinned_memory(frames * bench->capacity + 2 * bytes + HEADER_ROOM);
    bench->coded = bench->staging + DIVANDRND(2 * bytes, HEADER_ROOM) * HEADER_ROOM;
    bench->sizes = allocate(frames * sizeof *bench->sizes);
}

void rig_close(fixture *bench)
{
    EXPECT_CUDA(cudaFree(bench->sources));
    EXPECT_CUDA(cudaFree(bench->decoded));
    free(bench->sizes);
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

void rig_load(fixture *bench, bool planar)
{
    const picture_set *pictures = bench->pictures;
    const size_t bytes = pictures->picture_bytes;
    bench->planar = planar;
    for (size_t i = 0; i < bench->frames; i++) {
        const uint8_t *from = (const uint8_t *)pictures->image.data + i % pictures->count * bytes;
        if (i >= pictures->count) {
            from = bench->sources + i % pictures->count * bytes;
        } else if (planar) {
            transpose(pictures, bench->staging, from, pictures->image.components);
            from = bench->staging;
        }
        EXPECT_CUDA(cudaMemcpy(bench->sources + i * bytes, from, bytes, cudaMemcpyDefault));
    }
    EXPECT_CUDA(cudaDeviceSynchronize());
}

void rig_poison(const fixture *bench, size_t frames, bool coded_too)
{
    EXPECT_CUDA(cudaMemset(bench->decoded, POISON, frames * bench->pictures->picture_bytes));
    EXPECT_CUDA(cudaDeviceSynchronize());
    for (size_t i = 0; coded_too && i < frames; i++)
        memset(bench->coded + i * bench->capacity, POISON, POISONED_CODED_BYTES);
}

/* A frame that equals the first of its picture needs no second look. */
double rig_check(const fixture *bench, size_t frames, const char *codec)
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
            if (bench->planar)
                transpose(pictures, interleaved, frame, (size_t)pictures->image.width * pictures->image.height);
            lowest = fmin(lowest, psnr_against(pictures, picture, bench->planar ? interleaved : frame));
        }
    }
    free(interleaved);
    if (bench->what->loss == LOSSLESS ? !isinf(lowest) : lowest < LEAST_LOSSY_PSNR)
        die("%s: %s gave a wrong picture (%.1f dB)", bench->what->name, codec, lowest);
    return lowest;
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
double rig_transfer_rate(const fixture *bench, enum cudaMemcpyKind direction)
{
    size_t total = 0;
    for (size_t i = 0; i < bench->frames; i++)
        total += bench->sizes[i];
    transfer work = {bench, direction, DWT_MIN(total, bench->frames * bench->pictures->picture_bytes)};
    return (double)bench->frames * (double)work.bytes / (double)total / median_seconds(transfer_once, &work, 3);
}
