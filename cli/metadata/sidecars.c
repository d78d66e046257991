#include "cli/metadata/sidecars.h"

#include "cli/io/paths.h"
#include "cli/io/source.h"
#include "cli/metadata/gdal.h"
#include "cli/metadata/georeference.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_TEXT_BYTES = 1 << 16, /* of a world file or a .prj */
    EXTENSION_ROOM = 16,
};

/* The places in a geo_transform of a world file's lines, which give the centre of the first pixel. */
static const size_t world_order[] = {1, 4, 2, 5, 0, 3};
static const char aux_suffix[] = ".aux.xml";

typedef bool (*sidecar_parser)(image_metadata *metadata, dwt_bytes contents);

/* For the caller to free. NULL if it is too long for what it should be. */
static char *as_text(dwt_bytes contents)
{
    const size_t mark = contents.size >= 3 && memcmp(contents.data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    return contents.size <= MAX_TEXT_BYTES ? strndup((const char *)contents.data + mark, contents.size - mark) : NULL;
}

/* A number a line. Some programs write decimal commas, and others add lines of their own after the six. */
static bool parse_world_file(image_metadata *metadata, dwt_bytes contents)
{
    static const char separators[] = " \t\r\n\x1a";
    char *text = as_text(contents), *rest = NULL;
    geo_transform transform;
    size_t count = 0;
    for (char *word = text ? strtok_r(text, separators, &rest) : NULL; word && count < COUNT_OF(world_order); count++) {
        if (strchr(word, ','))
            *strchr(word, ',') = '.';
        if (!parse_reals(word, &transform.terms[world_order[count]], 1))
            break;
        word = strtok_r(NULL, separators, &rest);
    }
    free(text);
    const double *terms = transform.terms;
    if (count < COUNT_OF(world_order) || terms[1] * terms[5] == terms[2] * terms[4])
        return false;
    geo_set_transform(&metadata->tags, geo_shifted(transform, -0.5));
    metadata->from_sidecars |= KIND_GEOREFERENCING;
    return true;
}

/* Old forms of it are no well-known text. */
static bool parse_prj(image_metadata *metadata, dwt_bytes contents)
{
    char *text = as_text(contents);
    if (text && geo_set_system(&metadata->tags, text))
        metadata->from_sidecars |= KIND_GEOREFERENCING;
    else
        metadata->lost |= KIND_SIDECAR;
    free(text);
    return true;
}

static bool parse_aux(image_metadata *metadata, dwt_bytes contents)
{
    xml_element *root = xml_parse(contents);
    const bool valid = xml_is(root, "PAMDataset");
    if (valid)
        metadata->from_sidecars |= gdal_read_aux(metadata, root);
    xml_free(root);
    return valid;
}

/* Takes over `path`. Sets *found if there is such a file, and it is not empty. */
static bool read_sidecar(image_metadata *metadata, char *path, sidecar_parser parse, bool *found, io_report *report)
{
    if (!path)
        return report_no_memory(report);
    struct stat status;
    bool read = true;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0) {
        io_report own = {0};
        io_source source;
        *found = true;
        read = source_open(&source, path, &own);
        if (read) {
            read = parse(metadata, (dwt_bytes){source.bytes, source.size}) || report_fail(&own, "it is not valid");
            source_close(&source);
        }
        if (!read)
            report_record(report, "cannot use %s, which lies beside it: %s; --strip goes without", path, own.error);
    }
    free(path);
    return read;
}

static bool read_first_of(image_metadata *metadata, const char *path, char (*extensions)[EXTENSION_ROOM], size_t count,
                          sidecar_parser parse, io_report *report)
{
    bool found = false;
    for (size_t i = 0; i < 2 * count && !found; i++) {
        for (char *letter = extensions[i / 2]; *letter; letter++)
            *letter = (char)(i % 2 ? toupper : tolower)((uint8_t)*letter);
        if (!read_sidecar(metadata, path_retyped(path, extensions[i / 2]), parse, &found, report))
            return false;
    }
    return true;
}

static char *aux_path(const char *path)
{
    char *aux;
    return asprintf(&aux, "%s%s", path, aux_suffix) < 0 ? NULL : aux;
}

bool sidecars_read(image_metadata *metadata, const char *path, io_report *report)
{
    const tag_list *tags = &metadata->tags;
    const char *extension = path_extension(path);
    const size_t length = strlen(extension);
    /* .tfw, .tifw and .wld for .tif; and .j2w for all that holds JPEG 2000. */
    char world[4][EXTENSION_ROOM] = {"wld", "wld", "wld", "j2w"}, prj[1][EXTENSION_ROOM] = {"prj"};
    if (length >= 2 && length < EXTENSION_ROOM - 1) {
        snprintf(world[0], sizeof *world, "%c%cw", extension[0], extension[length - 1]);
        snprintf(world[1], sizeof *world, "%.14sw", extension);
    }
    const size_t names = tolower((uint8_t)*extension) == 'j' ? 4 : 3;
    if (!tags_find(tags, TAG_TIEPOINTS) && !tags_find(tags, TAG_TRANSFORMATION) &&
        !read_first_of(metadata, path, world, names, parse_world_file, report))
        return false;
    if (metadata->from_sidecars && !geo_code(tags) && !read_first_of(metadata, path, prj, 1, parse_prj, report))
        return false;
    return read_sidecar(metadata, aux_path(path), parse_aux, &(bool){false}, report);
}

bool is_sidecar_name(const char *path)
{
    static const char *const extensions[] = {"tfw", "tifw", "tiffw", "pgw", "pngw", "j2w", "jp2w", "wld", "prj", "msk"};
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (strcasecmp(path_extension(path), extensions[i]) == 0)
            return true;
    return strlen(path) > strlen(aux_suffix) && strcmp(path + strlen(path) - strlen(aux_suffix), aux_suffix) == 0;
}

static void make_world_file(sidecar *file, tag_list *tags, const char *path, geo_transform transform)
{
    char extension[EXTENSION_ROOM];
    snprintf(extension, sizeof extension, "%.14sw",
             strcasecmp(path_extension(path), "png") == 0 ? "pg" : path_extension(path));
    if (!text_begin(&file->text, tags))
        return;
    transform = geo_shifted(transform, 0.5);
    for (size_t line = 0; line < COUNT_OF(world_order); line++)
        fprintf(file->text.stream, "%.17g\n", transform.terms[world_order[line]]);
    file->path = text_end(&file->text, tags) ? path_retyped(path, *path_extension(path) ? extension : "wld") : NULL;
    tags->no_memory |= !file->path;
}

void sidecars_make(sidecar files[SIDECARS], image_metadata *metadata, const char *path, uint32_t bands)
{
    tag_list *tags = &metadata->tags;
    memset(files, 0, SIDECARS * sizeof *files);
    if (!metadata->from_sidecars)
        return;
    geo_transform transform;
    const bool has_transform = geo_find_transform(tags, &transform);
    if (has_transform)
        make_world_file(&files[0], tags, path, transform);
    uint32_t kept = geo_code(tags) ? 0 : KIND_GEOREFERENCING;
    if ((geo_code(tags) || tags_kinds(tags) & (KIND_NO_DATA | KIND_GDAL_METADATA)) &&
        text_begin(&files[1].text, tags)) {
        kept |= gdal_write_aux(files[1].text.stream, metadata, bands);
        files[1].path = text_end(&files[1].text, tags) ? aux_path(path) : NULL;
        tags->no_memory |= !files[1].path;
    }
    const bool has_control_points = !has_transform && tags_find(tags, TAG_TIEPOINTS);
    tags_remove_kinds(tags, has_control_points ? kept & ~KIND_GEOREFERENCING : kept);
}

void sidecars_free(sidecar files[SIDECARS])
{
    for (size_t i = 0; i < SIDECARS; i++) {
        free(files[i].path);
        free(files[i].text.bytes);
    }
}
