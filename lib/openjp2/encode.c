/*
 * An encoder over a tile writer. Tiles wait until there are enough to fill the vector lanes and the threads, so a
 * failure may be reported by a later call than the one that gave the tile.
 */
#include <stdlib.h>
#include <string.h>

#include "lib/openjp2/contexts.h"
#include "lib/openjp2/parameters.h"
#include "lib/openjp2/stream.h"

enum {
    BATCH_SAMPLES_A_THREAD = 2 << 20,
    MOST_BATCH_SAMPLES = 64 << 20,
    MOST_BATCH_TILES = 1024,
    MOST_GUARD_BITS = 7,
    MESSAGE_SIZE = 512,
};

typedef struct waiting_tile {
    plane_set set;
    void *bytes; /* NULL if its planes point into the image's */
} waiting_tile;

typedef struct file_encoder {
    codec_base codec;
    file_plan plan;
    bool is_planned, has_failed;
    char refusal[MESSAGE_SIZE];         /* of the parameters */
    uint32_t extra_markers, guard_bits; /* from the extra options */
    plane_set picture;                  /* the samples that were taken from the client's image, if it had any */

    dwt_tile_writer *writer;
    const client_stream *stream; /* of the call in hand */
    uint64_t position, size;
    uint32_t given_tiles; /* written or waiting */
    waiting_tile waiting[MOST_BATCH_TILES];
    uint32_t waiting_count;
    uint64_t waiting_pixels;
} file_encoder;

static file_encoder *encoder_of(opj_codec_t *handle)
{
    return handle && !((codec_base *)handle)->decodes ? (file_encoder *)handle : NULL;
}

static void drop_waiting_tiles(file_encoder *encoder)
{
    for (uint32_t i = 0; i < encoder->waiting_count; i++) {
        free(encoder->waiting[i].set.planes);
        opj_image_data_free(encoder->waiting[i].bytes);
    }
    encoder->waiting_count = 0;
    encoder->waiting_pixels = 0;
}

static void drop_file(file_encoder *encoder)
{
    drop_waiting_tiles(encoder);
    for (uint32_t c = 0; c < encoder->picture.count; c++)
        opj_image_data_free(encoder->picture.planes[c].data);
    free(encoder->picture.planes);
    encoder->picture = (plane_set){0};
    dwt_tile_writer_free(encoder->writer);
    encoder->writer = NULL;
    encoder->position = encoder->size = encoder->given_tiles = 0;
    encoder->has_failed = false;
}

static void release_encoder(codec_base *codec)
{
    drop_file((file_encoder *)codec);
    release_plan(&((file_encoder *)codec)->plan);
}

opj_codec_t *opj_create_compress(OPJ_CODEC_FORMAT format)
{
    return codec_create(sizeof(file_encoder), format, false, release_encoder);
}

static void keep_refusal(const char *message, void *user)
{
    file_encoder *encoder = user;
    snprintf(encoder->refusal, sizeof encoder->refusal, "%.*s", (int)strlen(message) - 1, message);
}

/* Pillow ignores the result of opj_setup_encoder(), so opj_start_compress() gives the reason again. */
static bool repeat_refusal(const file_encoder *encoder)
{
    return codec_fail(&encoder->codec, "%s", *encoder->refusal ? encoder->refusal : "the encoder has not been set up");
}

static bool write_at(void *user, uint64_t offset, const void *bytes, size_t size)
{
    file_encoder *encoder = user;
    if ((offset != encoder->position && !stream_seek(encoder->stream, offset)) ||
        !stream_write(encoder->stream, bytes, size))
        return false;
    encoder->position = offset + size;
    encoder->size = MAX(encoder->size, encoder->position);
    return true;
}

static bool open_writer(file_encoder *encoder, const codec_base *messages, dwt_tile_writer **writer)
{
    file_plan *plan = &encoder->plan;
    dwt_image picture = image_of_planes(&plan->components);
    picture.colour = plan->colour;
    dwt_encode_options options = plan->options;
    options.markers |= encoder->extra_markers;
    options.guard_bits = encoder->guard_bits ? encoder->guard_bits : options.guard_bits;
    plan->writing.write_at = write_at;
    plan->writing.user = encoder;
    const borrowed_context borrowed = borrow_context(messages, 0);
    if (!borrowed.context)
        return false;
    const bool is_open = codec_check(
        messages, borrowed.context, dwt_tile_writer_open(borrowed.context, &picture, &options, &plan->writing, writer));
    return_context(borrowed);
    return is_open;
}

static bool make_plan(file_encoder *encoder, const opj_cparameters_t *parameters, const opj_image_t *image)
{
    release_encoder(&encoder->codec);
    codec_base messages = encoder->codec;
    messages.handlers[MESSAGE_ERROR].call = keep_refusal;
    messages.handlers[MESSAGE_ERROR].user = encoder;
    /* This writer only checks the plan, since extra options may still follow. */
    dwt_tile_writer *trial = NULL;
    encoder->is_planned =
        plan_file(&encoder->plan, &messages, parameters, image) && open_writer(encoder, &messages, &trial);
    dwt_tile_writer_free(trial);
    return encoder->is_planned;
}

OPJ_BOOL opj_setup_encoder(opj_codec_t *p_codec, opj_cparameters_t *parameters, opj_image_t *image)
{
    file_encoder *encoder = encoder_of(p_codec);
    if (!encoder || !parameters || !image)
        return OPJ_FALSE;
    if (parameters->tcp_numlayers == 0) {
        parameters->tcp_numlayers = parameters->cp_disto_alloc = 1;
        parameters->tcp_rates[0] = 0;
    }
    /* ImageMagick asks for cinema by itself, for 12 bits at some sizes, and counts on OpenJPEG to drop the profile. */
    opj_cparameters_t plain = *parameters;
    if (!make_plan(encoder, parameters, image) && drop_cinema(&plain)) {
        codec_say(&encoder->codec, MESSAGE_WARNING, "%s; the file states no profile", encoder->refusal);
        make_plan(encoder, &plain, image);
    }
    return encoder->is_planned || repeat_refusal(encoder);
}

static bool set_extra_option(file_encoder *encoder, const char *option)
{
    static const char guard_bits[] = "GUARD_BITS=";
    const uint32_t marker = !strncmp(option, "PLT=", 4)   ? DWT_MARKERS_PLT
                            : !strncmp(option, "TLM=", 4) ? DWT_MARKERS_TLM
                                                          : 0;
    if (marker && strcmp(option + 4, "YES") == 0) {
        encoder->extra_markers |= marker;
    } else if (marker && strcmp(option + 4, "NO") == 0) {
        encoder->extra_markers &= ~marker;
    } else if (strncmp(option, guard_bits, strlen(guard_bits)) == 0) {
        char *end;
        const long count = strtol(option + strlen(guard_bits), &end, 10);
        if (*end || count < 1 || count > MOST_GUARD_BITS)
            return codec_fail(&encoder->codec, "%s: libdwt supports 1 to %d", option, MOST_GUARD_BITS);
        encoder->guard_bits = (uint32_t)count;
    } else {
        return codec_fail(&encoder->codec, "'%s' is not PLT=YES|NO, TLM=YES|NO or GUARD_BITS=n", option);
    }
    return true;
}

OPJ_BOOL opj_encoder_set_extra_options(opj_codec_t *p_codec, const char *const *p_options)
{
    file_encoder *encoder = encoder_of(p_codec);
    if (encoder && encoder->writer)
        return codec_fail(&encoder->codec, "extra options must come before opj_start_compress()");
    for (; encoder && p_options && *p_options; p_options++)
        if (!set_extra_option(encoder, *p_options))
            return OPJ_FALSE;
    return encoder != NULL;
}

static dwt_plane *copy_of_planes(const plane_set *set)
{
    assert(set->count > 0);
    dwt_plane *planes = malloc(set->count * sizeof *planes);
    return planes ? memcpy(planes, set->planes, set->count * sizeof *planes) : NULL;
}

static bool take_samples(file_encoder *encoder, opj_image_t *image)
{
    const plane_set *planned = &encoder->plan.components;
    if (image->numcomps != planned->count || !image->comps)
        return codec_fail(&encoder->codec, "the image is not the one that opj_setup_encoder() was given");
    for (uint32_t c = 0; c < planned->count; c++) {
        const opj_image_comp_t *component = &image->comps[c];
        const dwt_plane *plane = &planned->planes[c];
        if (!component->data)
            return true;
        if (component->w < plane->width || component->h < plane->height)
            return codec_fail(&encoder->codec, "component %u is %ux%u, but the image's corners make it %ux%u", c,
                              component->w, component->h, plane->width, plane->height);
    }
    dwt_plane *planes = copy_of_planes(planned);
    if (!planes)
        return codec_out_of_memory(&encoder->codec);
    encoder->picture = (plane_set){planned->area, 0, planned->count, planes};
    for (uint32_t c = 0; c < planned->count; c++) {
        opj_image_comp_t *component = &image->comps[c];
        planes[c].type = component->sgnd ? DWT_SAMPLE_S32 : DWT_SAMPLE_U32;
        planes[c].row_stride = (ptrdiff_t)(component->w * sizeof(int32_t));
        planes[c].data = component->data;
        component->data = NULL;
    }
    return true;
}

static bool take_stream(file_encoder *encoder, opj_stream_t *stream)
{
    encoder->stream = (client_stream *)stream;
    return (stream && encoder->stream->write) || codec_fail(&encoder->codec, "the stream has no write function");
}

OPJ_BOOL opj_start_compress(opj_codec_t *p_codec, opj_image_t *p_image, opj_stream_t *p_stream)
{
    file_encoder *encoder = encoder_of(p_codec);
    if (!encoder || !p_image || !take_stream(encoder, p_stream))
        return OPJ_FALSE;
    if (!encoder->is_planned)
        return repeat_refusal(encoder);
    drop_file(encoder);
    const dwt_encode_options *options = &encoder->plan.options;
    const dwt_extent tile = encoder->plan.grid.tile;
    if (!((uint64_t)MIN(tile.width, tile.height) >> options->levels))
        return codec_fail(&encoder->codec, "tiles of %ux%u are too small for %u resolutions (numresolution)",
                          tile.width, tile.height, options->levels + 1);
    if (!encoder->stream->seek &&
        (encoder->codec.has_boxes || (options->markers | encoder->extra_markers) & DWT_MARKERS_TLM))
        return codec_fail(&encoder->codec, "a JP2 file, or TLM, needs a stream that can seek");
    encoder->codec.has_begun = true;
    return take_samples(encoder, p_image) && open_writer(encoder, &encoder->codec, &encoder->writer);
}

static bool add_tiles(file_encoder *encoder, dwt_context *context, dwt_image *images)
{
    for (uint32_t i = 0; i < encoder->waiting_count; i++)
        images[i] = image_of_planes(&encoder->waiting[i].set);
    dwt_status status = dwt_tile_writer_add(context, encoder->writer, images, encoder->waiting_count);
    if (status == DWT_ERROR_SAMPLE_RANGE) {
        /* OpenJPEG codes such samples, and every decoder clips them. */
        codec_say(&encoder->codec, MESSAGE_INFO, "samples outside their component's depth are clipped");
        for (uint32_t i = 0; i < encoder->waiting_count; i++)
            for (uint32_t c = 0; c < images[i].components; c++)
                plane_clip(images[i].planes[c]);
        status = dwt_tile_writer_add(context, encoder->writer, images, encoder->waiting_count);
    }
    return codec_check(&encoder->codec, context, status);
}

static bool write_waiting_tiles(file_encoder *encoder)
{
    dwt_image *images = calloc(encoder->waiting_count, sizeof *images);
    if (!images)
        return codec_out_of_memory(&encoder->codec);
    const borrowed_context borrowed = borrow_context(&encoder->codec, encoder->waiting_pixels);
    const bool is_written = borrowed.context && add_tiles(encoder, borrowed.context, images);
    if (borrowed.context)
        return_context(borrowed);
    free(images);
    return is_written;
}

/* Takes over the tile's memory. */
static bool queue_tile(file_encoder *encoder, waiting_tile tile)
{
    const tile_grid *grid = &encoder->plan.grid;
    encoder->waiting[encoder->waiting_count++] = tile;
    encoder->waiting_pixels += rect_area(tile.set.area);
    encoder->given_tiles++;
    const uint64_t threads = threads_for(&encoder->codec, rect_area(grid->picture));
    if (encoder->given_tiles < tile_count(grid) && encoder->waiting_count < MOST_BATCH_TILES &&
        encoder->waiting_pixels * tile.set.count < MIN(threads * BATCH_SAMPLES_A_THREAD, MOST_BATCH_SAMPLES))
        return true;
    encoder->has_failed = !write_waiting_tiles(encoder);
    drop_waiting_tiles(encoder);
    return !encoder->has_failed;
}

static bool begin_writing(file_encoder *encoder, opj_stream_t *stream)
{
    if (!encoder)
        return false;
    if (!encoder->writer || encoder->has_failed)
        return codec_fail(&encoder->codec, "compression has not been started, or has failed");
    return take_stream(encoder, stream);
}

OPJ_BOOL opj_encode(opj_codec_t *p_codec, opj_stream_t *p_stream)
{
    file_encoder *encoder = encoder_of(p_codec);
    if (!begin_writing(encoder, p_stream))
        return OPJ_FALSE;
    const plane_set *picture = &encoder->picture;
    if (!picture->count)
        return codec_fail(&encoder->codec, "the image has no samples; give its tiles to opj_write_tile()");
    while (encoder->given_tiles < tile_count(&encoder->plan.grid)) {
        const plane_set set = {rect_of_tile(&encoder->plan.grid, encoder->given_tiles), 0, picture->count,
                               copy_of_planes(picture)};
        if (!set.planes)
            return codec_out_of_memory(&encoder->codec);
        for (uint32_t c = 0; c < set.count; c++)
            set.planes[c] = plane_part(picture, c, set.area);
        if (!queue_tile(encoder, (waiting_tile){set, NULL}))
            return OPJ_FALSE;
    }
    return OPJ_TRUE;
}

/* The client's planes follow each other without regard to alignment, and are its own again after the call. */
static bool copy_tile(const codec_base *codec, waiting_tile *tile, const uint8_t *data, size_t size)
{
    const plane_set *set = &tile->set;
    if (!set->planes)
        return codec_out_of_memory(codec);
    if (!data || size != planes_shape(set, false))
        return codec_fail(codec, "the tile needs exactly %zu bytes, not %zu", planes_shape(set, false),
                          data ? size : 0);
    if (!(tile->bytes = opj_image_data_alloc(planes_shape(set, true) + 1)))
        return codec_out_of_memory(codec);
    planes_place(set, tile->bytes, true);
    for (uint32_t c = 0; c < set->count; c++) {
        const size_t plane_size = (size_t)set->planes[c].row_stride * set->planes[c].height;
        memcpy(set->planes[c].data, data, plane_size);
        data += plane_size;
    }
    return true;
}

OPJ_BOOL opj_write_tile(opj_codec_t *p_codec, OPJ_UINT32 p_tile_index, OPJ_BYTE *p_data, OPJ_UINT32 p_data_size,
                        opj_stream_t *p_stream)
{
    file_encoder *encoder = encoder_of(p_codec);
    if (!begin_writing(encoder, p_stream))
        return OPJ_FALSE;
    const file_plan *plan = &encoder->plan;
    if (p_tile_index != encoder->given_tiles || p_tile_index >= tile_count(&plan->grid))
        return codec_fail(&encoder->codec, "tile %u is out of turn: %u of %u have been given", p_tile_index,
                          encoder->given_tiles, (uint32_t)tile_count(&plan->grid));
    waiting_tile tile = {
        {rect_of_tile(&plan->grid, p_tile_index), 0, plan->components.count, copy_of_planes(&plan->components)}, NULL};
    if (copy_tile(&encoder->codec, &tile, p_data, p_data_size))
        return queue_tile(encoder, tile);
    free(tile.set.planes);
    return OPJ_FALSE;
}

OPJ_BOOL opj_end_compress(opj_codec_t *p_codec, opj_stream_t *p_stream)
{
    file_encoder *encoder = encoder_of(p_codec);
    if (!begin_writing(encoder, p_stream))
        return OPJ_FALSE;
    const uint32_t count = (uint32_t)tile_count(&encoder->plan.grid);
    if (encoder->given_tiles < count)
        return codec_fail(&encoder->codec, "only %u of the %u tiles have been given", encoder->given_tiles, count);
    /* The head may have been written last, and GDAL takes the length from the position. */
    const bool is_at_end = encoder->position == encoder->size || stream_seek(encoder->stream, encoder->size);
    drop_file(encoder);
    return is_at_end || codec_fail(&encoder->codec, "cannot seek to the end of the stream");
}
