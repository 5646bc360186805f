/* Making lists. */
#include "exec/vm/vm.h"

/* Lists are walked by recursion, so their nesting is checked where they are made. Lists that share their items
 * could take long to walk, so that counts as work. */
static bool nests_within(Call *call, Val value, unsigned levels, uint64_t *budget)
{
    if (value.kind != VAL_LIST)
        return true;
    call->work += value.count / 8;
    if (!levels || value.count > *budget)
        return false;
    *budget -= value.count;
    for (uint32_t i = 0; i < value.count; i++)
        if (value.items[i].kind == VAL_LIST && !nests_within(call, value.items[i], levels - 1, budget))
            return false;
    return true;
}

static void check_item(Call *call, Val item)
{
    if (item.kind == VAL_LIST && !nests_within(call, item, MAX_LIST_NESTING - 1, &(uint64_t){MAX_LIST_ITEMS}))
        call_fail(call, "lists are nested more than %d deep, or are too large", MAX_LIST_NESTING);
}

/* What a run splices in: a list's items, or one graph value, such as `inline` gives for a graph with one output. */
static Val spliced_items(Call *call, const Val *run)
{
    Val list = run->kind == VAL_NODE ? val_list(run, 1) : *run;
    return call_list(call, &list) ? list : UNKNOWN;
}

Val vm_gather(Matcher *matcher, const uint32_t *items, uint32_t count, const Val *registers)
{
    Call *call = &matcher->call;
    if (count == 1 && !(items[0] & 1) && registers[items[0] >> 1].kind != VAL_LIST) { /* most roots and results */
        Val *only = call_items(call, 1);
        *only = registers[items[0] >> 1];
        return val_list(only, 1);
    }
    size_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        Val part = items[i] & 1 ? spliced_items(call, &registers[items[i] >> 1]) : val_list(NULL, 1);
        if (part.kind != VAL_LIST)
            return UNKNOWN;
        total += part.count;
    }
    Val *list = call_items(call, total), *next = list;
    if (!list)
        return UNKNOWN;
    for (uint32_t i = 0; i < count; i++) {
        const Val *item = &registers[items[i] >> 1];
        if (!(items[i] & 1)) {
            check_item(call, *item);
            *next++ = *item;
            continue;
        }
        Val part = spliced_items(call, item);
        for (uint32_t j = 0; j < part.count; j++)
            *next++ = part.items[j];
    }
    return val_list(list, total);
}

/* A list that is being gathered has room for the next power of two of items. */
void vm_append(Matcher *matcher, Val *list, Val item, bool spliced)
{
    Call *call = &matcher->call;
    Val part = spliced ? spliced_items(call, &item) : val_list(&item, 1);
    if (part.kind != VAL_LIST || list->kind != VAL_LIST) {
        *list = UNKNOWN;
        return;
    }
    if (!spliced)
        check_item(call, item);
    for (uint32_t i = 0; i < part.count; i++) {
        if (!(list->count & (list->count - 1))) {
            Val *grown = call_items(call, list->count ? (size_t)list->count * 2 : 1);
            if (!grown)
                return;
            if (list->count)
                memcpy(grown, list->items, list->count * sizeof(Val));
            list->items = grown;
        }
        ((Val *)list->items)[list->count++] = part.items[i];
    }
}
