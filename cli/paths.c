#include "cli/paths.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Up to the extension's dot. */
static int stem_length(const char *path)
{
    const char *dot = strrchr(path_name(path), '.');
    return (int)(dot ? (size_t)(dot - path) : strlen(path));
}

const char *path_extension(const char *path)
{
    const char *dot = path + stem_length(path);
    return *dot ? dot + 1 : dot;
}

char *path_numbered(const char *path, uint32_t number)
{
    if (strcmp(path, "-") == 0)
        return strdup(path);
    char *numbered;
    const int stem = stem_length(path);
    return asprintf(&numbered, "%.*s_%u%s", stem, path, number, path + stem) < 0 ? NULL : numbered;
}

char *path_under(const char *folder, const char *relative, const char *extension)
{
    char *path;
    const char *slash = *path_name(folder) ? "/" : "";
    return asprintf(&path, "%s%s%.*s.%s", folder, slash, stem_length(relative), relative, extension) < 0 ? NULL : path;
}

static bool is_folder(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    errno = ENOTDIR;
    return S_ISDIR(status.st_mode);
}

bool path_make_folders(const char *path)
{
    char *folder = strdup(path);
    bool made = folder;
    for (char *slash = folder; made && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        made = is_folder(folder) || mkdir(folder, 0777) == 0 || (errno == EEXIST && is_folder(folder));
        *slash = '/';
    }
    free(folder);
    return made;
}
