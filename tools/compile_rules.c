/* Compiles the sets that most runs on models use, and prints their images (see engine/image.h) as C.
 *
 * A walk notes each stretch of memory that belongs to the rules, and each pointer in those. The stretches are then laid
 * end to end, first those with pointers. So a new pointer in one of the structs below needs a line here;
 * tests/test_image.py finds one without. */
#include <stdio.h>
#include <stdlib.h>

#include "compile/code.h"
#include "engine/image.h"

enum { WORD = sizeof(uintptr_t) };
/* No table of functions is longer, and only the start of a text is pointed to. */
enum { MAX_AREA_OFFSET = 4096 };

typedef struct Stretch {
    const char *start;
    size_t size;
    size_t offset; /* in the image */
    bool has_pointers;
} Stretch;

typedef struct Survey {
    Heap heap;
    Vec(Stretch) stretches;
    Vec(const void *) pointers; /* where each is stored */
    const void *areas[MAX_BASES];
} Survey;

static _Noreturn void fail(const char *message)
{
    fprintf(stderr, "compile_rules: %s\n", message);
    exit(EXIT_FAILURE);
}

/* The walk */

static const char *target_of(const void *field)
{
    const char *target;
    memcpy(&target, field, sizeof target);
    return target;
}

/* A pointer to what another part of the walk notes, or into an area. */
static void note_link(Survey *survey, const void *field)
{
    if (target_of(field))
        vec_push(&survey->heap, &survey->pointers, field);
}

/* A pointer, and the bytes that it leads to. False if it is NULL. */
static bool note_bytes(Survey *survey, const void *field, size_t size)
{
    if (target_of(field))
        vec_push(&survey->heap, &survey->stretches, (Stretch){.start = target_of(field), .size = size});
    note_link(survey, field);
    return target_of(field);
}

#define NOTE_ARRAY(survey, pointer, count) note_bytes(survey, &(pointer), (count) * sizeof(__typeof__(*(pointer))))
#define NOTE_ONE(survey, pointer) NOTE_ARRAY(survey, pointer, 1)
#define NOTE_VEC(survey, vec) NOTE_ARRAY(survey, (vec).items, (vec).count)
#define NOTE_LINKS(survey, vec) note_links(survey, &(vec).items, (vec).count)

/* An array of links. */
static void note_links(Survey *survey, const void *field, size_t count)
{
    note_bytes(survey, field, count * WORD);
    for (size_t i = 0; i < count; i++)
        note_link(survey, target_of(field) + i * WORD);
}

/* In a struct that was copied from the stack, so that each build gives the same bytes. */
#define CLEAR_PADDING(item, field, end) \
    clear_between((char *)(item), offsetof(__typeof__(*(item)), field) + sizeof((item)->field), end)

static void clear_between(char *bytes, size_t start, size_t end)
{
    memset(bytes + start, 0, end - start);
}

/* With the byte after it, which may be a NUL. */
static void note_str(Survey *survey, const Str *text)
{
    note_bytes(survey, &text->data, text->length + 1);
}

static void note_string(Survey *survey, const char *const *text)
{
    if (*text)
        note_bytes(survey, text, strlen(*text) + 1);
}

static void note_val(Survey *survey, const Val *value)
{
    switch (value->kind) {
    case VAL_STRING: note_bytes(survey, &value->text, value->count + 1); break;
    case VAL_OPAQUE: note_link(survey, &value->opaque); break;
    case VAL_LIST:
        NOTE_VEC(survey, *value);
        vec_each (item, value)
            note_val(survey, item);
        break;
    case VAL_TYPE:
    case VAL_TENSOR: fail("an option or a default of an operator is a type or a tensor");
    default: break;
    }
}

static void note_strmap(Survey *survey, const StrMap *map)
{
    NOTE_ARRAY(survey, map->slots, map->capacity);
    NOTE_VEC(survey, map->entries);
    vec_each (entry, &map->entries)
        note_bytes(survey, &entry->key, entry->length);
}

static void note_decls(Survey *survey, Decl *const *next)
{
    for (; NOTE_ONE(survey, *next); next = &(*next)->next) {
        Decl *decl = *next;
        decl->parameters = decl->left = decl->clauses = decl->right = NULL;
        note_str(survey, &decl->name);
        note_link(survey, &decl->span.source);
        note_decls(survey, &decl->body);
        note_decls(survey, &decl->otherwise);
    }
}

static void note_rule_ir(Survey *survey, const RuleIR *const *field)
{
    if (!NOTE_ONE(survey, *field))
        return;
    RuleIR *rule = (RuleIR *)*field;
    Span span = rule->span;
    memset(rule, 0, sizeof *rule);
    rule->span = span;
    note_link(survey, &rule->span.source);
}

static void note_steps(Survey *survey, Step *const *next)
{
    for (; NOTE_ONE(survey, *next); next = &(*next)->next) {
        const Step *step = *next;
        note_link(survey, &step->decl);
        note_link(survey, &step->pass);
        note_link(survey, &step->pipeline);
        for (const StepSetting *const *at = &step->settings; NOTE_ONE(survey, *at); at = &(*at)->next) {
            CLEAR_PADDING(*at, kind, offsetof(StepSetting, span));
            CLEAR_PADDING(*at, is_default, offsetof(StepSetting, stand_in));
            note_link(survey, &(*at)->span.source);
            note_link(survey, &(*at)->target);
            note_steps(survey, (Step *const *)&(*at)->stand_in);
        }
        note_steps(survey, &step->body);
        note_steps(survey, &step->otherwise);
    }
}

static void note_pass(Survey *survey, const Pass *pass)
{
    NOTE_LINKS(survey, pass->required);
    NOTE_VEC(survey, pass->members);
    vec_each (member, &pass->members) {
        note_link(survey, &member->rule);
        for (const Via *const *via = &member->via; NOTE_ONE(survey, *via); via = &(*via)->next)
            note_link(survey, &(*via)->pass);
    }
}

#define NOTE_OWNERS(survey, vec)      \
    do {                              \
        NOTE_VEC(survey, vec);        \
        vec_each (owner, &(vec))      \
            NOTE_ONE(survey, *owner); \
    } while (0)

static void note_definitions(Survey *survey, const Program *program)
{
    NOTE_OWNERS(survey, program->rules);
    NOTE_OWNERS(survey, program->passes);
    NOTE_OWNERS(survey, program->pipelines);
    NOTE_OWNERS(survey, program->options);
    NOTE_OWNERS(survey, program->callables);
    NOTE_LINKS(survey, program->defs);
    NOTE_LINKS(survey, program->native_passes);
    vec_each (def, &program->defs) {
        if ((*def)->kind == DECL_OP && (*def)->ir->results.count)
            fail("an operator has a meaning, which a run reads from the IR");
        note_str(survey, &(*def)->name);
        note_link(survey, &(*def)->decl);
        note_link(survey, &(*def)->module);
        note_rule_ir(survey, &(*def)->ir);
    }
    vec_each (rule, &program->rules)
        note_link(survey, &(*rule)->native);
    vec_each (pass, &program->passes)
        note_pass(survey, *pass);
    vec_each (pipeline, &program->pipelines)
        note_steps(survey, &(*pipeline)->steps);
    vec_each (option, &program->options) {
        note_val(survey, &(*option)->initial);
        note_val(survey, &(*option)->choices);
    }
}

static void note_module(Survey *survey, const Module *module)
{
    note_string(survey, &module->source.path);
    note_link(survey, &module->source.text.data);
    note_str(survey, &module->name);
    note_string(survey, &module->identity);
    note_decls(survey, &module->decls);
    NOTE_VEC(survey, module->imports);
    vec_each (import, &module->imports) {
        note_link(survey, &import->decl);
        note_link(survey, &import->module);
    }
    NOTE_LINKS(survey, module->visible);
    for (size_t space = 0; space < NAMESPACE_COUNT; space++)
        note_strmap(survey, &module->names[space]);
    note_steps(survey, &module->steps);
}

static void note_operators(Survey *survey, const OpTable *table)
{
    note_strmap(survey, &table->index);
    NOTE_VEC(survey, table->ops);
    vec_each (op, &table->ops) {
        note_str(survey, &op->name);
        NOTE_ARRAY(survey, op->defaults, op->default_count);
        for (uint32_t i = 0; i < op->default_count; i++) {
            note_string(survey, &op->defaults[i].name);
            note_val(survey, &op->defaults[i].value);
        }
    }
}

static void note_program(Survey *survey, Program *program)
{
    /* `image_load` sets these. */
    program->heap = NULL;
    program->arena = (Arena){0};
    program->dialects = NULL;
    program->library = NULL;

    note_link(survey, &program->dialect);
    NOTE_VEC(survey, program->loads);
    vec_each (load, &program->loads)
        note_string(survey, &load->name);
    NOTE_VEC(survey, program->domains);
    vec_each (domain, &program->domains)
        note_str(survey, &domain->name);
    note_operators(survey, &program->ops);
    NOTE_ARRAY(survey, program->op_decls.slots, program->op_decls.capacity);
    NOTE_OWNERS(survey, program->modules);
    vec_each (module, &program->modules)
        note_module(survey, *module);
    NOTE_LINKS(survey, program->roots);
    note_definitions(survey, program);
    NOTE_VEC(survey, program->conditions);
    vec_each (condition, &program->conditions) {
        condition->expr = NULL;
        CLEAR_PADDING(condition, has_self, offsetof(Condition, ir));
        note_link(survey, &condition->module);
        note_rule_ir(survey, &condition->ir);
    }
    NOTE_VEC(survey, program->suppressions);
    vec_each (suppression, &program->suppressions) {
        note_link(survey, &suppression->first);
        note_link(survey, &suppression->second);
        note_link(survey, &suppression->module);
        note_str(survey, &suppression->reason);
    }
}

static void note_prefilter(Survey *survey, Prefilter *const *prefilter)
{
    if (!NOTE_ONE(survey, *prefilter))
        return;
    note_prefilter(survey, &(*prefilter)->needs);
    note_prefilter(survey, &(*prefilter)->next_need);
    note_prefilter(survey, &(*prefilter)->alternative);
}

static void note_compiled(Survey *survey, const Compiled *compiled)
{
    const Program *program = compiled->program;
    NOTE_ONE(survey, compiled->program);
    note_program(survey, (Program *)program);
    NOTE_VEC(survey, compiled->code);
    NOTE_VEC(survey, compiled->constants);
    vec_each (constant, &compiled->constants)
        note_val(survey, constant);
    NOTE_VEC(survey, compiled->variables);
    vec_each (variable, &compiled->variables) {
        note_str(survey, &variable->name);
        CLEAR_PADDING(variable, is_leaf, sizeof(RuleVariable));
    }
    NOTE_ARRAY(survey, compiled->rules, program->rules.count);
    NOTE_ARRAY(survey, compiled->callables, program->callables.count);
    NOTE_ARRAY(survey, compiled->conditions, program->conditions.count);
    NOTE_ARRAY(survey, compiled->prefilters, program->rules.count);
    for (size_t i = 0; i < program->rules.count; i++)
        note_prefilter(survey, (Prefilter *const *)&compiled->prefilters[i]);
    NOTE_ARRAY(survey, compiled->trees, program->passes.count);
    for (const Tree *tree = compiled->trees; tree < compiled->trees + program->passes.count; tree++) {
        NOTE_VEC(survey, tree->nodes);
        vec_each (node, &tree->nodes)
            CLEAR_PADDING(node, is_leaf, offsetof(TreeNode, position));
        NOTE_VEC(survey, tree->cases);
        vec_each (branch, &tree->cases)
            CLEAR_PADDING(branch, next, sizeof(TreeCase));
        NOTE_VEC(survey, tree->positions);
        NOTE_VEC(survey, tree->members);
    }
}

/* The layout */

static int compare_stretches(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const Stretch *)left)->start, b = (uintptr_t)((const Stretch *)right)->start;
    return (a > b) - (a < b);
}

/* Joins the stretches that touch. */
static void join_stretches(Survey *survey)
{
    qsort(survey->stretches.items, survey->stretches.count, sizeof(Stretch), compare_stretches);
    Stretch *last = survey->stretches.items;
    vec_each (next, &survey->stretches) {
        size_t distance = (uintptr_t)next->start - (uintptr_t)last->start;
        if (distance <= last->size)
            last->size = MAX(last->size, distance + next->size);
        else
            *++last = *next;
    }
    survey->stretches.count = (size_t)(last + 1 - survey->stretches.items);
}

static int compare_place(const void *address, const void *item)
{
    const Stretch *stretch = item;
    if ((uintptr_t)address < (uintptr_t)stretch->start)
        return -1;
    return (uintptr_t)address - (uintptr_t)stretch->start > stretch->size;
}

/* NULL if the image does not hold the address. */
static Stretch *stretch_of(const Survey *survey, const void *address)
{
    return bsearch(address, survey->stretches.items, survey->stretches.count, sizeof(Stretch), compare_place);
}

static size_t offset_in(const Stretch *stretch, const void *address)
{
    return stretch->offset + (size_t)((const char *)address - stretch->start);
}

/* Gives each stretch of one kind an offset that is aligned as it was. Both numbers count words. */
static size_t lay_out(Survey *survey, bool has_pointers, size_t start)
{
    size_t end = start * WORD;
    vec_each (stretch, &survey->stretches) {
        if (stretch->has_pointers != has_pointers)
            continue;
        stretch->offset = end + ((uintptr_t)stretch->start - end) % WORD;
        end = stretch->offset + stretch->size;
    }
    return end / WORD + 1;
}

/* Returns the base. Outside the image, that is the nearest area below. */
static uint8_t make_relative(const Survey *survey, const void *address, uintptr_t *word)
{
    const Stretch *stretch = stretch_of(survey, address);
    if (stretch) {
        *word = offset_in(stretch, address);
        return stretch->has_pointers ? BASE_COPY : BASE_IMAGE;
    }
    *word = MAX_AREA_OFFSET;
    uint8_t nearest = BASE_NONE;
    for (size_t base = BASE_FIRST_AREA; base < MAX_BASES; base++) {
        uintptr_t distance = (uintptr_t)address - (uintptr_t)survey->areas[base];
        if (distance < *word) {
            *word = distance;
            nearest = (uint8_t)base;
        }
    }
    if (nearest == BASE_NONE)
        fail("a pointer leads out of the image");
    return nearest;
}

static void write_image(Survey *survey, const Compiled *compiled, size_t number)
{
    join_stretches(survey);
    vec_each (field, &survey->pointers)
        stretch_of(survey, *field)->has_pointers = true;
    size_t copied = lay_out(survey, true, 1), count = lay_out(survey, false, copied);
    uintptr_t *words = heap_new(&survey->heap, uintptr_t, count);
    uint8_t *bases = heap_new(&survey->heap, uint8_t, copied);
    vec_each (stretch, &survey->stretches)
        memcpy((char *)words + stretch->offset, stretch->start, stretch->size);
    bases[0] = make_relative(survey, compiled, &words[0]);
    vec_each (field, &survey->pointers) {
        size_t at = offset_in(stretch_of(survey, *field), *field) / WORD;
        assert(at > 0 && at < copied);
        bases[at] = make_relative(survey, target_of(*field), &words[at]);
    }
    printf("static const uintptr_t words%zu[] = {\n", number);
    for (size_t i = 0; i < count; i++)
        printf("%juU,\n", (uintmax_t)words[i]);
    printf("};\n\nstatic const uint8_t bases%zu[] = {\n", number);
    for (size_t i = 0; i < copied; i++)
        printf("%u,\n", bases[i]);
    puts("};\n");
}

static void write_set(const char *name, size_t number)
{
    rg_rules rules = {0};
    Diags diags = {0};
    engine_start_rules(&rules);
    engine_load_rules(&rules, name, NULL, &diags);
    engine_compile(&rules, &diags);
    vec_each (diagnostic, &diags.items)
        fputs(writer_contents(&diagnostic->text).data, stderr);
    if (!rules.compiled)
        fail("the rules have mistakes");
    Survey survey = {0};
    image_areas(survey.areas);
    vec_push(&survey.heap, &survey.stretches,
             (Stretch){.start = (const char *)rules.compiled, .size = sizeof(Compiled)});
    note_compiled(&survey, rules.compiled);
    write_image(&survey, rules.compiled, number);
    diag_clear(&diags);
    heap_close(&survey.heap);
    heap_close(&rules.handle.heap);
}

int main(void)
{
    static const char *const SETS[] = {ENGINE_DEFAULT_RULES, ENGINE_RUNTIME_RULES};
    puts("#include \"engine/image.h\"\n");
    for (size_t i = 0; i < COUNT_OF(SETS); i++)
        write_set(SETS[i], i);
    puts("const Image built_images[] = {");
    for (size_t i = 0; i < COUNT_OF(SETS); i++)
        printf("{\"%s\", words%zu, bases%zu, COUNT_OF(bases%zu)},\n", SETS[i], i, i, i);
    puts("{0}};");
    return fflush(stdout) != 0 || ferror(stdout);
}
