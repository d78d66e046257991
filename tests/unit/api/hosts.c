/* What the programs around the library do: fork, cancel, share threads, and pass structs of other sizes. */
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/pictures.h"

START_TEST(a_short_image_is_freed_within_its_size)
{
    dwt_context *context = reference_target()->context;
    dwt_image image = DWT_IMAGE_DEFAULTS;
    const size_t size = image.struct_size = offsetof(dwt_image, planes);
    image.width = image.height = image.components = 1;
    memset((char *)&image + size, 0x5a, sizeof image - size);
    ck_assert_ok(context, dwt_image_allocate(context, &image));
    dwt_image_free(context, &image);
    ck_assert_ptr_null(image.data);
    for (size_t i = size; i < sizeof image; i++)
        ck_assert_int_eq(((char *)&image)[i], 0x5a);
}
END_TEST

START_TEST(a_forked_child_is_refused_and_may_destroy_the_context)
{
    target threaded = *reference_target();
    threaded.threads = 4;
    threaded.context = context_like(&threaded, NULL);
    const test_picture picture = new_picture(1024, 1024, 1, 8, false);
    const test_file file = encode_on(&threaded, &picture, NULL, 0);
    const pid_t child = fork();
    if (child == 0) {
        alarm(10);
        const bool refused = dwt_encode_check(threaded.context, NULL) == DWT_ERROR_INVALID_ARGUMENT &&
                             strstr(dwt_context_error(threaded.context), "fork");
        dwt_context_destroy(threaded.context);
        _exit(!refused);
    }
    int status;
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
    assert_same_file(encode_on(&threaded, &picture, NULL, 0), file, "the parent's");
    dwt_context_destroy(threaded.context);
}
END_TEST

START_TEST(init_functions_write_the_defaults_within_a_size)
{
    dwt_encode_options options;
    memset(&options, 0x5a, sizeof options);
    dwt_encode_options_init(&options, offsetof(dwt_encode_options, tile));
    ck_assert(options.struct_size == offsetof(dwt_encode_options, tile) && options.levels == 5 &&
              options.block.height == 64);
    ck_assert_uint_eq(options.tile.width, 0x5a5a5a5a);
    ck_assert_ok(reference_target()->context, dwt_encode_check(reference_target()->context, &options));

    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", DWT_VERSION_MAJOR, DWT_VERSION_MINOR, DWT_VERSION_PATCH);
    ck_assert_str_eq(version, dwt_version());
}
END_TEST

START_TEST(a_depth_gets_the_smallest_type_of_its_sign)
{
    for (uint32_t bits = 1; bits <= DWT_MAX_BITS; bits++)
        for (int is_signed = 0; is_signed <= 1; is_signed++) {
            const dwt_sample_type type = dwt_sample_type_for(bits, is_signed);
            const size_t held = 8 * dwt_sample_size(type);
            ck_assert(type <= DWT_SAMPLE_S32 && held >= bits && (held == 8 || held / 2 < bits));
            ck_assert_int_eq(type == DWT_SAMPLE_S8 || type == DWT_SAMPLE_S16 || type == DWT_SAMPLE_S32, is_signed);
        }
}
END_TEST

static dwt_result last_result(const dwt_context *context)
{
    dwt_result result = DWT_RESULT_DEFAULTS;
    ck_assert_int_eq(dwt_context_result(context, 0, &result), DWT_OK);
    ck_assert_str_eq(result.message, dwt_context_error(context));
    return result;
}

START_TEST(a_result_names_the_limit_and_the_byte)
{
    const test_picture picture = new_picture(300, 300, 1, 8, false);
    const test_file file = encode_on(reference_target(), &picture, NULL, 0);
    const dwt_input input = input_of(file);
    const dwt_image image = place_picture(reference_target(), &picture, 0).image;
    for (dwt_limit limit = DWT_LIMIT_PIXELS; limit <= DWT_LIMIT_MEMORY; limit++) {
        dwt_context_options options = DWT_CONTEXT_DEFAULTS;
        *(limit == DWT_LIMIT_PIXELS ? &options.max_pixels : &options.max_memory) = 20000;
        dwt_context *context = context_like(reference_target(), &options);
        ck_assert_int_eq(dwt_decode(context, &input, NULL, &image), DWT_ERROR_LIMIT);
        ck_assert(last_result(context).limit == limit && last_result(context).limit_value == 20000 &&
                  !last_result(context).has_position);
        dwt_context_destroy(context);
    }
    dwt_context *context = reference_target()->context;
    uint8_t *cod = memmem(file.bytes, file.size, "\xFF\x52", 2);
    cod[9] = 99; /* its levels */
    ck_assert_int_eq(dwt_read_info(context, &input, &(dwt_info)DWT_INFO_DEFAULTS), DWT_ERROR_CORRUPT);
    ck_assert(last_result(context).has_position && last_result(context).limit == DWT_LIMIT_NONE);
    ck_assert_uint_eq(last_result(context).position, cod - file.bytes);
}
END_TEST

typedef struct cancelling {
    dwt_context *context;
    test_file file;
} cancelling;

static bool read_and_cancel(void *user, uint64_t offset, void *bytes, size_t size)
{
    const cancelling *self = user;
    dwt_context_cancel(self->context);
    return memcpy(bytes, self->file.bytes + offset, size);
}

START_TEST(cancelling_ends_the_call_and_no_other)
{
    target where = *reference_target();
    dwt_context_options options = DWT_CONTEXT_DEFAULTS;
    options.pool = dwt_pool_create(1);
    where.context = context_like(&where, &options);
    dwt_pool_destroy(options.pool);
    const test_picture picture = new_picture(1100, 1000, 1, 8, false);
    cancelling state = {where.context, encode_on(&where, &picture, NULL, 0)};
    dwt_input inputs[3] = {input_of(state.file), DWT_INPUT_DEFAULTS, input_of(state.file)};
    inputs[1].size = state.file.size;
    inputs[1].read_at = read_and_cancel;
    inputs[1].user = &state;
    const dwt_image image = place_picture(&where, &picture, 0).image;
    dwt_decode_item items[3];
    for (size_t i = 0; i < 3; i++)
        items[i] = (dwt_decode_item){&inputs[i], NULL, &image, DWT_OK};
    ck_assert_int_eq(dwt_decode_batch(where.context, items, 3), DWT_ERROR_CANCELLED);
    ck_assert(items[0].status == DWT_OK && items[1].status == DWT_ERROR_CANCELLED &&
              items[2].status == DWT_ERROR_CANCELLED);
    dwt_context_trim(where.context);
    ck_assert_ok(where.context, dwt_decode_batch(where.context, items, 1));
    dwt_context_destroy(where.context);
}
END_TEST

void add_tests(TCase *tests)
{
    add_fixtures(tests);
    tcase_add_test(tests, init_functions_write_the_defaults_within_a_size);
    tcase_add_test(tests, a_depth_gets_the_smallest_type_of_its_sign);
    tcase_add_test(tests, a_result_names_the_limit_and_the_byte);
    tcase_add_test(tests, cancelling_ends_the_call_and_no_other);
    tcase_add_test(tests, a_short_image_is_freed_within_its_size);
    tcase_add_test(tests, a_forked_child_is_refused_and_may_destroy_the_context);
}
