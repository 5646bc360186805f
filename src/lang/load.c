/* Finding rule files, and their `import` and `use`. */
#include <errno.h>

#include "base/file.h"
#include "graph/ir.h"
#include "lang/resolve.h"
#include "syntax/pack.h"
#include "syntax/parse.h"

enum { MAX_IMPORT_DEPTH = 100 };

/* The imports that led to a file, innermost first. */
typedef struct Trail {
    const Module *module;
    const Decl *import;
    const struct Trail *outer;
    unsigned depth;
} Trail;

static Module *find_loaded(const Program *program, const char *identity)
{
    vec_each (module, &program->modules)
        if (strcmp((*module)->identity, identity) == 0)
            return *module;
    return NULL;
}

static void add_visible(Program *program, Module *module, const Module *other)
{
    vec_each (seen, &module->visible)
        if (*seen == other)
            return;
    vec_push(program->heap, &module->visible, other);
    module->is_strict |= other->is_strict && !module->is_spare;
    module->is_broken |= other->is_broken;
    module->lacks_import |= other->lacks_import;
}

static void use_domain(Program *program, const Decl *use, Str name, Diags *diags)
{
    int64_t version = use->right->value.integer;
    vec_each (domain, &program->domains) {
        if (!str_equal(domain->name, name))
            continue;
        if (domain->version != version)
            diag_error(diags, use->span, "`%s` is already used at version %lld", use->name.data,
                       (long long)domain->version);
        return;
    }
    if (version < 1)
        diag_error(diags, use->right->span, "a version counts from 1");
    vec_push(program->heap, &program->domains, (Domain){name, version});
}

/* It holds for the files that were loaded earlier too. */
static void set_dialect(Program *program, const Dialect *dialect)
{
    for (size_t op = OP_FIRST; !program->dialect && op < program->ops.ops.count; op++)
        graph_describe_op(dialect, &program->ops.ops.items[op]);
    program->dialect = dialect;
}

static void use(Program *program, Module *module, const Decl *decl, Diags *diags)
{
    if (str_is(decl->name, "strict") && !decl->right) {
        module->is_strict = true;
        return;
    }
    if (str_is(decl->name, IR_NAME) && !decl->right) {
        if (program->dialect)
            diag_error(diags, decl->span, "the dialect `%s` is already in use", program->dialect->name);
        program->uses_ir = !program->dialect;
        return;
    }
    Suggestion suggestion = {.wrong = decl->name};
    suggestion_offer(&suggestion, str_of("strict"));
    suggestion_offer(&suggestion, str_of(IR_NAME));
    for (const Dialect *const *dialect = program->dialects; dialect && *dialect; dialect++) {
        suggestion_offer(&suggestion, str_of((*dialect)->name));
        if (!str_is(decl->name, (*dialect)->name))
            continue;
        if (program->dialect && program->dialect != *dialect)
            diag_error(diags, decl->span, "the dialect `%s` is already in use", program->dialect->name);
        if (program->uses_ir)
            diag_error(diags, decl->span, "`" IR_NAME "` is already in use");
        set_dialect(program, *dialect);
        module->is_strict = true;
        if (decl->right)
            use_domain(program, decl, str_of(""), diags);
        return;
    }
    if (decl->right) {
        use_domain(program, decl, decl->name, diags);
        return;
    }
    diag_error(diags, decl->span, "unknown dialect `%s`", decl->name.data);
    if (diag_suggest(diags, &suggestion))
        return;
    diag_help(diags, "a domain of operators needs its version: `use %s 1`", decl->name.data);
    diag_fix(diags, (Span){decl->span.source, decl->span.offset + decl->span.length, 0}, str_of(" 1"));
}

static Module *find_module(Program *program, const char *name, const Trail *trail, Diags *diags);

static void report_cycle(const Module *again, const Trail *trail, Diags *diags)
{
    diag_error(diags, trail->import->span, "a cycle of imports: `%s` is still being read", again->source.path);
    for (const Trail *step = trail; step->module != again && step->outer; step = step->outer)
        diag_note(diags, step->outer->import->span, "`%s` is imported here", step->module->source.path);
    diag_help(diags, "move what both files need into a third one");
}

static void import(Program *program, Module *module, const Trail *trail, Diags *diags)
{
    const Module *other = NULL;
    if (trail->depth > MAX_IMPORT_DEPTH)
        diag_error(diags, trail->import->span, "imports are nested more than %d deep", MAX_IMPORT_DEPTH);
    else
        other = find_module(program, trail->import->name.data, trail, diags);
    if (other && other->is_loading)
        report_cycle(other, trail, diags);
    if (!other || other->is_loading) {
        module->is_broken = module->lacks_import = true;
        return;
    }
    vec_push(program->heap, &module->imports, (Import){trail->import, other});
    vec_each (visible, &other->visible)
        add_visible(program, module, *visible);
}

/* The second word of each line, as in a declaration. */
static void note_apparent_names(Program *program, Module *module)
{
    for (const char *line = module->source.text.data; line; line = strchr(line, '\n')) {
        line += strspn(line, "\n \t");
        const char *word = line + strspn(line, "abcdefghijklmnopqrstuvwxyz");
        if (*word != ' ' || strncmp(line, "if ", 3) == 0)
            continue;
        word += strspn(word, " ");
        Str name = {word, strcspn(word, " \t\r\n()[]{}=,;#")};
        if (*word == '`')
            name = (Str){word + 1, strcspn(word + 1, "`\n")};
        name.length -= str_ends_with(name, str_of(":"));
        if (name.length)
            *strmap_at(program->heap, &module->apparent_names, name) = 1;
    }
}

static Module *add_module(Program *program, Source source, const char *identity, const BuiltinFile *builtin,
                          const Trail *trail, Diags *diags)
{
    Module *module = arena_new(&program->arena, Module, 1);
    *module = (Module){source,
                       arena_str(&program->arena, path_stem(str_of(source.path))),
                       identity,
                       builtin != NULL,
                       .is_loading = true,
                       .is_spare = program->is_loading_spare};
    vec_push(program->heap, &program->modules, module);
    vec_push(program->heap, &module->visible, module);
    size_t errors = diags->errors;
    if (builtin && builtin->packed && !program->wants_library_tests)
        module->decls = pack_unpack(&program->arena, &module->source, builtin->packed);
    else
        module->decls = parse_rules(&program->arena, &module->source, diags);
    module->is_broken = diags->errors > errors;
    if (module->is_broken)
        note_apparent_names(program, module);
    expr_each (decl, module->decls) {
        if (decl->kind == DECL_USE && !module->is_spare)
            use(program, module, decl, diags);
        if (decl->kind == DECL_IMPORT)
            import(program, module, &(Trail){module, decl, trail, trail ? trail->depth + 1 : 1}, diags);
    }
    resolve_families(program, module, diags);
    resolve_types(program, module, diags);
    resolve_operators(program, module, diags);
    resolve_names(program, module, diags);
    resolve_steps(program, module, diags);
    resolve_suppressions(program, module, diags);
    module->is_loading = false;
    return module;
}

static Module *load_remembered(Program *program, const char *path, const Trail *trail, Diags *diags)
{
    vec_each (file, &program->files) {
        if (strcmp(file->source.path, path) != 0)
            continue;
        Module *module = find_loaded(program, file->identity);
        return module ? module : add_module(program, file->source, file->identity, NULL, trail, diags);
    }
    return NULL;
}

/* Leaves `*module` NULL, and returns an errno, if the file cannot be read. */
static int load_file(Program *program, const char *path, const Trail *trail, Module **module, Diags *diags)
{
    if (program->reads_no_files) {
        *module = load_remembered(program, path, trail, diags);
        return *module ? 0 : ENOENT;
    }
    const Source *buffer = program->buffers ? program->buffers->find(program->buffers->context, path) : NULL;
    if (buffer) {
        *module = find_loaded(program, buffer->path);
        if (!*module)
            *module = add_module(program, *buffer, buffer->path, NULL, trail, diags);
        return 0;
    }
    FileInfo info = os_file_info(path);
    if (info.error)
        return info.error == ENOTDIR ? ENOENT : info.error;
    if (trail && info.kind == FILE_SPECIAL)
        return ENOTSUP; /* a device or a pipe may never end */
    const char *identity =
        arena_printf(&program->arena, "%ju:%ju", (uintmax_t)info.id.device, (uintmax_t)info.id.inode);
    *module = find_loaded(program, identity);
    Source source = {.path = path};
    int error = 0;
    if (*module)
        source.text = (*module)->source.text;
    else
        error = parse_load_source(program->heap, path, &source);
    if (!error)
        vec_push(program->heap, &program->files, (RuleFile){source, identity, path_absolute(&program->arena, path)});
    if (*module || error)
        return error;
    if (info.kind == FILE_REGULAR && !source.text.length)
        diag_warning(diags, SPAN_OF_FILE(path), "the file is empty");
    *module = add_module(program, source, identity, NULL, trail, diags);
    return 0;
}

static Module *load_builtin(Program *program, Str folder, const char *name, const Trail *trail, Diags *diags)
{
    for (; folder.length && strncmp(name, "../", 3) == 0; name += 3)
        folder = path_folder((Str){folder.data, folder.length - 1});
    const char *extension = path_has_extension(name, ".rules") ? "" : ".rules";
    const char *path = arena_printf(&program->arena, "%.*s%s%s", STR_ARG(folder), name, extension);
    for (const BuiltinFile *file = program->library; file && file->path; file++) {
        if (strcmp(file->path, path) != 0)
            continue;
        Module *module = find_loaded(program, path);
        return module ? module : add_module(program, (Source){path, file->text}, path, file, trail, diags);
    }
    return NULL;
}

static void report_missing(Program *program, const char *name, int error, const Trail *trail, Diags *diags)
{
    if (trail)
        diag_error(diags, trail->import->span, "cannot import `%s`: %s", name,
                   error == ENOTSUP ? "it is not a regular file" : parse_source_error(error));
    else
        diag_error(diags, SPAN_OF_FILE(name), "cannot read the rules: %s", parse_source_error(error));
    Suggestion suggestion = {.wrong = str_of(name)};
    for (const BuiltinFile *file = program->library; file && file->path; file++)
        suggestion_offer(&suggestion, (Str){file->path, strlen(file->path) - (trail ? 0 : strlen(".rules"))});
    if (!diag_suggest(diags, &suggestion) && trail)
        diag_help(diags,
                  "an import is looked for beside its file, then in each -I folder, then in the built-in library");
}

static Module *find_module(Program *program, const char *name, const Trail *trail, Diags *diags)
{
    Arena *arena = &program->arena;
    Str folder = trail && !path_is_rooted(name) ? path_folder(str_of(trail->module->source.path)) : str_of("");
    bool from_library = trail && trail->module->is_builtin;
    Module *module = NULL;
    int error = ENOENT;
    if (from_library)
        module = load_builtin(program, folder, name, trail, diags);
    else
        error = load_file(program, arena_printf(arena, "%.*s%s", STR_ARG(folder), name), trail, &module, diags);
    vec_each (include, &program->include_folders)
        if (error == ENOENT && !from_library && !path_is_rooted(name))
            error = load_file(program, arena_printf(arena, "%s/%s", *include, name), trail, &module, diags);
    if (!module && (error == ENOENT || error == EISDIR))
        module = load_builtin(program, str_of(""), name, trail, diags);
    if (!module)
        report_missing(program, name, error, trail, diags);
    return module;
}

/* Whatever happens to be called `onnx` in the current folder does not hide the built-in set. */
static bool may_be_path(const char *name)
{
    return strpbrk(name, "./");
}

bool program_is_hidden(const char *set)
{
    return may_be_path(set) && file_exists(set);
}

const Module *program_load(Program *program, const char *name, Diags *diags)
{
    Load load = {arena_str(&program->arena, str_of(name)).data, .include_count = program->include_folders.count};
    vec_push(program->heap, &program->loads, load);
    const Module *module = may_be_path(name) ? NULL : load_builtin(program, str_of(""), name, NULL, diags);
    if (!module)
        module = find_module(program, name, NULL, diags);
    if (module)
        vec_push(program->heap, &program->roots, module);
    return module;
}

const Module *program_load_text(Program *program, const char *path, Str text, Diags *diags)
{
    Source source = {arena_str(&program->arena, str_of(path)).data, arena_str(&program->arena, text)};
    int error = parse_decode(program->heap, &source.text);
    if (error) {
        diag_error(diags, SPAN_OF_FILE(path), "%s", parse_source_error(error));
        source.text = str_of("");
    }
    vec_push(program->heap, &program->loads, (Load){source.path, source.text, program->include_folders.count});
    const Module *module = add_module(program, source, "", NULL, NULL, diags);
    vec_push(program->heap, &program->roots, module);
    return module;
}

const Module *program_load_spare(Program *program, const char *name, Diags *diags)
{
    program->is_loading_spare = true;
    const Module *module = load_builtin(program, str_of(""), name, NULL, diags);
    program->is_loading_spare = false;
    assert(module);
    return module;
}
