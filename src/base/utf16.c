/* Not with iconv, which for UTF-16 loads modules that a static program or a small container lacks. */
#include "base/utf16.h"

#include "base/utf8.h"

enum { HIGH_SURROGATE = 0xD800, LOW_SURROGATE = 0xDC00, SURROGATE_BITS = 10, SURROGATE_MASK = 0x3FF };
enum { FIRST_PAIRED_CODE = 0x10000 };

static bool take_unit(Str *text, bool is_big_endian, uint32_t *unit)
{
    if (text->length < 2)
        return false;
    const uint8_t *bytes = (const uint8_t *)text->data;
    *unit = (uint32_t)bytes[!is_big_endian] << 8 | bytes[is_big_endian];
    *text = (Str){text->data + 2, text->length - 2};
    return true;
}

static bool is_surrogate(uint32_t unit, uint32_t kind)
{
    return unit >> SURROGATE_BITS == kind >> SURROGATE_BITS;
}

bool utf16_to_utf8(Str text, bool is_big_endian, char *out, size_t *out_size)
{
    for (*out_size = 0; text.length;) {
        uint32_t code, low;
        if (!take_unit(&text, is_big_endian, &code) || is_surrogate(code, LOW_SURROGATE))
            return false;
        if (is_surrogate(code, HIGH_SURROGATE)) {
            if (!take_unit(&text, is_big_endian, &low) || !is_surrogate(low, LOW_SURROGATE))
                return false;
            code = FIRST_PAIRED_CODE + ((code & SURROGATE_MASK) << SURROGATE_BITS) + (low & SURROGATE_MASK);
        }
        *out_size += utf8_encode(code, out + *out_size);
    }
    return true;
}

static size_t put_unit(uint32_t unit, bool is_big_endian, char *bytes)
{
    bytes[!is_big_endian] = (char)(unit >> 8);
    bytes[is_big_endian] = (char)unit;
    return 2;
}

bool utf16_from_utf8(Str text, bool is_big_endian, char *out, size_t *out_size)
{
    for (*out_size = 0; text.length;) {
        uint32_t code;
        size_t length = utf8_decode(text, &code);
        if (!length)
            return false;
        text = (Str){text.data + length, text.length - length};
        if (code >= FIRST_PAIRED_CODE) {
            uint32_t high = HIGH_SURROGATE + ((code - FIRST_PAIRED_CODE) >> SURROGATE_BITS);
            *out_size += put_unit(high, is_big_endian, out + *out_size);
            code = LOW_SURROGATE + (code & SURROGATE_MASK);
        }
        *out_size += put_unit(code, is_big_endian, out + *out_size);
    }
    return true;
}
