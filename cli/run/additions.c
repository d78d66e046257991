#include "cli/run/additions.h"

#include "cli/metadata/xml.h"

#include <string.h>

enum {
    MOST_COMMENT_BYTES = 65531
};

static bool read_xml(io_source *source, const char *path)
{
    io_report report = {0};
    bool is_read = source_open(source, path, &report);
    if (is_read) {
        xml_element *root = xml_parse((dwt_bytes){source->bytes, source->size});
        is_read = root || report_fail(&report, "is not well-formed XML of at most 64 MiB, or declares entities");
        xml_free(root);
        if (!is_read)
            source_close(source);
    }
    if (!is_read)
        console_say(CONSOLE_ERROR, "%s: %s", path, report.error);
    return is_read;
}

exit_status open_additions(cli_settings *settings)
{
    if (settings->comments.count > MAX_REPEATS || settings->xml_paths.count > MAX_REPEATS)
        return usage_error(settings, "--comment and --xml may each be given at most %d times", MAX_REPEATS);
    for (size_t i = 0; i < settings->comments.count; i++)
        if (strlen(settings->comments.texts[i]) > MOST_COMMENT_BYTES)
            return usage_error(settings, "a comment holds at most %d bytes", MOST_COMMENT_BYTES);
    if (settings->xml_paths.count && settings->encode.container == DWT_CONTAINER_BARE)
        return usage_error(settings, "--xml needs boxes, which a bare codestream lacks; write .jp2 or .jph");
    for (; settings->xml_count < settings->xml_paths.count; settings->xml_count++)
        if (!read_xml(&settings->xml[settings->xml_count], settings->xml_paths.texts[settings->xml_count]))
            return STATUS_FAILED;
    return STATUS_OK;
}

void close_additions(cli_settings *settings)
{
    while (settings->xml_count)
        source_close(&settings->xml[--settings->xml_count]);
}

/* COM's text is ISO 8859-15, with which UTF-8 agrees only this far. It has no control characters. */
static bool is_plain_text(const char *text)
{
    while ((*text >= ' ' && *text <= '~') || (*text && strchr("\t\n\r", *text)))
        text++;
    return !*text;
}

void add_to_metadata(image_metadata *metadata, const cli_settings *settings)
{
    for (size_t i = 0; i < settings->comments.count; i++) {
        const char *text = settings->comments.texts[i];
        metadata_add_comment(metadata, (dwt_comment){{text, strlen(text)}, !is_plain_text(text)});
    }
    for (const io_source *xml = settings->xml; xml < settings->xml + settings->xml_count; xml++)
        metadata_add_box(metadata, "xml ", (dwt_bytes){0}, (dwt_bytes){xml->bytes, xml->size});
}
