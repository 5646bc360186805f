#include "lang/snapshot.h"

#include "base/serialize.h"

static const char KIND[] = "rules";

Str snapshot_take(const Program *program, Writer *out)
{
    wire_put_number(out, program->files.count);
    vec_each (file, &program->files) {
        wire_put_string(out, file->source.path);
        wire_put_text(out, file->source.text);
        wire_put_string(out, file->identity);
        wire_put_string(out, file->absolute_path);
    }
    size_t folders = 0;
    vec_each (load, &program->loads) {
        wire_put_number(out, load->include_count - folders);
        while (folders < load->include_count)
            wire_put_string(out, program->include_folders.items[folders++]);
        wire_put_string(out, load->name);
        wire_put_text(out, load->text);
    }
    return wire_seal(out, KIND);
}

static void take_files(Program *program, Str *rest)
{
    for (uint64_t count = wire_number(rest); count--;) {
        RuleFile file;
        file.source.path = wire_text(rest).data;
        file.source.text = wire_text(rest);
        file.identity = wire_text(rest).data;
        file.absolute_path = wire_text(rest).data;
        vec_push(program->heap, &program->files, file);
    }
}

static void repeat_load(Program *program, Str *rest, Diags *diags)
{
    for (uint64_t count = wire_number(rest); count--;) {
        const char *folder = wire_text(rest).data;
        vec_push(program->heap, &program->include_folders, folder);
    }
    const char *name = wire_text(rest).data;
    Str text = wire_text(rest);
    if (text.data)
        program_load_text(program, name, text, diags);
    else
        program_load(program, name, diags);
}

void snapshot_load(Program *program, Str snapshot, Diags *diags)
{
    if (!wire_open(&snapshot, KIND)) {
        diag_error(diags, (Span){0}, "these packed rules are damaged, or from another release of regraft");
        return;
    }
    Str rest = arena_str(&program->arena, snapshot);
    take_files(program, &rest);
    program->reads_no_files = true;
    while (rest.length)
        repeat_load(program, &rest, diags);
    program->reads_no_files = false;
}
