#include "formats/text/names.h"

enum { PAGE_DIGITS = 2, PAGE_SIZE = 100, ALIAS_WRITTEN = 1 << 30 };

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* How far before the end of its page a name lies; 0 unless it ends in a number of at least 100. */
static uint32_t place_in_page(Str name)
{
    if (name.length <= PAGE_DIGITS)
        return 0;
    const char *end = name.data + name.length;
    if (!is_digit(end[-1]) || !is_digit(end[-2]) || !is_digit(end[-3]))
        return 0;
    return PAGE_SIZE - (uint32_t)((end[-2] - '0') * 10 + (end[-1] - '0'));
}

static Str stem_of(Str name)
{
    return (Str){name.data, name.length - PAGE_DIGITS};
}

NodeId names_get(const Names *names, Str name)
{
    uint32_t place = place_in_page(name);
    if (!place)
        return strmap_get(&names->whole, name);
    if (str_equal(stem_of(name), names->recent_stem))
        return names->pages.items[names->recent_end - place];
    uint32_t end = strmap_get(&names->stems, stem_of(name));
    return end ? names->pages.items[end - place] : NO_NODE;
}

static uint32_t end_of_page(Heap *heap, Names *names, Str stem)
{
    uint32_t *end = strmap_at(heap, &names->stems, stem);
    if (!*end) {
        if (names->pages.count > UINT32_MAX - PAGE_SIZE)
            heap_exhausted(heap);
        vec_reserve(heap, &names->pages, names->pages.count + PAGE_SIZE);
        memset(names->pages.items + names->pages.count, 0, PAGE_SIZE * sizeof(NodeId));
        names->pages.count += PAGE_SIZE;
        *end = (uint32_t)names->pages.count;
    }
    return *end;
}

NodeId *names_at(Heap *heap, Names *names, Str name)
{
    uint32_t place = place_in_page(name);
    if (!place)
        return strmap_at(heap, &names->whole, name);
    if (!str_equal(stem_of(name), names->recent_stem)) {
        names->recent_end = end_of_page(heap, names, stem_of(name));
        names->recent_stem = stem_of(name);
    }
    return &names->pages.items[names->recent_end - place];
}

void names_suggest(const Names *names, const Graph *graph, Suggestion *suggestion)
{
    strmap_suggest(&names->whole, suggestion);
    vec_each (value, &names->pages)
        if (*value)
            suggestion_offer(suggestion, graph_name(graph, *value));
}

void names_free(Heap *heap, Names *names)
{
    strmap_free(heap, &names->whole);
    strmap_free(heap, &names->stems);
    vec_free(heap, &names->pages);
    *names = (Names){0};
}

bool names_is_label(Str name)
{
    if (name.length < 2 || name.data[0] != '#')
        return false;
    for (size_t i = 1; i < name.length; i++)
        if (!is_digit(name.data[i]))
            return false;
    return true;
}

bool names_claim(Heap *heap, Taken *taken, Str name, NodeId value)
{
    if (!name.length || !value)
        return false;
    for (const Taken *outer = taken->outer; outer; outer = outer->outer)
        if (names_get(&outer->names, name))
            return false;
    uint32_t *owner = names_at(heap, &taken->names, name);
    if (!*owner)
        *owner = value;
    return (*owner & ~(uint32_t)ALIAS_WRITTEN) == value;
}

bool names_write_alias_once(Heap *heap, Taken *taken, Str name)
{
    uint32_t *owner = names_at(heap, &taken->names, name);
    bool is_first = !(*owner & ALIAS_WRITTEN);
    *owner |= ALIAS_WRITTEN;
    return is_first;
}
