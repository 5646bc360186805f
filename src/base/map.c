#include "base/map.h"

#include "base/hash.h"

enum { FIRST_CAPACITY = 16, SHORT_KEY = sizeof(uint64_t) };

static IntMapSlot *intmap_find(const IntMap *map, uint64_t stored)
{
    size_t mask = map->capacity - 1;
    size_t at = hash_mix(0, stored) & mask;
    while (map->slots[at].key && map->slots[at].key != stored)
        at = (at + 1) & mask;
    return &map->slots[at];
}

uint32_t intmap_get(const IntMap *map, uint64_t key)
{
    return map->capacity ? intmap_find(map, key + 1)->value : 0;
}

uint32_t *intmap_at(Heap *heap, IntMap *map, uint64_t key)
{
    if (map->count * 2 >= map->capacity) {
        IntMap grown = {.count = map->count, .capacity = MAX(map->capacity * 2, FIRST_CAPACITY)};
        grown.slots = heap_new(heap, IntMapSlot, grown.capacity);
        for (size_t i = 0; i < map->capacity; i++)
            if (map->slots[i].key)
                *intmap_find(&grown, map->slots[i].key) = map->slots[i];
        heap_free(heap, map->slots);
        *map = grown;
    }
    IntMapSlot *slot = intmap_find(map, key + 1);
    map->count += !slot->key;
    slot->key = key + 1;
    return &slot->value;
}

void intmap_free(Heap *heap, IntMap *map)
{
    heap_free(heap, map->slots);
    *map = (IntMap){0};
}

/* A word that differs between short keys of one length. */
static inline uint64_t pack_short(const char *key, size_t length)
{
    uint32_t head, tail;
    if (length >= sizeof head) {
        memcpy(&head, key, sizeof head);
        memcpy(&tail, key + length - sizeof tail, sizeof tail);
        return (uint64_t)tail << 32 | head;
    }
    const unsigned char *bytes = (const unsigned char *)key;
    return length ? (uint64_t)bytes[0] << 16 | (uint64_t)bytes[length / 2] << 8 | bytes[length - 1] : 0;
}

uint64_t strmap_hash(Str key)
{
    if (key.length > SHORT_KEY)
        return hash_bytes(key.data, key.length);
    return hash_mix(hash_mix(0, pack_short(key.data, key.length)), key.length);
}

static inline bool has_key(const StrMapEntry *entry, Str key)
{
    if (entry->length != key.length)
        return false;
    if (key.length > SHORT_KEY)
        return memcmp(entry->key, key.data, key.length) == 0;
    return pack_short(entry->key, key.length) == pack_short(key.data, key.length);
}

static inline StrMapSlot *strmap_find(const StrMap *map, Str key, uint32_t hash)
{
    size_t mask = map->capacity - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        StrMapSlot *slot = &map->slots[at];
        if (!slot->entry || (slot->hash == hash && has_key(&map->entries.items[slot->entry - 1], key)))
            return slot;
    }
}

uint32_t strmap_get_hashed(const StrMap *map, Str key, uint64_t hash)
{
    uint32_t entry = map->capacity ? strmap_find(map, key, (uint32_t)hash)->entry : 0;
    return entry ? map->entries.items[entry - 1].value : 0;
}

uint32_t strmap_get(const StrMap *map, Str key)
{
    return strmap_get_hashed(map, key, strmap_hash(key));
}

static void strmap_grow(Heap *heap, StrMap *map)
{
    size_t capacity = MAX(map->capacity * 2, FIRST_CAPACITY);
    StrMapSlot *slots = heap_new(heap, StrMapSlot, capacity);
    for (size_t i = 0; i < map->capacity; i++) {
        if (!map->slots[i].entry)
            continue;
        size_t at = map->slots[i].hash & (capacity - 1);
        while (slots[at].entry)
            at = (at + 1) & (capacity - 1);
        slots[at] = map->slots[i];
    }
    heap_free(heap, map->slots);
    map->slots = slots;
    map->capacity = capacity;
}

uint32_t *strmap_at(Heap *heap, StrMap *map, Str key)
{
    if (map->entries.count * 2 >= map->capacity)
        strmap_grow(heap, map);
    uint32_t hash = (uint32_t)strmap_hash(key);
    StrMapSlot *slot = strmap_find(map, key, hash);
    if (!slot->entry) {
        vec_push(heap, &map->entries, (StrMapEntry){key.data, (uint32_t)key.length, 0});
        *slot = (StrMapSlot){hash, (uint32_t)map->entries.count};
    }
    return &map->entries.items[slot->entry - 1].value;
}

void strmap_suggest(const StrMap *map, Suggestion *suggestion)
{
    vec_each (entry, &map->entries)
        if (entry->value)
            suggestion_offer(suggestion, (Str){entry->key, entry->length});
}

void strmap_free(Heap *heap, StrMap *map)
{
    vec_free(heap, &map->entries);
    heap_free(heap, map->slots);
    *map = (StrMap){0};
}
