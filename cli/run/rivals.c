/*
 * Inputs that would get the same output. Names tell most of them. A file system may also take two names for one, by
 * their case or their accents, which shows once an output exists; until then publishing refuses the second.
 */
#include "cli/run/rivals.h"

#include "cli/io/paths.h"
#include "cli/run/picture.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool same_input(const batch_file *a, const batch_file *b)
{
    return a->device == b->device && a->inode == b->inode;
}

static void set_rivals(batch_file *a, batch_file *b)
{
    a->rival = b->input;
    b->rival = a->input;
}

static bool find_output(batch_file *file, unsigned most_numbers)
{
    struct stat status;
    char *numbered = NULL;
    for (unsigned numbers = 0;
         !(file->had_output = stat(numbered ? numbered : file->output, &status) == 0) && numbers < most_numbers;
         numbers++) {
        char *longer = path_numbered(numbered ? numbered : file->output, 0);
        free(numbered);
        numbered = longer;
        if (!numbered)
            return false;
    }
    free(numbered);
    if (file->had_output && S_ISREG(status.st_mode) && status.st_nlink == 1) {
        file->output_device = status.st_dev;
        file->output_inode = status.st_ino;
    }
    return true;
}

static int compare_output_files(const void *a, const void *b)
{
    const batch_file *first = *(batch_file *const *)a, *second = *(batch_file *const *)b;
    if (first->output_device != second->output_device)
        return first->output_device < second->output_device ? -1 : 1;
    return (first->output_inode > second->output_inode) - (first->output_inode < second->output_inode);
}

static bool find_folded_names(const file_list *list)
{
    batch_file **present = calloc(list->count + 1, sizeof(batch_file *));
    if (!present)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->files[i].output_inode)
            present[count++] = &list->files[i];
    qsort(present, count, sizeof(batch_file *), compare_output_files);
    for (size_t i = 1; i < count; i++)
        if (compare_output_files(&present[i - 1], &present[i]) == 0 && !same_input(present[i - 1], present[i]))
            set_rivals(present[i - 1], present[i]);
    free(present);
    return true;
}

static int compare_with_output(const void *name, const void *file)
{
    return strcmp(name, ((const batch_file *)file)->output);
}

/* 1 for a file that cannot be opened, which fails later. */
static uint32_t count_pages(const batch_file *file, const cli_settings *settings)
{
    cli_worker probe;
    io_source source;
    cli_picture picture;
    dwt_decode_options options = DWT_DECODE_DEFAULTS;
    options.render = DWT_RENDER_COMPONENTS;
    uint32_t pages = 1;
    if (worker_create_light(&probe, settings) && file->size > 0 && source_open(&source, file->input, &probe.report)) {
        probe.muted = true;
        if (picture_open(&picture, &probe,
                         (picture_request){.source = &source, .options = source_is_coded(&source) ? &options : NULL})) {
            pages = picture_pages(&picture);
            picture_close(&picture);
        }
        source_close(&source);
    }
    worker_destroy(&probe);
    return pages;
}

/* The pages of book.tif become book_0, book_1 and so on, and so would book_1.tif. Only such a book is opened. */
static bool find_numbered_names(const file_list *list, const cli_settings *settings)
{
    uint32_t *pages = calloc(list->count + 1, sizeof *pages);
    bool found = pages;
    for (batch_file *file = list->files; file < list->files + list->count && found; file++) {
        const char *dot = path_extension(file->output) - 1, *digits = dot;
        while (digits > file->output && isdigit((uint8_t)digits[-1]))
            digits--;
        if (digits == dot || digits == file->output || digits[-1] != '_' || (*digits == '0' && digits + 1 < dot))
            continue;
        char *name;
        found = asprintf(&name, "%.*s%s", (int)(digits - 1 - file->output), file->output, dot) >= 0;
        batch_file *book = found ? bsearch(name, list->files, list->count, sizeof *book, compare_with_output) : NULL;
        if (found)
            free(name);
        uint32_t *count = book ? &pages[book - list->files] : NULL;
        if (count && !*count)
            *count = count_pages(book, settings);
        if (count && *count > 1 && strtoull(digits, NULL, 10) < *count)
            set_rivals(book, file);
    }
    free(pages);
    return found;
}

bool find_rivals(file_list *list, const cli_settings *settings)
{
    const image_format *format = image_format_named(settings->format);
    const unsigned most_numbers = (settings->pages != PAGE_ONE) + (format && format->file_per_component);
    for (size_t i = 0, first = 0; i < list->count; i++) {
        batch_file *file = &list->files[i];
        first = strcmp(file->output, list->files[first].output) == 0 ? first : i;
        /* A file that is merely named twice is no rival of itself. */
        if (!same_input(file, &list->files[first]))
            set_rivals(file, &list->files[first]);
        if (!find_output(file, most_numbers))
            return false;
    }
    return find_folded_names(list) && (settings->pages != PAGE_UNSTATED || find_numbered_names(list, settings));
}
