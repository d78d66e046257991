#include "cli/metadata/xml.h"

#include <expat.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_XML_BYTES = 1 << 26,
    MAX_DEPTH = 256,
};

typedef struct xml_reading {
    XML_Parser parser;
    xml_element *root, *open;
    unsigned depth;
    bool stopped, complete;
} xml_reading;

static void stop(xml_reading *reading)
{
    reading->stopped = true;
    XML_StopParser(reading->parser, XML_FALSE);
}

static bool copy_attributes(xml_element *element, const XML_Char **attributes)
{
    size_t count = 0;
    while (attributes[count])
        count++;
    element->attributes = calloc(count + 1, sizeof(char *));
    for (size_t i = 0; i < count && element->attributes; i++)
        if (!(element->attributes[i] = strdup(attributes[i])))
            return false;
    return element->attributes;
}

static void on_start(void *user, const XML_Char *name, const XML_Char **attributes)
{
    xml_reading *reading = user;
    xml_element *parent = reading->open;
    xml_element *element = !reading->stopped && ++reading->depth <= MAX_DEPTH ? calloc(1, sizeof *element) : NULL;
    if (!element) {
        stop(reading);
        return;
    }
    element->parent = parent;
    *(!parent ? &reading->root : parent->last_child ? &parent->last_child->next : &parent->first_child) = element;
    if (parent)
        parent->last_child = element;
    reading->open = element;
    if (!(element->name = strdup(name)) || !copy_attributes(element, attributes))
        stop(reading);
}

static void on_end(void *user, const XML_Char *name)
{
    (void)name;
    xml_reading *reading = user;
    if (reading->stopped)
        return;
    reading->open = reading->open->parent;
    reading->complete = --reading->depth == 0;
    if (reading->complete)
        stop(reading);
}

static void on_text(void *user, const XML_Char *text, int length)
{
    xml_reading *reading = user;
    xml_element *element = reading->open;
    if (reading->stopped)
        return;
    const size_t size = element->text_size + (size_t)length;
    if (size >= element->text_capacity) {
        char *grown = realloc(element->text, element->text_capacity = 2 * size + 1);
        if (!grown) {
            stop(reading);
            return;
        }
        element->text = grown;
    }
    memcpy(element->text + element->text_size, text, (size_t)length);
    element->text[element->text_size = size] = '\0';
}

/* Only an internal subset can declare entities, and a few lines of them can expand to any size. */
static void on_doctype(void *user, const XML_Char *name, const XML_Char *system, const XML_Char *public, int has_subset)
{
    (void)name;
    (void)system;
    (void)public;
    if (has_subset)
        stop(user);
}

xml_element *xml_parse(dwt_bytes text)
{
    xml_reading reading = {.parser = text.size && text.size <= MAX_XML_BYTES ? XML_ParserCreate(NULL) : NULL};
    if (!reading.parser)
        return NULL;
    XML_SetUserData(reading.parser, &reading);
    XML_SetElementHandler(reading.parser, on_start, on_end);
    XML_SetCharacterDataHandler(reading.parser, on_text);
    XML_SetStartDoctypeDeclHandler(reading.parser, on_doctype);
    XML_Parse(reading.parser, text.data, (int)text.size, XML_TRUE);
    XML_ParserFree(reading.parser);
    if (reading.complete)
        return reading.root;
    xml_free(reading.root);
    return NULL;
}

void xml_free(xml_element *element)
{
    if (!element)
        return;
    for (xml_element *child = element->first_child, *next; child; child = next) {
        next = child->next;
        xml_free(child);
    }
    for (char **attribute = element->attributes; attribute && *attribute; attribute++)
        free(*attribute);
    free(element->attributes);
    free(element->name);
    free(element->text);
    free(element);
}

static bool is_named(const char *full_name, const char *name)
{
    const char *colon = strchr(full_name, ':');
    return strcmp(colon ? colon + 1 : full_name, name) == 0;
}

bool xml_is(const xml_element *element, const char *name)
{
    return element && is_named(element->name, name);
}

static xml_element *first_named(xml_element *element, const char *name)
{
    while (element && !xml_is(element, name))
        element = element->next;
    return element;
}

xml_element *xml_child(const xml_element *parent, const char *name)
{
    return parent ? first_named(parent->first_child, name) : NULL;
}

xml_element *xml_next(const xml_element *element, const char *name)
{
    return element ? first_named(element->next, name) : NULL;
}

xml_element *xml_after(const xml_element *element)
{
    if (element && element->first_child)
        return element->first_child;
    while (element && !element->next)
        element = element->parent;
    return element ? element->next : NULL;
}

xml_element *xml_find(const xml_element *from, const char *name)
{
    while (from && !xml_is(from, name))
        from = xml_after(from);
    return (xml_element *)from;
}

const char *xml_attribute(const xml_element *element, const char *name)
{
    for (char **attribute = element ? element->attributes : NULL; attribute && *attribute; attribute += 2)
        if (is_named(attribute[0], name))
            return attribute[1];
    return NULL;
}

const char *xml_text(const xml_element *element)
{
    return !element ? NULL : element->text ? element->text : "";
}

void xml_put_text(FILE *stream, const char *text)
{
    for (; *text; text++) {
        const char *entity = *text == '&'   ? "&amp;"
                             : *text == '<' ? "&lt;"
                             : *text == '>' ? "&gt;"
                             : *text == '"' ? "&quot;"
                                            : NULL;
        if (entity)
            fputs(entity, stream);
        else if (strchr("\t\n\r", *text))
            fprintf(stream, "&#%d;", *text);
        else
            fputc((unsigned char)*text < ' ' ? ' ' : *text, stream);
    }
}

/* The text between children is only indentation in the documents that are written again. */
void xml_put_element(FILE *stream, const xml_element *element)
{
    fprintf(stream, "<%s", element->name);
    for (char **attribute = element->attributes; *attribute; attribute += 2) {
        fprintf(stream, " %s=\"", attribute[0]);
        xml_put_text(stream, attribute[1]);
        fputc('"', stream);
    }
    fputc('>', stream);
    if (!element->first_child)
        xml_put_text(stream, xml_text(element));
    for (const xml_element *child = element->first_child; child; child = child->next)
        xml_put_element(stream, child);
    fprintf(stream, "</%s>", element->name);
}
