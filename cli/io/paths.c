#include "cli/io/paths.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40 /* as in Linux */
};

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_folder(const char *path)
{
    return path_name(path) == path ? strdup(".") : strndup(path, (size_t)(path_name(path) - path));
}

char *path_behind_links(const char *path)
{
    char *found = strdup(path);
    for (int links = 0; found; links++) {
        char text[PATH_MAX], *next = NULL;
        const ssize_t length = readlink(found, text, sizeof text);
        if (length <= 0)
            break;
        const int folder_length = text[0] == '/' ? 0 : (int)(path_name(found) - found);
        errno = ELOOP;
        if (links == MOST_LINKS || asprintf(&next, "%.*s%.*s", folder_length, found, (int)length, text) < 0)
            next = NULL;
        free(found);
        found = next;
    }
    return found;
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

char *path_retyped(const char *path, const char *extension)
{
    return path_under("", path, extension);
}

char *path_under(const char *folder, const char *relative, const char *extension)
{
    char *path;
    const char *slash = *path_name(folder) ? "/" : "";
    return asprintf(&path, "%s%s%.*s.%s", folder, slash, stem_length(relative), relative, extension) < 0 ? NULL : path;
}
