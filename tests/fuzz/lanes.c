/*
 * The classic coder's lanes against the scalar coder. An input is a style and a bundle of blocks. They are decoded, and
 * whatever that gives is encoded again.
 */
#include <string.h>

#include "kernels/cpu/classic/decode_list.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/scratch.h"

/* Each field is taken into its valid range, and `length` bytes follow. */
typedef struct block_header {
    uint8_t length, width, height, type, orientation, planes, missing_planes, passes, dropped_passes;
    uint8_t segment_lengths[3]; /* repeated as needed */
} block_header;

typedef struct fuzzed_lane {
    dwt_listed_block block;
    dwt_block_samples plain; /* the scalar decoder's */
    bool is_valid, has_ended;
    uint32_t segment_lengths[UINT8_MAX];
    dwt_classic_request request;
    dwt_classic_output expected;
} fuzzed_lane;

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void *zeroed(size_t size)
{
    void *memory = calloc(DWT_MAX(size, 1), 1);
    require(memory);
    return memory;
}

static size_t size_of(const dwt_block_samples *samples)
{
    return samples->pitch * samples->height * dwt_coefficient_size(samples->type);
}

/* Most blocks are small, so that runs are quick. */
static uint32_t side_of(uint8_t field)
{
    return 1 + (field < 224 ? field % 12 : DWT_LANE_MOST_SIDE - 1 - field % 32);
}

/* False, with nothing allocated, if the block does not fit a lane. Its buffers are of the exact size. */
static bool make_lane(fuzzed_lane *lane, const block_header *header, const uint8_t *bytes, uint8_t style)
{
    dwt_block_samples samples = {
        .pitch = side_of(header->width),
        .width = side_of(header->width),
        .height = side_of(header->height),
        .type = (dwt_coefficient_type)(header->type % 3),
        .orientation = (dwt_orientation)(header->orientation % 4),
        .style = style,
    };
    samples.planes = 1 + header->planes % (samples.type == DWT_COEFFICIENT_I16 ? 15 : DWT_MAX_WRITTEN_PLANES);
    samples.step = samples.type == DWT_COEFFICIENT_F32 ? 0.37f : 0;
    for (size_t i = 0; i < DWT_COUNT(lane->segment_lengths); i++)
        lane->segment_lengths[i] = header->segment_lengths[i % sizeof header->segment_lengths];
    const dwt_block_code code = {.length = header->length,
                                 .segment_lengths = lane->segment_lengths,
                                 .passes = 1 + header->passes % 48,
                                 .missing_planes = header->missing_planes % samples.planes};
    lane->block = (dwt_listed_block){.code = code, .samples = samples};
    if (!dwt_fits_a_lane(&lane->block))
        return false;
    lane->block.code.bytes = memcpy(zeroed(code.length), bytes, code.length);
    lane->block.samples.coefficients = zeroed(size_of(&samples));
    lane->plain = samples;
    lane->plain.coefficients = zeroed(size_of(&samples) + DWT_BLOCK_ROW_SLACK);
    lane->request =
        (dwt_classic_request){.wants_lengths = header->dropped_passes & 1,
                              .wants_gains = true,
                              .dropped_passes = header->dropped_passes & 1 ? header->dropped_passes / 2 % 16 : 0,
                              .record = lane};
    return true;
}

static void check_decoder(const dwt_classic_coder *coder, const dwt_lane_build *build, fuzzed_lane *lanes,
                          unsigned count, void *room)
{
    dwt_listed_block *blocks[DWT_MOST_LANES];
    const dwt_bundle bundle = {.blocks = blocks, .build = build, .count = DWT_MIN(count, build->decoder->lanes)};
    for (unsigned i = 0; i < bundle.count; i++) {
        blocks[i] = &lanes[i].block;
        memset(blocks[i]->samples.coefficients, 0xA5, size_of(&lanes[i].plain));
    }
    dwt_decode_bundle(coder, &bundle, room, test_scratch());
    for (const fuzzed_lane *lane = lanes; lane < lanes + bundle.count; lane++) {
        require(lane->block.is_valid == lane->is_valid);
        require(!lane->is_valid ||
                !memcmp(lane->block.samples.coefficients, lane->plain.coefficients, size_of(&lane->plain)));
    }
}

static void check_output(void *user, const dwt_classic_request *request, const dwt_classic_output *output)
{
    (void)user;
    fuzzed_lane *lane = request->record;
    const dwt_classic_output *expected = &lane->expected;
    const unsigned passes = expected->passes - DWT_MIN(request->dropped_passes, expected->passes);
    require(!lane->has_ended && output->passes == passes && output->missing_planes == expected->missing_planes);
    require(output->length == (passes ? expected->lengths[passes - 1] : 0));
    require(!memcmp(output->room + 1, expected->room + 1, output->length));
    require(!memcmp(output->gains, expected->gains, passes * sizeof *output->gains));
    require(!request->wants_lengths || !memcmp(output->lengths, expected->lengths, passes * sizeof *output->lengths));
    lane->has_ended = true;
}

static void check_encoder(const dwt_lane_encoder *encoder, fuzzed_lane *lanes, unsigned count, void *room)
{
    encoder->start(room, check_output, NULL);
    for (fuzzed_lane *lane = lanes; lane < lanes + count; lane++) {
        lane->has_ended = false;
        if (!encoder->add(room, &lane->plain, &lane->request, test_scratch()))
            lane->has_ended = true;
    }
    encoder->finish(room);
    for (unsigned i = 0; i < count; i++)
        require(lanes[i].has_ended);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static fuzzed_lane lanes[DWT_MOST_LANES];
    static void *room;
    dwt_classic_coder coder;
    dwt_classic_coder_init(&coder, dwt_best_isa());
    if (!coder.wide || !size)
        return 0;
    if (!room)
        require(posix_memalign(&room, 64, DWT_MAX(coder.wide->decoder->room, coder.wide->encoder->room)) == 0);

    unsigned count = 0;
    block_header header;
    for (size_t at = 1; count < DWT_MOST_LANES && size - at >= sizeof header; at += header.length) {
        memcpy(&header, bytes + at, sizeof header);
        at += sizeof header;
        header.length = (uint8_t)DWT_MIN(header.length, size - at);
        count += make_lane(&lanes[count], &header, bytes + at, bytes[0] % 64);
    }
    for (fuzzed_lane *lane = lanes; lane < lanes + count; lane++) {
        lane->is_valid = coder.decode(&lane->block.code, &lane->plain, test_scratch());
        lane->plain.style &= DWT_STYLE_CAUSAL | DWT_STYLE_PTERM | DWT_STYLE_SEGSYM;
        lane->expected =
            (dwt_classic_output){zeroed(dwt_classic_room(&lane->plain)), .wants_lengths = true, .wants_gains = true};
        dwt_classic_encode(DWT_ISA_C, &lane->plain, &lane->expected, test_scratch());
    }
    for (unsigned i = 0; count && dwt_lane_build_at(i, dwt_best_isa()); i++) {
        const dwt_lane_build *build = dwt_lane_build_at(i, dwt_best_isa());
        check_decoder(&coder, build, lanes, count, room);
        check_encoder(build->encoder, lanes, count, room);
    }
    for (fuzzed_lane *lane = lanes; lane < lanes + count; lane++) {
        free((void *)lane->block.code.bytes);
        free(lane->block.samples.coefficients);
        free(lane->plain.coefficients);
        free(lane->expected.room);
    }
    return 0;
}
