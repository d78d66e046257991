/* Decodes that are submitted: their order on the caller's stream, their faults, and what may go while they run. */
#include <string.h>

#include "kernels/common/portable.h"
#include "tests/support/pictures.h"

#ifdef TEST_CUDA
#include <cuda_runtime_api.h>
#endif
#ifdef DWT_SIMT
#include "tests/simt/control.h"
#endif

enum {
    ITEMS = 9,
    SIDE = 48,
    PICTURE_BYTES = SIDE * SIDE * 3,
    BAD_HEADER = 2,
    BAD_BLOCK = 5,
    BAD_BLOCK_FORGIVEN = 6,
};

typedef struct batch {
    test_file files[ITEMS];
    dwt_input inputs[ITEMS];
    dwt_decode_options options[ITEMS];
    dwt_image images[ITEMS];
    dwt_decode_item items[ITEMS];
    uint8_t expected[ITEMS][PICTURE_BYTES];
    uint8_t *pixels; /* in the target's memory */
} batch;

/* Both coders, some grey so that they are rendered, and with `has_faults` three that are damaged. */
static batch *make_batch(const target *where, uint64_t seed, bool has_faults)
{
    batch *self = scratch(1, sizeof *self);
    test_random random = {seed};
    self->pixels = copy_to_target(where, self->expected, sizeof self->expected);
    for (size_t i = 0; i < ITEMS; i++) {
        const test_picture picture = new_picture(SIDE, SIDE, i % 4 ? 3 : 1, 8, false);
        fill_picture(&picture, CONTENT_PHOTO, &random);
        dwt_encode_options coding = DWT_ENCODE_DEFAULTS;
        coding.coder = i % 3 == 1 ? DWT_CODER_CLASSIC : DWT_CODER_HT;
        const test_file file = self->files[i] = encode_on(reference_target(), &picture, &coding, 0);
        if (has_faults && i == BAD_HEADER)
            file.bytes[1] = file.bytes[5] = 1;
        if (has_faults && (i == BAD_BLOCK || i == BAD_BLOCK_FORGIVEN))
            memset(file.bytes + file.size - 4, 0xFE, 2); /* the last block's Scup */
        self->inputs[i] = input_of(file);
        self->options[i] = (dwt_decode_options)DWT_DECODE_DEFAULTS;
        self->options[i].render = DWT_RENDER_RGB;
        self->options[i].partial = i == BAD_BLOCK_FORGIVEN;
        dwt_image *image = &self->images[i];
        *image = (dwt_image)DWT_IMAGE_DEFAULTS;
        image->width = image->height = SIDE;
        image->components = 3;
        image->data = self->expected[i];
        dwt_decode(reference_target()->context, &self->inputs[i], &self->options[i], image);
        image->memory = where->memory;
        image->data = self->pixels + i * PICTURE_BYTES;
        self->items[i] = (dwt_decode_item){&self->inputs[i], &self->options[i], image, DWT_OK};
    }
    return self;
}

static void assert_pixels(const target *where, const batch *self, bool has_faults)
{
    uint8_t(*got)[PICTURE_BYTES] = scratch(ITEMS, PICTURE_BYTES);
    copy_from_target(where, got, self->pixels, sizeof self->expected);
    for (size_t i = 0; i < ITEMS; i++)
        if (!has_faults || (i != BAD_HEADER && i != BAD_BLOCK))
            ck_assert_msg(memcmp(got[i], self->expected[i], PICTURE_BYTES) == 0, "item %zu differs", i);
}

static dwt_result result_of(dwt_ticket *ticket, size_t index)
{
    dwt_result result = DWT_RESULT_DEFAULTS;
    ck_assert_int_eq(dwt_ticket_result(ticket, index, &result), DWT_OK);
    return result;
}

START_TEST(a_damaged_item_spoils_neither_batch_nor_ticket)
{
    const target *where = target_at(_i);
    batch *self = make_batch(where, 1, true);
    dwt_ticket *ticket;
    ck_assert_int_eq(dwt_decode_submit(where->context, self->items, ITEMS, NULL, &ticket), DWT_ERROR_CORRUPT);
    ck_assert_int_eq(self->items[BAD_HEADER].status, DWT_ERROR_CORRUPT);
    ck_assert_str_ne(dwt_context_item_error(where->context, BAD_HEADER), "");
    ck_assert_int_eq(dwt_ticket_wait(ticket), DWT_ERROR_CORRUPT);
    ck_assert(dwt_ticket_done(ticket));
    for (size_t i = 0; i < ITEMS; i++) {
        const dwt_result result = result_of(ticket, i);
        ck_assert_int_eq(result.status, i == BAD_HEADER || i == BAD_BLOCK ? DWT_ERROR_CORRUPT : DWT_OK);
        ck_assert_int_eq(*result.message != '\0', result.status != DWT_OK);
        ck_assert_uint_eq(result.damaged_blocks, i == BAD_BLOCK || i == BAD_BLOCK_FORGIVEN);
    }
    ck_assert_ptr_nonnull(strstr(result_of(ticket, BAD_BLOCK).message, "damaged"));
    assert_pixels(where, self, true);
    dwt_ticket_free(ticket);
}
END_TEST

static void count_blank_warnings(void *user, dwt_message_level level, const char *message)
{
    *(int *)user += level == DWT_MESSAGE_WARNING && strstr(message, "left blank");
}

static dwt_context *counting_context(const target *where, uint32_t threads, int *warnings)
{
    dwt_context_options options = DWT_CONTEXT_DEFAULTS;
    options.backend = where->backend;
    options.threads = threads;
    options.on_message = count_blank_warnings;
    options.user = warnings;
    dwt_context *context;
    ck_assert_int_eq(dwt_context_create(&options, &context), DWT_OK);
    return context;
}

/* With the bad header replaced, so that the first fault is one that only the block decoder finds. */
static void assert_late_faults_are_told(dwt_context *context, const target *where, batch *self, const int *warnings)
{
    self->items[BAD_HEADER] = self->items[0];
    ck_assert_int_eq(dwt_decode_batch(context, self->items + 1, ITEMS - 1), DWT_ERROR_CORRUPT);
    ck_assert_ptr_nonnull(strstr(dwt_context_error(context), "is damaged"));
    for (size_t i = 1; i < ITEMS; i++) {
        dwt_result result = DWT_RESULT_DEFAULTS;
        ck_assert_int_eq(dwt_context_result(context, i - 1, &result), DWT_OK);
        ck_assert_int_eq(self->items[i].status, i == BAD_BLOCK ? DWT_ERROR_CORRUPT : DWT_OK);
        ck_assert_int_eq(result.status, self->items[i].status);
        ck_assert_uint_eq(result.damaged_blocks, i == BAD_BLOCK || i == BAD_BLOCK_FORGIVEN);
    }
    ck_assert_int_eq(*warnings, 1);
    assert_pixels(where, self, true);
}

START_TEST(a_batch_that_waits_tells_of_damaged_blocks_itself)
{
    const target *where = target_at(_i);
    int warnings = 0;
    dwt_context *context = counting_context(where, 2, &warnings);
    batch *self = make_batch(where, 1, true);
    ck_assert_int_eq(dwt_decode_batch(context, self->items, ITEMS), DWT_ERROR_CORRUPT);
    ck_assert_str_eq(dwt_context_error(context), dwt_context_item_error(context, BAD_HEADER));
    warnings = 0;
    assert_late_faults_are_told(context, where, make_batch(where, 1, true), &warnings);
    dwt_context_destroy(context);
}
END_TEST

#ifdef DWT_SIMT
START_TEST(what_runs_out_of_memory_is_tried_again_and_counted_once)
{
    const target *where = target_at(0);
    for (size_t nth = 0, needed = 0; nth <= needed; nth++) {
        batch *self = make_batch(where, 1, true);
        int warnings = 0;
        dwt_context *context = counting_context(where, 1, &warnings);
        const size_t before = simt_allocations();
        simt_fail_allocation(nth);
        assert_late_faults_are_told(context, where, self, &warnings);
        simt_fail_allocation(0);
        needed = nth ? needed : simt_allocations() - before;
        ck_assert_uint_ge(needed, 3);
        dwt_context_destroy(context);
    }
}
END_TEST
#endif

/* Their bytes and structs are wiped as soon as each is submitted, and a call that waits comes in between. */
START_TEST(several_tickets_are_in_flight_at_once)
{
    const target *where = target_at(_i);
    batch *batches[4];
    dwt_ticket *tickets[DWT_COUNT(batches)] = {NULL};
    for (size_t b = 0; b < DWT_COUNT(batches); b++)
        batches[b] = make_batch(where, b, false);
    for (size_t b = 0; b < DWT_COUNT(batches); b++) {
        batch *self = batches[b];
        ck_assert_ok(where->context, b == 2 ? dwt_decode_batch(where->context, self->items, ITEMS)
                                            : dwt_decode_submit(where->context, self->items, ITEMS, NULL, &tickets[b]));
        for (size_t i = 0; i < ITEMS; i++)
            memset(self->files[i].bytes, 0, self->files[i].size);
        memset(self, 0, offsetof(batch, expected));
    }
    for (size_t b = DWT_COUNT(batches); b-- > 0;) {
        while (!dwt_ticket_done(tickets[b]))
            continue;
        assert_pixels(where, batches[b], false);
        dwt_ticket_free(tickets[b]);
    }
}
END_TEST

START_TEST(contexts_and_files_may_go_with_work_in_flight)
{
    const target *where = target_at(_i);
    batch *self = make_batch(where, 1, false);
    dwt_context *context = context_like(where, NULL);
    dwt_file_options options = DWT_FILE_DEFAULTS;
    options.copy_to_device = where->backend == DWT_BACKEND_CUDA;
    for (size_t i = 0; i < ITEMS; i++) {
        const dwt_input bytes = self->inputs[i];
        ck_assert_ok(context, dwt_file_open(context, &bytes, &options, &self->inputs[i].file));
    }
    dwt_ticket *tickets[2];
    ck_assert_ok(context, dwt_decode_submit(context, self->items, 4, NULL, &tickets[0]));
    dwt_context_trim(context);
    ck_assert_ok(context, dwt_decode_submit(context, self->items + 4, ITEMS - 4, NULL, &tickets[1]));
    for (size_t i = 0; i < ITEMS; i++)
        dwt_file_close(self->inputs[i].file);
    dwt_context_cancel(context);
    dwt_context_destroy(context);
    ck_assert_int_eq(dwt_ticket_wait(tickets[1]), DWT_OK);
    dwt_ticket_free(tickets[0]);
    dwt_ticket_free(tickets[1]);
    assert_pixels(where, self, false);
}
END_TEST

#ifdef TEST_CUDA
/* The stand-in runs a stream only when something waits for it, so a missing order shows as wrong pixels. */
START_TEST(the_callers_stream_orders_the_pixels)
{
    const target *where = target_at(0);
    batch *self = make_batch(where, 1, false);
    uint8_t *seen = copy_to_target(where, scratch(1, sizeof self->expected), sizeof self->expected);
    cudaStream_t stream;
    ck_assert_int_eq(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    for (int round = 0; round < 2; round++) {
        dwt_ticket *ticket;
        ck_assert_int_eq(cudaMemsetAsync(self->pixels, 0x5A, sizeof self->expected, stream), cudaSuccess);
        ck_assert_ok(where->context, dwt_decode_submit(where->context, self->items, ITEMS, stream, &ticket));
#ifdef DWT_SIMT
        ck_assert(!dwt_ticket_done(ticket));
#endif
        if (round == 0)
            ck_assert_int_eq(dwt_ticket_wait(ticket), DWT_OK);
        ck_assert_int_eq(cudaMemcpyAsync(seen, self->pixels, sizeof self->expected, cudaMemcpyDefault, stream),
                         cudaSuccess);
        ck_assert_int_eq(cudaStreamSynchronize(stream), cudaSuccess);
        batch *copy = memcpy(scratch(1, sizeof *copy), self, sizeof *copy);
        copy->pixels = seen;
        assert_pixels(where, copy, false);
        dwt_ticket_free(ticket);
    }
    ck_assert_int_eq(cudaStreamDestroy(stream), cudaSuccess);
}
END_TEST
#endif

void add_tests(TCase *tests)
{
    add_fixtures(tests);
    add_target_test(tests, a_damaged_item_spoils_neither_batch_nor_ticket);
    add_target_test(tests, a_batch_that_waits_tells_of_damaged_blocks_itself);
#ifdef DWT_SIMT
    tcase_add_test(tests, what_runs_out_of_memory_is_tried_again_and_counted_once);
#endif
    add_target_test(tests, several_tickets_are_in_flight_at_once);
    add_target_test(tests, contexts_and_files_may_go_with_work_in_flight);
#ifdef TEST_CUDA
    tcase_add_test(tests, the_callers_stream_orders_the_pixels);
#endif
}
