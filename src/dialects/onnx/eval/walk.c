#include "dialects/onnx/eval/walk.h"

#include "dialects/onnx/eval/elements.h"

enum { TILE = 64, WIDEST = 16 /* bytes of an element */ };

void walk_start(Walk *walk, int tensors)
{
    assert(tensors > 0 && tensors <= WALK_TENSORS);
    memset(walk, 0, offsetof(Walk, axes));
    walk->tensors = tensors;
    walk->length = 1;
}

void walk_add(Walk *walk, int64_t size, const int64_t *strides)
{
    assert(!walk->started);
    walk->finished |= size == 0;
    if (size == 1 || walk->finished)
        return;
    bool continues = true;
    for (int k = 0; k < walk->tensors; k++)
        continues &= walk->step[k] == size * strides[k];
    if (!continues && walk->length > 1) {
        assert(walk->rank < WALK_AXES);
        WalkAxis *axis = &walk->axes[walk->rank++];
        *axis = (WalkAxis){.size = walk->length};
        memcpy(axis->strides, walk->step, sizeof walk->step);
        walk->length = 1;
    }
    walk->length *= size;
    memcpy(walk->step, strides, (size_t)walk->tensors * sizeof *strides);
}

void walk_strides(const Tensor *tensor, int64_t strides[MAX_RANK])
{
    assert(tensor->rank <= MAX_RANK);
    int64_t stride = 1;
    for (uint32_t i = tensor->rank; i-- > 0;) {
        strides[i] = tensor->dims[i] == 1 ? 0 : stride;
        stride *= tensor->dims[i];
    }
}

bool walk_broadcast(Walk *walk, int count, const Tensor *const *tensors)
{
    uint32_t rank = tensors[0]->rank;
    int64_t strides[WALK_TENSORS][MAX_RANK], column[WALK_TENSORS] = {0};
    for (int k = 0; k < count; k++) {
        if (tensors[k]->rank > rank)
            return false;
        walk_strides(tensors[k], strides[k]);
    }
    walk_start(walk, count);
    for (uint32_t i = 0; i < rank; i++) {
        for (int k = 0; k < count; k++) {
            uint32_t missing = rank - tensors[k]->rank;
            column[k] = 0;
            if (i < missing || tensors[k]->dims[i - missing] == 1)
                continue;
            if (tensors[k]->dims[i - missing] != tensors[0]->dims[i])
                return false;
            column[k] = strides[k][i - missing];
        }
        walk_add(walk, tensors[0]->dims[i], column);
    }
    return true;
}

void walk_reduction(Walk *walk, const Tensor *x, uint32_t mask)
{
    int64_t kept[MAX_RANK], from[MAX_RANK], to[MAX_RANK];
    for (uint32_t i = 0; i < x->rank; i++)
        kept[i] = mask >> i & 1 ? 1 : x->dims[i];
    walk_strides(x, from);
    walk_strides(&(Tensor){.rank = x->rank, .dims = kept}, to);
    walk_start(walk, 2);
    for (uint32_t i = 0; i < x->rank; i++)
        walk_add(walk, x->dims[i], (int64_t[WALK_TENSORS]){from[i], to[i]});
}

bool walk_next(Walk *walk)
{
    if (!walk->started || walk->finished) {
        walk->started = true;
        return !walk->finished;
    }
    for (int i = walk->rank - 1; i >= 0; i--) {
        WalkAxis *axis = &walk->axes[i];
        int64_t move = axis->index + 1 < axis->size ? 1 : -axis->index;
        axis->index += move;
        for (int k = 0; k < walk->tensors; k++)
            walk->at[k] += move * axis->strides[k];
        if (axis->index)
            return true;
    }
    walk->finished = true;
    return false;
}

/* Always inlined, so that each width gets a loop of plain moves. */
ALWAYS_INLINE static inline void copy_each(char *to, const char *from, const int64_t *step, int64_t count,
                                           int64_t width)
{
    int64_t to_step = step[0] * width, from_step = step[1] * width;
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_step, from + i * from_step, (size_t)width);
}

static void copy_run(char *to, const char *from, const int64_t *step, int64_t count, int64_t width)
{
    if (step[0] == 1 && step[1] == 1) {
        memcpy(to, from, (size_t)(count * width));
        return;
    }
    switch (width) {
    case 1: copy_each(to, from, step, count, 1); break;
    case 2: copy_each(to, from, step, count, 2); break;
    case 4: copy_each(to, from, step, count, 4); break;
    case 8: copy_each(to, from, step, count, 8); break;
    default: copy_each(to, from, step, count, width); break;
    }
}

/* Where a run jumps through the source, takes out of the walk the axis along which the source is contiguous. */
static bool take_rows(Walk *walk, WalkAxis *rows)
{
    for (int i = 0; i < walk->rank && walk->step[1] > 1; i++) {
        if (walk->axes[i].strides[1] == 1) {
            *rows = walk->axes[i];
            memmove(&walk->axes[i], &walk->axes[i + 1], (size_t)(--walk->rank - i) * sizeof *rows);
            return true;
        }
    }
    return false;
}

/* Each tile goes through a buffer, so that every cache line is touched once, even where the strides are powers of two.
 */
static void transpose_runs(char *to, const char *from, const Walk *walk, const WalkAxis *rows, int64_t width)
{
    char tile[TILE * TILE * WIDEST];
    assert(width <= WIDEST);
    for (int64_t top = 0; top < rows->size; top += TILE) {
        for (int64_t left = 0; left < walk->length; left += TILE) {
            int64_t height = MIN(TILE, rows->size - top), length = MIN(TILE, walk->length - left);
            for (int64_t i = 0; i < length; i++)
                memcpy(tile + i * TILE * width, from + (top + (left + i) * walk->step[1]) * width,
                       (size_t)(height * width));
            for (int64_t i = 0; i < height; i++)
                copy_run(to + ((top + i) * rows->strides[0] + left * walk->step[0]) * width, tile + i * width,
                         (int64_t[]){walk->step[0], TILE}, length, width);
        }
    }
}

bool walk_copy(Walk *walk, Tensor *to, const Tensor *from)
{
    int64_t width = (int64_t)elements_width(to);
    if (!width || to->dtype != from->dtype)
        return false;
    WalkAxis rows;
    bool transposes = take_rows(walk, &rows);
    while (walk_next(walk)) {
        char *target = (char *)to->data + walk->at[0] * width;
        const char *source = (const char *)from->data + walk->at[1] * width;
        if (transposes)
            transpose_runs(target, source, walk, &rows, width);
        else
            copy_run(target, source, walk->step, walk->length, width);
    }
    return true;
}
