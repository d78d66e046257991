/*
 * dwt-bench times the public API, and checks every result that it timed. It prints one figure a line, as case, codec,
 * measure and value between tabs; run.py makes a table and JSON of them.
 */
#ifndef DWT_BENCH_BENCH_H
#define DWT_BENCH_BENCH_H

#include "dwt/dwt.h"

/* `count` pictures of one shape, one after another in host memory, interleaved and without gaps. */
typedef struct picture_set {
    dwt_image image; /* the first */
    size_t count, picture_bytes;
} picture_set;

/* Ends the program with a message. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));
void *allocate(size_t size);
void expect_ok(const dwt_context *context, dwt_status status);
dwt_context *open_context(dwt_backend backend, uint32_t threads, bool time_stages);

/* Whether --only lets this case run. */
bool is_selected(const char *name);
void report(const char *name, const char *codec, const char *measure, double value);
void report_text(const char *measure, const char *text);

enum {
    MOST_CALLS = 101
};

/* The median time of a call, after one to warm up: of at least `least` calls, and of more if they are short. */
typedef void (*timed_call)(void *user);
double median_seconds(timed_call call, void *user, unsigned least);
double median_of(double *values, size_t count);

/* One of the sets that pictures.c has a recipe for, or a file. It lasts until the program ends. */
const picture_set *pictures_named(const char *name);
void set_picture_folder(const char *folder);
void save_as_ppm(const picture_set *pictures, const char *path);

/* Between a set's picture and a decoded one; INFINITY if they are equal. */
double psnr_against(const picture_set *pictures, size_t index, const void *decoded);

typedef struct gpu_request {
    char *const *images;
    size_t image_count;
    bool with_peer, with_stages;
} gpu_request;

void bench_cpu(char *const *images, size_t image_count);
void bench_transcoding(bool has_gpu);
void bench_gpu_transforms(void);
void bench_gpu_codecs(const gpu_request *request);

#endif
