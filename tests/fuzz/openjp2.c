/*
 * The decoding calls in any order, on any file. The input's last bytes choose the calls, so the inputs of the file
 * fuzzer serve here too. Beside the sanitizers' findings, a call must fail exactly if it reports an error, and a window
 * must not depend on the calls before it.
 */
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "tests/openjp2/client.h"

enum {
    CHOICES = 48,
    MOST_SAMPLES = 1 << 16,
    MOST_TILES = 256,
};

typedef struct script {
    const uint8_t *next;
    size_t left;
    test_client client;
    OPJ_CODEC_FORMAT format;
    opj_dparameters_t parameters;
    uint32_t component, component_count;
    bool is_lenient;
    int32_t left_edge, top_edge, area[4];
} script;

static uint32_t choose(script *self, uint32_t count)
{
    if (!self->left)
        return 0;
    self->left--;
    return *--self->next % count;
}

static bool is_small(opj_codec_t *codec, const opj_image_t *image)
{
    opj_codestream_info_v2_t *info = opj_get_cstr_info(codec);
    const bool has_few_tiles = info && (uint64_t)info->tw * info->th * info->nbcomps <= MOST_TILES;
    opj_destroy_cstr_info(&info);
    return has_few_tiles && image->x1 <= INT16_MAX && image->y1 <= INT16_MAX &&
           (uint64_t)(image->x1 - image->x0) * (image->y1 - image->y0) * image->numcomps <= MOST_SAMPLES;
}

static void compare_with_a_new_codec(script *self)
{
    const opj_image_t *got = self->client.image;
    test_client other = {.bytes = self->client.bytes, .size = self->client.size};
    client_start(&other, self->format);
    opj_setup_decoder(other.codec, &self->parameters);
    opj_decoder_set_strict_mode(other.codec, !self->is_lenient);
    if (!opj_read_header(other.stream, other.codec, &other.image) ||
        !opj_set_decoded_components(other.codec, self->component_count, &self->component, OPJ_FALSE) ||
        !opj_set_decode_area(other.codec, other.image, (int32_t)got->x0, (int32_t)got->y0, (int32_t)got->x1,
                             (int32_t)got->y1))
        abort();
    /* Damage may lie in bytes that only one of the two has had to read. */
    const bool is_decoded = opj_decode(other.codec, other.stream, other.image) && !other.warnings;
    if (is_decoded && other.image->numcomps != got->numcomps)
        abort();
    for (uint32_t c = 0; is_decoded && !self->client.warnings && c < got->numcomps; c++) {
        const opj_image_comp_t *a = &got->comps[c], *b = &other.image->comps[c];
        if (a->w != b->w || a->h != b->h || memcmp(a->data, b->data, sizeof(int32_t) * a->w * a->h) != 0)
            abort();
    }
    client_end(&other);
}

static bool take_tile(script *self)
{
    test_client *client = &self->client;
    uint32_t tile, size, count;
    int32_t corners[4];
    OPJ_BOOL goes_on;
    if (!opj_read_tile_header(client->codec, client->stream, &tile, &size, &corners[0], &corners[1], &corners[2],
                              &corners[3], &count, &goes_on))
        return false;
    if (!goes_on)
        return true;
    const size_t misalignment = choose(self, 2);
    uint8_t *bytes = malloc(size + misalignment);
    const bool is_done = opj_decode_tile_data(client->codec, tile, bytes + misalignment, size, client->stream);
    free(bytes);
    return is_done;
}

/* Mostly the next window to the right or below, as clients go. */
static bool move_area(script *self)
{
    int32_t *area = self->area;
    const int32_t width = area[2] - area[0], height = area[3] - area[1];
    const uint32_t way = width ? choose(self, 4) : 0;
    const int32_t x = way == 0 ? self->left_edge + (int32_t)choose(self, 24) - 1 : way == 1 ? self->left_edge : area[2];
    const int32_t y = way == 0 ? self->top_edge + (int32_t)choose(self, 24) - 1 : way == 1 ? area[3] : area[1];
    memcpy(area, (int32_t[]){x, y, x + (way ? width : (int32_t)choose(self, 16)), y + (way ? height : 5)},
           sizeof self->area);
    return opj_set_decode_area(self->client.codec, self->client.image, area[0], area[1], area[2], area[3]);
}

static void describe(opj_codec_t *codec)
{
    char text[256];
    FILE *out = fmemopen(text, sizeof text, "w");
    opj_dump_codec(codec, ~0, out);
    fclose(out);
    opj_codestream_index_t *index = opj_get_cstr_index(codec);
    opj_destroy_cstr_index(&index);
}

static bool make_a_call(script *self)
{
    test_client *client = &self->client;
    const uint32_t call = choose(self, 12);
    if (call == 0) {
        self->parameters.cp_reduce = choose(self, 3);
        self->parameters.cp_layer = choose(self, 3);
        return opj_setup_decoder(client->codec, &self->parameters);
    }
    if (call == 1) {
        const uint32_t component = choose(self, 4), count = choose(self, 2);
        if (!opj_set_decoded_components(client->codec, count, &component, OPJ_FALSE))
            return false;
        self->component = component;
        self->component_count = count;
        return true;
    }
    if (call == 2) {
        self->is_lenient = !self->is_lenient;
        describe(client->codec);
        return opj_decoder_set_strict_mode(client->codec, !self->is_lenient);
    }
    if (call <= 5)
        return take_tile(self);
    if (call >= 8 && !move_area(self))
        return false;
    if (call == 6 ? !opj_get_decoded_tile(client->codec, client->stream, client->image, choose(self, 8))
                  : !opj_decode(client->codec, client->stream, client->image))
        return false;
    compare_with_a_new_codec(self);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    script self = {bytes + size,
                   size < CHOICES ? size : CHOICES,
                   {.bytes = (uint8_t *)bytes, .size = size},
                   .format = size && bytes[0] == 0xFF ? OPJ_CODEC_J2K : OPJ_CODEC_JP2};
    test_client *client = &self.client;
    client->habit = (client_habit)choose(&self, HABITS);
    client_start(client, self.format);
    opj_set_default_decoder_parameters(&self.parameters);
    self.parameters.flags = choose(&self, 4) == 1 ? OPJ_DPARAMETERS_IGNORE_PCLR_CMAP_CDEF_FLAG : 0;
    opj_setup_decoder(client->codec, &self.parameters);
    if (opj_read_header(client->stream, client->codec, &client->image) && is_small(client->codec, client->image)) {
        self.left_edge = (int32_t)client->image->x0;
        self.top_edge = (int32_t)client->image->y0;
        while (self.left) {
            client->errors = 0;
            const bool is_done = make_a_call(&self);
            if (is_done == (client->errors > 0))
                abort();
        }
    }
    client_end(client);
    return 0;
}
