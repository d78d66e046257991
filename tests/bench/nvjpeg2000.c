/* nvJPEG2000 at its best: for throughput, 16 threads that each have their own state and stream. */
#include <math.h>
#include <nvjpeg2k.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "kernels/common/samples.h"
#include "lib/base/pool.h"
#include "tests/bench/gpu.h"

enum {
    THREADS = 16,
    MOST_COMPONENTS = 4,
};

#define EXPECT_NVJPEG2K(call)                                                                                          \
    do {                                                                                                               \
        const nvjpeg2kStatus_t status_ = (call);                                                                       \
        if (status_ != NVJPEG2K_STATUS_SUCCESS)                                                                        \
            die("%s: status %d", #call, (int)status_);                                                                 \
    } while (0)

typedef struct thread_state {
    cudaStream_t stream;
    nvjpeg2kEncodeState_t encode;
    nvjpeg2kDecodeState_t decode;
    nvjpeg2kStream_t parsed;
} thread_state;

typedef struct peer {
    const fixture *bench;
    dwt_pool *pool;
    nvjpeg2kHandle_t library;
    nvjpeg2kEncoder_t encoder;
    nvjpeg2kEncodeParams_t encode_params;
    nvjpeg2kDecodeParams_t decode_params;
    thread_state threads[THREADS];
    size_t first;
    atomic_bool refused;
} peer;

typedef struct peer_image {
    nvjpeg2kImage_t image;
    void *planes[MOST_COMPONENTS];
    size_t pitches[MOST_COMPONENTS];
} peer_image;

static nvjpeg2kImageFormat_t format_of(const fixture *bench)
{
    return bench->planar ? NVJPEG2K_FORMAT_PLANAR : NVJPEG2K_FORMAT_INTERLEAVED;
}

static void *open_codec(const fixture *bench)
{
    peer *codec = allocate(sizeof *codec);
    *codec = (peer){.bench = bench, .pool = dwt_pool_create(THREADS)};
    if (!codec->pool)
        die("out of memory");
    EXPECT_NVJPEG2K(nvjpeg2kCreateSimple(&codec->library));
    EXPECT_NVJPEG2K(nvjpeg2kEncoderCreateSimple(&codec->encoder));
    EXPECT_NVJPEG2K(nvjpeg2kEncodeParamsCreate(&codec->encode_params));
    EXPECT_NVJPEG2K(nvjpeg2kDecodeParamsCreate(&codec->decode_params));
    EXPECT_NVJPEG2K(nvjpeg2kDecodeParamsSetOutputFormat(codec->decode_params, format_of(bench)));
    for (thread_state *thread = codec->threads; thread < codec->threads + THREADS; thread++) {
        EXPECT_CUDA(cudaStreamCreateWithFlags(&thread->stream, cudaStreamNonBlocking));
        EXPECT_NVJPEG2K(nvjpeg2kEncodeStateCreate(codec->encoder, &thread->encode));
        EXPECT_NVJPEG2K(nvjpeg2kDecodeStateCreate(codec->library, &thread->decode));
        EXPECT_NVJPEG2K(nvjpeg2kStreamCreate(&thread->parsed));
    }
    return codec;
}

static void close_codec(void *state)
{
    peer *codec = state;
    for (thread_state *thread = codec->threads; thread < codec->threads + THREADS; thread++) {
        EXPECT_NVJPEG2K(nvjpeg2kStreamDestroy(thread->parsed));
        EXPECT_NVJPEG2K(nvjpeg2kDecodeStateDestroy(thread->decode));
        EXPECT_NVJPEG2K(nvjpeg2kEncodeStateDestroy(thread->encode));
        EXPECT_CUDA(cudaStreamDestroy(thread->stream));
    }
    EXPECT_NVJPEG2K(nvjpeg2kDecodeParamsDestroy(codec->decode_params));
    EXPECT_NVJPEG2K(nvjpeg2kEncodeParamsDestroy(codec->encode_params));
    EXPECT_NVJPEG2K(nvjpeg2kEncoderDestroy(codec->encoder));
    EXPECT_NVJPEG2K(nvjpeg2kDestroy(codec->library));
    dwt_pool_destroy(codec->pool);
    free(codec);
}

static bool takes_picture(const dwt_image *image)
{
    return image->components <= MOST_COMPONENTS && image->type != DWT_SAMPLE_S8 && image->type <= DWT_SAMPLE_S16;
}

/* Its only rate control is a PSNR target for the classic coder. */
static bool set_loss(const peer *codec, double coarseness)
{
    const codec_case *what = codec->bench->what;
    if (what->loss == LOSS_BY_STEP)
        EXPECT_NVJPEG2K(nvjpeg2kEncodeParamsSpecifyQuality(codec->encode_params,
                                                           NVJPEG2K_QUALITY_TYPE_QUANTIZATION_STEP, 2 * coarseness));
    else if (what->loss == LOSS_BY_TARGET && what->coder == DWT_CODER_CLASSIC)
        EXPECT_NVJPEG2K(nvjpeg2kEncodeParamsSpecifyQuality(codec->encode_params, NVJPEG2K_QUALITY_TYPE_TARGET_PSNR,
                                                           47 - 20 * log10(coarseness)));
    else
        return what->loss == LOSSLESS;
    return true;
}

static bool configure(void *state, double coarseness)
{
    const peer *codec = state;
    const codec_case *what = codec->bench->what;
    const dwt_image *image = &codec->bench->pictures->image;
    if (!takes_picture(image) || what->layers || what->style)
        return false;
    nvjpeg2kImageComponentInfo_t components[MOST_COMPONENTS];
    for (uint32_t c = 0; c < image->components; c++)
        components[c] = (nvjpeg2kImageComponentInfo_t){
            image->width, image->height, (uint8_t)dwt_image_plane(image, c).bits, dwt_sample_is_signed(image->type)};
    nvjpeg2kEncodeConfig_t config = {
        .stream_type = NVJPEG2K_STREAM_J2K,
        .color_space = image->components >= 3 ? NVJPEG2K_COLORSPACE_SRGB : NVJPEG2K_COLORSPACE_GRAY,
        .rsiz = what->coder == DWT_CODER_HT ? NVJPEG2K_RSIZ_HT : 0,
        .image_width = image->width,
        .image_height = image->height,
        .enable_tiling = what->tile_side != 0,
        .tile_width = what->tile_side,
        .tile_height = what->tile_side,
        .num_components = image->components,
        .image_comp_info = components,
        .prog_order = NVJPEG2K_RPCL,
        .num_layers = 1,
        .mct_mode = image->components >= 3,
        .num_resolutions = 6,
        .code_block_w = 64,
        .code_block_h = 64,
        .encode_modes = what->coder == DWT_CODER_HT ? NVJPEG2K_MODE_HT : 0,
        .irreversible = what->loss != LOSSLESS,
    };
    return nvjpeg2kEncodeParamsSetEncodeConfig(codec->encode_params, &config) == NVJPEG2K_STATUS_SUCCESS &&
           nvjpeg2kEncodeParamsSetInputFormat(codec->encode_params, format_of(codec->bench)) ==
               NVJPEG2K_STATUS_SUCCESS &&
           set_loss(codec, coarseness);
}

static void describe_frame(peer_image *described, const fixture *bench, uint8_t *frames, size_t index)
{
    const dwt_image *image = &bench->pictures->image;
    const size_t plane_bytes = bench->pictures->picture_bytes / image->components;
    const nvjpeg2kImageType_t type = image->type == DWT_SAMPLE_U8    ? NVJPEG2K_UINT8
                                     : image->type == DWT_SAMPLE_U16 ? NVJPEG2K_UINT16
                                                                     : NVJPEG2K_INT16;
    described->image = (nvjpeg2kImage_t){described->planes, described->pitches, type, image->components};
    for (uint32_t c = 0; c < image->components; c++) {
        described->planes[c] = frames + index * bench->pictures->picture_bytes + (bench->planar ? c * plane_bytes : 0);
        described->pitches[c] = (bench->planar ? plane_bytes : bench->pictures->picture_bytes) / image->height;
    }
}

static void encode_frame(void *user, size_t number, unsigned worker)
{
    peer *codec = user;
    const fixture *bench = codec->bench;
    const thread_state *thread = &codec->threads[worker];
    const size_t index = codec->first + number;
    peer_image source;
    describe_frame(&source, bench, bench->sources, index);
    bench->sizes[index] = bench->capacity;
    if (nvjpeg2kEncode(codec->encoder, thread->encode, codec->encode_params, &source.image, thread->stream) ||
        nvjpeg2kEncodeRetrieveBitstream(codec->encoder, thread->encode, bench->coded + index * bench->capacity,
                                        &bench->sizes[index], thread->stream))
        codec->refused = true;
    EXPECT_CUDA(cudaStreamSynchronize(thread->stream));
}

static void decode_frame(void *user, size_t number, unsigned worker)
{
    peer *codec = user;
    const fixture *bench = codec->bench;
    const thread_state *thread = &codec->threads[worker];
    const size_t index = codec->first + number;
    peer_image target;
    describe_frame(&target, bench, bench->decoded, index);
    if (nvjpeg2kStreamParse(codec->library, bench->coded + index * bench->capacity, bench->sizes[index], 0, 0,
                            thread->parsed) ||
        nvjpeg2kDecodeImage(codec->library, thread->decode, thread->parsed, codec->decode_params, &target.image,
                            thread->stream))
        codec->refused = true;
    EXPECT_CUDA(cudaStreamSynchronize(thread->stream));
}

static bool run_frames(peer *codec, size_t first, size_t count, dwt_task task)
{
    if (!takes_picture(&codec->bench->pictures->image))
        return false;
    codec->first = first;
    codec->refused = false;
    dwt_pool_run(codec->pool, THREADS, count, task, codec);
    return !codec->refused;
}

static bool encode(void *state, size_t first, size_t count)
{
    return run_frames(state, first, count, encode_frame);
}

static bool decode(void *state, size_t first, size_t count)
{
    return run_frames(state, first, count, decode_frame);
}

const gpu_codec nvjpeg2000_codec = {"nvJPEG2000", true, open_codec, close_codec, configure, encode, decode};
