/* A status for programs and a sentence for people. The first failure is kept, since it is the most specific. */
#ifndef DWT_BASE_DIAG_H
#define DWT_BASE_DIAG_H

#include "dwt/context.h"

#ifdef __cplusplus
extern "C" {
#endif

#define DWT_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum {
    DWT_MESSAGE_SIZE = 320
};

/* What a program may want to know of a failure, beside its status. All zeros says nothing. */
typedef struct dwt_cause {
    dwt_limit limit;
    bool has_position;
    uint64_t number; /* the limit's value, or the position */
} dwt_cause;

/* One thread uses a diag at a time. All zeros is a valid one that drops warnings. */
typedef struct dwt_diag {
    dwt_status status;
    dwt_message_callback on_message; /* takes warnings and verbose notes; errors wait here for the API to report */
    void *user;
    dwt_cause cause;
    char message[DWT_MESSAGE_SIZE];
} dwt_diag;

void dwt_diag_record(dwt_diag *diag, dwt_status status, const char *format, ...) DWT_PRINTF(3);
/* Comes before the record of the failure, and like it does nothing if there is an earlier one. */
void dwt_diag_blame(dwt_diag *diag, dwt_limit limit, bool has_position, uint64_t number);
void dwt_diag_note(const dwt_diag *diag, dwt_message_level level, const char *format, ...) DWT_PRINTF(3);

/* Forgets any failure, and keeps the callback. */
static inline void dwt_diag_clear(dwt_diag *diag)
{
    diag->status = DWT_OK;
    diag->cause.limit = DWT_LIMIT_NONE;
    diag->cause.has_position = false;
    diag->message[0] = '\0';
}

/* Takes over the other's failure, if it has one. */
static inline void dwt_diag_inherit(dwt_diag *diag, const dwt_diag *other)
{
    if (other->status == DWT_OK || diag->status != DWT_OK)
        return;
    diag->cause = other->cause;
    dwt_diag_record(diag, other->status, "%s", other->message);
}

/* `return dwt_fail(diag, DWT_ERROR_CORRUPT, "...", ...)`. A macro, so that analysers see which status results. */
#define dwt_fail(diag, status, ...) (dwt_diag_record((diag), (status), __VA_ARGS__), (status))
#define dwt_fail_at(diag, status, position, ...)                                                                       \
    (dwt_diag_blame((diag), DWT_LIMIT_NONE, true, (position)), dwt_fail((diag), (status), __VA_ARGS__))
#define dwt_past_limit(diag, limit, value, ...)                                                                        \
    (dwt_diag_blame((diag), (limit), false, (value)), dwt_fail((diag), DWT_ERROR_LIMIT, __VA_ARGS__))
#define dwt_invalid(diag, ...) dwt_fail((diag), DWT_ERROR_INVALID_ARGUMENT, __VA_ARGS__)
#define dwt_out_of_memory(diag) dwt_fail((diag), DWT_ERROR_OUT_OF_MEMORY, "out of memory")
#define dwt_warn(diag, ...) dwt_diag_note((diag), DWT_MESSAGE_WARNING, __VA_ARGS__)
#define dwt_verbose(diag, ...) dwt_diag_note((diag), DWT_MESSAGE_VERBOSE, __VA_ARGS__)

/* Returns a failure to the caller. Memory belongs to arenas and workspaces, so there is nothing to undo. */
#define DWT_TRY(call)                                                                                                  \
    do {                                                                                                               \
        const dwt_status status_ = (call);                                                                             \
        if (status_ != DWT_OK)                                                                                         \
            return status_;                                                                                            \
    } while (0)

#ifdef __cplusplus
}
#endif

#endif
