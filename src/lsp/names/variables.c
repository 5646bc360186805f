#include "lsp/names/variables.h"

#include "ir/ir.h"
#include "lsp/names/index.h"

static uint32_t root_of(Variables *variables, uint32_t place)
{
    uint32_t root = place;
    for (uint32_t parent; (parent = intmap_get(&variables->parents, root)) && parent != root + 1;)
        root = parent - 1;
    *intmap_at(variables->heap, &variables->parents, place) = root + 1;
    return root;
}

static void unite(Variables *variables, uint32_t use, uint32_t definition)
{
    uint32_t from = root_of(variables, use), to = root_of(variables, definition);
    *intmap_at(variables->heap, &variables->parents, from) = to + 1;
}

/* In a family's member, what comes from the table has the place of the variable that it replaces. */
static bool spells(const Variables *variables, Span place, Str name)
{
    if (place.source != variables->source)
        return false;
    Str text = span_text(index_name_span(place));
    return str_equal(text, name) || text.data[0] == '%';
}

/* Recursive, as deep as lowering was. After an error, a node may lack its variable. */
static void add_list(Variables *variables, const Def *def, IrList list)
{
    ir_each (ir, list) {
        add_list(variables, def, ir_written_parts(ir));
        if (!(ir_is_variable(ir) || ir->kind == IR_LET) || !ir->variable ||
            !spells(variables, ir->span, ir->variable->name))
            continue;
        Span bound = ir->variable->span;
        if (def && bound.offset == def->decl->span.offset)
            *intmap_at(variables->heap, &variables->types, ir->span.offset) = 1;
        else if (spells(variables, bound, ir->variable->name))
            unite(variables, ir->span.offset, bound.offset);
    }
}

/* `def` is NULL for a condition. */
static void add_definition(Variables *variables, const Def *def, const RuleIR *ir)
{
    add_list(variables, def, ir->parameters);
    if (ir->pattern && !ir->roots.count)
        add_list(variables, def, (IrList){ir->pattern, 1});
    for (uint32_t i = 0; i < ir->roots.count; i++)
        add_list(variables, def, (IrList){&ir->roots.items[i].pattern, 1});
    add_list(variables, def, ir->clauses);
    add_list(variables, def, ir->results);
}

/* The body of a named pattern binds its parameters, but a reader looks for them in its head. */
static void add_parameters(Variables *variables, const Def *pattern)
{
    IrVariables bound = pattern->ir->visible;
    uint32_t next = 0;
    expr_each (parameter, pattern->decl->parameters)
        if (next < bound.count && parameter->kind == EXPR_NAME && str_equal(parameter->name, bound.items[next]->name))
            unite(variables, bound.items[next++]->span.offset, parameter->span.offset);
}

Variables variables_of(Heap *heap, const Program *program, const Module *module)
{
    Variables variables = {heap, .source = &module->source};
    vec_each (def, &program->defs) {
        if ((*def)->module != module || !(*def)->ir)
            continue;
        add_definition(&variables, *def, (*def)->ir);
        if ((*def)->kind == DECL_PATTERN)
            add_parameters(&variables, *def);
    }
    vec_each (condition, &program->conditions)
        if (condition->module == module && condition->ir)
            add_definition(&variables, NULL, condition->ir);
    return variables;
}

bool variables_find(Variables *variables, uint32_t place, uint32_t *definition)
{
    if (!intmap_get(&variables->parents, place))
        return false;
    *definition = root_of(variables, place);
    return true;
}

void variables_free(Variables *variables)
{
    intmap_free(variables->heap, &variables->parents);
    intmap_free(variables->heap, &variables->types);
}
