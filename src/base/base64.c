#include "base/base64.h"

static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_write(Writer *out, Str bytes)
{
    for (size_t at = 0; at < bytes.length; at += 3) {
        size_t count = MIN(bytes.length - at, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)(unsigned char)bytes.data[at + i] << (16 - 8 * i);
        char digits[4] = {'=', '=', '=', '='};
        for (size_t i = 0; i <= count; i++)
            digits[i] = DIGITS[group >> (18 - 6 * i) & 63];
        writer_bytes(out, digits, sizeof digits);
    }
}

static Str unpadded(Str text)
{
    for (int i = 0; i < 2 && text.length && text.data[text.length - 1] == '='; i++)
        text.length--;
    return text;
}

size_t base64_size(Str text)
{
    size_t digits = unpadded(text).length;
    return digits / 4 * 3 + digits % 4 * 3 / 4;
}

bool base64_decode(Str text, char *bytes)
{
    uint8_t places[256] = {0}; /* counted from 1 */
    for (uint8_t i = 0; i < 64; i++)
        places[(unsigned char)DIGITS[i]] = i + 1;
    Str digits = unpadded(text);
    uint32_t group = 0, bits = 0;
    for (size_t i = 0; i < digits.length; i++) {
        uint32_t place = places[(unsigned char)digits.data[i]];
        if (!place)
            return false;
        group = group << 6 | (place - 1);
        bits += 6;
        if (bits >= 8) {
            bits -= 8;
            *bytes++ = (char)(group >> bits);
        }
    }
    return text.length % 4 == 0;
}
