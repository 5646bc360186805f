/* jsmn finds the values and how they nest. It allocates nothing, and leaves commas, numbers and escapes to its user. */
#include "base/json_tree.h"

#include <assert.h>
#include <limits.h>
#include <stdlib.h>

#define JSMN_STATIC
#define JSMN_PARENT_LINKS
#include <jsmn.h>

#include "base/utf8.h"

#define SPACES " \t\r\n"

typedef struct Parser {
    Heap *heap;
    const Source *source;
    Diags *diags;
    Vec(jsmntok_t) tokens;
    Vec(uint16_t) depths; /* of each token, where a key is a level too */
    Json *tree;
    uint32_t next, at; /* the token and the byte up to which the tree is made */
} Parser;

static bool refuse(Parser *parser, size_t offset, const char *message)
{
    diag_error(parser->diags, (Span){parser->source, (uint32_t)offset, 1}, "%s", message);
    return false;
}

static bool refuse_depth(Parser *parser, int offset)
{
    diag_error(parser->diags, (Span){parser->source, (uint32_t)offset, 1}, "JSON is nested more than %d deep",
               JSON_MAX_DEPTH);
    return false;
}

/* Strings and numbers */

/* -1 unless the text starts with `\uXXXX`. jsmn has checked the digits. */
static long code_unit(const char *text)
{
    if (text[0] != '\\' || text[1] != 'u')
        return -1;
    return strtol((char[]){text[2], text[3], text[4], text[5], 0}, NULL, 16);
}

/* The bytes that an escape takes; 0 for half a surrogate pair. */
static size_t read_escape(const char *text, uint32_t *code)
{
    static const char LETTERS[] = "\"\\/bfnrt", MEANINGS[] = "\"\\/\b\f\n\r\t";
    long high = code_unit(text);
    if (high < 0) {
        *code = (uint32_t)MEANINGS[strchr(LETTERS, text[1]) - LETTERS];
        return 2;
    }
    *code = (uint32_t)high;
    if (high < 0xD800 || high > 0xDFFF)
        return 6;
    long low = code_unit(text + 6);
    if (high > 0xDBFF || low < 0xDC00 || low > 0xDFFF)
        return 0;
    *code = (uint32_t)(0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00));
    return 12;
}

static bool check_string(Parser *parser, size_t at, size_t end)
{
    const char *text = parser->source->text.data;
    for (size_t length; at < end; at += length) {
        unsigned char byte = (unsigned char)text[at];
        uint32_t code;
        length = 1;
        if (byte < ' ')
            return refuse(parser, at, "a string must end on its line, and a control character needs an escape");
        if (byte == '\\' && (length = read_escape(text + at, &code)) == 0)
            return refuse(parser, at, "this is half a surrogate pair");
        if (byte >= 0x80 && (length = utf8_decode((Str){text + at, end - at}, &code)) == 0)
            return refuse(parser, at, "this is not UTF-8: save the file in that encoding");
    }
    return true;
}

Str json_string(Arena *arena, const Source *source, const Json *string)
{
    assert(string->kind == JSON_STRING);
    Str text = span_text(json_span(source, string));
    if (!memchr(text.data, '\\', text.length))
        return text;
    char *bytes = arena_take(arena, text.length, 1), *end = bytes;
    for (size_t at = 0; at < text.length;) {
        uint32_t code;
        if (text.data[at] == '\\') {
            at += read_escape(text.data + at, &code);
            end += utf8_encode(code, end);
        } else {
            *end++ = text.data[at++];
        }
    }
    return (Str){bytes, (size_t)(end - bytes)};
}

static bool skip_one_of(Str *text, const char *choices)
{
    if (!text->length || !text->data[0] || !strchr(choices, text->data[0]))
        return false;
    *text = (Str){text->data + 1, text->length - 1};
    return true;
}

static bool skip_digits(Str *text)
{
    size_t count = 0;
    while (count < text->length && text->data[count] >= '0' && text->data[count] <= '9')
        count++;
    *text = (Str){text->data + count, text->length - count};
    return count > 0;
}

bool json_is_number(Str text)
{
    if (str_is(text, "NaN") || str_is(text, "Infinity") || str_is(text, "-Infinity"))
        return true;
    skip_one_of(&text, "-");
    if (!skip_one_of(&text, "0") && !skip_digits(&text))
        return false;
    if (skip_one_of(&text, ".") && !skip_digits(&text))
        return false;
    if (!skip_one_of(&text, "eE"))
        return !text.length;
    skip_one_of(&text, "+-");
    return skip_digits(&text) && !text.length;
}

/* Tokens */

static bool check_depths(Parser *parser)
{
    for (size_t i = parser->depths.count; i < parser->tokens.count; i++) {
        const jsmntok_t *token = &parser->tokens.items[i];
        uint16_t depth = 0;
        if (token->parent >= 0)
            depth = parser->depths.items[token->parent] + 1;
        if (depth > 2 * JSON_MAX_DEPTH)
            return refuse_depth(parser, token->start);
        vec_push(parser->heap, &parser->depths, depth);
    }
    return true;
}

static bool refuse_token(Parser *parser, int status, size_t at)
{
    char first = parser->source->text.data[at];
    if (status == JSMN_ERROR_PART && first == '"')
        return refuse(parser, at, "this string does not end");
    if (status == JSMN_ERROR_PART)
        return refuse(parser, at, "the JSON ends too early: a bracket is missing, or the file is cut short");
    if (first == '"')
        return refuse(parser, at, "this string has an escape that JSON lacks: a backslash is written `\\\\`");
    if (first == ']' || first == '}')
        return refuse(parser, at, "this bracket matches none");
    return refuse(parser, at, "this is not JSON");
}

/* A closing bracket costs jsmn as much as it is deep. So it gets room for few tokens at a time, to be stopped early. */
static bool find_tokens(Parser *parser)
{
    enum { STEP = 1024 };
    Str text = parser->source->text;
    jsmn_parser jsmn;
    jsmn_init(&jsmn);
    int status = JSMN_ERROR_NOMEM;
    while (status == JSMN_ERROR_NOMEM) {
        vec_reserve(parser->heap, &parser->tokens, parser->tokens.count + STEP);
        status = jsmn_parse(&jsmn, text.data, text.length, parser->tokens.items, jsmn.toknext + STEP);
        parser->tokens.count = jsmn.toknext;
        if (!check_depths(parser))
            return false;
    }
    if (status < 0)
        return refuse_token(parser, status, jsmn.pos);
    return status > 0 || refuse(parser, jsmn.pos, "there is no JSON value");
}

/* The tree */

static char next_byte(Parser *parser)
{
    const char *text = parser->source->text.data;
    parser->at += (uint32_t)strspn(text + parser->at, SPACES);
    return text[parser->at];
}

static bool refuse_here(Parser *parser, const char *message)
{
    if (next_byte(parser) == '/' || next_byte(parser) == '#')
        message = "JSON has no comments";
    return refuse(parser, parser->at, message);
}

static bool skip(Parser *parser, char expected, const char *message)
{
    if (next_byte(parser) != expected)
        return refuse_here(parser, message);
    parser->at++;
    return true;
}

static bool add_value(Parser *parser, uint32_t depth);

static bool add_member(Parser *parser, uint32_t depth)
{
    uint32_t key = parser->next;
    if (next_byte(parser) != '"')
        return refuse_here(parser, "a key in double quotes must stand here");
    if (!add_value(parser, depth) || !skip(parser, ':', "a colon must follow the key") || !add_value(parser, depth))
        return false;
    parser->tree[key].size = parser->next - key;
    return true;
}

static bool add_contents(Parser *parser, Json *json, uint32_t depth)
{
    uint32_t closer = json->offset + json->length - 1;
    parser->at = json->offset + 1;
    for (next_byte(parser); parser->at < closer; next_byte(parser)) {
        uint32_t comma = parser->at;
        if (json->count++ && !skip(parser, ',', "a comma or a closing bracket must stand here"))
            return false;
        if (next_byte(parser) && parser->at == closer)
            return refuse(parser, comma, "JSON has no comma after the last item");
        if (json->kind == JSON_OBJECT && !add_member(parser, depth))
            return false;
        if (json->kind == JSON_LIST && !add_value(parser, depth))
            return false;
    }
    parser->at++;
    return true;
}

static bool classify_word(Parser *parser, Json *json)
{
    Str word = span_text(json_span(parser->source, json));
    for (json->kind = JSON_NULL; json->kind < JSON_NUMBER; json->kind++)
        if (str_is(word, json_kind_name(json->kind)))
            return true;
    return json_is_number(word) ||
           refuse_here(parser, "this is no number, `true`, `false` or `null`, and a string needs double quotes");
}

static bool add_value(Parser *parser, uint32_t depth)
{
    uint32_t index = parser->next++, quotes = next_byte(parser) == '"';
    if (index == parser->tokens.count || (uint32_t)parser->tokens.items[index].start != parser->at + quotes)
        return refuse_here(parser, "a value must stand here");
    jsmntok_t token = parser->tokens.items[index];
    Json *json = &parser->tree[index];
    *json = (Json){JSON_STRING, (uint32_t)token.start, (uint32_t)(token.end - token.start), .size = 1};
    if (token.type == JSMN_STRING || token.type == JSMN_PRIMITIVE) {
        if (token.type == JSMN_PRIMITIVE && !classify_word(parser, json))
            return false;
        parser->at = (uint32_t)token.end + quotes;
        return !quotes || check_string(parser, json->offset, (size_t)token.end);
    }
    if (depth == JSON_MAX_DEPTH)
        return refuse_depth(parser, token.start);
    json->kind = token.type == JSMN_OBJECT ? JSON_OBJECT : JSON_LIST;
    bool is_added = add_contents(parser, json, depth + 1);
    json->size = parser->next - index;
    return is_added;
}

static bool make_tree(Parser *parser)
{
    parser->tree = heap_new(parser->heap, Json, parser->tokens.count);
    if (!add_value(parser, 0))
        return false;
    next_byte(parser);
    return parser->at == parser->source->text.length || refuse_here(parser, "nothing may follow the JSON value");
}

Json *json_parse(Heap *heap, const Source *source, Diags *diags)
{
    if (source->text.length >= INT_MAX) {
        diag_error(diags, SPAN_OF_FILE(source->path), "JSON must be smaller than 2 GiB");
        return NULL;
    }
    Parser parser = {heap, source, .diags = diags};
    bool is_parsed = find_tokens(&parser) && make_tree(&parser);
    vec_free(heap, &parser.tokens);
    vec_free(heap, &parser.depths);
    if (is_parsed)
        return parser.tree;
    heap_free(heap, parser.tree);
    return NULL;
}

/* Looking at it */

const Json *json_member(Arena *arena, const Source *source, const Json *object, const char *key)
{
    if (object->kind != JSON_OBJECT)
        return NULL;
    json_each (name, object)
        if (str_is(json_string(arena, source, name), key))
            return name + 1;
    return NULL;
}

const char *json_kind_name(JsonKind kind)
{
    static const char *const NAMES[] = {"null", "false", "true", "a number", "a string", "a list", "an object"};
    return NAMES[kind];
}

/* Writes one step of the path. NULL if no item or member is at the offset. */
static const Json *step_into(Writer *out, const Source *source, const Json *json, uint32_t offset)
{
    uint32_t index = 0;
    json_each (item, json) {
        const Json *value = item + (json->kind == JSON_OBJECT);
        if (offset >= item->offset && offset <= value->offset + value->length) {
            if (json->kind == JSON_OBJECT)
                writer_printf(out, ".%.*s", STR_ARG(span_text(json_span(source, item))));
            else
                writer_printf(out, "[%u]", index);
            return value;
        }
        index++;
    }
    return NULL;
}

void json_write_path(Writer *out, const Source *source, const Json *root, uint32_t offset)
{
    writer_char(out, '$');
    while (root)
        root = step_into(out, source, root, offset);
}
