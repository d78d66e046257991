/* A picture in device memory with so many tiles that several workspaces share them. */
#include "dwt/dwt.h"
#include "tests/unit/cuda/parts.h"

#ifdef DWT_SIMT
#include "tests/simt/control.h"
#endif

enum {
    SIDE = 300,
    SIZE = SIDE * SIDE, /* of noise, so that the file is long enough to be sent ahead */
    ROOM = 2 * SIZE,
    THREADS = 3,
};

typedef struct rig {
    dwt_context *context;
    dwt_image image;
    dwt_output output;
} rig;

static uint8_t noise[SIZE];

static rig open_rig(dwt_backend backend, uint32_t threads)
{
    dwt_context_options options = DWT_CONTEXT_DEFAULTS;
    options.backend = backend;
    options.threads = threads;
    rig self = {NULL, DWT_IMAGE_DEFAULTS, DWT_OUTPUT_DEFAULTS};
    ck_assert_int_eq(dwt_context_create(&options, &self.context), DWT_OK);
    self.image.width = self.image.height = SIDE;
    self.image.components = 1;
    self.image.memory = backend == DWT_BACKEND_CUDA ? DWT_MEMORY_DEVICE : DWT_MEMORY_HOST;
    self.output.capacity = ROOM;
    ck_assert_ok(self.context, dwt_allocate(self.context, self.image.memory, SIZE, &self.image.data));
    ck_assert_ok(self.context, dwt_allocate(self.context, DWT_MEMORY_HOST, ROOM, &self.output.data));
    fill_randomly(noise, SIZE, &(test_random){8});
    return self;
}

static void copy_now(void *to, const void *from)
{
    ck_assert_int_eq(cudaMemcpy(to, from, SIZE, cudaMemcpyDefault), cudaSuccess);
    ck_assert_int_eq(cudaDeviceSynchronize(), cudaSuccess);
}

static dwt_status round_trip(rig *self, double bits_per_pixel, uint8_t *decoded)
{
    static const uint8_t zeros[SIZE];
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.tile = (dwt_extent){24, 24};
    options.levels = 1;
    options.bits_per_pixel = bits_per_pixel;
    copy_now(self->image.data, noise);
    DWT_TRY(dwt_encode(self->context, &self->image, &options, &self->output));
    dwt_input input = DWT_INPUT_DEFAULTS;
    input.data = self->output.data;
    input.size = self->output.size;
    copy_now(self->image.data, zeros);
    DWT_TRY(dwt_decode(self->context, &input, NULL, &self->image));
    copy_now(decoded, self->image.data);
    return DWT_OK;
}

START_TEST(helpers_give_the_cpus_bytes_and_samples)
{
    static uint8_t expected[SIZE], decoded[SIZE];
    const double bits_per_pixel = _i ? 6.5 : 0;
    rig cpu = open_rig(DWT_BACKEND_CPU, 1), gpu = open_rig(DWT_BACKEND_CUDA, THREADS);
    ck_assert_ok(cpu.context, round_trip(&cpu, bits_per_pixel, expected));
    ck_assert_ok(gpu.context, round_trip(&gpu, bits_per_pixel, decoded));
    ck_assert_uint_eq(gpu.output.size, cpu.output.size);
    assert_same_bytes(gpu.output.data, cpu.output.data, cpu.output.size);
    assert_same_bytes(decoded, expected, SIZE);
    dwt_context_destroy(cpu.context);
    dwt_context_destroy(gpu.context);
}
END_TEST

#ifdef DWT_SIMT
static size_t allocations_of_round_trip(rig *self)
{
    static uint8_t decoded[SIZE];
    const size_t before = simt_allocations();
    ck_assert_ok(self->context, round_trip(self, 0, decoded));
    assert_same_bytes(decoded, noise, SIZE);
    return simt_allocations() - before;
}

START_TEST(each_helper_allocates_once_and_may_fail_to)
{
    static uint8_t decoded[SIZE];
    const size_t live = simt_live_allocations();
    rig alone = open_rig(DWT_BACKEND_CUDA, 1), helped = open_rig(DWT_BACKEND_CUDA, THREADS);
    simt_fail_allocation(2 + 3 * _i);
    ck_assert_int_eq(round_trip(&helped, 0, decoded), DWT_ERROR_OUT_OF_MEMORY);
    simt_fail_allocation(0);
    const size_t of_one = allocations_of_round_trip(&alone);
    ck_assert_uint_gt(allocations_of_round_trip(&helped), of_one);
    ck_assert_uint_eq(allocations_of_round_trip(&helped), 0);
    dwt_context_destroy(alone.context);
    dwt_context_destroy(helped.context);
    ck_assert_uint_eq(simt_live_allocations(), live);
}
END_TEST
#endif

void add_helper_tests(TCase *tests)
{
    tcase_add_loop_test(tests, helpers_give_the_cpus_bytes_and_samples, 0, 2);
#ifdef DWT_SIMT
    tcase_add_loop_test(tests, each_helper_allocates_once_and_may_fail_to, 0, 2);
#endif
}
