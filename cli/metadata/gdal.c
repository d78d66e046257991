#include "cli/metadata/gdal.h"

#include "cli/metadata/georeference.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    NO_BAND = -1
};

typedef struct gdal_item {
    const char *name, *domain, *role; /* "" where there is none; they point into a tree */
    long band;                        /* from 0 */
    char *value;
} gdal_item;

typedef struct item_list {
    gdal_item *items;
    size_t count, capacity;
    xml_element *tree; /* of the tag */
    bool no_memory;
} item_list;

/* What an .aux.xml says of a band by an element, and the tag by a role. */
static const struct {
    const char *element, *name, *role;
} band_roles[] = {{"Description", "DESCRIPTION", "description"},
                  {"Offset", "OFFSET", "offset"},
                  {"Scale", "SCALE", "scale"},
                  {"UnitType", "UNITTYPE", "unittype"}};

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void add_item(item_list *list, gdal_item item, const char *value)
{
    if (list->count == list->capacity) {
        gdal_item *grown = reallocarray(list->items, 2 * list->capacity + 16, sizeof *grown);
        list->no_memory |= !grown;
        if (!grown)
            return;
        list->items = grown;
        list->capacity = 2 * list->capacity + 16;
    }
    item.value = strdup(value);
    list->no_memory |= !item.value;
    if (item.value)
        list->items[list->count++] = item;
}

static void free_items(item_list *list, image_metadata *metadata)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].value);
    free(list->items);
    xml_free(list->tree);
    metadata->tags.no_memory |= list->no_memory;
}

/* GDAL escapes the values in its tag twice. */
static void add_tag_item(item_list *list, const xml_element *element)
{
    const char *band = xml_attribute(element, "sample"), *value = xml_text(element);
    char *wrapped = NULL;
    const int length = strchr(value, '&') ? asprintf(&wrapped, "<a>%s</a>", value) : -1;
    xml_element *inner = length > 0 ? xml_parse((dwt_bytes){wrapped, (size_t)length}) : NULL;
    add_item(list,
             (gdal_item){or_empty(xml_attribute(element, "name")), or_empty(xml_attribute(element, "domain")),
                         or_empty(xml_attribute(element, "role")), band ? strtol(band, NULL, 10) : NO_BAND, NULL},
             inner && !inner->first_child ? xml_text(inner) : value);
    xml_free(inner);
    if (length > 0)
        free(wrapped);
}

/* False if there is a tag, and it is not well formed. */
static bool read_tag(item_list *list, const image_metadata *metadata)
{
    const char *text = tags_text(&metadata->tags, TAG_GDAL_METADATA);
    *list = (item_list){.tree = text ? xml_parse((dwt_bytes){text, strlen(text)}) : NULL};
    for (const xml_element *item = xml_child(list->tree, "Item"); item; item = xml_next(item, "Item"))
        add_tag_item(list, item);
    return list->tree || !tags_find(&metadata->tags, TAG_GDAL_METADATA);
}

static void put_attribute(FILE *stream, const char *name, const char *value)
{
    if (!*value)
        return;
    fprintf(stream, " %s=\"", name);
    xml_put_text(stream, value);
    fputc('"', stream);
}

static void put_tag_item(FILE *stream, const gdal_item *item, long band)
{
    fputs("  <Item", stream);
    put_attribute(stream, "name", item->name);
    if (band != NO_BAND)
        fprintf(stream, " sample=\"%ld\"", band);
    put_attribute(stream, "role", item->role);
    put_attribute(stream, "domain", item->domain);
    fputc('>', stream);
    for (const char *at = item->value; *at; at++) /* escaped twice, as GDAL does */
        xml_put_text(stream, *at == '&' ? "&amp;" : *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : (char[]){*at, '\0'});
    fputs("</Item>\n", stream);
}

static bool is_statistic(const char *name)
{
    return strncmp(name, "STATISTICS_", strlen("STATISTICS_")) == 0;
}

/* With `part`, an item that names a band is written once for each place that the band now has. */
static void write_tag(image_metadata *metadata, const item_list *list, const dwt_decode_options *part)
{
    text_builder text;
    if (!text_begin(&text, &metadata->tags))
        return;
    fputs("<GDALMetadata>\n", text.stream);
    for (const gdal_item *item = list->items; item && item < list->items + list->count; item++) {
        if (part && (part->region.width || part->reduce) && is_statistic(item->name))
            continue;
        if (!part || !part->component_count || item->band == NO_BAND)
            put_tag_item(text.stream, item, item->band);
        for (uint32_t place = 0; part && place < part->component_count; place++)
            if (part->components[place] == item->band)
                put_tag_item(text.stream, item, place);
    }
    fputs("</GDALMetadata>", text.stream);
    if (text_end(&text, &metadata->tags))
        tags_set(&metadata->tags, TAG_GDAL_METADATA, TIFF_ASCII, text.size + 1, text.bytes);
    free(text.bytes);
}

void gdal_fit_part(image_metadata *metadata, const dwt_decode_options *options)
{
    item_list list;
    if (!read_tag(&list, metadata))
        metadata_lose(metadata, KIND_GDAL_METADATA);
    else if (list.tree)
        write_tag(metadata, &list, options);
    free_items(&list, metadata);
}

static int compare_keys(const void *a, const void *b)
{
    const gdal_item *first = a, *second = b;
    if (first->band != second->band)
        return first->band < second->band ? -1 : 1;
    const int order = strcmp(first->domain, second->domain);
    return order ? order : strcmp(first->name, second->name);
}

static void sort_items(const item_list *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, compare_keys);
}

/* The new items win. The tag stays byte for byte if they tell nothing new. False if it cannot be read. */
static bool merge_into_tag(image_metadata *metadata, const item_list *new)
{
    item_list list;
    const bool readable = read_tag(&list, metadata);
    const size_t known = list.count;
    bool changed = false;
    sort_items(&list);
    for (size_t i = 0; i < new->count &&readable; i++) {
        gdal_item *item = &new->items[i];
        gdal_item *old = known ? bsearch(item, list.items, known, sizeof *item, compare_keys) : NULL;
        changed |= !old || strcmp(old->value, item->value) != 0;
        if (!old) {
            add_item(&list, *item, item->value);
            continue;
        }
        char *value = old->value;
        old->value = item->value;
        item->value = value;
    }
    if (changed)
        write_tag(metadata, &list, NULL);
    free_items(&list, metadata);
    return readable;
}

/* How the file is stored and statistics can be found again. Returns false if anything else is passed over. */
static bool add_domain(item_list *list, const xml_element *domain, long band)
{
    const char *name = or_empty(xml_attribute(domain, "domain"));
    bool whole = true;
    for (const xml_element *item = domain->first_child; item && strcmp(name, "IMAGE_STRUCTURE") != 0;
         item = item->next) {
        const char *key = xml_is(item, "MDI") ? xml_attribute(item, "key") : NULL;
        whole = whole && key;
        if (key && !is_statistic(key))
            add_item(list, (gdal_item){key, name, "", band, NULL}, xml_text(item));
    }
    return whole;
}

bool gdal_is_box(const dwt_metadata_box *box)
{
    xml_element *root = memcmp(box->type, "xml ", 4) == 0 ? xml_parse(box->contents) : NULL;
    const bool is_gdals = xml_is(root, "GDALMultiDomainMetadata");
    xml_free(root);
    return is_gdals;
}

bool gdal_absorb_box(image_metadata *metadata, const dwt_metadata_box *box)
{
    item_list list = {.tree = xml_parse(box->contents)};
    if (!list.tree)
        return false;
    bool whole = true;
    for (const xml_element *child = list.tree->first_child; child; child = child->next)
        whole &= xml_is(child, "Metadata") && add_domain(&list, child, NO_BAND);
    whole &= merge_into_tag(metadata, &list);
    free_items(&list, metadata);
    return whole;
}

/* Takes sorted items, and writes those of the first one's band. Returns the end of them. */
static const gdal_item *put_domains(FILE *stream, const gdal_item *item, const gdal_item *end, long band)
{
    const char *open = NULL;
    for (; item < end && item->band == band; item++) {
        if (*item->role)
            continue;
        if (!open || strcmp(open, item->domain) != 0) {
            fputs(open ? "</Metadata><Metadata" : "<Metadata", stream);
            put_attribute(stream, "domain", open = item->domain);
            fputc('>', stream);
        }
        fputs("<MDI", stream);
        put_attribute(stream, "key", item->name);
        fputc('>', stream);
        xml_put_text(stream, item->value);
        fputs("</MDI>", stream);
    }
    fputs(open ? "</Metadata>" : "", stream);
    return item;
}

void gdal_add_box(image_metadata *metadata)
{
    if (!tags_find(&metadata->tags, TAG_GDAL_METADATA))
        return;
    for (size_t i = 0; i < metadata->box_count; i++)
        if (gdal_is_box(&metadata->boxes[i]))
            return;
    item_list list;
    text_builder text;
    read_tag(&list, metadata);
    sort_items(&list);
    if (list.count && list.items->band == NO_BAND && text_begin(&text, &metadata->tags)) {
        fputs("<GDALMultiDomainMetadata>", text.stream);
        put_domains(text.stream, list.items, list.items + list.count, NO_BAND);
        fputs("</GDALMultiDomainMetadata>", text.stream);
        if (text_end(&text, &metadata->tags))
            metadata_add_box(metadata, "xml ", (dwt_bytes){0}, (dwt_bytes){text.bytes, text.size});
        free(text.bytes);
    }
    free_items(&list, metadata);
}

/* A TIFF has one value for all bands. Returns whether it is this band's. */
static bool set_no_data(tag_list *tags, const char *text, bool is_first)
{
    char value[32], *end;
    snprintf(value, sizeof value, "%.17g", strtod(text, &end));
    if (end > text && is_first)
        tags_set(tags, TAG_GDAL_NO_DATA, TIFF_ASCII, strlen(value) + 1, value);
    return end > text && strcmp(or_empty(tags_text(tags, TAG_GDAL_NO_DATA)), value) == 0;
}

static bool read_band(item_list *list, const xml_element *element, tag_list *tags, uint32_t *kinds)
{
    const long band = strtol(or_empty(xml_attribute(element, "band")), NULL, 10) - 1;
    bool whole = band >= 0;
    for (const xml_element *child = element->first_child; child && band >= 0; child = child->next) {
        size_t role = 0;
        while (role < COUNT_OF(band_roles) && !xml_is(child, band_roles[role].element))
            role++;
        if (role < COUNT_OF(band_roles)) {
            add_item(list, (gdal_item){band_roles[role].name, "", band_roles[role].role, band, NULL}, xml_text(child));
        } else if (xml_is(child, "NoDataValue")) {
            whole &= set_no_data(tags, xml_text(child), !(*kinds & KIND_NO_DATA));
            *kinds |= KIND_NO_DATA;
        } else {
            whole &= xml_is(child, "Metadata") ? add_domain(list, child, band)
                                               : xml_is(child, "Histograms") || xml_is(child, "ColorInterp");
        }
    }
    return whole;
}

uint32_t gdal_read_aux(image_metadata *metadata, const xml_element *root)
{
    tag_list *tags = &metadata->tags;
    item_list list = {0};
    uint32_t kinds = 0;
    bool whole = true;
    for (const xml_element *child = root->first_child; child; child = child->next) {
        geo_transform transform;
        if (xml_is(child, "GeoTransform") && parse_reals(xml_text(child), transform.terms, COUNT_OF(transform.terms))) {
            geo_set_transform(tags, transform);
            kinds |= KIND_GEOREFERENCING;
        } else if (xml_is(child, "SRS") && geo_set_system(tags, xml_text(child))) {
            kinds |= KIND_GEOREFERENCING;
        } else if (xml_is(child, "PAMRasterBand")) {
            whole &= read_band(&list, child, tags, &kinds);
        } else {
            whole &= xml_is(child, "Metadata") && add_domain(&list, child, NO_BAND);
        }
    }
    if (list.count)
        whole &= merge_into_tag(metadata, &list);
    metadata->lost |= whole ? 0 : KIND_SIDECAR;
    kinds |= list.count ? KIND_GDAL_METADATA : 0;
    free_items(&list, metadata);
    return kinds;
}

static void put_element(FILE *stream, const char *name, const char *text)
{
    if (!text)
        return;
    fprintf(stream, "<%s>", name);
    xml_put_text(stream, text);
    fprintf(stream, "</%s>", name);
}

uint32_t gdal_write_aux(FILE *stream, image_metadata *metadata, uint32_t bands)
{
    item_list list;
    const bool readable = read_tag(&list, metadata);
    sort_items(&list);
    const gdal_item none = {0}, *item = list.count ? list.items : &none, *end = item + list.count;
    char *system = geo_system(&metadata->tags);
    fputs("<PAMDataset>\n", stream);
    put_element(stream, "SRS", system);
    item = put_domains(stream, item, end, NO_BAND);
    for (uint32_t band = 0; band < bands; band++) {
        fprintf(stream, "\n<PAMRasterBand band=\"%u\">", band + 1);
        put_element(stream, "NoDataValue", tags_text(&metadata->tags, TAG_GDAL_NO_DATA));
        for (const gdal_item *own = item; own < end && own->band == band; own++)
            for (size_t role = 0; role < COUNT_OF(band_roles); role++)
                if (strcasecmp(own->role, band_roles[role].role) == 0)
                    put_element(stream, band_roles[role].element, own->value);
        item = put_domains(stream, item, end, band);
        fputs("</PAMRasterBand>", stream);
    }
    fputs("\n</PAMDataset>\n", stream);
    const uint32_t kinds = KIND_NO_DATA | (readable ? KIND_GDAL_METADATA : 0) | (system ? KIND_GEOREFERENCING : 0);
    free(system);
    free_items(&list, metadata);
    return kinds;
}
