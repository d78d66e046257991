#include "lib/openjp2/codec.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define SPELL(number) #number
#define SPELL_VERSION(major, minor, build) SPELL(major) "." SPELL(minor) "." SPELL(build)

enum {
    MESSAGE_SIZE = 512 /* clients have buffers that expect no more */
};

/* Clients compare this with the versions that they know, so it cannot name libdwt. */
const char *opj_version(void)
{
    return SPELL_VERSION(OPJ_VERSION_MAJOR, OPJ_VERSION_MINOR, OPJ_VERSION_BUILD);
}

opj_codec_t *codec_create(size_t size, OPJ_CODEC_FORMAT format, bool decodes, void (*release)(codec_base *))
{
    codec_base *codec = format == OPJ_CODEC_J2K || format == OPJ_CODEC_JP2 ? calloc(1, size) : NULL;
    if (codec)
        *codec = (codec_base){.decodes = decodes, .has_boxes = format == OPJ_CODEC_JP2, .release = release};
    return (opj_codec_t *)codec;
}

void opj_destroy_codec(opj_codec_t *p_codec)
{
    codec_base *codec = (codec_base *)p_codec;
    if (codec)
        codec->release(codec);
    free(codec);
}

void codec_say(const codec_base *codec, message_kind kind, const char *format, ...)
{
    if (!codec->handlers[kind].call)
        return;
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message - 1, format, arguments);
    va_end(arguments);
    memcpy(message + strlen(message), "\n", sizeof "\n");
    codec->handlers[kind].call(message, codec->handlers[kind].user);
}

bool codec_check(const codec_base *codec, const dwt_context *context, dwt_status status)
{
    return status == DWT_OK || codec_fail(codec, "%s", dwt_context_error(context));
}

static OPJ_BOOL set_handler(opj_codec_t *handle, message_kind kind, opj_msg_callback call, void *user)
{
    codec_base *codec = (codec_base *)handle;
    if (!codec)
        return OPJ_FALSE;
    codec->handlers[kind].call = call;
    codec->handlers[kind].user = user;
    return OPJ_TRUE;
}

OPJ_BOOL opj_set_error_handler(opj_codec_t *p_codec, opj_msg_callback p_callback, void *p_user_data)
{
    return set_handler(p_codec, MESSAGE_ERROR, p_callback, p_user_data);
}

OPJ_BOOL opj_set_warning_handler(opj_codec_t *p_codec, opj_msg_callback p_callback, void *p_user_data)
{
    return set_handler(p_codec, MESSAGE_WARNING, p_callback, p_user_data);
}

OPJ_BOOL opj_set_info_handler(opj_codec_t *p_codec, opj_msg_callback p_callback, void *p_user_data)
{
    return set_handler(p_codec, MESSAGE_INFO, p_callback, p_user_data);
}

/* It fails without a message, since clients that ignore its result would stop at one. */
OPJ_BOOL opj_codec_set_threads(opj_codec_t *p_codec, int num_threads)
{
    codec_base *codec = (codec_base *)p_codec;
    if (!codec || num_threads < 0 || codec->has_begun)
        return OPJ_FALSE;
    codec->threads = num_threads ? (uint32_t)num_threads : 1;
    return OPJ_TRUE;
}
