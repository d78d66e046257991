/* Timing and reporting. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/base/machine.h"
#include "tests/bench/bench.h"

static const double seconds_a_figure = 0.06;

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("dwt-bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void *allocate(size_t size)
{
    void *memory = dwt_heap_allocate(size);
    if (!memory)
        die("out of memory");
    return memory;
}

void expect_ok(const dwt_context *context, dwt_status status)
{
    if (status != DWT_OK)
        die("%s", dwt_context_error(context));
}

dwt_context *open_context(dwt_backend backend, uint32_t threads, bool time_stages)
{
    dwt_context_options options = DWT_CONTEXT_DEFAULTS;
    options.backend = backend;
    options.threads = threads;
    options.time_stages = time_stages;
    dwt_context *context;
    const dwt_status status = dwt_context_create(&options, &context);
    expect_ok(context, status);
    return context;
}

void report(const char *name, const char *codec, const char *measure, double value)
{
    printf("%s\t%s\t%s\t%.7g\n", name, codec, measure, value);
    fflush(stdout);
}

void report_text(const char *measure, const char *text)
{
    printf("machine\t\t%s\t%s\n", measure, text);
}

static int compare_values(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median_of(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_values);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

double median_seconds(timed_call call, void *user, unsigned least)
{
    double times[MOST_CALLS];
    size_t count = 0;
    call(user);
    for (const double end = dwt_seconds() + seconds_a_figure;
         count < MOST_CALLS && (count < least || dwt_seconds() < end);) {
        const double start = dwt_seconds();
        call(user);
        times[count++] = dwt_seconds() - start;
    }
    return median_of(times, count);
}
