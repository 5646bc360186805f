#include "base/utf8.h"

size_t utf8_decode(Str text, uint32_t *code)
{
    static const uint32_t MIN_CODE[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)text.data;
    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    size_t length = 2U + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4 || length > text.length)
        return 0;
    *code &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3FU);
    }
    bool is_surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    if (*code < MIN_CODE[length] || *code > 0x10FFFF || is_surrogate)
        return 0;
    return length;
}

size_t utf8_encode(uint32_t code, char *bytes)
{
    static const unsigned char LEADS[] = {0x00, 0xC0, 0xE0, 0xF0};
    size_t more = (size_t)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    for (size_t i = more; i > 0; i--, code >>= 6)
        bytes[i] = (char)(0x80 | (code & 0x3F));
    bytes[0] = (char)(LEADS[more] | code);
    return more + 1;
}

bool utf8_is_valid(Str text)
{
    for (size_t at = 0, length; at < text.length; at += length)
        if ((length = utf8_decode((Str){text.data + at, text.length - at}, &(uint32_t){0})) == 0)
            return false;
    return true;
}
