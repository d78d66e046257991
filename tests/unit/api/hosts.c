/* What the programs around the library do: fork, and pass structs from before a field was added. */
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

void add_tests(TCase *tests)
{
    add_fixtures(tests);
    tcase_add_test(tests, a_short_image_is_freed_within_its_size);
    tcase_add_test(tests, a_forked_child_is_refused_and_may_destroy_the_context);
}
