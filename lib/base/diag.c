#include "lib/base/diag.h"

#include <stdarg.h>
#include <stdio.h>

void dwt_diag_record(dwt_diag *diag, dwt_status status, const char *format, ...)
{
    if (diag->status != DWT_OK)
        return;
    diag->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(diag->message, sizeof diag->message, format, arguments);
    va_end(arguments);
}

void dwt_diag_blame(dwt_diag *diag, dwt_limit limit, bool has_position, uint64_t number)
{
    if (diag->status == DWT_OK)
        diag->cause = (dwt_cause){limit, has_position, number};
}

void dwt_diag_note(const dwt_diag *diag, dwt_message_level level, const char *format, ...)
{
    if (!diag->on_message)
        return;
    char message[DWT_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    diag->on_message(diag->user, level, message);
}
