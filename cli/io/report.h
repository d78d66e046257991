/* Where the work on one file leaves its failure, and sends its warnings. */
#ifndef DWT_CLI_IO_REPORT_H
#define DWT_CLI_IO_REPORT_H

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum {
    REPORT_SIZE = 4608 /* room for a path and a sentence */
};

/* All zeros is a valid one that drops warnings. */
typedef struct io_report {
    void (*on_warning)(void *user, const char *message);
    void *user;
    char error[REPORT_SIZE]; /* the first failure, which is the most specific */
} io_report;

void report_record(io_report *report, const char *format, ...) PRINTF_LIKE(2);
void report_warn(const io_report *report, const char *format, ...) PRINTF_LIKE(2);

/* `return report_fail(report, "...", ...)`. A macro, so that analysers see that it is false. */
#define report_fail(report, ...) (report_record((report), __VA_ARGS__), false)
#define report_no_memory(report) report_fail((report), "out of memory")
#define report_no_page(report, page, pages)                                                                            \
    report_fail((report), "has no page %u: pages count from 0, and the last is %u", (page), (pages)-1)

#endif
