/*
 * Serves batches of random windows of one large file to the GPU, as a training loop wants them. The file is opened once
 * and kept on the GPU. Each batch is queued on the program's stream, so the host never waits for the one in hand.
 *
 * Where a model would run, this copies the batch out. Standard output gets the windows as one tall PPM, and standard
 * error their corners.
 *
 *     nvcc serve_windows.c $(pkg-config --cflags --libs dwt) -o serve_windows
 *     ./serve_windows slide.jph > windows.ppm
 */
#include <cuda_runtime_api.h>
#include <dwt/dwt.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    SIDE = 64,
    WINDOW_BYTES = SIDE * SIDE * 3,
    WINDOWS = 4, /* in a batch */
    BATCH_BYTES = WINDOWS * WINDOW_BYTES,
    BATCHES = 3,
};

static void require(bool holds, const char *otherwise)
{
    if (holds)
        return;
    fprintf(stderr, "serve_windows: %s\n", otherwise);
    exit(EXIT_FAILURE);
}

#define CHECK_CUDA(call) require((call) == cudaSuccess, #call " failed")
#define CHECK_DWT(context, call) ((call) == DWT_OK ? (void)0 : require(false, dwt_context_error(context)))

static bool read_at(void *file, uint64_t offset, void *bytes, size_t size)
{
    return fseek(file, (long)offset, SEEK_SET) == 0 && fread(bytes, 1, size, file) == size;
}

/* With a copy on the GPU, nothing is read after this. */
static dwt_file *open_on_gpu(dwt_context *context, const char *path)
{
    FILE *stream = fopen(path, "rb");
    require(stream && fseek(stream, 0, SEEK_END) == 0, "cannot open the file");
    dwt_input input = DWT_INPUT_DEFAULTS;
    input.size = (uint64_t)ftell(stream);
    input.read_at = read_at;
    input.user = stream;
    dwt_file_options options = DWT_FILE_DEFAULTS;
    options.copy_to_device = true;
    dwt_file *file;
    CHECK_DWT(context, dwt_file_open(context, &input, &options, &file));
    fclose(stream);
    return file;
}

static uint32_t random_up_to(uint32_t most)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1;
    return (uint32_t)(state >> 32) % (most + 1);
}

static dwt_ticket *submit_batch(dwt_context *context, const dwt_input *input, const dwt_info *info, uint8_t *batch,
                                cudaStream_t stream)
{
    dwt_decode_options options[WINDOWS];
    dwt_image images[WINDOWS];
    dwt_decode_item items[WINDOWS];
    for (size_t i = 0; i < WINDOWS; i++) {
        const uint32_t x = random_up_to(info->width - SIDE), y = random_up_to(info->height - SIDE);
        fprintf(stderr, "%u %u\n", x, y);
        options[i] = (dwt_decode_options)DWT_DECODE_DEFAULTS;
        options[i].render = DWT_RENDER_RGB;
        options[i].region = (dwt_region){x, y, SIDE, SIDE};
        images[i] = (dwt_image)DWT_IMAGE_DEFAULTS;
        images[i].width = images[i].height = SIDE;
        images[i].components = 3;
        images[i].memory = DWT_MEMORY_DEVICE;
        images[i].data = batch + i * WINDOW_BYTES;
        items[i] = (dwt_decode_item){input, &options[i], &images[i], DWT_OK};
    }
    dwt_ticket *ticket;
    CHECK_DWT(context, dwt_decode_submit(context, items, WINDOWS, stream, &ticket));
    return ticket;
}

/* Only the ticket knows of damage in the coded bytes. */
static void settle(dwt_ticket *ticket)
{
    for (size_t i = 0; ticket && i < WINDOWS; i++) {
        dwt_result result = DWT_RESULT_DEFAULTS;
        dwt_ticket_result(ticket, i, &result);
        require(result.status == DWT_OK, result.message);
    }
    dwt_ticket_free(ticket);
}

int main(int argc, char **argv)
{
    require(argc == 2, "usage: serve_windows FILE > windows.ppm");
    dwt_context *context;
    CHECK_DWT(context, dwt_context_create(NULL, &context));
    dwt_input input = DWT_INPUT_DEFAULTS;
    input.file = open_on_gpu(context, argv[1]);
    dwt_info info = DWT_INFO_DEFAULTS;
    CHECK_DWT(context, dwt_read_info(context, &input, &info));
    require(info.width >= SIDE && info.height >= SIDE, "the picture is smaller than a window");

    cudaStream_t stream;
    void *batch, *served;
    CHECK_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK_DWT(context, dwt_allocate(context, DWT_MEMORY_DEVICE, BATCH_BYTES, &batch));
    CHECK_DWT(context, dwt_allocate(context, DWT_MEMORY_HOST, (size_t)BATCHES * BATCH_BYTES, &served));

    /* One buffer is enough: the stream keeps each batch from overwriting the last before that has been used. */
    dwt_ticket *previous = NULL;
    for (size_t i = 0; i < BATCHES; i++) {
        dwt_ticket *ticket = submit_batch(context, &input, &info, batch, stream);
        CHECK_CUDA(
            cudaMemcpyAsync((uint8_t *)served + i * BATCH_BYTES, batch, BATCH_BYTES, cudaMemcpyDeviceToHost, stream));
        settle(previous);
        previous = ticket;
    }
    settle(previous);
    CHECK_CUDA(cudaStreamSynchronize(stream));
    printf("P6\n%d %d\n255\n", SIDE, BATCHES * WINDOWS * SIDE);
    require(fwrite(served, BATCH_BYTES, BATCHES, stdout) == BATCHES && fflush(stdout) == 0, "cannot write the result");

    dwt_file_close(input.file);
    dwt_context_destroy(context);
    CHECK_CUDA(cudaStreamDestroy(stream));
    return EXIT_SUCCESS;
}
