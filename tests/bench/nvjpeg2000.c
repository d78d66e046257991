/*
 * nvJPEG2000's calls. A lane is a stream with its own states. Each thread takes turns between two, so that it queues a
 * frame on one while the other's is under way.
 */
#include "tests/bench/nvjpeg2000.h"

#include <math.h>
#include <nvjpeg2k.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "kernels/common/samples.h"
#include "lib/base/pool.h"

enum {
    MOST_LANES = PEER_MOST_THREADS * PEER_LANES_A_THREAD,
    TILE_LANES = 16, /* of a thread that is alone, as in nvImageCodec */
    MOST_COMPONENTS = 4,
    PADDING = 1 << 20, /* so that a slightly larger file does not make a state allocate again */
};

/* For the calls of both libraries, whose success is 0. */
#define SUCCEEDS(codec, call) succeeds(codec, (int)(call), #call)

#define EXPECT_NVJPEG2K(call)                                                                                          \
    do {                                                                                                               \
        const nvjpeg2kStatus_t status_ = (call);                                                                       \
        if (status_ != NVJPEG2K_STATUS_SUCCESS)                                                                        \
            die("%s: status %d", #call, (int)status_);                                                                 \
    } while (0)

typedef struct lane {
    cudaStream_t stream;
    nvjpeg2kEncodeState_t encode;
    nvjpeg2kDecodeState_t decode;
    nvjpeg2kDecodeParams_t decode_params;
    nvjpeg2kStream_t parsed;
    bool holds_file; /* an encode of `frame` is queued, and its bytes are not yet fetched */
    size_t frame;
} lane;

typedef struct peer {
    const fixture *bench;
    dwt_pool *pool;
    nvjpeg2kHandle_t library;
    nvjpeg2kEncoder_t encoder;
    nvjpeg2kEncodeParams_t encode_params;
    double coarseness;
    peer_setting setting;
    lane lanes[MOST_LANES];
    size_t lane_count, warm_lanes;
    size_t lane_bytes; /* of device memory, once it is warm */

    /* The call in hand. */
    direction way;
    atomic_size_t next;
    size_t end;
    atomic_bool failed;
} peer;

typedef struct peer_image {
    nvjpeg2kImage_t image;
    void *planes[MOST_COMPONENTS];
    size_t pitches[MOST_COMPONENTS];
} peer_image;

static bool succeeds(peer *codec, int status, const char *call)
{
    if (status != 0 && !atomic_exchange(&codec->failed, true))
        note("%s: status %d from %s", codec->bench->what->name, status, call);
    return status == 0;
}

static nvjpeg2kImageFormat_t format_of(const peer *codec)
{
    return codec->setting.planar ? NVJPEG2K_FORMAT_PLANAR : NVJPEG2K_FORMAT_INTERLEAVED;
}

static size_t lanes_a_thread(peer_setting setting)
{
    return setting.threads > 1 ? PEER_LANES_A_THREAD : setting.by_tiles ? TILE_LANES : 1;
}

static void adopt_setting(peer *codec, peer_setting setting)
{
    codec->setting = setting;
    for (; codec->lane_count < setting.threads * lanes_a_thread(setting); codec->lane_count++) {
        lane *added = &codec->lanes[codec->lane_count];
        EXPECT_CUDA(cudaStreamCreateWithFlags(&added->stream, cudaStreamNonBlocking));
        EXPECT_NVJPEG2K(nvjpeg2kEncodeStateCreate(codec->encoder, &added->encode));
        EXPECT_NVJPEG2K(nvjpeg2kDecodeStateCreate(codec->library, &added->decode));
        EXPECT_NVJPEG2K(nvjpeg2kDecodeParamsCreate(&added->decode_params));
        EXPECT_NVJPEG2K(nvjpeg2kStreamCreate(&added->parsed));
    }
    for (size_t i = 0; i < codec->lane_count; i++)
        EXPECT_NVJPEG2K(nvjpeg2kDecodeParamsSetOutputFormat(codec->lanes[i].decode_params, format_of(codec)));
}

static void *open_codec(const fixture *bench)
{
    peer *codec = allocate(sizeof *codec);
    *codec = (peer){.bench = bench, .pool = dwt_pool_new(PEER_MOST_THREADS), .coarseness = 1};
    if (!codec->pool)
        die("out of memory");
    EXPECT_NVJPEG2K(nvjpeg2kCreateSimple(&codec->library));
    SUCCEEDS(codec, nvjpeg2kSetDeviceMemoryPadding(PADDING, codec->library));
    SUCCEEDS(codec, nvjpeg2kSetPinnedMemoryPadding(PADDING, codec->library));
    EXPECT_NVJPEG2K(nvjpeg2kEncoderCreateSimple(&codec->encoder));
    EXPECT_NVJPEG2K(nvjpeg2kEncodeParamsCreate(&codec->encode_params));
    adopt_setting(codec, (peer_setting){.threads = 1, .planar = true});
    return codec;
}

static void close_codec(void *state)
{
    peer *codec = state;
    for (const lane *one = codec->lanes; one < codec->lanes + codec->lane_count; one++) {
        SUCCEEDS(codec, nvjpeg2kStreamDestroy(one->parsed));
        SUCCEEDS(codec, nvjpeg2kDecodeParamsDestroy(one->decode_params));
        SUCCEEDS(codec, nvjpeg2kDecodeStateDestroy(one->decode));
        SUCCEEDS(codec, nvjpeg2kEncodeStateDestroy(one->encode));
        SUCCEEDS(codec, cudaStreamDestroy(one->stream));
    }
    SUCCEEDS(codec, nvjpeg2kEncodeParamsDestroy(codec->encode_params));
    SUCCEEDS(codec, nvjpeg2kEncoderDestroy(codec->encoder));
    SUCCEEDS(codec, nvjpeg2kDestroy(codec->library));
    dwt_pool_release(codec->pool);
    free(codec);
}

static bool takes_picture(const dwt_image *image)
{
    return image->components <= MOST_COMPONENTS && image->type != DWT_SAMPLE_S8 && image->type <= DWT_SAMPLE_S16;
}

/* Its only rate control is a PSNR target for the classic coder. */
static bool set_loss(peer *codec, double coarseness)
{
    const codec_case *what = codec->bench->what;
    if (what->loss == LOSS_BY_STEP)
        return SUCCEEDS(codec, nvjpeg2kEncodeParamsSpecifyQuality(
                                   codec->encode_params, NVJPEG2K_QUALITY_TYPE_QUANTIZATION_STEP, 2 * coarseness));
    if (what->loss == LOSS_BY_TARGET && what->coder == DWT_CODER_CLASSIC)
        return SUCCEEDS(codec,
                        nvjpeg2kEncodeParamsSpecifyQuality(codec->encode_params, NVJPEG2K_QUALITY_TYPE_TARGET_PSNR,
                                                           47 - 20 * log10(coarseness)));
    return what->loss == LOSSLESS;
}

static bool configure(void *state, double coarseness)
{
    peer *codec = state;
    codec->coarseness = coarseness;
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
    return SUCCEEDS(codec, nvjpeg2kEncodeParamsSetEncodeConfig(codec->encode_params, &config)) &&
           SUCCEEDS(codec, nvjpeg2kEncodeParamsSetInputFormat(codec->encode_params, format_of(codec))) &&
           set_loss(codec, coarseness);
}

/* Describes a frame from pixel (x, y) on. */
static void describe_frame(peer_image *described, const peer *codec, uint8_t *frames, size_t index, size_t x, size_t y)
{
    const picture_set *pictures = codec->bench->pictures;
    const dwt_image *image = &pictures->image;
    const bool planar = codec->setting.planar;
    const size_t pixel_bytes = dwt_sample_size(image->type) * (planar ? 1 : image->components);
    const size_t pitch = image->width * pixel_bytes;
    const nvjpeg2kImageType_t type = image->type == DWT_SAMPLE_U8    ? NVJPEG2K_UINT8
                                     : image->type == DWT_SAMPLE_U16 ? NVJPEG2K_UINT16
                                                                     : NVJPEG2K_INT16;
    uint8_t *start = frames + index * pictures->picture_bytes + y * pitch + x * pixel_bytes;
    described->image = (nvjpeg2kImage_t){described->planes, described->pitches, type, image->components};
    for (uint32_t c = 0; c < image->components; c++) {
        described->planes[c] = start + (planar ? c * pitch * image->height : 0);
        described->pitches[c] = pitch;
    }
}

/* Ends the lane's work, as must be done before its states are used again. */
static void finish(peer *codec, lane *one)
{
    const fixture *bench = codec->bench;
    size_t size = bench->capacity;
    if (one->holds_file)
        SUCCEEDS(codec,
                 nvjpeg2kEncodeRetrieveBitstream(codec->encoder, one->encode,
                                                 bench->coded + one->frame * bench->capacity, &size, one->stream));
    SUCCEEDS(codec, cudaStreamSynchronize(one->stream));
    if (one->holds_file && !codec->failed)
        bench->sizes[one->frame] = size;
    one->holds_file = false;
}

static bool parse(peer *codec, const lane *one, size_t index)
{
    const fixture *bench = codec->bench;
    return SUCCEEDS(codec, nvjpeg2kStreamParse(codec->library, bench->coded + index * bench->capacity,
                                               bench->sizes[index], 0, 0, one->parsed));
}

/* The lane must be finished. */
static void queue_frame(peer *codec, lane *one, size_t index)
{
    const fixture *bench = codec->bench;
    peer_image pixels;
    if (codec->way == ENCODING) {
        describe_frame(&pixels, codec, codec->setting.planar ? bench->planes : bench->sources, index, 0, 0);
        one->frame = index;
        one->holds_file = SUCCEEDS(
            codec, nvjpeg2kEncode(codec->encoder, one->encode, codec->encode_params, &pixels.image, one->stream));
    } else if (parse(codec, one, index)) {
        describe_frame(&pixels, codec, bench->decoded, index, 0, 0);
        SUCCEEDS(codec, nvjpeg2kDecodeImage(codec->library, one->decode, one->parsed, one->decode_params, &pixels.image,
                                            one->stream));
    }
}

/* All the lanes read the first one's parsed file, so they are finished before it parses the next. */
static void decode_tiles(peer *codec, lane *lanes, size_t lane_count, size_t index)
{
    nvjpeg2kImageInfo_t info;
    if (!parse(codec, lanes, index) || !SUCCEEDS(codec, nvjpeg2kStreamGetImageInfo(lanes->parsed, &info)))
        return;
    for (uint32_t tile = 0; tile < info.num_tiles_x * info.num_tiles_y && !codec->failed; tile++) {
        lane *one = &lanes[tile % lane_count];
        if (tile >= lane_count)
            finish(codec, one);
        peer_image pixels;
        describe_frame(&pixels, codec, codec->bench->decoded, index, tile % info.num_tiles_x * info.tile_width,
                       tile / info.num_tiles_x * info.tile_height);
        SUCCEEDS(codec, nvjpeg2kDecodeTile(codec->library, one->decode, lanes->parsed, one->decode_params, tile, 0,
                                           &pixels.image, one->stream));
    }
    for (size_t i = 0; i < lane_count; i++)
        finish(codec, &lanes[i]);
}

/* A thread claims a frame only when it has a free lane for it. */
static void run_thread(void *user, size_t number, unsigned worker)
{
    (void)worker;
    peer *codec = user;
    const size_t lane_count = lanes_a_thread(codec->setting);
    lane *lanes = codec->lanes + number * lane_count;
    size_t queued = 0;
    for (size_t index; !codec->failed && (index = codec->next++) < codec->end;) {
        if (codec->setting.by_tiles) {
            decode_tiles(codec, lanes, lane_count, index);
            continue;
        }
        queue_frame(codec, &lanes[queued % lane_count], index);
        if (++queued >= lane_count)
            finish(codec, &lanes[queued % lane_count]);
    }
    for (size_t i = 1; i < lane_count && i <= queued; i++)
        finish(codec, &lanes[(queued - i) % lane_count]);
}

static bool run_frames(peer *codec, direction way, size_t first, size_t count)
{
    if (!takes_picture(&codec->bench->pictures->image))
        return false;
    codec->way = way;
    codec->next = first;
    codec->end = first + count;
    codec->failed = false;
    dwt_pool_run(codec->pool, codec->setting.threads, codec->setting.threads, run_thread, codec);
    return !codec->failed;
}

static bool encode(void *state, size_t first, size_t count)
{
    return run_frames(state, ENCODING, first, count);
}

static bool decode(void *state, size_t first, size_t count)
{
    return run_frames(state, DECODING, first, count);
}

const gpu_codec nvjpeg2000_codec = {"nvJPEG2000", open_codec, close_codec, configure, encode, decode};

static size_t free_device_bytes(void)
{
    size_t available, total;
    EXPECT_CUDA(cudaMemGetInfo(&available, &total));
    return available;
}

static void warm_lane(void *user, size_t number, unsigned worker)
{
    (void)worker;
    peer *codec = user;
    const size_t index = codec->warm_lanes + number;
    queue_frame(codec, &codec->lanes[index], index);
    finish(codec, &codec->lanes[index]);
}

bool nvjpeg2000_arrange(void *state, direction way, peer_setting setting)
{
    peer *codec = state;
    const size_t lanes = setting.threads * PEER_LANES_A_THREAD;
    const size_t cold = setting.threads > 1 && lanes > codec->warm_lanes ? lanes - codec->warm_lanes : 0;
    const size_t free_before = free_device_bytes();
    if (cold && (lanes > codec->bench->frames || cold * codec->lane_bytes > free_before / 4 * 3)) {
        note("%s: the GPU has no memory for %u threads of nvJPEG2000", codec->bench->what->name, setting.threads);
        return false;
    }
    adopt_setting(codec, setting);
    codec->way = way;
    codec->failed = false;
    if (way == ENCODING && !configure(codec, codec->coarseness))
        return false;
    if (cold) {
        dwt_pool_run(codec->pool, setting.threads, cold, warm_lane, codec);
        codec->warm_lanes = lanes;
        const size_t free_after = free_device_bytes();
        codec->lane_bytes = free_before > free_after ? (free_before - free_after) / cold : 0;
    }
    return !codec->failed;
}
