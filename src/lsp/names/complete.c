/* Completion. What may stand at the cursor follows from the tokens before it, and the names come from the program. */
#include "base/file.h"
#include "lang/builtin/builtin.h"
#include "lang/vocabulary.h"
#include "lsp/names/cursor.h"
#include "lsp/names/manual.h"
#include "lsp/names/names.h"
#include "lsp/names/signature.h"
#include "lsp/uri.h"

enum { MAX_VARIABLES = 1000 };

/* The protocol's CompletionItemKind. */
typedef enum ItemKind {
    ITEM_RULE = 2,
    ITEM_FUNCTION = 3,
    ITEM_VARIABLE = 6,
    ITEM_PATTERN = 8,
    ITEM_STEP = 9,
    ITEM_KEY = 10,
    ITEM_KEYWORD = 14,
    ITEM_FILE = 17,
    ITEM_FOLDER = 19,
    ITEM_OPTION = 21,
    ITEM_OPERATOR = 24,
    ITEM_TYPE = 25,
} ItemKind;

typedef struct Completer {
    Request *request;
    Arena *arena;
    const Focus *focus;
    const Program *program; /* NULL for graph text */
    Cursor cursor;
    Str range;     /* of the word up to the cursor, as JSON */
    Str key_range; /* the same, but of the whole word and its `=`, if it has one */
    StrMap offered;
    bool is_incomplete;
} Completer;

/* Items are sorted as they are offered. A key gets its `=`. */
static void offer_with(Completer *completer, ItemKind kind, Str name, Str detail, Str comment)
{
    Writer *out = &completer->request->result;
    const char *equals = kind == ITEM_KEY ? "=" : "";
    Str label = str_of(arena_printf(completer->arena, "%.*s%s", STR_ARG(name), equals));
    Str key = str_of(arena_printf(completer->arena, "%d %s", kind, label.data));
    if ((*strmap_at(completer->request->heap, &completer->offered, key))++)
        return;
    json_separate(out);
    writer_printf(out, "{\"kind\":%d,\"sortText\":\"%06zu\",\"label\":", kind, completer->offered.entries.count);
    json_write_string(out, label);
    writer_printf(out, ",\"textEdit\":{\"range\":%s,\"newText\":",
                  (kind == ITEM_KEY ? completer->key_range : completer->range).data);
    json_write_string(out, label);
    writer_char(out, '}');
    if (detail.length) {
        writer_text(out, ",\"detail\":");
        json_write_string(out, detail);
    }
    if (comment.length) {
        writer_text(out, ",\"documentation\":");
        json_write_string(out, comment);
    }
    writer_char(out, '}');
}

static void offer(Completer *completer, ItemKind kind, Str name)
{
    offer_with(completer, kind, name, (Str){0}, (Str){0});
}

static void offer_words(Completer *completer, ItemKind kind, const char *words)
{
    for (size_t length; *words; words += length + (words[length] == ' '))
        offer(completer, kind, (Str){words, length = strcspn(words, " ")});
}

static void offer_callee(Completer *completer, ItemKind kind, Callee callee)
{
    offer_with(completer, kind, callee.name, callee_label(completer->arena, &callee, NULL), callee.comment);
    vec_free(completer->request->heap, &callee.parameters);
}

/* Names */

static void offer_def(Completer *completer, ItemKind kind, const Def *def)
{
    Callee callee = def->decl ? callee_declared_at(completer->arena, def->decl->span) : (Callee){0};
    if (kind == ITEM_FUNCTION)
        offer_callee(completer, def->kind == DECL_PATTERN ? ITEM_PATTERN : ITEM_FUNCTION, callee);
    else
        offer_with(completer, kind, def->name, (Str){0}, callee.comment);
}

static void offer_namespace(Completer *completer, ItemKind kind, Namespace space)
{
    const Program *program = completer->program;
    vec_each (module, &completer->focus->module->visible)
        vec_each (entry, &(*module)->names[space].entries)
            if (entry->value)
                offer_def(completer, kind, program->defs.items[entry->value - 1]);
    for (size_t i = 0; space == NAMES_STEP && i < program->native_passes.count; i++)
        offer_def(completer, kind, program->native_passes.items[i]);
    for (size_t i = 0; space == NAMES_OPTION && i < BUILTIN_OPTION_COUNT; i++)
        offer_def(completer, kind, &program->options.items[i]->def);
}

static void offer_steps(Completer *completer)
{
    offer_namespace(completer, ITEM_STEP, NAMES_STEP);
    offer_namespace(completer, ITEM_RULE, NAMES_RULE);
}

/* The nearest first. Of very many, the list has only some, and the editor asks again as the word grows. */
static void offer_variables(Completer *completer)
{
    const Cursor *cursor = &completer->cursor;
    Str typed = {cursor->text.data + cursor->word_start, cursor->offset - cursor->word_start};
    size_t before = completer->offered.entries.count;
    completer->is_incomplete = cursor->variables.count > MAX_VARIABLES;
    for (size_t i = cursor->variables.count; i-- > 0 && completer->offered.entries.count - before < MAX_VARIABLES;)
        if (!completer->is_incomplete || str_starts_with(cursor->variables.items[i], typed))
            offer(completer, ITEM_VARIABLE, cursor->variables.items[i]);
}

static void offer_operators(Completer *completer)
{
    const Index *index = completer->focus->index;
    const Source *source = completer->focus->source;
    const Program *program = completer->program;
    for (size_t i = 0; program && i < program->callables.count; i++)
        if (program->callables.items[i]->kind == DECL_OP)
            offer_callee(completer, ITEM_OPERATOR,
                         callee_declared_at(completer->arena, program->callables.items[i]->decl->span));
    Outline graphs = program ? (Outline){0} : outline_of(completer->request->heap, source->text, true);
    vec_each (graph, &graphs)
        if (graph->name.kind == LEXEME_OPERATOR)
            offer_callee(completer, ITEM_OPERATOR,
                         callee_declared_at(completer->arena, (Span){source, graph->name.offset, 0}));
    for (size_t i = 0; index->has_onnx && i < schema_op_count; i++)
        offer_callee(completer, ITEM_OPERATOR, callee_of_onnx(completer->arena, index, &schema_ops[i]));
    vec_each (occurrence, &index->occurrences) /* those that nothing declares */
        if (index_symbol(index, occurrence)->kind == SYMBOL_OPERATOR &&
            occurrence->span.offset != completer->cursor.word_start)
            offer(completer, ITEM_OPERATOR, span_text(occurrence->span));
}

static void offer_functions(Completer *completer)
{
    offer_namespace(completer, ITEM_FUNCTION, NAMES_CALLABLE);
    Callee callee;
    for (const ManualEntry *entry = manual_functions; entry->name; entry++)
        if (callee_of_builtin(completer->arena, str_of(entry->name), 0, &callee))
            offer_callee(completer, ITEM_FUNCTION, callee);
    vec_each (function, &completer->program->host_functions)
        offer_with(completer, ITEM_FUNCTION, str_of((*function)->name), str_of("from a plug-in"), (Str){0});
}

static void offer_types(Completer *completer)
{
    const Module *module = completer->cursor.is_graph_text ? NULL : completer->focus->module;
    for (size_t i = 0; module && i < module->visible.count; i++)
        vec_each (type, &module->visible.items[i]->types)
            offer(completer, ITEM_TYPE, type->name);
    for (DType dtype = DTYPE_UNKNOWN + 1; dtype < DTYPE_COUNT; dtype++)
        offer(completer, ITEM_TYPE, str_of(dtype_name(dtype)));
}

/* A rule holds for every version of an operator, so it may name the attributes of any, and inputs too. */
static void offer_attributes(Completer *completer, Str op)
{
    Callee callee;
    if (!callee_find(completer->arena, completer->focus, op, 0, &callee)) {
        vec_each (symbol, &completer->focus->index->symbols)
            if (symbol->kind == SYMBOL_ATTRIBUTE && str_equal(symbol->owner, op))
                offer(completer, ITEM_KEY, symbol->name);
        return;
    }
    vec_each (parameter, &callee.parameters)
        if (parameter->is_attribute)
            offer_with(completer, ITEM_KEY, parameter->name, parameter->text, (Str){0});
    for (size_t i = 1; callee.onnx && i < callee.parameters.count; i++)
        if (!callee.parameters.items[i].is_run)
            offer_with(completer, ITEM_KEY, callee.parameters.items[i].name, str_of("a constant input"), (Str){0});
    for (uint32_t i = 0; callee.onnx && i < callee.onnx->versions.count; i++) {
        SchemaRun attrs = schema_versions[callee.onnx->versions.first + i].attrs;
        for (uint32_t j = 0; j < attrs.count; j++)
            offer_with(completer, ITEM_KEY, str_of(schema_attrs[attrs.first + j].name), str_of("in another version"),
                       (Str){0});
    }
}

/* Imports */

static void offer_folder(Completer *completer, Str folder, Str typed)
{
    Paths entries = {0};
    const char *own = completer->focus->source->path;
    folder_list(completer->arena, arena_printf(completer->arena, "%.*s/%.*s", STR_ARG(folder), STR_ARG(typed)),
                &entries);
    vec_each (entry, &entries) {
        Str name = path_base(str_of(*entry));
        if (name.data[0] != '.' && folder_exists(*entry))
            offer(completer, ITEM_FOLDER, str_of(arena_printf(completer->arena, "%.*s%s/", STR_ARG(typed), name.data)));
        else if (path_has_extension(*entry, ".rules") && strcmp(uri_normal_path(completer->arena, *entry), own) != 0)
            offer(completer, ITEM_FILE, str_of(arena_printf(completer->arena, "%.*s%s", STR_ARG(typed), name.data)));
    }
}

static void complete_import(Completer *completer)
{
    const Cursor *cursor = &completer->cursor;
    Str typed = path_folder((Str){cursor->text.data + cursor->word_start, cursor->offset - cursor->word_start});
    if (uri_path_is_absolute(completer->focus->source->path))
        offer_folder(completer, path_folder(str_of(completer->focus->source->path)), typed);
    vec_each (folder, &completer->program->include_folders)
        offer_folder(completer, str_of(*folder), typed);
    for (const BuiltinFile *file = completer->program->library; file->path; file++) {
        Writer heading = writer_to_memory(completer->request->heap);
        outline_write_heading(&heading, file->text);
        offer_with(completer, ITEM_FILE, str_of(file->path), str_of("built in"),
                   writer_take(&heading, completer->arena));
    }
}

/* Places */

static bool follows_operand(const Cursor *cursor)
{
    LexemeKind kind = cursor->previous.kind;
    return (kind != LEXEME_KEYWORD && kind != LEXEME_MARK && kind != LEXEME_END) ||
           words_have(") ] } ... ?", cursor->previous.text);
}

static void complete_expression(Completer *completer)
{
    const Cursor *cursor = &completer->cursor;
    const Bracket *call = cursor->brackets.count ? &vec_last(&cursor->brackets) : NULL;
    if (lexeme_is(cursor->previous, "$") || lexeme_is(cursor->previous, "..")) {
        offer_variables(completer);
        return;
    }
    if (call && call->mark != '[' && lexeme_is(cursor->previous, ":")) {
        offer_types(completer);
        return;
    }
    if (!cursor->is_graph_text && follows_operand(cursor)) {
        offer_words(completer, ITEM_KEYWORD, "if let and or then else for in is not");
        return;
    }
    bool starts_argument =
        call && call->mark == '(' && call->before.kind == LEXEME_OPERATOR && words_have("( ,", cursor->previous.text);
    offer_variables(completer);
    if (starts_argument)
        offer_attributes(completer, call->before.text);
    offer_operators(completer);
    if (cursor->is_graph_text) {
        offer_words(completer, ITEM_KEYWORD, "graph return tensor true false none");
        if (completer->program && lexeme_is(cursor->previous, "=>"))
            offer_words(completer, ITEM_KEYWORD, "unchanged error");
    } else {
        offer_functions(completer);
        offer_namespace(completer, ITEM_OPTION, NAMES_OPTION);
        offer_words(completer, ITEM_KEYWORD, "const self if not true false none");
    }
    offer_types(completer);
}

/* Beside options, which a test and a step may set too. */
static const SettingWords *settings_of(Lexeme owner)
{
    static const SettingWords STEP_SETTINGS[] = {{"where", NULL}, {0}};
    if (lexeme_is(owner, "rule"))
        return RULE_SETTINGS;
    if (lexeme_is(owner, "pass"))
        return PASS_SETTINGS;
    return lexeme_is(owner, "test") ? TEST_SETTINGS : STEP_SETTINGS;
}

static void complete_setting_key(Completer *completer, Lexeme owner)
{
    for (const SettingWords *setting = settings_of(owner); setting->name; setting++)
        offer(completer, ITEM_KEY, str_of(setting->name));
    if (words_have("test pipeline", owner.text))
        offer_namespace(completer, ITEM_KEY, NAMES_OPTION);
    if (lexeme_is(owner, "pipeline")) {
        offer_namespace(completer, ITEM_KEY, NAMES_STEP);
        offer_namespace(completer, ITEM_KEY, NAMES_RULE);
    }
}

static void complete_setting(Completer *completer, Str key)
{
    Lexeme owner = completer->cursor.declaration.keyword;
    bool is_step = lexeme_is(owner, "pipeline");
    if (!key.length) {
        complete_setting_key(completer, owner);
        return;
    }
    const SettingWords *settings = settings_of(owner);
    for (const char *const *value = settings[vocabulary_find(settings, key)].values; value && *value; value++)
        offer(completer, ITEM_KEYWORD, str_of(*value));
    if (str_is(key, "cost"))
        offer_namespace(completer, ITEM_FUNCTION, NAMES_CALLABLE);
    if (is_step && program_lookup(completer->program, completer->focus->module, NAMES_STEP, key))
        offer_steps(completer);
    if (words_have("requires pass pipeline", key))
        offer_steps(completer);
    else if (!completer->offered.entries.count)
        complete_expression(completer);
    else if (is_step)
        offer_words(completer, ITEM_KEYWORD, "none");
}

/* Whether an `if` of a pipeline still waits for its block. */
static bool is_in_condition(const Cursor *cursor)
{
    bool is_open = false;
    size_t depth = 0;
    for (Lexeme token = cursor->declaration.name; token.kind != LEXEME_END && token.end <= cursor->word_start;
         token = lexeme_at(cursor->text, token.end)) {
        depth += lexeme_is(token, "(");
        depth -= depth && lexeme_is(token, ")");
        if (!depth && words_have("if {", token.text))
            is_open = lexeme_is(token, "if");
    }
    return is_open;
}

static void complete_in_block(Completer *completer)
{
    const Cursor *cursor = &completer->cursor;
    bool is_pipeline = lexeme_is(cursor->declaration.keyword, "pipeline");
    const Bracket *settings = NULL;
    vec_each (bracket, &cursor->brackets)
        if (!settings && bracket->mark == '(')
            settings = bracket;
    if (is_pipeline && is_in_condition(cursor)) {
        complete_expression(completer);
    } else if (settings) {
        complete_setting(completer, settings->key);
    } else if (cursor->brackets.count) {
        offer_steps(completer);
        offer_words(completer, ITEM_KEYWORD, is_pipeline ? "repeat if else" : "rule test");
    }
}

/* Before the `:`, `=` or `{` of a declaration. */
static void complete_in_head(Completer *completer)
{
    const Cursor *cursor = &completer->cursor;
    Str keyword = cursor->declaration.keyword.text;
    const Bracket *head = cursor->brackets.count ? &cursor->brackets.items[0] : NULL;
    if (head && cursor_is_head(cursor, head) && words_have("rule test", keyword))
        complete_setting(completer, head->key);
    else if (words_have(": ->", cursor->previous.text))
        offer_types(completer);
    else if (str_is(keyword, "rule") && (head || lexeme_is(cursor->previous, "in")))
        complete_expression(completer);
    else if (str_is(keyword, "rule") && follows_operand(cursor))
        offer_words(completer, ITEM_KEYWORD, "for in");
    else if (str_is(keyword, "op") && !head)
        for (const PropertyWord *property = PROPERTY_WORDS; property->name; property++)
            offer(completer, ITEM_KEYWORD, str_of(property->name));
}

static void complete_in_declaration(Completer *completer)
{
    const Cursor *cursor = &completer->cursor;
    Str keyword = cursor->declaration.keyword.text;
    if (str_is(keyword, "intended") && !cursor->is_past_head)
        offer_namespace(completer, ITEM_RULE, NAMES_RULE);
    if (words_have("use import intended", keyword) || cursor->previous.offset == cursor->declaration.keyword.offset)
        return;
    if (words_have("pass pipeline", keyword))
        complete_in_block(completer);
    else if (!cursor->is_past_head)
        complete_in_head(completer);
    else if (str_is(keyword, "type"))
        offer_types(completer);
    else
        complete_expression(completer);
    if (str_is(keyword, "analysis") && cursor->brackets.count == 1 && cursor->brackets.items[0].mark == '{')
        offer_words(completer, ITEM_KEYWORD, "case");
}

static void complete(Completer *completer)
{
    const Cursor *cursor = &completer->cursor;
    bool starts_line = outline_line_start(cursor->text, cursor->word_start) == cursor->word_start;
    if (cursor->is_in_string || cursor->is_in_comment) {
        if (cursor->is_in_string && completer->program && lexeme_is(cursor->previous, "import"))
            complete_import(completer);
    } else if (lexeme_is(cursor->previous, "use")) {
        offer_words(completer, ITEM_KEYWORD, completer->program ? "onnx mlir strict" : "onnx mlir");
    } else if (!completer->program) {
        if (!cursor->brackets.count || !cursor_is_head(cursor, &vec_last(&cursor->brackets)) ||
            lexeme_is(cursor->previous, ":"))
            complete_expression(completer);
        if (starts_line && !cursor->declaration.end)
            offer_words(completer, ITEM_KEYWORD, "use");
    } else if (!cursor->declaration.end || (starts_line && follows_operand(cursor) && !cursor->brackets.count)) {
        offer_words(completer, ITEM_KEYWORD,
                    "rule test fn pattern pass pipeline op option import use type analysis axiom intended");
    } else {
        complete_in_declaration(completer);
    }
}

static Str range_up_to(Completer *completer, uint32_t end)
{
    uint32_t start = completer->cursor.word_start;
    Writer range = writer_to_memory(completer->request->heap);
    request_write_range(completer->request, &range, (Span){completer->focus->source, start, end - start});
    return writer_contents(&range);
}

/* The protocol wants an item's range on one line. */
static uint32_t end_of_key(const Cursor *cursor)
{
    Lexeme next = lexeme_at(cursor->text, cursor->word_end);
    bool is_on_line = next.offset == cursor->word_end + strspn(cursor->text.data + cursor->word_end, " \t");
    if (is_on_line && lexeme_is(next, "="))
        return next.end;
    return cursor->offset;
}

void names_complete(Request *request)
{
    Focus focus;
    if (!focus_of(request, &focus))
        return;
    Completer completer = {request, &request->arena, &focus, focus.index->program,
                           .cursor = cursor_at(request->heap, focus.source->text, !focus.module, focus.offset)};
    completer.range = range_up_to(&completer, focus.offset);
    completer.key_range = range_up_to(&completer, end_of_key(&completer.cursor));
    writer_text(&request->result, "{\"items\":[");
    bool divides = !completer.cursor.is_in_string && focus.offset && focus.source->text.data[focus.offset - 1] == '/';
    if (!divides) /* a slash asks for completion too, for the sake of imports */
        complete(&completer);
    writer_printf(&request->result, "],\"isIncomplete\":%s}", completer.is_incomplete ? "true" : "false");
}
