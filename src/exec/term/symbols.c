/* The symbols of a pass. */
#include "exec/term/program.h"
#include "exec/vm/vm.h"

/* The symbols of one operator are searched one by one. */
enum { MAX_SYMBOLS_OF_OPERATOR = 512, MAX_KEYS = 32 };

static bool has_keys(const SymbolInfo *info, const char *const *keys, uint32_t count)
{
    if (info->fields - info->arity != count)
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(info->keys[i], keys[i]) != 0)
            return false;
    return true;
}

static Symbol add_symbol(TermProgram *program, OpId op, SymbolInfo info, uint32_t key_count)
{
    const char **keys = key_count ? arena_new(&program->graph->arena, const char *, key_count) : NULL;
    for (uint32_t i = 0; i < key_count; i++)
        keys[i] = arena_str(&program->graph->arena, str_of(info.keys[i])).data;
    info.keys = keys;
    info.fields = info.arity + key_count;
    info.symbol = op | (uint32_t)program->symbols.count << SYMBOL_SHIFT;
    info.words = op < OP_FIRST ? LEAF_WORDS : info.fields + 1;
    vec_push(program->heap, &program->symbols, info);
    return info.symbol;
}

static Symbol intern(TermProgram *program, OpId op, SymbolInfo wanted, uint32_t key_count)
{
    Symbol last = 0;
    uint32_t count = 0;
    for (Symbol symbol = program->first_symbol[op]; symbol; symbol = symbol_info(program, symbol)->next, count++) {
        const SymbolInfo *info = symbol_info(program, symbol);
        if (info->arity == wanted.arity && info->is_foreign == wanted.is_foreign &&
            has_keys(info, wanted.keys, key_count))
            return symbol;
        last = symbol;
    }
    if (count == MAX_SYMBOLS_OF_OPERATOR || program->symbols.count == NO_SYMBOL_INDEX)
        return NO_SYMBOL;
    wanted.has_rules = last ? symbol_info(program, last)->has_rules : term_has_rules(program, op);
    Symbol symbol = add_symbol(program, op, wanted, key_count);
    *(last ? &symbol_info(program, last)->next : &program->first_symbol[op]) = symbol;
    return symbol;
}

Symbol term_symbol(TermProgram *program, OpId op, uint32_t arity, const char *const *keys, uint32_t key_count)
{
    return intern(program, op, (SymbolInfo){.arity = arity, .keys = keys}, key_count);
}

Symbol term_symbol_of_node(TermProgram *program, NodeId node)
{
    Graph *graph = program->graph;
    uint32_t arity = graph_arity(graph, node);
    SymbolInfo info = {.arity = arity};
    for (uint32_t i = 0; i < arity; i++)
        if (!graph_operands(graph, node)[i])
            return NO_SYMBOL;
    if (graph_has(graph, node, NODE_SEVERAL | NODE_REGIONS))
        return NO_SYMBOL;
    info.is_foreign = graph_op_of(graph, node)->flags & (OP_IMPURE | OP_IN_DIALECT) || graph->infos[node].type ||
                      signature_of(graph, node);
    const char *keys[MAX_KEYS];
    uint32_t key_count = 0;
    if (graph_has(graph, node, NODE_ATTRS)) {
        const NodeExtra *extra = graph_extra(graph, node);
        info.is_foreign |= extra->attr_count > MAX_KEYS;
        for (uint32_t i = 0; i < extra->attr_count && !info.is_foreign; i++) {
            keys[key_count++] = extra->attrs[i].name;
            info.is_foreign = extra->attrs[i].value.kind == VAL_NONE || !val_is_known(extra->attrs[i].value);
        }
    }
    info.keys = keys;
    return intern(program, graph_op(graph, node), info, info.is_foreign ? 0 : key_count);
}

/* Patterns are compiled for the symbols that are known by then, so those that rules will build must be. */
static void add_spelt_symbols(TermProgram *program, const Ir *ir)
{
    ir_each (part, ir->parts)
        add_spelt_symbols(program, part);
    if (ir->kind == IR_OPERATOR)
        term_symbol(program, ir->op, 0, NULL, 0);
    if (ir->kind != IR_BUILD || !ir->op || ir_count(ir->parts, IR_SPLICE) || ir->attribute_count > MAX_KEYS)
        return;
    const char *keys[MAX_KEYS];
    uint32_t key_count = 0;
    ir_each (attribute, ir_attributes(ir))
        if (attribute->kind == IR_KEY)
            keys[key_count++] = arena_str(&program->literals, attribute->name).data;
    term_symbol(program, ir->op, ir->input_count, keys, key_count);
}

static void add_symbols_of(TermProgram *program, const RuleIR *ir)
{
    ir_each (clause, ir->clauses)
        add_spelt_symbols(program, clause);
    ir_each (result, ir->results)
        add_spelt_symbols(program, result);
}

void term_start_symbols(TermProgram *program)
{
    add_symbol(program, OP_ABSENT, (SymbolInfo){0}, 0);
    program->first_symbol[OP_INPUT] = add_symbol(program, OP_INPUT, (SymbolInfo){0}, 0);
    program->first_symbol[OP_CONST] = add_symbol(program, OP_CONST, (SymbolInfo){0}, 0);
    assert(program->first_symbol[OP_CONST] == SYMBOL_CONST);
    for (size_t i = 0; i < program->pass->members.count; i++)
        if (program->matcher->enabled[i] && !term_rule(program, i)->native)
            add_symbols_of(program, term_rule(program, i)->def.ir);
    vec_each (def, &program->matcher->compiled->program->callables)
        add_symbols_of(program, (*def)->ir);
}
