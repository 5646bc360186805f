/* The optimiser of a toy compiler: its own operators, rules as text, a function and a rule in C, and code generation.
 *
 *     cc toy.c $(pkg-config --cflags --libs regraft) && ./a.out */
#include <inttypes.h>
#include <regraft.h>
#include <stdio.h>

static const char RULES[] = "op Add(a, b) commutative = wrap(32, a + b)\n"
                            "op Mul(a, b) commutative = wrap(32, a * b)\n"
                            "op Shl(a, by=0)\n"
                            "op Store(value, slot=0) effect\n"
                            "pass optimise {\n"
                            "    fold\n"
                            "    rule add_zero: Add(x, 0) => x\n"
                            "    rule mul_to_shift: Mul(x, const k) if exponent(k) != none => Shl(x, by=exponent(k))\n"
                            "    merge_shifts\n"
                            "}\n";

/* exponent(8) is 3, and exponent(6) is none. */
static rg_value exponent(rg_context *c, const rg_value *arguments, size_t count, void *data)
{
    (void)count, (void)data;
    int64_t number;
    for (int bit = 0; bit < 31 && rg_to_int(c, arguments[0], &number); bit++)
        if (number == INT64_C(1) << bit)
            return rg_int(c, bit);
    return RG_NONE;
}

/* (x << a) << b = x << (a + b) */
static rg_value merge_shifts(rg_context *c, const rg_value *inputs, size_t count, void *data)
{
    (void)count, (void)data;
    int64_t inner, outer;
    if (!rg_is(c, inputs[0], "Shl") || !rg_to_int(c, rg_attribute(c, inputs[0], "by"), &inner) ||
        !rg_to_int(c, rg_attribute(c, rg_self(c), "by"), &outer))
        return RG_NONE;
    if (inner + outer > 31)
        return rg_decline(c, "the target cannot shift that far");
    rg_value arguments[] = {rg_input(c, inputs[0], 0), rg_named(c, "by", rg_int(c, inner + outer))};
    return rg_node(c, "Shl", arguments, 2);
}

/* The front end: makes `slot[7] = y` and `return y` of an expression in postfix, with one variable and digits. */
static void parse(rg_context *c, void *source)
{
    rg_value stack[16], x = rg_add_input(c, "x", rg_type(c, "i32", rg_list(c, NULL, 0)));
    size_t depth = 0;
    const char *next = source;
    for (; *next && depth < 16; next++) {
        if (*next == 'x' || (*next >= '0' && *next <= '9')) {
            stack[depth++] = *next == 'x' ? x : rg_declare(c, rg_int(c, *next - '0'), NULL, rg_type_of(c, x));
        } else if ((*next == '+' || *next == '*') && depth >= 2) {
            depth--;
            stack[depth - 1] = rg_node(c, *next == '+' ? "Add" : "Mul", &stack[depth - 1], 2);
        } else {
            break;
        }
    }
    if (*next || depth != 1) {
        rg_fail(c, "this is no expression in postfix");
        return;
    }
    rg_node(c, "Store", (rg_value[]){stack[0], rg_named(c, "slot", rg_int(c, 7))}, 2);
    rg_add_output(c, stack[0]);
}

/* The back end: a line for each node, inputs first. */
static void emit(rg_context *c, void *data)
{
    (void)data;
    for (rg_value node = rg_first(c, RG_MAIN); node; node = rg_next(c, node)) {
        int64_t number;
        const char *op = rg_operator(c, node);
        fputs(op ? op : "Const", stdout);
        if (rg_to_int(c, node, &number) || rg_to_int(c, rg_attribute(c, node, "by"), &number) ||
            rg_to_int(c, rg_attribute(c, node, "slot"), &number))
            printf(" %" PRId64, number);
        putchar('\n');
    }
}

int main(int count, char **words)
{
    static const char *const SHIFTS[] = {"Shl", NULL};
    rg_log *log = rg_log_new();
    rg_rules *rules = NULL;
    rg_settings *settings = NULL;
    rg_graph *graph = NULL;
    rg_table *table = NULL;
    if (!log)
        return 1;

    /* clang-format off */
    int failed = rg_rules_new(&rules, log) ||
                 rg_rules_add_function(rules, "exponent", 1, 1, exponent, NULL, log) ||
                 rg_rules_add_rule(rules, "merge_shifts", SHIFTS, NULL, merge_shifts, NULL, log) ||
                 rg_rules_parse(rules, "toy.rules", RULES, sizeof RULES - 1, log) ||
                 rg_rules_compile(rules, log) ||
                 rg_settings_new(rules, &settings, log) ||
                 rg_settings_set(settings, "status", "true", log) ||
                 rg_graph_build(rules, "toy", parse, count > 1 ? words[1] : "x0+13+*2*5+", &graph, log) ||
                 rg_run(settings, graph, log) ||
                 rg_graph_walk(graph, emit, NULL, log) ||
                 rg_table_new(graph, &table, log);
    /* clang-format on */

    if (table)
        printf("\n%s", rg_table_text(table));
    for (size_t i = 0; i < rg_log_count(log); i++)
        fputs(rg_log_message(log, i, NULL), stderr);
    rg_table_free(table);
    rg_graph_free(graph);
    rg_settings_free(settings);
    rg_rules_free(rules);
    rg_log_free(log);
    return failed;
}
