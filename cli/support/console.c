#include "cli/support/console.h"

#include <locale.h>
#include <pthread.h>
#include <stdarg.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

static struct {
    pthread_mutex_t lock; /* over standard error and the progress line */
    double start, next_progress;
    console_level level;
    bool is_terminal, progress_shown;
    char prefix[32];
} console = {.lock = PTHREAD_MUTEX_INITIALIZER, .next_progress = 1, .level = CONSOLE_SUMMARY, .prefix = "dwt-cli"};

static double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void console_start(void)
{
    console.start = clock_seconds();
    console.is_terminal = isatty(STDERR_FILENO);
    setlocale(LC_CTYPE, "C.UTF-8");
    setvbuf(stderr, NULL, _IOLBF, 0); /* whole lines, so that those of several ranks do not mingle */
}

void console_set_level(console_level level)
{
    console.level = level;
}

bool console_shows(console_level level)
{
    return level <= console.level;
}

void console_set_rank(uint32_t rank)
{
    snprintf(console.prefix, sizeof console.prefix, "dwt-cli[rank %u]", rank);
}

double console_seconds(void)
{
    return clock_seconds() - console.start;
}

/* The length of the character at `text`, or 0 if it is a control character or not UTF-8. */
static size_t printable_length(const char *text)
{
    mbstate_t state = {0};
    wchar_t character;
    const size_t length = mbrtowc(&character, text, strnlen(text, 4), &state);
    if (length > 4 || character < 0x20 || (character >= 0x7f && character < 0xa0) || character > 0x10ffff)
        return 0;
    return length;
}

void print_text(FILE *stream, const char *text)
{
    while (*text) {
        const size_t length = printable_length(text);
        if (length)
            fwrite(text, length, 1, stream);
        else
            fprintf(stream, "\\x%02x", (uint8_t)*text);
        text += length ? length : 1;
    }
}

/* A stray byte becomes a lone surrogate, from which Python's os.fsencode() gets the name back. */
void print_json_string(FILE *stream, const char *text)
{
    fputc('"', stream);
    while (*text) {
        const size_t length = *text == '"' || *text == '\\' ? 0 : printable_length(text);
        const uint8_t byte = (uint8_t)*text;
        if (length)
            fwrite(text, length, 1, stream);
        else
            fprintf(stream, "\\u%04x", byte < 0x80 ? byte : 0xdc00 + byte);
        text += length ? length : 1;
    }
    fputc('"', stream);
}

static void erase_progress(void)
{
    if (console.progress_shown)
        fputs("\r\033[K", stderr);
    console.progress_shown = false;
}

static void print_line(const char *label, const char *format, va_list arguments)
{
    char line[2 * REPORT_SIZE];
    vsnprintf(line, sizeof line, format, arguments);
    erase_progress();
    fprintf(stderr, "%s: %s", console.prefix, label);
    print_text(stderr, line);
}

void console_say(console_level level, const char *format, ...)
{
    if (!console_shows(level))
        return;
    va_list arguments;
    va_start(arguments, format);
    pthread_mutex_lock(&console.lock);
    print_line(level == CONSOLE_WARNING ? "warning: " : "", format, arguments);
    fputc('\n', stderr);
    pthread_mutex_unlock(&console.lock);
    va_end(arguments);
}

void console_progress(const char *format, ...)
{
    if (!console.is_terminal || !console_shows(CONSOLE_SUMMARY))
        return;
    pthread_mutex_lock(&console.lock);
    const double now = console_seconds();
    if (now >= console.next_progress) {
        va_list arguments;
        va_start(arguments, format);
        print_line("", format, arguments);
        va_end(arguments);
        fflush(stderr);
        console.progress_shown = true;
        console.next_progress = now + 0.1;
    }
    pthread_mutex_unlock(&console.lock);
}

void console_end_progress(void)
{
    pthread_mutex_lock(&console.lock);
    erase_progress();
    fflush(stderr);
    pthread_mutex_unlock(&console.lock);
}
