#include "tests/unit/kernels/ht/cuda_batch.h"

#include <stdlib.h>
#include <string.h>

#include "tests/simt/device_test.h"
#include "tests/support/scratch.h"

enum {
    VECTOR = 16,
    SAMPLE_ROOM = 56 * 1024, /* a block's, with gaps between its rows */
    BYTE_ROOM = DWT_HT_BLOCK_ROOM + VECTOR,
    FILLER = 0xA7,
};

static struct {
    test_block blocks[BATCH_BLOCKS];
    uint32_t count;
    size_t sample_bytes;
    _Alignas(VECTOR) uint8_t samples[BATCH_BLOCKS * SAMPLE_ROOM], bytes[BATCH_BLOCKS][BYTE_ROOM];
} batch;

void start_batch(void)
{
    batch.count = 0;
    batch.sample_bytes = 0;
}

test_block *add_block(test_random *random, const dwt_block_samples *samples)
{
    ck_assert_uint_lt(batch.count, BATCH_BLOCKS);
    const size_t size = dwt_coefficient_size(samples->type);
    const size_t offset = random_bits(random) % 3 ? 0 : random_bits(random) % 8;
    test_block *block = &batch.blocks[batch.count];
    *block = (test_block){.samples = *samples, .bytes = batch.bytes[batch.count] + random_bits(random) % VECTOR};
    block->samples.pitch = (offset + samples->width + 7) / 8 * 8;
    block->samples.coefficients = batch.samples + batch.sample_bytes + offset * size;

    const size_t room = block->samples.pitch * size * (samples->height + 1);
    ck_assert_uint_le(batch.sample_bytes + room + DWT_BLOCK_ROW_SLACK, sizeof batch.samples);
    memset(batch.samples + batch.sample_bytes, FILLER, room);
    memset(batch.bytes[batch.count], random_bits(random) % 2 ? 0xFF : FILLER, BYTE_ROOM);
    batch.sample_bytes += room;
    batch.count++;
    return block;
}

static dwt_ht_coder plain_coder(void)
{
    dwt_ht_coder coder;
    dwt_ht_coder_init(&coder, DWT_ISA_C);
    return coder;
}

void encode_on_cpu(test_block *block)
{
    const uint32_t length = plain_coder().encode(&block->samples, block->bytes, test_scratch());
    block->code = (dwt_block_code){.bytes = block->bytes, .length = length, .passes = length != 0};
    block->code.missing_planes = length ? block->samples.planes - 1 : 0;
}

static size_t sample_offset(const test_block *block)
{
    return (size_t)((const uint8_t *)block->samples.coefficients - batch.samples);
}

/* In an allocation of whole vectors that ends with them, so that memory checkers see any stray load. */
static const uint8_t *upload_code(dwt_cuda_workspace *workspace, const test_block *block)
{
    const size_t offset = (uintptr_t)block->bytes % VECTOR;
    const size_t size = DWT_MAX(DIVANDRND(offset + block->code.length, VECTOR), 1) * VECTOR;
    return (const uint8_t *)copy_to_device(workspace, block->bytes - offset, size) + offset;
}

static dwt_cuda_block_list upload_blocks(dwt_cuda_workspace *workspace, uint8_t *device_samples)
{
    static dwt_cuda_block records[BATCH_BLOCKS];
    for (uint32_t i = 0; i < batch.count; i++) {
        const test_block *block = &batch.blocks[i];
        records[i] = (dwt_cuda_block){.coefficients = device_samples + sample_offset(block),
                                      .pitch = (uint32_t)block->samples.pitch,
                                      .width = (uint16_t)block->samples.width,
                                      .height = (uint16_t)block->samples.height,
                                      .step = block->samples.step,
                                      .type = (uint8_t)block->samples.type,
                                      .planes = block->samples.planes,
                                      .style = block->samples.style,
                                      .bytes = block->code.passes ? upload_code(workspace, block) : NULL,
                                      .length = block->code.length,
                                      .refinement_length = (uint16_t)block->code.refinement_length,
                                      .passes = block->code.passes,
                                      .missing_planes = block->code.missing_planes,
                                      .roi_shift = block->samples.roi_shift};
    }
    return (dwt_cuda_block_list){records, copy_to_device(workspace, records, batch.count * sizeof *records),
                                 batch.count};
}

static void expect_same(const test_block *block, const char *what, const void *actual, const void *expected,
                        size_t size)
{
    size_t at = 0;
    while (at < size && ((const uint8_t *)actual)[at] == ((const uint8_t *)expected)[at])
        at++;
    ck_assert_msg(at == size, "block %td (%u x %u, type %d, %u planes, %u passes): %s differ at byte %zu of %zu",
                  block - batch.blocks, block->samples.width, block->samples.height, block->samples.type,
                  block->samples.planes, block->code.passes, what, at, size);
}

static void check_coded(dwt_cuda_workspace *workspace, const test_block *block, const dwt_cuda_coded *coded)
{
    static uint8_t bytes[DWT_HT_BLOCK_ROOM];
    ck_assert_uint_le(coded->length, sizeof bytes);
    ck_assert_uint_le(coded->head_length, coded->length);
    copy_from_device(workspace, bytes, coded->head, coded->head_length);
    copy_from_device(workspace, bytes + coded->head_length, coded->tail, coded->length - coded->head_length);
    expect_same(block, "the coded bytes", bytes, block->bytes, DWT_MIN(coded->length, block->code.length));
    ck_assert_uint_eq(coded->length, block->code.length);
    ck_assert_uint_eq(coded->passes, block->code.passes);
    ck_assert_uint_eq(coded->missing_planes, block->code.missing_planes);
}

void check_encoding(void)
{
    static dwt_cuda_coded coded[BATCH_BLOCKS];
    dwt_cuda_workspace *workspace = fresh_workspace();
    const dwt_cuda_block_list list =
        upload_blocks(workspace, copy_to_device(workspace, batch.samples, batch.sample_bytes));
    dwt_cuda_coded *device_coded = filled_on_device(workspace, FILLER, batch.count * sizeof *coded);
    ck_assert_queued(workspace, dwt_cuda_ht_encode(workspace, &list, device_coded));
    copy_from_device(workspace, coded, device_coded, batch.count * sizeof *coded);
    for (uint32_t i = 0; i < batch.count; i++)
        if (!batch.blocks[i].beyond_planes)
            check_coded(workspace, &batch.blocks[i], &coded[i]);
}

/* The plain coder has no such form, but its floats count half steps if the step is 2. */
static bool decode_half_steps(const test_block *block)
{
    static float floats[SAMPLE_ROOM];
    dwt_block_samples samples = block->samples;
    samples.coefficients = floats;
    samples.type = DWT_COEFFICIENT_F32;
    samples.step = 2;
    const bool valid = plain_coder().decode(&block->code, &samples, test_scratch());
    for (size_t y = 0; valid && y < samples.height; y++)
        for (size_t at = y * samples.pitch; at < y * samples.pitch + samples.width; at++)
            ((int16_t *)block->samples.coefficients)[at] = (int16_t)floats[at];
    return valid;
}

/* Returns whether the block is damaged. */
static bool decode_on_cpu(const test_block *block)
{
    const dwt_block_samples *samples = &block->samples;
    const bool in_half_steps = samples->type == DWT_COEFFICIENT_I16 && samples->step != 0;
    if (block->code.passes &&
        (in_half_steps ? decode_half_steps(block) : plain_coder().decode(&block->code, samples, test_scratch())))
        return false;
    const size_t size = dwt_coefficient_size(samples->type);
    for (uint32_t y = 0; y < samples->height; y++)
        memset((uint8_t *)samples->coefficients + y * samples->pitch * size, 0, samples->width * size);
    return block->code.passes != 0;
}

unsigned check_decoding(void)
{
    static uint8_t decoded[sizeof batch.samples], damaged[BATCH_BLOCKS];
    dwt_cuda_workspace *workspace = fresh_workspace();
    uint8_t *device_samples = filled_on_device(workspace, FILLER, batch.sample_bytes);
    uint8_t *device_damaged = filled_on_device(workspace, 0, batch.count);
    const dwt_cuda_block_list list = upload_blocks(workspace, device_samples);
    ck_assert_queued(workspace, dwt_cuda_ht_decode(workspace, &list, device_damaged));
    copy_from_device(workspace, decoded, device_samples, batch.sample_bytes);
    copy_from_device(workspace, damaged, device_damaged, batch.count);

    unsigned damaged_count = 0;
    memset(batch.samples, FILLER, batch.sample_bytes);
    for (uint32_t i = 0; i < batch.count; i++) {
        const test_block *block = &batch.blocks[i];
        const uint8_t expected = decode_on_cpu(block);
        const size_t start = sample_offset(block) / VECTOR * VECTOR;
        const size_t end = i + 1 < batch.count ? sample_offset(block + 1) / VECTOR * VECTOR : batch.sample_bytes;
        expect_same(block, "the verdicts", &damaged[i], &expected, 1);
        expect_same(block, "the samples", decoded + start, batch.samples + start, end - start);
        damaged_count += expected;
    }
    return damaged_count;
}
