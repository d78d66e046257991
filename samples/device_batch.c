/*
 * Decodes the top left corners of many files into one array in device memory, in order with the caller's own stream.
 * The array is written to standard output, as a PPM with one corner below the other.
 *
 *     nvcc device_batch.c $(pkg-config --cflags --libs dwt) -o device_batch
 *     ./device_batch a.jph b.jp2 c.j2k > corners.ppm
 */
#include <cuda_runtime_api.h>
#include <dwt/dwt.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    SIDE = 32,
    CORNER_BYTES = SIDE * SIDE * 3,
    MOST_FILES = 1024,
};

static void require(bool holds, const char *otherwise)
{
    if (holds)
        return;
    fprintf(stderr, "device_batch: %s\n", otherwise);
    exit(EXIT_FAILURE);
}

static void check_cuda(cudaError_t error)
{
    require(error == cudaSuccess, cudaGetErrorString(error));
}

static void check_dwt(const dwt_context *context, dwt_status status)
{
    require(status == DWT_OK, dwt_context_error(context));
}

/* dwt_allocate() gives pinned memory, which crosses the bus fastest. */
static dwt_input load(dwt_context *context, const char *path)
{
    FILE *file = fopen(path, "rb");
    require(file && fseek(file, 0, SEEK_END) == 0, "cannot open a file");
    dwt_input input = DWT_INPUT_DEFAULTS;
    input.size = (uint64_t)ftell(file);
    void *bytes;
    check_dwt(context, dwt_allocate(context, DWT_MEMORY_HOST, input.size, &bytes));
    require(fseek(file, 0, SEEK_SET) == 0 && fread(bytes, 1, input.size, file) == input.size, "cannot read a file");
    fclose(file);
    input.data = bytes;
    return input;
}

static void decode_corners(dwt_context *context, char **paths, size_t count, uint8_t *corners)
{
    static dwt_input inputs[MOST_FILES];
    static dwt_image images[MOST_FILES];
    static dwt_decode_item items[MOST_FILES];
    dwt_decode_options options = DWT_DECODE_DEFAULTS;
    options.render = DWT_RENDER_RGB;
    options.region = (dwt_region){0, 0, SIDE, SIDE};
    for (size_t i = 0; i < count; i++) {
        inputs[i] = load(context, paths[i]);
        images[i] = (dwt_image)DWT_IMAGE_DEFAULTS;
        images[i].width = images[i].height = SIDE;
        images[i].components = 3;
        images[i].memory = DWT_MEMORY_DEVICE;
        images[i].data = corners + i * CORNER_BYTES;
        items[i] = (dwt_decode_item){&inputs[i], &options, &images[i], DWT_OK};
    }
    /* A bad file does not stop the others. */
    dwt_decode_batch(context, items, count);
    for (size_t i = 0; i < count; i++)
        if (items[i].status != DWT_OK)
            fprintf(stderr, "device_batch: file %zu: %s\n", i + 1, dwt_context_item_error(context, i));
}

int main(int argc, char **argv)
{
    require(argc > 1 && argc - 1 <= MOST_FILES, "usage: device_batch FILE... > corners.ppm");
    const size_t count = (size_t)argc - 1;
    dwt_context_options options = DWT_CONTEXT_DEFAULTS;
    options.backend = DWT_BACKEND_CUDA;
    dwt_context *context;
    const dwt_status created = dwt_context_create(&options, &context);
    check_dwt(context, created);

    cudaStream_t stream;
    void *corners;
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check_cuda(cudaMalloc(&corners, count * CORNER_BYTES));
    check_cuda(cudaMemsetAsync(corners, 0, count * CORNER_BYTES, stream));

    /* Decoding waits for what the stream has queued, and returns with the pixels in place. */
    dwt_context_set_stream(context, stream);
    decode_corners(context, argv + 1, count, corners);

    static uint8_t on_host[MOST_FILES * CORNER_BYTES];
    check_cuda(cudaMemcpyAsync(on_host, corners, count * CORNER_BYTES, cudaMemcpyDeviceToHost, stream));
    check_cuda(cudaStreamSynchronize(stream));
    printf("P6\n%d %zu\n255\n", SIDE, count * SIDE);
    require(fwrite(on_host, CORNER_BYTES, count, stdout) == count && fflush(stdout) == 0, "cannot write the result");

    dwt_context_destroy(context);
    check_cuda(cudaFree(corners));
    check_cuda(cudaStreamDestroy(stream));
    return EXIT_SUCCESS;
}
