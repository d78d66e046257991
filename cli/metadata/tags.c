#include "cli/metadata/tags.h"

#include "cli/io/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    uint16_t first, last;
    uint32_t kind;
} tag_ranges[] = {
    {TIFFTAG_SUBFILETYPE, TIFFTAG_PHOTOMETRIC, KIND_STRUCTURE},
    {TIFFTAG_FILLORDER, TIFFTAG_FILLORDER, KIND_STRUCTURE},
    {TIFFTAG_STRIPOFFSETS, TIFFTAG_STRIPOFFSETS, KIND_STRUCTURE},
    {TIFFTAG_ORIENTATION, TIFFTAG_ORIENTATION, KIND_ORIENTATION},
    {TIFFTAG_SAMPLESPERPIXEL, TIFFTAG_STRIPBYTECOUNTS, KIND_STRUCTURE},
    {TIFFTAG_MINSAMPLEVALUE, TIFFTAG_MAXSAMPLEVALUE, KIND_SAMPLE_RANGE},
    {TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION, KIND_RESOLUTION},
    {TIFFTAG_PLANARCONFIG, TIFFTAG_PLANARCONFIG, KIND_STRUCTURE},
    {TIFFTAG_FREEOFFSETS, TIFFTAG_FREEBYTECOUNTS, KIND_STRUCTURE},
    {TIFFTAG_GROUP3OPTIONS, TIFFTAG_GROUP4OPTIONS, KIND_STRUCTURE},
    {TIFFTAG_RESOLUTIONUNIT, TIFFTAG_RESOLUTIONUNIT, KIND_RESOLUTION},
    {TIFFTAG_PREDICTOR, TIFFTAG_PREDICTOR, KIND_STRUCTURE},
    {TIFFTAG_COLORMAP, TIFFTAG_COLORMAP, KIND_STRUCTURE},
    {TIFFTAG_TILEWIDTH, TIFFTAG_SUBIFD, KIND_STRUCTURE},
    {TIFFTAG_EXTRASAMPLES, TIFFTAG_SAMPLEFORMAT, KIND_STRUCTURE},
    {TIFFTAG_SMINSAMPLEVALUE, TIFFTAG_SMAXSAMPLEVALUE, KIND_SAMPLE_RANGE},
    {TIFFTAG_JPEGTABLES, TIFFTAG_JPEGTABLES, KIND_STRUCTURE},
    {TIFFTAG_GLOBALPARAMETERSIFD, TIFFTAG_GLOBALPARAMETERSIFD, KIND_UNMOVABLE},
    {TIFFTAG_JPEGPROC, TIFFTAG_REFERENCEBLACKWHITE, KIND_STRUCTURE},
    {TIFFTAG_XMLPACKET, TIFFTAG_XMLPACKET, KIND_XMP},
    {TIFFTAG_MATTEING, TIFFTAG_TILEDEPTH, KIND_STRUCTURE},
    {TAG_PIXEL_SCALE, TAG_PIXEL_SCALE, KIND_GEOREFERENCING},
    {TIFFTAG_RICHTIFFIPTC, TIFFTAG_RICHTIFFIPTC, KIND_IPTC},
    {TAG_TIEPOINTS, TAG_TIEPOINTS, KIND_GEOREFERENCING},
    {TAG_TRANSFORMATION, TAG_TRANSFORMATION, KIND_GEOREFERENCING},
    {TIFFTAG_ICCPROFILE, TIFFTAG_ICCPROFILE, KIND_PROFILE},
    {TAG_GEO_KEYS, TAG_GEO_TEXT, KIND_GEOREFERENCING},
    {TAG_PHOTOSHOP_LAYERS, TAG_PHOTOSHOP_LAYERS, KIND_LAYERS},
    {TAG_GDAL_METADATA, TAG_GDAL_METADATA, KIND_GDAL_METADATA},
    {TAG_GDAL_NO_DATA, TAG_GDAL_NO_DATA, KIND_NO_DATA},
    {50674, 50674, KIND_STRUCTURE}, /* LERC's parameters */
    {TAG_RPC, TAG_RPC, KIND_RPC},
};

size_t tag_type_size(uint16_t type)
{
    static const uint8_t sizes[] = {[TIFF_BYTE] = 1,      [TIFF_ASCII] = 1, [TIFF_SHORT] = 2,     [TIFF_LONG] = 4,
                                    [TIFF_RATIONAL] = 8,  [TIFF_SBYTE] = 1, [TIFF_SSHORT] = 2,    [TIFF_SLONG] = 4,
                                    [TIFF_SRATIONAL] = 8, [TIFF_FLOAT] = 4, [TIFF_UNDEFINED] = 1, [TIFF_DOUBLE] = 8,
                                    [TIFF_IFD] = 4,       [TIFF_LONG8] = 8, [TIFF_SLONG8] = 8,    [TIFF_IFD8] = 8};
    return type < COUNT_OF(sizes) ? sizes[type] : 0;
}

dwt_bytes tag_bytes(const tiff_tag *tag)
{
    return tag ? (dwt_bytes){tag->values, tag->count * tag_type_size(tag->type)} : (dwt_bytes){0};
}

uint32_t tag_kind(const tiff_tag *tag)
{
    for (size_t i = 0; i < COUNT_OF(tag_ranges) && tag->directory == DIRECTORY_MAIN; i++)
        if (tag->number >= tag_ranges[i].first && tag->number <= tag_ranges[i].last)
            return tag_ranges[i].kind;
    if (tag->type >= TIFF_IFD) /* an offset, or a type that only BigTIFF has */
        return KIND_UNMOVABLE;
    return tag->directory == DIRECTORY_MAIN ? KIND_DESCRIPTIVE : tag->directory == DIRECTORY_GPS ? KIND_GPS : KIND_EXIF;
}

double tag_number(const tiff_tag *tag, size_t index)
{
    if (!tag || index >= tag->count)
        return NAN;
    const uint32_t *longs = tag->values;
    switch (tag->type) {
    case TIFF_SHORT:
        return ((const uint16_t *)tag->values)[index];
    case TIFF_LONG:
        return longs[index];
    case TIFF_LONG8:
        return (double)((const uint64_t *)tag->values)[index];
    case TIFF_RATIONAL:
        return longs[2 * index + 1] ? (double)longs[2 * index] / longs[2 * index + 1] : NAN;
    case TIFF_FLOAT:
        return ((const float *)tag->values)[index];
    case TIFF_DOUBLE:
        return ((const double *)tag->values)[index];
    default:
        return NAN;
    }
}

static tiff_tag *find_in(const tag_list *list, tag_directory directory, uint16_t number)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->tags[i].directory == directory && list->tags[i].number == number)
            return &list->tags[i];
    return NULL;
}

static void remove_tag(tag_list *list, tiff_tag *tag)
{
    free(tag->values);
    *tag = list->tags[--list->count];
}

void tags_remove(tag_list *list, tag_directory directory, uint16_t number)
{
    tiff_tag *tag = find_in(list, directory, number);
    if (tag)
        remove_tag(list, tag);
}

bool tags_make_room(tag_list *list, uint64_t size)
{
    list->used += size;
    list->no_memory |= list->limit && list->used > list->limit;
    return !list->no_memory;
}

void *tags_add(tag_list *list, tiff_tag tag)
{
    const dwt_bytes values = tag_bytes(&tag);
    if (!tags_make_room(list, values.size))
        return NULL;
    tiff_tag *grown = reallocarray(list->tags, list->count + 1, sizeof *grown);
    if (grown)
        list->tags = grown;
    tag.values = grown ? calloc(values.size + 1, 1) : NULL;
    if (!tag.values) {
        list->no_memory = true;
        return NULL;
    }
    memcpy(tag.values, values.data, values.size);
    tags_remove(list, tag.directory, tag.number);
    list->tags[list->count++] = tag;
    return tag.values;
}

void tags_set(tag_list *list, uint16_t number, uint16_t type, size_t count, const void *values)
{
    if (count > 0)
        tags_add(list, (tiff_tag){DIRECTORY_MAIN, number, type, count, (void *)values});
}

tiff_tag *tags_find(const tag_list *list, uint16_t number)
{
    return find_in(list, DIRECTORY_MAIN, number);
}

const char *tags_text(const tag_list *list, uint16_t number)
{
    const tiff_tag *tag = tags_find(list, number);
    return tag && tag->type == TIFF_ASCII ? tag->values : NULL;
}

uint32_t tags_kinds(const tag_list *list)
{
    uint32_t kinds = 0;
    for (size_t i = 0; i < list->count; i++)
        kinds |= tag_kind(&list->tags[i]);
    return kinds;
}

void tags_remove_kinds(tag_list *list, uint32_t kinds)
{
    for (size_t i = list->count; i-- > 0;)
        if (tag_kind(&list->tags[i]) & kinds)
            remove_tag(list, &list->tags[i]);
}

void tags_free(tag_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->tags[i].values);
    free(list->tags);
}
