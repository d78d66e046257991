/* The bare transforms on the GPU: five levels out of place, by CUDA events, beside a copy of the same array. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels/common/portable.h"
#include "tests/bench/gpu.h"
#include "tests/support/random.h"

enum {
    CALLS = 15,
    SAMPLE_SIZE = 4,
    MOST_SAMPLES = 8192 * 8192,
};

typedef union sample {
    int32_t integer;
    float real;
} sample;

typedef struct arrays {
    dwt_context *context;
    cudaEvent_t events[CALLS + 1];
    sample *original, *returned; /* on the host */
    void *source, *bands, *target;
} arrays;

typedef dwt_status (*transform_call)(dwt_context *context, const dwt_transform *shape, const void *from, void *to);

static size_t bytes_of(const dwt_transform *shape)
{
    return (size_t)shape->width * shape->height * shape->planes * SAMPLE_SIZE;
}

static dwt_status copy_array(dwt_context *context, const dwt_transform *shape, const void *from, void *to)
{
    (void)context;
    EXPECT_CUDA(cudaMemcpyAsync(to, from, bytes_of(shape), cudaMemcpyDeviceToDevice, NULL));
    return DWT_OK;
}

static timing time_on_gpu(const arrays *work, transform_call call, const dwt_transform *shape, const void *from,
                          void *to)
{
    EXPECT_CUDA(cudaMemset(to, 0x5A, bytes_of(shape)));
    for (size_t i = 0; i <= CALLS; i++) {
        expect_ok(work->context, call(work->context, shape, from, to));
        EXPECT_CUDA(cudaEventRecord(work->events[i], NULL));
    }
    EXPECT_CUDA(cudaDeviceSynchronize());
    double times[CALLS];
    for (size_t i = 0; i < CALLS; i++) {
        float elapsed;
        EXPECT_CUDA(cudaEventElapsedTime(&elapsed, work->events[i], work->events[i + 1]));
        times[i] = elapsed / 1e3;
    }
    return timing_of(times, CALLS);
}

static void fill_source(const arrays *work, dwt_wavelet wavelet)
{
    test_random random = {1};
    for (size_t i = 0; i < MOST_SAMPLES; i++) {
        const int32_t value = (int32_t)(random_bits(&random) >> 20);
        work->original[i] = wavelet == DWT_WAVELET_53 ? (sample){.integer = value} : (sample){.real = (float)value};
    }
    EXPECT_CUDA(cudaMemcpy(work->source, work->original, (size_t)MOST_SAMPLES * SAMPLE_SIZE, cudaMemcpyHostToDevice));
}

static void check_return(const arrays *work, const dwt_transform *shape, const char *name)
{
    EXPECT_CUDA(cudaMemcpy(work->returned, work->target, bytes_of(shape), cudaMemcpyDeviceToHost));
    for (size_t i = 0; i < bytes_of(shape) / SAMPLE_SIZE; i++) {
        const sample was = work->original[i];
        const sample is = work->returned[i];
        if (shape->wavelet == DWT_WAVELET_53 ? is.integer != was.integer : !(fabsf(is.real - was.real) < 0.05f))
            die("%s: sample %zu did not come back", name, i);
    }
}

static void time_shape(const arrays *work, const dwt_transform *shape, const char *name)
{
    const timing copy = time_on_gpu(work, copy_array, shape, work->source, work->target);
    const timing forward = time_on_gpu(work, dwt_forward, shape, work->source, work->bands);
    const timing inverse = time_on_gpu(work, dwt_inverse, shape, work->bands, work->target);
    check_return(work, shape, name);
    report_time(name, "libdwt", "forward ms", forward, 1e3);
    report_time(name, "libdwt", "inverse ms", inverse, 1e3);
    report_time(name, "device copy", "forward ms", copy, 1e3);
    report_time(name, "device copy", "inverse ms", copy, 1e3);
}

static void open_arrays(arrays *work)
{
    const size_t bytes = (size_t)MOST_SAMPLES * SAMPLE_SIZE;
    dwt_context *context = work->context = open_context(DWT_BACKEND_CUDA, 1, false);
    for (size_t i = 0; i <= CALLS; i++)
        EXPECT_CUDA(cudaEventCreate(&work->events[i]));
    expect_ok(context, dwt_allocate(context, DWT_MEMORY_HOST, bytes, (void **)&work->original));
    expect_ok(context, dwt_allocate(context, DWT_MEMORY_HOST, bytes, (void **)&work->returned));
    expect_ok(context, dwt_allocate(context, DWT_MEMORY_DEVICE, bytes, &work->source));
    expect_ok(context, dwt_allocate(context, DWT_MEMORY_DEVICE, bytes, &work->bands));
    expect_ok(context, dwt_allocate(context, DWT_MEMORY_DEVICE, bytes, &work->target));
}

void bench_gpu_transforms(void)
{
    static const struct {
        uint32_t side, planes;
    } shapes[] = {{8192, 1}, {8191, 1}, {512, 256}};
    arrays work = {0};
    for (dwt_wavelet wavelet = DWT_WAVELET_53; wavelet <= DWT_WAVELET_97; wavelet++) {
        bool filled = false;
        for (size_t i = 0; i < DWT_COUNT(shapes); i++) {
            dwt_transform shape = DWT_TRANSFORM_DEFAULTS;
            shape.wavelet = wavelet;
            shape.width = shape.height = shapes[i].side;
            shape.planes = shapes[i].planes;
            shape.memory = DWT_MEMORY_DEVICE;
            char name[64];
            snprintf(name, sizeof name, "transform %s %ux%ux%u", wavelet == DWT_WAVELET_53 ? "5/3" : "9/7", shape.width,
                     shape.height, shape.planes);
            if (!is_selected(name))
                continue;
            if (!work.context)
                open_arrays(&work);
            if (!filled)
                fill_source(&work, wavelet);
            filled = true;
            time_shape(&work, &shape, name);
        }
    }
    for (size_t i = 0; work.context && i <= CALLS; i++)
        EXPECT_CUDA(cudaEventDestroy(work.events[i]));
    dwt_context_destroy(work.context);
}
