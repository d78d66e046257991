/* From the operands to the list of work. Its order depends only on the names, so every shard sees the same one. */
#include "cli/run/file_list.h"

#include "cli/io/paths.h"
#include "cli/metadata/sidecars.h"
#include "cli/run/folders.h"
#include "cli/run/rivals.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct gathering {
    file_list *list;
    const cli_settings *settings;
    const cli_converter *converter;
} gathering;

/* The files of one folder that are left out for one reason. */
typedef struct passed_over {
    size_t count;
    char example[REPORT_SIZE];
} passed_over;

static bool add_file(const gathering *gather, const char *path, const char *relative, unsigned depth,
                     const struct stat *status)
{
    file_list *list = gather->list;
    if (list->count == list->capacity) {
        const size_t capacity = 2 * list->capacity + 64;
        batch_file *grown = reallocarray(list->files, capacity, sizeof *grown);
        if (!grown)
            return false;
        list->files = grown;
        list->capacity = capacity;
    }
    batch_file *file = &list->files[list->count++];
    *file = (batch_file){.input = strdup(path),
                         .output = path_under(gather->settings->output_dir, relative, gather->settings->format),
                         .size = (uint64_t)status->st_size,
                         .device = status->st_dev,
                         .inode = status->st_ino,
                         .depth = depth};
    return file->input && file->output;
}

static void count_unreadable(file_list *list, const char *path, int error)
{
    console_say(CONSOLE_ERROR, "%s: cannot open: %s", path, strerror(error));
    list->failed++;
}

static void pass_over(passed_over *files, const FTSENT *entry)
{
    if (files->count++ == 0)
        snprintf(files->example, sizeof files->example, "%s", entry->fts_path);
}

static bool visit(const gathering *gather, FTS *walk, FTSENT *entry, size_t root_length, passed_over *others,
                  passed_over *hidden)
{
    const char *extension = path_extension(entry->fts_name);
    const bool wanted = gather->converter->reads(gather->settings, extension);
    if (entry->fts_level > FTS_ROOTLEVEL && entry->fts_name[0] == '.') {
        const bool is_sidecar = entry->fts_name[1] == '_'; /* macOS leaves one beside each file */
        if (entry->fts_info == FTS_D || (entry->fts_info == FTS_F && wanted && !is_sidecar))
            pass_over(hidden, entry);
        return fts_set(walk, entry, FTS_SKIP) == 0;
    }
    const char *relative = entry->fts_path + root_length;
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
        count_unreadable(gather->list, entry->fts_path, entry->fts_errno);
    else if (wanted && (entry->fts_info == FTS_F || entry->fts_info == FTS_SLNONE)) /* a broken link fails later */
        return add_file(gather, entry->fts_path, relative + strspn(relative, "/"), (unsigned)entry->fts_level,
                        entry->fts_statp);
    else if (entry->fts_info == FTS_F && strcasecmp(extension, gather->settings->format) != 0 &&
             !is_sidecar_name(entry->fts_name))
        pass_over(others, entry);
    return true;
}

/* Follows symbolic links, but not round a loop. */
static bool search_folder(const gathering *gather, char *folder)
{
    FTS *walk = fts_open((char *[]){folder, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return false;
    const size_t before = gather->list->count;
    passed_over others = {0}, hidden = {0};
    bool complete = true;
    for (FTSENT *entry; complete && (entry = fts_read(walk));)
        complete = visit(gather, walk, entry, strlen(folder), &others, &hidden);
    complete = complete && errno == 0;
    fts_close(walk);
    if (complete && hidden.count && gather->settings->shard.index == 0)
        console_say(CONSOLE_SUMMARY, "%s: passing over %zu hidden picture%s or folder%s, such as %s", folder,
                    hidden.count, plural(hidden.count), plural(hidden.count), hidden.example);
    if (complete && gather->list->count == before)
        console_say(CONSOLE_WARNING, "%s: has no file with an extension that %s reads", folder,
                    gather->settings->command->name);
    else if (complete && others.count && gather->settings->shard.index == 0)
        console_say(CONSOLE_SUMMARY, "%s: passing over %zu file%s of other types, such as %s", folder, others.count,
                    plural(others.count), others.example);
    return complete;
}

static bool add_operand(const gathering *gather, char *path)
{
    struct stat status = {0};
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return search_folder(gather, path);
    return add_file(gather, path, path_name(path), 0, &status);
}

static int compare_files(const void *a, const void *b)
{
    const batch_file *first = a, *second = b;
    const int order = strcmp(first->output, second->output);
    return order ? order : strcmp(first->input, second->input);
}

static void free_file(const batch_file *file)
{
    free(file->input);
    free(file->output);
}

/* A file's share follows from the place of its output among all, so that what others have done does not move it. */
static void keep_own_work(file_list *list, const cli_shard *shard)
{
    for (size_t i = 0, number = 0; i < list->count; i++) {
        batch_file *file = &list->files[i];
        const bool repeats = i > 0 && strcmp(file->output, file[-1].output) == 0;
        number += i > 0 && !repeats;
        const bool own = shard->count == 0 || number % shard->count == shard->index;
        file->is_wanted = own && !repeats && !file->rival;
        if (!own || !file->rival)
            continue;
        console_say(CONSOLE_ERROR, "%s: not converted, because %s would also become %s, or one of its pages would",
                    file->input, file->rival, file->output);
        list->failed++;
    }
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->files[i].is_wanted)
            list->files[kept++] = list->files[i];
        else
            free_file(&list->files[i]);
    list->count = kept;
}

bool file_list_gather(file_list *list, const cli_settings *settings, const cli_converter *converter)
{
    *list = (file_list){0};
    const gathering gather = {list, settings, converter};
    for (size_t i = 0; i < settings->file_count; i++)
        if (!add_operand(&gather, settings->files[i])) {
            console_say(CONSOLE_ERROR, "%s: cannot list its files: %s", settings->files[i], strerror(errno));
            return false;
        }
    if (list->count == 0)
        return true;
    qsort(list->files, list->count, sizeof *list->files, compare_files);
    if (!find_rivals(list, settings)) {
        console_say(CONSOLE_ERROR, "cannot list the outputs: out of memory");
        return false;
    }
    keep_own_work(list, &settings->shard);
    sweep_output_folders(list);
    return true;
}

void file_list_free(file_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free_file(&list->files[i]);
    free(list->files);
}
