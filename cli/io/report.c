#include "cli/io/report.h"

#include <stdarg.h>
#include <stdio.h>

void report_record(io_report *report, const char *format, ...)
{
    if (report->error[0])
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(report->error, sizeof report->error, format, arguments);
    va_end(arguments);
}

void report_warn(const io_report *report, const char *format, ...)
{
    if (!report->on_warning)
        return;
    char message[REPORT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    report->on_warning(report->user, message);
}
