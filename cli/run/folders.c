/* The folders that a run's outputs go to. */
#include "cli/run/folders.h"

#include "cli/io/paths.h"
#include "cli/io/rights.h"
#include "cli/io/temporary.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool is_folder(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    errno = ENOTDIR;
    return S_ISDIR(status.st_mode);
}

/* Cuts the last name off. False if that leaves the working folder or the root, which exist. */
static bool go_up(char *path)
{
    char *end = (char *)path_name(path);
    while (end > path && end[-1] == '/')
        end--;
    *end = '\0';
    return end > path;
}

/* Makes the folder that holds `output`, like the one that holds `input` if that is within `depth`. Changes both. */
static bool make_folder_of(char *output, char *input, unsigned depth)
{
    if (!go_up(output) || is_folder(output))
        return true;
    struct stat model;
    const bool has_model = depth > 0 && stat(go_up(input) ? input : ".", &model) == 0;
    const mode_t mode = !has_model ? ACCESSPERMS : rights_of_folder(&model);
    char *folder = strdup(output);
    const bool made = folder && make_folder_of(output, input, depth ? depth - 1 : 0) &&
                      (mkdir(folder, mode) == 0 || (errno == EEXIST && is_folder(folder)));
    free(folder);
    return made;
}

bool make_output_folders(const batch_file *file)
{
    char *output = strdup(file->output), *input = strdup(file->input);
    const bool made = output && input && make_folder_of(output, input, file->depth);
    free(output);
    free(input);
    return made;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void sweep_output_folders(const file_list *list)
{
    char **folders = calloc(list->count + 1, sizeof(char *));
    size_t count = 0;
    for (size_t i = 0; folders && i < list->count; i++) {
        folders[count] = path_folder(list->files[i].output);
        if (folders[count] && (count == 0 || strcmp(folders[count], folders[count - 1]) != 0))
            count++;
        else
            free(folders[count]);
    }
    if (folders)
        qsort(folders, count, sizeof(char *), compare_names);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || strcmp(folders[i], folders[i - 1]) != 0)
            temporaries_sweep(folders[i], SIZE_MAX);
    for (size_t i = 0; i < count; i++)
        free(folders[i]);
    free(folders);
}
