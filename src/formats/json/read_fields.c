/* The keys of objects, and strings. */
#include "base/base64.h"
#include "formats/json/decoder.h"

bool decoder_fail(Decoder *decoder, const Json *place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(&decoder->scratch, format, arguments);
    va_end(arguments);
    diag_error(decoder->diags, json_span(decoder->source, place), "%s", message);
    return false;
}

bool decoder_expect(Decoder *decoder, const Json *json, JsonKind kind)
{
    if (!json || json->kind == kind)
        return true;
    return decoder_fail(decoder, json, "%s must stand here, not %s", json_kind_name(kind), json_kind_name(json->kind));
}

const Json *decoder_member(Decoder *decoder, const Json *object, const char *key)
{
    return json_member(&decoder->scratch, decoder->source, object, key);
}

static bool refuse_key(Decoder *decoder, const Json *key, const char *what, const JsonField *fields)
{
    Suggestion suggestion = {.wrong = json_string(&decoder->scratch, decoder->source, key)};
    const char *names = "";
    for (; fields->name; fields++) {
        suggestion_offer(&suggestion, str_of(fields->name));
        names = arena_printf(&decoder->scratch, "%s%s`%s`", names, *names ? ", " : "", fields->name);
    }
    decoder_fail(decoder, key, "%s has no key `%.*s`", what, STR_ARG(suggestion.wrong));
    if (!diag_suggest(decoder->diags, &suggestion))
        diag_help(decoder->diags, "it can have %s", names);
    return false;
}

bool decoder_fields(Decoder *decoder, const Json *object, const char *what, const JsonField *fields)
{
    for (const JsonField *field = fields; field->name; field++)
        *field->value = NULL;
    if (object->kind != JSON_OBJECT)
        return decoder_fail(decoder, object, "%s is an object, not %s", what, json_kind_name(object->kind));
    json_each (key, object) {
        Str name = json_string(&decoder->scratch, decoder->source, key);
        const JsonField *field = fields;
        while (field->name && !str_is(name, field->name))
            field++;
        if (!field->name)
            return refuse_key(decoder, key, what, fields);
        if (*field->value)
            return decoder_fail(decoder, key, "the key `%s` is given twice", field->name);
        *field->value = key + 1;
    }
    for (; fields->name; fields++) {
        if (fields->is_required && !*fields->value)
            return decoder_fail(decoder, object, "%s needs the key `%s`", what, fields->name);
        if (!fields->is_required && *fields->value && (*fields->value)->kind == JSON_NULL)
            *fields->value = NULL;
    }
    return true;
}

bool decoder_expect_map(Decoder *decoder, const Json *map)
{
    return (map && map->kind == JSON_LIST) || decoder_expect(decoder, map, JSON_OBJECT);
}

bool decoder_entry(Decoder *decoder, const Json *map, const Json *item, const Json **key, const Json **value)
{
    *key = *value = item;
    if (map->kind == JSON_OBJECT) {
        *value = item + 1;
        return true;
    }
    if (item->kind != JSON_LIST || item->count != 2)
        return decoder_fail(decoder, map, "an object must stand here, or a list of pairs");
    *key = item + 1;
    *value = *key + (*key)->size;
    return true;
}

bool decoder_is_text(Decoder *decoder, const Json *json)
{
    return json->kind == JSON_STRING || (json->count == 1 && decoder_member(decoder, json, "base64"));
}

bool decoder_text(Decoder *decoder, const Json *json, Str *text)
{
    Arena *arena = &decoder->graph->arena;
    *text = str_of("");
    if (json->kind == JSON_STRING) {
        *text = json_string(arena, decoder->source, json);
        return true;
    }
    if (!decoder_is_text(decoder, json))
        return decoder_expect(decoder, json, JSON_STRING);
    const Json *encoded = decoder_member(decoder, json, "base64");
    if (!decoder_expect(decoder, encoded, JSON_STRING))
        return false;
    Str digits = json_string(&decoder->scratch, decoder->source, encoded);
    char *bytes = arena_take(arena, base64_size(digits), 1);
    *text = (Str){bytes, base64_size(digits)};
    return base64_decode(digits, bytes) || decoder_fail(decoder, encoded, "this is not Base64 with padding");
}

bool decoder_name(Decoder *decoder, const Json *json, Str *name)
{
    return decoder_text(decoder, json, name) && (name->length || decoder_fail(decoder, json, "a name cannot be empty"));
}
