/* Hash tables whose values are 32-bit ids. Zero is an empty table, and the value 0 means "absent". */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/str.h"
#include "base/vec.h"

typedef struct IntMapSlot {
    uint64_t key; /* plus one, so that zero is a free slot */
    uint32_t value;
} IntMapSlot;

typedef struct IntMap {
    IntMapSlot *slots;
    size_t count, capacity;
} IntMap;

/* Any key but UINT64_MAX. `*_at` adds the key if need be; its result lasts until the next addition. */
uint32_t intmap_get(const IntMap *map, uint64_t key);
uint32_t *intmap_at(Heap *heap, IntMap *map, uint64_t key);
void intmap_free(Heap *heap, IntMap *map);

typedef struct StrMapEntry {
    const char *key; /* not copied */
    uint32_t length, value;
} StrMapEntry;

typedef struct StrMapSlot {
    uint32_t hash, entry; /* `entry` counts from 1 */
} StrMapSlot;

typedef struct StrMap {
    Vec(StrMapEntry) entries; /* in order of addition */
    StrMapSlot *slots;
    size_t capacity;
} StrMap;

uint32_t strmap_get(const StrMap *map, Str key);
/* For one key in many tables: `hash` is its `strmap_hash`. */
uint64_t strmap_hash(Str key);
uint32_t strmap_get_hashed(const StrMap *map, Str key, uint64_t hash);
uint32_t *strmap_at(Heap *heap, StrMap *map, Str key);
void strmap_suggest(const StrMap *map, Suggestion *suggestion);
void strmap_free(Heap *heap, StrMap *map);

#endif
