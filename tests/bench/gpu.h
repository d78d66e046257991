/* What the GPU parts of the benchmark share. */
#ifndef DWT_BENCH_GPU_H
#define DWT_BENCH_GPU_H

#include <cuda_runtime_api.h>

#include "tests/bench/bench.h"

#define EXPECT_CUDA(call)                                                                                              \
    do {                                                                                                               \
        const cudaError_t error_ = (call);                                                                             \
        if (error_ != cudaSuccess)                                                                                     \
            die("%s: %s", #call, cudaGetErrorString(error_));                                                          \
    } while (0)

enum {
    TARGET_BITS_A_PIXEL = 2
};

typedef enum loss_kind {
    LOSSLESS,
    LOSS_BY_STEP,    /* a fixed step, found beforehand */
    LOSS_BY_TARGET,  /* the codec's own rate control */
    LOSS_BY_PROFILE, /* cinema-4k, which the peer lacks */
    LOSS_BY_PSNR,    /* a floor, found beforehand; likewise for HT */
} loss_kind;

typedef struct codec_case {
    const char *name, *pictures;
    uint32_t frames;   /* in flight for throughput */
    double most_ratio; /* of a coded frame to its pixels */
    dwt_coder coder;
    loss_kind loss;
    uint32_t tile_side, layers, style;
    bool on_device; /* the coded bytes too, which the peer does not offer */
} codec_case;

/* Frames in distinct buffers: pixels on the device, coded bytes in pinned memory or there too. */
typedef struct fixture {
    const codec_case *what;
    const picture_set *pictures;
    size_t frames, capacity;
    uint8_t *sources, *decoded, *coded;
    uint8_t *planes;  /* the sources again, in planes; NULL until rig_add_planes() */
    uint8_t *staging; /* pinned, for two pictures */
    size_t *sizes;
} fixture;

/* Both calls take frames `first` to `first + count - 1`, and return with the results final. */
typedef struct gpu_codec {
    const char *name;
    void *(*open)(const fixture *bench);
    void (*close)(void *state);
    /* Sets how lossy encoding is: larger gives smaller files, and 1 is near 2 bpp. False if the case is refused. */
    bool (*configure)(void *state, double coarseness);
    bool (*encode)(void *state, size_t first, size_t count);
    bool (*decode)(void *state, size_t first, size_t count);
} gpu_codec;

extern const gpu_codec libdwt_codec;

/* Reports libdwt's stages for one frame each way. */
void report_stages(const fixture *bench, double coarseness);

/* Reports nvJPEG2000's figures, and notes those that it fails to give. */
void time_peer(const codec_case *what);

#endif
