/* Timing and reporting. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/base/machine.h"
#include "tests/bench/bench.h"

static const double seconds_a_figure = 0.06;

__attribute__((format(printf, 1, 0))) static void print_message(const char *format, va_list arguments)
{
    fputs("dwt-bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

void note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
}

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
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

static void report_with_spread(const char *name, const char *codec, const char *measure, double value, double spread)
{
    printf("%s\t%s\t%s\t%.7g\t%.1f\n", name, codec, measure, value, spread);
    fflush(stdout);
}

void report_time(const char *name, const char *codec, const char *measure, timing time, double units_a_second)
{
    report_with_spread(name, codec, measure, time.seconds * units_a_second, time.spread);
}

void report_rate(const char *name, const char *codec, const char *measure, timing time, double frames_a_call)
{
    report_with_spread(name, codec, measure, frames_a_call / time.seconds, time.spread);
}

void report_text(const char *measure, const char *text)
{
    printf("machine\t\t%s\t%s\n", measure, text);
}

static int compare_values(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double quartile(const double *sorted, size_t count, size_t which)
{
    const size_t quarters = which * (count - 1);
    const double below = sorted[quarters / 4];
    return below + (sorted[(quarters + 3) / 4] - below) * (double)(quarters % 4) / 4;
}

timing timing_of(double *seconds, size_t count)
{
    qsort(seconds, count, sizeof *seconds, compare_values);
    const double median = quartile(seconds, count, 2);
    const double range = quartile(seconds, count, 3) - quartile(seconds, count, 1);
    return (timing){median, median > 0 ? 100 * range / median : 0};
}

timing time_calls(timed_call call, void *user, unsigned least)
{
    double times[MOST_CALLS];
    size_t count = 0;
    call(user);
    for (const double end = dwt_seconds() + seconds_a_figure;
         count < MOST_CALLS && (count < LEAST_CALLS || count < least || dwt_seconds() < end);) {
        const double start = dwt_seconds();
        call(user);
        times[count++] = dwt_seconds() - start;
    }
    return timing_of(times, count);
}
