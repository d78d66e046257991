/* The numbers by which T.800, T.801 and T.814 spell markers and boxes. */
#ifndef DWT_FORMAT_SYNTAX_H
#define DWT_FORMAT_SYNTAX_H

#include <stdint.h>

enum {
    DWT_SOC = 0xFF4F,
    DWT_CAP = 0xFF50,
    DWT_SIZ = 0xFF51,
    DWT_COD = 0xFF52,
    DWT_COC = 0xFF53,
    DWT_TLM = 0xFF55,
    DWT_PLT = 0xFF58,
    DWT_CPF = 0xFF59,
    DWT_QCD = 0xFF5C,
    DWT_QCC = 0xFF5D,
    DWT_RGN = 0xFF5E,
    DWT_POC = 0xFF5F,
    DWT_PPM = 0xFF60,
    DWT_PPT = 0xFF61,
    DWT_CRG = 0xFF63,
    DWT_COM = 0xFF64,
    DWT_NLT = 0xFF76,
    DWT_SOT = 0xFF90,
    DWT_SOP = 0xFF91,
    DWT_EPH = 0xFF92,
    DWT_SOD = 0xFF93,
    DWT_EOC = 0xFFD9,
};

/* In bytes, with the marker. */
enum {
    DWT_MARKER_SIZE = 2,
    DWT_SOP_SIZE = 6,
    DWT_SOT_SIZE = 12,
};

enum {
    DWT_MOST_COMMENT_SIZE = UINT16_MAX - 4 /* what Lcom and Rcom leave of a segment */
};

enum {
    DWT_RSIZ_HAS_CAP = 0x4000,
    DWT_RSIZ_HAS_NLT = 0x8200, /* Part 2, and this one of its extensions */
    DWT_PCAP_EXTENSIONS = 1 << (32 - 2),
    DWT_PCAP_HT = 1 << (32 - 15),
    DWT_DEPTH_SIGNED = 0x80, /* beside the depth less one, in SIZ and in boxes */

    DWT_SCOD_PRECINCTS = 0x01,
    DWT_SCOD_SOP = 0x02,
    DWT_SCOD_EPH = 0x04,
    DWT_BLOCK_STYLE_HT = 0x40,
    DWT_BLOCK_STYLE_MIXED = 0x80,

    DWT_STEPS_NONE = 0,
    DWT_STEPS_DERIVED = 1,
    DWT_STEPS_EXPOUNDED = 2,
};

/* The bytes in which COC, QCC, RGN and POC name a component. */
static inline unsigned dwt_component_field_size(uint32_t component_count)
{
    return component_count > 256 ? 2 : 1;
}

#define DWT_TAG(a, b, c, d) ((a) << 24 | (b) << 16 | (c) << 8 | (d))

enum {
    DWT_BOX_SIGNATURE = DWT_TAG('j', 'P', ' ', ' '),
    DWT_BOX_FILE_TYPE = DWT_TAG('f', 't', 'y', 'p'),
    DWT_BOX_REQUIREMENTS = DWT_TAG('r', 'r', 'e', 'q'),
    DWT_BOX_HEADER = DWT_TAG('j', 'p', '2', 'h'),
    DWT_BOX_CODESTREAM_HEADER = DWT_TAG('j', 'p', 'c', 'h'),
    DWT_BOX_LAYER_HEADER = DWT_TAG('j', 'p', 'l', 'h'),
    DWT_BOX_COLOUR_GROUP = DWT_TAG('c', 'g', 'r', 'p'),
    DWT_BOX_IMAGE_HEADER = DWT_TAG('i', 'h', 'd', 'r'),
    DWT_BOX_DEPTHS = DWT_TAG('b', 'p', 'c', 'c'),
    DWT_BOX_COLOUR = DWT_TAG('c', 'o', 'l', 'r'),
    DWT_BOX_PALETTE = DWT_TAG('p', 'c', 'l', 'r'),
    DWT_BOX_MAPPING = DWT_TAG('c', 'm', 'a', 'p'),
    DWT_BOX_CHANNELS = DWT_TAG('c', 'd', 'e', 'f'),
    DWT_BOX_PIXEL_FORMAT = DWT_TAG('p', 'x', 'f', 'm'),
    DWT_BOX_FRAGMENTS = DWT_TAG('f', 't', 'b', 'l'),
    DWT_BOX_CODESTREAM = DWT_TAG('j', 'p', '2', 'c'),
    DWT_BOX_OPACITY = DWT_TAG('o', 'p', 'c', 't'),
    DWT_BOX_REGISTRATION = DWT_TAG('c', 'r', 'e', 'g'),
    DWT_BOX_ASSOCIATION = DWT_TAG('a', 's', 'o', 'c'),
    DWT_BOX_NUMBER_LIST = DWT_TAG('n', 'l', 's', 't'),
    DWT_BOX_MOVIE = DWT_TAG('m', 'o', 'o', 'v'),
    DWT_BOX_MEDIA = DWT_TAG('m', 'd', 'a', 't'),
    DWT_BOX_RESOLUTION = DWT_TAG('r', 'e', 's', ' '),
    DWT_BOX_CAPTURE_RESOLUTION = DWT_TAG('r', 'e', 's', 'c'),
    DWT_BOX_DISPLAY_RESOLUTION = DWT_TAG('r', 'e', 's', 'd'),
    DWT_BOX_UUID = DWT_TAG('u', 'u', 'i', 'd'),
    DWT_BRAND_JP2 = DWT_TAG('j', 'p', '2', ' '),
    DWT_BRAND_JPH = DWT_TAG('j', 'p', 'h', ' '),
    DWT_BRAND_JPX = DWT_TAG('j', 'p', 'x', ' '),
    DWT_RESOLUTION_FIELDS_SIZE = 10,
    DWT_ICC_SPACE_OFFSET = 16,
    DWT_SIGNATURE = 0x0D0A870A,
    DWT_BOX_HEADER_SIZE = 8,
    DWT_SIGNATURE_BOX_SIZE = 12,
    DWT_UUID_SIZE = 16,
    DWT_MOST_PCLR_ENTRIES = 1024,
};

/* A palette too long for pclr goes in a uuid box: this identifier, then pclr's fields with a count of four bytes. */
#define DWT_LONG_PALETTE_UUID "\x1c\x5e\x0b\x77\x4a\xd2\x4f\x61\x93\x0e\xc8\x25\xb6\x7f\x41\xda"

/* Methods and colour spaces of the colr box (T.801 tables M.22 and M.25, T.814 D.4). */
enum {
    DWT_COLR_ENUMERATED = 1,
    DWT_COLR_RESTRICTED_ICC = 2,
    DWT_COLR_ANY_ICC = 3,
    DWT_COLR_CODE_POINTS = 5,

    DWT_SPACE_INVERTED_BILEVEL = 0,
    DWT_SPACE_YCBCR_1 = 1,
    DWT_SPACE_YCBCR_2 = 3,
    DWT_SPACE_YCBCR_3 = 4,
    DWT_SPACE_PHOTO_YCC = 9,
    DWT_SPACE_CMY = 11,
    DWT_SPACE_CMYK = 12,
    DWT_SPACE_YCCK = 13,
    DWT_SPACE_LAB = 14,
    DWT_SPACE_BILEVEL = 15,
    DWT_SPACE_SRGB = 16,
    DWT_SPACE_GREY = 17,
    DWT_SPACE_SYCC = 18,
    DWT_SPACE_JAB = 19,
    DWT_SPACE_ESRGB = 20,
    DWT_SPACE_ROMM_RGB = 21,
    DWT_SPACE_YPBPR_60 = 22,
    DWT_SPACE_YPBPR_50 = 23,
    DWT_SPACE_ESYCC = 24,
};

/* Formats of the pxfm box (T.801 M.11.7.8): a kind in the top four bits, and the size of a float's mantissa. */
enum {
    DWT_PXFM_INTEGER = 0,
    DWT_PXFM_KIND = 0xF000,
    DWT_PXFM_HALF = 0x400A,
    DWT_PXFM_SINGLE = 0x4017,
};

/* Types and associations of the cdef box. */
enum {
    DWT_CDEF_COLOUR = 0,
    DWT_CDEF_OPACITY = 1,
    DWT_CDEF_PREMULTIPLIED = 2,
    DWT_CDEF_WHOLE_PICTURE = 0,
    DWT_CDEF_UNSPECIFIED = 0xFFFF,
};

#endif
