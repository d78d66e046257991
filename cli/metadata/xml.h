/* XML as a tree, through expat. Names are matched without their prefixes, which writers choose freely. */
#ifndef DWT_CLI_XML_H
#define DWT_CLI_XML_H

#include "dwt/metadata.h"

#include <stdio.h>

typedef struct xml_element {
    char *name;
    char **attributes; /* names and values in turn, ending at NULL */
    char *text;        /* all that is not in a child; NULL if there is none */
    size_t text_size, text_capacity;
    struct xml_element *parent, *first_child, *last_child, *next;
} xml_element;

/*
 * The root element; whatever follows it is not read. NULL if the text is not well formed, declares entities, is over
 * 64 MiB or nested over 256 deep, or if memory runs out.
 */
xml_element *xml_parse(dwt_bytes text);
void xml_free(xml_element *element);

/* These all accept NULL, and give it where there is no such thing. */
bool xml_is(const xml_element *element, const char *name);
xml_element *xml_child(const xml_element *parent, const char *name);
xml_element *xml_next(const xml_element *element, const char *name);
/* The next with this name in the document's order, at any depth, starting with `from` itself. */
xml_element *xml_find(const xml_element *from, const char *name);
/* The element that follows in the document's order. */
xml_element *xml_after(const xml_element *element);
const char *xml_attribute(const xml_element *element, const char *name);
/* "" for an element without any. */
const char *xml_text(const xml_element *element);

/* Escaped, for an element or an attribute. Characters that XML cannot hold become spaces. */
void xml_put_text(FILE *stream, const char *text);
void xml_put_element(FILE *stream, const xml_element *element);

#endif
