/* Which of a TIFF's directories are pages, which are their masks, and where planes lie that no directory lists. */
#include "cli/image/tiff_file.h"
#include "cli/metadata/directory.h"

#include <stdlib.h>
#include <string.h>

enum {
    TAG_METAMORPH_PLANES = 33629, /* UIC2, which has an entry for each plane */
    MOST_PADDING = 16,            /* between a picture's samples and whatever comes next */
};

typedef struct page_finder {
    tiff_file *file;
    tiff_pages *pages;
    uint64_t largest_area, largest; /* among the reduced pictures, for a file that has no other */
} page_finder;

static bool add_page(const page_finder *self, uint64_t directory)
{
    tiff_pages *pages = self->pages;
    if ((pages->count & (pages->count + 1)) == 0) { /* the list doubles */
        tiff_place *grown = reallocarray(pages->places, 2 * (size_t)pages->count + 1, sizeof *grown);
        if (!grown)
            return report_no_memory(self->file->report);
        pages->places = grown;
    }
    pages->places[pages->count++] = (tiff_place){.directory = directory};
    return true;
}

/* A mask belongs to the page before it. */
static bool note_directory(page_finder *self)
{
    TIFF *tiff = self->file->tiff;
    const tiff_pages *pages = self->pages;
    const uint64_t directory = TIFFCurrentDirOffset(tiff);
    const uint32_t type = tiff_long(tiff, TIFFTAG_SUBFILETYPE, 0);
    const bool is_mask = type & FILETYPE_MASK || tiff_short(tiff, TIFFTAG_PHOTOMETRIC, 0) == PHOTOMETRIC_MASK;
    const uint64_t area = (uint64_t)tiff_long(tiff, TIFFTAG_IMAGEWIDTH, 0) * tiff_long(tiff, TIFFTAG_IMAGELENGTH, 0);
    if (type & FILETYPE_REDUCEDIMAGE) {
        if (!is_mask && area > self->largest_area) {
            self->largest_area = area;
            self->largest = directory;
        }
        return true;
    }
    if (!is_mask || !pages->count || pages->places[pages->count - 1].mask)
        return add_page(self, directory);
    pages->places[pages->count - 1].mask = directory;
    return true;
}

/* libtiff has one place in the chain, so a second handle visits them. */
static bool note_sub_directories(page_finder *self, tiff_file *visitor)
{
    uint16_t count = 0;
    const uint64_t *offsets = NULL;
    if (!TIFFGetField(self->file->tiff, TIFFTAG_SUBIFD, &count, &offsets) || !count)
        return true;
    if (!visitor->tiff && !tiff_open(visitor, "r"))
        return false;
    tiff_file *chain = self->file;
    bool noted = true;
    self->file = visitor;
    for (uint16_t i = 0; i < count && noted; i++) {
        if (!offsets[i])
            continue;
        if (TIFFSetSubDirectory(visitor->tiff, offsets[i]))
            noted = note_directory(self);
        else /* a program that copies the tag without its directories leaves it pointing at nothing */
            self->pages->is_cut |= !self->pages->count || offsets[i] >= chain->source->size;
    }
    self->file = chain;
    return noted;
}

/* Where the value of "NAME=" starts, at the start of a line of ImageJ's description; or NULL. */
static char *imagej_value(const char *description, const char *key)
{
    char *line =
        description && strncmp(description, "ImageJ=", strlen("ImageJ=")) == 0 ? strstr(description, key) : NULL;
    return line ? line + strlen(key) : NULL;
}

/* tifffile's description of a file that it has cut down to one directory: {"shape": [5, 30, 40], "truncated": true}. */
static uint64_t truncated_samples(const char *description)
{
    static const char key[] = "{\"shape\": [";
    if (!description || strncmp(description, key, strlen(key)) != 0 || !strstr(description, "\"truncated\": true"))
        return 0;
    double samples = 1;
    for (char *at = (char *)description + strlen(key) - 1; *at == '[' || *at == ',';)
        samples *= strtod(at + 1, &at);
    return samples >= 1 && samples < 0x1p63 ? (uint64_t)samples : 0;
}

static uint64_t stated_planes(const tiff_file *file, uint64_t directory)
{
    TIFF *tiff = file->tiff;
    tag_list tags = {0};
    const char *description = NULL;
    TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &description);
    const char *images = imagej_value(description, "\nimages=");
    const uint64_t samples = (uint64_t)tiff_long(tiff, TIFFTAG_IMAGEWIDTH, 1) * tiff_long(tiff, TIFFTAG_IMAGELENGTH, 1);
    uint64_t planes = images ? strtoul(images, NULL, 10)
                             : truncated_samples(description) / samples / tiff_short(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
    if (!planes && TIFFFindField(tiff, TAG_METAMORPH_PLANES, TIFF_ANY)) {
        directory_read(&tags, (dwt_bytes){file->source->bytes, file->source->size}, directory, KIND_DESCRIPTIVE);
        planes = tags_find(&tags, TAG_METAMORPH_PLANES) ? tags_find(&tags, TAG_METAMORPH_PLANES)->count : 0;
        tags_free(&tags);
    }
    return planes;
}

/* A plane that another program has saved on its own may keep the stack's description, but has nothing after it. */
static void find_stack(const tiff_file *file, tiff_pages *pages)
{
    TIFF *tiff = file->tiff;
    const uint64_t directory = pages->places->directory;
    if (TIFFCurrentDirOffset(tiff) != directory && !TIFFSetSubDirectory(tiff, directory))
        return;
    const uint64_t stated = smaller(stated_planes(file, directory), UINT32_MAX);
    if (stated <= 1 || TIFFIsTiled(tiff))
        return;
    const uint32_t last = TIFFNumberOfStrips(tiff) - 1;
    const uint64_t start = TIFFGetStrileOffset(tiff, 0),
                   end = TIFFGetStrileOffset(tiff, last) + TIFFGetStrileByteCount(tiff, last);
    const uint64_t limit = directory >= end ? directory : file->source->size;
    if (end <= start || limit <= end + smaller(MOST_PADDING, end - start - 1))
        return;
    const bool is_plain = tiff_short(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE) == COMPRESSION_NONE;
    pages->planes = is_plain ? smaller(stated, (limit - start) / (end - start)) : 1;
    pages->is_cut |= pages->planes < stated && (is_plain || limit - end > (end - start) / 2);
}

bool tiff_find_pages(tiff_file *file, tiff_pages *pages)
{
    page_finder self = {.file = file, .pages = pages, .largest = TIFFCurrentDirOffset(file->tiff)};
    tiff_file visitor = {.source = file->source, .report = file->report};
    bool noted = true;
    for (bool last = false; noted && !last;) {
        noted = note_directory(&self) && note_sub_directories(&self, &visitor);
        last = TIFFLastDirectory(file->tiff);
        if (!last && !TIFFReadDirectory(file->tiff))
            last = pages->is_cut = true;
    }
    if (visitor.tiff)
        TIFFClose(visitor.tiff);
    if (!noted || (!pages->count && !add_page(&self, self.largest)))
        return false;
    if (pages->count == 1)
        find_stack(file, pages);
    return true;
}

void tiff_unstack_metadata(image_metadata *metadata)
{
    static const char *const counts[] = {"\nimages=", "\nchannels=", "\nslices=", "\nframes=", "\nhyperstack="};
    tag_list *tags = &metadata->tags;
    tiff_tag *tag = tags_find(tags, TIFFTAG_IMAGEDESCRIPTION);
    char *description = (char *)tags_text(tags, TIFFTAG_IMAGEDESCRIPTION);
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        char *value = imagej_value(description, counts[i]);
        if (!value)
            continue;
        const char *rest = value + strcspn(value, "\n");
        memmove(value - strlen(counts[i]), rest, strlen(rest) + 1);
        tag->count = strlen(description) + 1;
    }
    if (truncated_samples(description))
        tags_remove(tags, DIRECTORY_MAIN, TIFFTAG_IMAGEDESCRIPTION);
    if (tags_find(tags, TAG_METAMORPH_PLANES))
        metadata->lost |= KIND_UNMOVABLE;
    tags_remove(tags, DIRECTORY_MAIN, TAG_METAMORPH_PLANES);
}

/* Only far enough to tell a file that ends early: its first directory, and what that points to, must be there. */
picture_extent tiff_measure(const io_source *source)
{
    const dwt_bytes bytes = {source->bytes, source->size};
    tag_list tags = {0};
    bool is_cut = directory_is_cut(bytes);
    directory_read(&tags, bytes, directory_first(bytes), KIND_STRUCTURE);
    const bool tiled = tags_find(&tags, TIFFTAG_TILEOFFSETS);
    const tiff_tag *offsets = tags_find(&tags, tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS);
    const tiff_tag *sizes = tags_find(&tags, tiled ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS);
    for (size_t i = 0; offsets && i < offsets->count; i++)
        is_cut |= tag_number(offsets, i) + tag_number(sizes, i) > (double)source->size;
    tags_free(&tags);
    return (picture_extent){.size = is_cut ? 0 : source->size, .is_cut = is_cut};
}
