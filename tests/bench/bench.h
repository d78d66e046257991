/*
 * dwt-bench times the public API, and checks every result that it timed. It prints one figure a line, as case, codec,
 * measure, value and, for a time or a rate, spread, between tabs; run.py makes a table and JSON of them.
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
/* Prints a message, and goes on. */
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));
void *allocate(size_t size);
void expect_ok(const dwt_context *context, dwt_status status);
dwt_context *open_context(dwt_backend backend, uint32_t threads, bool time_stages);

/* Whether --only lets this case run. */
bool is_selected(const char *name);
void report(const char *name, const char *codec, const char *measure, double value);
void report_text(const char *measure, const char *text);

enum {
    LEAST_CALLS = 7,
    MOST_CALLS = 101,
};

typedef struct timing {
    double seconds; /* the median */
    double spread;  /* the interquartile range, in percent of the median */
} timing;

/* Times a call, after one to warm up: at least LEAST_CALLS and `least` times, and more often if it is short. */
typedef void (*timed_call)(void *user);
timing time_calls(timed_call call, void *user, unsigned least);
timing timing_of(double *seconds, size_t count);
void report_time(const char *name, const char *codec, const char *measure, timing time, double units_a_second);
void report_rate(const char *name, const char *codec, const char *measure, timing time, double frames_a_call);

/* One of the sets that pictures.c has a recipe for, or a file. It lasts until the program ends. */
const picture_set *pictures_named(const char *name);
void set_picture_folder(const char *folder);
void save_as_pnm(const picture_set *pictures, const char *path);

/* Between a set's picture and a decoded one; INFINITY if they are equal. */
double psnr_against(const picture_set *pictures, size_t index, const void *decoded);

typedef struct gpu_request {
    char *const *images;
    size_t image_count;
    bool times_peer; /* in the place of libdwt */
    bool with_stages;
} gpu_request;

void bench_cpu(char *const *images, size_t image_count);
void bench_transcoding(bool has_gpu);
void bench_gpu_transforms(void);
void bench_gpu_codecs(const gpu_request *request);

#endif
