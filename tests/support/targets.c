#include "tests/support/targets.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/common/portable.h"

#ifdef TEST_CUDA
#include <cuda_runtime_api.h>
#endif

static target targets[] = {
#ifdef TEST_CUDA
    {"CUDA, device memory", DWT_BACKEND_CUDA, DWT_MEMORY_DEVICE, 3, NULL, NULL},
    {"CUDA, host memory", DWT_BACKEND_CUDA, DWT_MEMORY_HOST, 1, NULL, NULL},
#else
    {"best instructions, 5 threads", DWT_BACKEND_CPU, DWT_MEMORY_HOST, 5, NULL, NULL},
    {"AVX2 at most", DWT_BACKEND_CPU, DWT_MEMORY_HOST, 1, "avx2", NULL},
    {"portable vectors", DWT_BACKEND_CPU, DWT_MEMORY_HOST, 2, "portable", NULL},
#endif
};
static target reference = {"plain C", DWT_BACKEND_CPU, DWT_MEMORY_HOST, 1, "c", NULL};

const int target_count = DWT_COUNT(targets);
#ifdef TEST_CUDA
const dwt_backend target_backend = DWT_BACKEND_CUDA;
#else
const dwt_backend target_backend = DWT_BACKEND_CPU;
#endif

dwt_context *context_like(const target *where, const dwt_context_options *options)
{
    dwt_context_options chosen = options ? *options : (dwt_context_options)DWT_CONTEXT_DEFAULTS;
    chosen.backend = where->backend;
    chosen.threads = chosen.threads ? chosen.threads : where->threads;
    dwt_context *context;
    const dwt_status status = dwt_context_create(&chosen, &context);
    ck_assert_ok(context, status);
    return context;
}

/* A context reads DWT_ISA when it first works. */
static target *started(target *where)
{
    if (where->context)
        return where;
    if (where->isa)
        setenv("DWT_ISA", where->isa, true);
    where->context = context_like(where, NULL);
    dwt_transform one = DWT_TRANSFORM_DEFAULTS;
    int32_t sample = 0;
    one.width = one.height = 1;
    ck_assert_ok(where->context, dwt_forward(where->context, &one, &sample, &sample));
    unsetenv("DWT_ISA");
    return where;
}

target *target_at(int index)
{
    return started(&targets[index]);
}

target *reference_target(void)
{
    return started(&reference);
}

void assert_failure(const dwt_context *context, dwt_status got, dwt_status expected, const char *words)
{
    const char *message = dwt_context_error(context);
    ck_assert_msg(got == expected && strstr(message, words), "expected %s with \"%s\", got %s: %s",
                  dwt_status_name(expected), words, dwt_status_name(got), message);
}

static void copy_bytes(const target *where, void *to, const void *from, size_t size)
{
    if (where->memory == DWT_MEMORY_HOST) {
        memcpy(to, from, size);
        return;
    }
#ifdef TEST_CUDA
    ck_assert_int_eq(cudaMemcpy(to, from, size, cudaMemcpyDefault), cudaSuccess);
#endif
}

void *copy_to_target(const target *where, const void *host, size_t size)
{
    void *copy;
    ck_assert_ok(where->context, dwt_allocate(where->context, where->memory, size, &copy));
    copy_bytes(where, copy, host, size);
    return copy;
}

void copy_from_target(const target *where, void *host, const void *copy, size_t size)
{
    copy_bytes(where, host, copy, size);
}

typedef union scratch_header {
    union scratch_header *next;
    max_align_t alignment;
} scratch_header;

static scratch_header *taken;

void *scratch(size_t count, size_t size)
{
    scratch_header *header = calloc(1, sizeof *header + count * size);
    if (!header)
        abort();
    header->next = taken;
    taken = header;
    return header + 1;
}

void forget_scratch(void)
{
    while (taken) {
        scratch_header *next = taken->next;
        free(taken);
        taken = next;
    }
}

static void close_contexts(void)
{
    for (int i = 0; i < target_count; i++)
        dwt_context_destroy(targets[i].context);
    dwt_context_destroy(reference.context);
}

void add_fixtures(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, forget_scratch);
    tcase_add_unchecked_fixture(tests, NULL, close_contexts);
}
