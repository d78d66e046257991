/* Statuses, devices, and the context that every call runs in. */
#ifndef DWT_CONTEXT_H
#define DWT_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#define DWT_API __attribute__((visibility("default")))
#else
#define DWT_API
#endif

/* Of these headers. dwt_version() gives that of the library that is running. */
#define DWT_VERSION_MAJOR 1
#define DWT_VERSION_MINOR 1
#define DWT_VERSION_PATCH 0

typedef enum dwt_status {
    DWT_OK = 0,
    DWT_ERROR_INVALID_ARGUMENT = 1, /* the call is wrong, whatever the file holds */
    DWT_ERROR_CORRUPT = 2,          /* not JPEG 2000, or damaged */
    DWT_ERROR_TRUNCATED = 3,        /* the input ends early */
    DWT_ERROR_UNSUPPORTED = 4,      /* valid, but uses a feature that the message names */
    DWT_ERROR_LIMIT = 5,            /* past max_pixels or max_memory */
    DWT_ERROR_OUT_OF_MEMORY = 6,    /* on the host or on the device */
    DWT_ERROR_OUTPUT_TOO_SMALL = 7,
    DWT_ERROR_SAMPLE_RANGE = 8, /* a sample does not fit the image's stated depth */
    DWT_ERROR_IO = 9,           /* a callback reported failure */
    DWT_ERROR_NO_DEVICE = 10,   /* CUDA was asked for and cannot be used */
    DWT_ERROR_DEVICE = 11,      /* a CUDA call or kernel failed */
    DWT_ERROR_TARGET = 12,      /* no file is that small; the message gives the least size */
    DWT_ERROR_NO_DATA = 13,     /* the no-data value would be blended with data */
    DWT_ERROR_CANCELLED = 14,   /* by dwt_context_cancel() */
} dwt_status;

typedef enum dwt_backend {
    DWT_BACKEND_AUTO = 0, /* whichever finishes first, counting the time that CUDA needs to start */
    DWT_BACKEND_CPU = 1,
    DWT_BACKEND_CUDA = 2, /* never falls back */
} dwt_backend;

typedef enum dwt_memory {
    DWT_MEMORY_HOST = 0,
    DWT_MEMORY_DEVICE = 1, /* of the context's GPU */
} dwt_memory;

typedef enum dwt_message_level {
    DWT_MESSAGE_ERROR = 0,
    DWT_MESSAGE_WARNING = 1,
    DWT_MESSAGE_VERBOSE = 2,
} dwt_message_level;

typedef enum dwt_stage {
    DWT_STAGE_FORMAT = 0, /* boxes, markers and packet headers */
    DWT_STAGE_UPLOAD = 1,
    DWT_STAGE_WAVELET = 2, /* with level shift and colour */
    DWT_STAGE_BLOCKS = 3,  /* with quantising */
    DWT_STAGE_DOWNLOAD = 4,
} dwt_stage;

/* Callbacks may run on the library's threads, but never two at once. They must not call into their own context. */
typedef void (*dwt_message_callback)(void *user, dwt_message_level level, const char *message);
/* `fraction` is how much of the picture in hand is done, from 0 to 1. Batches do not report it. */
typedef void (*dwt_progress_callback)(void *user, double fraction);

/* Threads that several contexts can share, so that together they start no more than there are cores. */
typedef struct dwt_pool dwt_pool;

typedef struct dwt_context_options {
    size_t struct_size;
    dwt_backend backend;
    uint32_t device;           /* CUDA's number for the GPU */
    uint32_t threads;          /* 0: the cores that this process may use, by its affinity and its cgroup */
    bool time_stages;          /* for dwt_context_stage_seconds(); costs a little speed */
    uint64_t max_pixels;       /* of one picture; 0: 2^34 */
    uint64_t max_memory;       /* working memory in bytes, on the host and on the GPU each; 0: all that is allowed */
    uint64_t expected_samples; /* the work to come over all calls, if known: tells AUTO whether CUDA will pay */
    dwt_message_callback on_message;
    dwt_progress_callback on_progress;
    void *user;     /* passed to both callbacks */
    dwt_pool *pool; /* NULL: threads of its own. Otherwise `threads` is not read. */
} dwt_context_options;

// clang-format off
#define DWT_CONTEXT_DEFAULTS {sizeof(dwt_context_options), DWT_BACKEND_AUTO, 0, 0, false, 0, 0, 0, NULL, NULL, NULL, NULL}
// clang-format on

typedef struct dwt_device_info {
    size_t struct_size;
    char name[256];      /* for the CPU, with the instruction set in use */
    uint64_t memory;     /* bytes */
    uint32_t processors; /* usable cores, or multiprocessors */
    uint32_t capability; /* 90 for CUDA compute capability 9.0; 0 for the CPU */
} dwt_device_info;

// clang-format off
#define DWT_DEVICE_INFO_DEFAULTS {sizeof(dwt_device_info), {0}, 0, 0, 0}
// clang-format on

typedef enum dwt_limit {
    DWT_LIMIT_NONE = 0, /* or one that no option raises */
    DWT_LIMIT_PIXELS = 1,
    DWT_LIMIT_MEMORY = 2,
} dwt_limit;

/* How a call, or one item of a batch, went. */
typedef struct dwt_result {
    size_t struct_size;
    dwt_status status;
    dwt_limit limit;      /* with DWT_ERROR_LIMIT: max_pixels or max_memory, */
    uint64_t limit_value; /* and what it was */
    const char *message;  /* "" for success */
    bool has_position;    /* the failure was found at a byte of the input, */
    uint64_t position;    /* which is this one */
    /* What a decode that succeeded had to do without. Only a partial one passes over damage. */
    uint64_t damaged_blocks;
    bool lacks_data; /* tiles, packets or last layers were missing or damaged */
} dwt_result;

// clang-format off
#define DWT_RESULT_DEFAULTS {sizeof(dwt_result), DWT_OK, DWT_LIMIT_NONE, 0, "", false, 0, 0, false}
// clang-format on

/*
 * Owns threads, streams and scratch memory. One thread uses a context at a time. The child of a fork() may
 * destroy its parent's, which does nothing; any call that has a status fails there.
 */
typedef struct dwt_context dwt_context;

/* "major.minor.patch" of the library that is running. */
DWT_API const char *dwt_version(void);

/* A few words for any status. The strings are static. */
DWT_API const char *dwt_status_name(dwt_status status);

/*
 * NULL options mean the defaults. So that the reason for a failure can be read with dwt_context_error(), *context is
 * set then too (to NULL if memory ran out), and must be destroyed either way.
 */
DWT_API dwt_status dwt_context_create(const dwt_context_options *options, dwt_context **context);

/* Accepts NULL. */
DWT_API void dwt_context_destroy(dwt_context *context);

/* Why the last call failed, or "" if it did not. Valid until the next call on the context. Accepts NULL. */
DWT_API const char *dwt_context_error(const dwt_context *context);

/* The same for one item of the last batch. */
DWT_API const char *dwt_context_item_error(const dwt_context *context, size_t index);

/* All that is known of one item of the last batch; 0 after any other call. The message is valid as those above. */
DWT_API dwt_status dwt_context_result(const dwt_context *context, size_t index, dwt_result *result);

/*
 * From any thread, or a signal handler: makes the call that is running end soon. Items that are not done get
 * DWT_ERROR_CANCELLED, and their outputs hold nothing of use. It has no effect on a later call. Accepts NULL.
 */
DWT_API void dwt_context_cancel(dwt_context *context);

/* Gives back the scratch memory and streams that the context keeps between calls. What dwt_allocate() gave stays. */
DWT_API void dwt_context_trim(dwt_context *context);

/* `threads` counts one caller's own; 0 is as in dwt_context_options. NULL if memory runs out. */
DWT_API dwt_pool *dwt_pool_create(uint32_t threads);

/* Its threads end once no context has it. Accepts NULL. */
DWT_API void dwt_pool_destroy(dwt_pool *pool);

/*
 * The cudaStream_t that later calls are ordered after; NULL, the initial value, is CUDA's default stream.
 * Codec calls wait for it and return with their outputs final. Transforms in device memory are queued on it.
 */
DWT_API void dwt_context_set_stream(dwt_context *context, void *stream);

/* The back end that ran the last encode, decode or transform: never DWT_BACKEND_AUTO. */
DWT_API dwt_backend dwt_context_backend(const dwt_context *context);

/* What the last call spent on a stage, summed over the streams of a batch. 0 without time_stages. */
DWT_API double dwt_context_stage_seconds(const dwt_context *context, dwt_stage stage);

/* How many devices a back end has. If CUDA has none: DWT_ERROR_NO_DEVICE, with the reason as the context's error. */
DWT_API dwt_status dwt_count_devices(dwt_context *context, dwt_backend backend, uint32_t *count);

DWT_API dwt_status dwt_describe_device(dwt_context *context, dwt_backend backend, uint32_t index,
                                       dwt_device_info *info);

/*
 * Memory for pixels or coded bytes. Host memory is pinned if the context is using a GPU and the system allows it, which
 * makes transfers several times faster; any other memory works too. The context frees what is left of it when
 * destroyed.
 */
DWT_API dwt_status dwt_allocate(dwt_context *context, dwt_memory memory, size_t size, void **pointer);

/* Frees what dwt_allocate() gave on this context. Accepts a NULL pointer. */
DWT_API void dwt_free(dwt_context *context, void *pointer);

#ifdef __cplusplus
}
#endif

#endif
