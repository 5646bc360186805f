#include "lsp/report.h"

#include "base/file.h"
#include "base/hash.h"
#include "lsp/uri.h"

typedef enum Level { LEVEL_ERROR = 1, LEVEL_WARNING, LEVEL_INFORMATION } Level;

typedef struct Reporter {
    Request *request;
    Found found;
    Report *report;
    Writer out;
} Reporter;

/* Places */

static bool is_own(const Reporter *reporter, Span span)
{
    return span.source && span.source->text.data == reporter->found.document->source.text.data;
}

static bool leads_to(const Module *module, const char *path)
{
    vec_each (visible, &module->visible)
        if (path && strcmp((*visible)->source.path, path) == 0)
            return true;
    return false;
}

/* The `import` through which a file came, or else the start of the document. */
static Span import_of(const Reporter *reporter, const char *path)
{
    const Module *root = reporter->found.module;
    for (size_t i = 0; root && i < root->imports.count; i++)
        if (leads_to(root->imports.items[i].module, path))
            return root->imports.items[i].decl->span;
    return (Span){.source = &reporter->found.document->source};
}

/* Where it shows in the document. No place for a warning that only concerns an imported file. */
static Span place_of(const Reporter *reporter, const Diagnostic *diagnostic)
{
    vec_each (part, &diagnostic->parts)
        if (part->kind != PART_FIX && is_own(reporter, part->span))
            return part->span;
    const char *path = diagnostic->parts.items[0].path;
    if (diagnostic->severity == SEVERITY_WARNING && path && strcmp(path, reporter->found.document->source.path) != 0)
        return (Span){0};
    return import_of(reporter, path);
}

/* One diagnostic */

static bool has_location(const Reporter *reporter, const DiagPart *part)
{
    Request *request = reporter->request;
    return part->span.source && workspace_uri(request->workspace, &request->arena, part->path);
}

static void write_place(Writer *out, const DiagPart *part)
{
    uint32_t line, column;
    if (part->span.source) {
        span_position(part->span, &line, &column);
        writer_printf(out, "%s:%u: ", part->path, line);
    } else if (part->path) {
        writer_printf(out, "%s: ", part->path);
    }
}

static Str message_of(const Reporter *reporter, const Diagnostic *diagnostic, bool relates)
{
    Writer out = writer_to_memory(reporter->request->heap);
    vec_each (part, &diagnostic->parts) {
        if (part->kind == PART_FIX || (part->kind == PART_NOTE && relates && has_location(reporter, part)))
            continue;
        if (part->kind == PART_NOTE)
            writer_text(&out, "\nnote: ");
        else if (part->kind == PART_HELP)
            writer_text(&out, "\nhelp: ");
        else if (part->kind == PART_LINE)
            writer_text(&out, "\n    ");
        if (part->kind == PART_NOTE || (part->path && strcmp(part->path, reporter->found.document->source.path) != 0))
            write_place(&out, part);
        writer_str(&out, part->text);
    }
    return writer_contents(&out);
}

static void write_related(const Reporter *reporter, const Diagnostic *diagnostic, Writer *out)
{
    writer_text(out, ",\"relatedInformation\":[");
    vec_each (part, &diagnostic->parts) {
        bool is_elsewhere = part->kind == PART_NOTE || (part->kind == PART_HEADLINE && !is_own(reporter, part->span));
        if (!is_elsewhere || !has_location(reporter, part))
            continue;
        json_separate(out);
        writer_text(out, "{\"location\":");
        request_write_location(reporter->request, out, part->span);
        writer_text(out, ",\"message\":");
        json_write_string(out, part->text);
        writer_char(out, '}');
    }
    writer_char(out, ']');
}

static Str spell(const Reporter *reporter, const Diagnostic *diagnostic, Span place, Level level)
{
    Request *request = reporter->request;
    bool relates = request_client_can(request, "textDocument.publishDiagnostics.relatedInformation");
    Writer out = writer_to_memory(request->heap);
    writer_text(&out, "{\"range\":");
    request_write_range(request, &out, place);
    writer_printf(&out, ",\"severity\":%d,\"source\":\"regraft\",\"message\":", level);
    json_write_string(&out, message_of(reporter, diagnostic, relates));
    if (relates)
        write_related(reporter, diagnostic, &out);
    writer_char(&out, '}');
    return writer_contents(&out);
}

/* Fixes */

static Str trimmed(Str text)
{
    while (text.length && strchr(" \n", text.data[0]))
        text = (Str){text.data + 1, text.length - 1};
    while (text.length && strchr(" \n", text.data[text.length - 1]))
        text.length--;
    return text;
}

static const char *title_of(Arena *arena, const DiagPart *fix)
{
    Str old = span_text(fix->span), new = trimmed(fix->text);
    if (!old.length)
        return arena_printf(arena, "Add `%.*s`", STR_ARG(new));
    if (!fix->text.length)
        return arena_printf(arena, "Remove `%.*s`", STR_ARG(old));
    if (!new.length)
        return "Change to a plain space";
    return arena_printf(arena, "Change to `%.*s`", STR_ARG(new));
}

/* With the line ends that the document has. */
static Str replacement_of(const Reporter *reporter, const DiagPart *fix)
{
    if (!strstr(reporter->found.document->source.text.data, "\r\n"))
        return fix->text;
    Writer out = writer_to_memory(reporter->request->heap);
    for (size_t i = 0; i < fix->text.length; i++) {
        if (fix->text.data[i] == '\n')
            writer_char(&out, '\r');
        writer_char(&out, fix->text.data[i]);
    }
    return writer_contents(&out);
}

static void add_fix(const Reporter *reporter, const DiagPart *fix, Span place, Str diagnostic)
{
    Report *report = reporter->report;
    Writer out = writer_to_memory(&report->heap);
    writer_text(&out, "{\"title\":");
    json_write_text(&out, title_of(&reporter->request->arena, fix));
    writer_printf(&out, ",\"kind\":\"quickfix\",\"diagnostics\":[%.*s],\"edit\":{\"changes\":{", STR_ARG(diagnostic));
    json_write_text(&out, reporter->found.document->uri);
    writer_text(&out, ":[");
    request_write_edit(reporter->request, &out, fix->span, replacement_of(reporter, fix));
    writer_text(&out, "]}}}");
    vec_push(&report->heap, &report->fixes, (Fix){place.offset, place.offset + place.length, writer_contents(&out)});
}

/* The whole */

static void add_diagnostic(Reporter *reporter, const Diagnostic *diagnostic, Level level)
{
    Span place = place_of(reporter, diagnostic);
    if (!place.source)
        return;
    Str json = spell(reporter, diagnostic, place, level);
    json_separate(&reporter->out);
    writer_str(&reporter->out, json);
    vec_each (part, &diagnostic->parts)
        if (part->kind == PART_FIX && is_own(reporter, part->span))
            add_fix(reporter, part, place, json);
}

/* The path counts too: a file that came through a link has another once it is open. */
static void note_source(Request *request, Report *report, const Source *source)
{
    Str normal = str_of(uri_normal_path(&request->arena, source->path));
    vec_push(&report->heap, &report->sources, path_copy(&report->heap, normal.data));
    report->digest = hash_mix(report->digest, hash_bytes(normal.data, normal.length));
    report->digest = hash_mix(report->digest, hash_bytes(source->text.data, source->text.length));
}

void report_make(Request *request, Found found, Report *report)
{
    Reporter reporter = {request, found, report, writer_to_memory(&report->heap)};
    Writer *out = &reporter.out;
    report->digest = hash_mix(1, (uint64_t)found.document->version);
    note_source(request, report, &found.document->source);
    for (size_t i = 1; found.module && i < found.module->visible.count; i++)
        if (!found.module->visible.items[i]->is_builtin)
            note_source(request, report, &found.module->visible.items[i]->source);
    writer_text(out, "{\"jsonrpc\":\"2.0\",\"method\":\"textDocument/publishDiagnostics\",\"params\":{\"uri\":");
    json_write_text(out, found.document->uri);
    writer_printf(out, ",\"version\":%lld,\"diagnostics\":[", (long long)found.document->version);
    vec_each (problem, &found.problems->items)
        add_diagnostic(&reporter, problem, problem->severity == SEVERITY_ERROR ? LEVEL_ERROR : LEVEL_WARNING);
    for (size_t i = 0; found.notes && i < found.notes->items.count; i++)
        add_diagnostic(&reporter, &found.notes->items.items[i], LEVEL_INFORMATION);
    writer_text(out, "]}}");
    report->notification = writer_contents(out);
}
