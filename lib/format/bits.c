#include "lib/format/bits.h"

dwt_bit_reader dwt_bits_filled(dwt_bit_reader reader)
{
    while (reader.count < 56)
        dwt_bits_top_up(&reader);
    return reader;
}

dwt_bit_writer dwt_bits_drained(dwt_bit_writer writer)
{
    while (writer.count >= 8)
        dwt_bits_flush(&writer);
    return writer;
}
