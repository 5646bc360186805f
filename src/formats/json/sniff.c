/* Telling JSON from other formats, and graphs from the other JSON that lies beside models. */
#include "base/file.h"
#include "base/json_tree.h"
#include "formats/json/json_graph.h"
#include "syntax/parse.h"

static Str after_spaces(Str bytes)
{
    static const char SKIPPED[] = " \t\r\n\xEF\xBB\xBF\xFF\xFE"; /* and byte-order marks, and the NULs of UTF-16 */
    while (bytes.length && memchr(SKIPPED, bytes.data[0], sizeof SKIPPED))
        bytes = (Str){bytes.data + 1, bytes.length - 1};
    return bytes;
}

static bool starts_with(Str bytes, const char *opening)
{
    return str_starts_with(after_spaces(bytes), str_of(opening));
}

bool json_graph_sniff(const char *path, Str start)
{
    if (path_has_extension(path, ".json"))
        return !starts_with(start, "use ") && !starts_with(start, "graph ");
    return starts_with(start, "{") && !starts_with(start, "{\\rtf");
}

bool json_graph_starts_as_json(Str bytes)
{
    return starts_with(bytes, "{") || starts_with(bytes, "[");
}

static bool mentions_key(Str text)
{
    for (size_t at = 0; at < text.length; at++)
        if (text.data[at] == '"' &&
            str_starts_with((Str){text.data + at + 1, text.length - at - 1}, str_of(JSON_GRAPH_KEY "\"")))
            return true;
    return false;
}

static bool is_wide(Str bytes)
{
    return bytes.length && memchr(bytes.data, 0, MIN(bytes.length, 4));
}

/* Most other files are turned away without a copy. The key may also be a word of a vocabulary, or part of a schema. */
static bool is_marked(Arena *arena, Str bytes)
{
    if (!starts_with(bytes, "{") || !(is_wide(bytes) || mentions_key(bytes)))
        return false;
    Source source = {"", arena_str(arena, bytes)};
    if (parse_decode(arena->heap, &source.text) == EFBIG)
        return true;
    const Json *root = json_parse(arena->heap, &source, diag_new(arena->heap));
    if (!root)
        return mentions_key(source.text);
    return json_member(arena, &source, root, JSON_GRAPH_KEY);
}

bool json_graph_is_marked(Heap *heap, Str bytes)
{
    Heap *scratch = heap_child(heap);
    bool is_graph = is_marked(&(Arena){.heap = scratch}, bytes);
    heap_close(scratch);
    return is_graph;
}

/* Parsing would take many times the size of the file, which may be a large vocabulary. */
static bool closes_object(Str text)
{
    size_t depth = 0;
    bool is_in_string = false;
    for (size_t at = 0; at < text.length; at++) {
        char byte = text.data[at];
        if (byte == '"')
            is_in_string = !is_in_string;
        else if (is_in_string)
            at += byte == '\\';
        else if (byte == '{')
            depth++;
        else if (byte == '}' && --depth == 0)
            return true;
    }
    return false;
}

bool json_graph_is_cut_off(Heap *heap, Str bytes)
{
    if (!starts_with(bytes, "{"))
        return !after_spaces(bytes).length;
    if (!is_wide(bytes))
        return !closes_object(bytes);
    Heap *scratch = heap_child(heap);
    Str text = arena_str(&(Arena){.heap = scratch}, bytes);
    bool is_cut_off = parse_decode(scratch, &text) != 0 || !closes_object(text);
    heap_close(scratch);
    return is_cut_off;
}
