/* Tests that need no GPU run on a thread with musl's stack, so that each checks that the library fits in one. */
#include <pthread.h>
#include <stdlib.h>

#include "tests/support/runner.h"

enum {
#ifdef DWT_SANITIZED
    STACK_BYTES = 8 << 20,
#else
    STACK_BYTES = 128 << 10,
#endif
    GUARD_BYTES = 1 << 20, /* so that a large frame cannot step over it */
};

static int status = EXIT_FAILURE;

static void *run(void *program)
{
    status = run_tests(program);
    return NULL;
}

int main(int argc, char **argv)
{
    (void)argc;
    pthread_attr_t small;
    pthread_t thread;
    if (pthread_attr_init(&small) || pthread_attr_setstacksize(&small, STACK_BYTES) ||
        pthread_attr_setguardsize(&small, GUARD_BYTES) || pthread_create(&thread, &small, run, argv[0]))
        return EXIT_FAILURE;
    pthread_join(thread, NULL);
    pthread_attr_destroy(&small);
    return status;
}
