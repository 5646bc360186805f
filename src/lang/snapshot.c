#include "lang/snapshot.h"

#include "base/serialize.h"

static const char KIND[] = "rules";

Str snapshot_take(const Program *program, Writer *out)
{
    serialize_number(out, program->files.count);
    vec_each (file, &program->files) {
        serialize_string(out, file->source.path);
        serialize_text(out, file->source.text);
        serialize_string(out, file->identity);
        serialize_string(out, file->absolute_path);
    }
    size_t folders = 0;
    vec_each (load, &program->loads) {
        serialize_number(out, load->include_count - folders);
        while (folders < load->include_count)
            serialize_string(out, program->include_folders.items[folders++]);
        serialize_string(out, load->name);
        serialize_text(out, load->text);
    }
    return serialize_seal(out, KIND);
}

static void take_files(Program *program, Str *rest)
{
    for (uint64_t count = deserialize_number(rest); count--;) {
        RuleFile file;
        file.source.path = deserialize_text(rest).data;
        file.source.text = deserialize_text(rest);
        file.identity = deserialize_text(rest).data;
        file.absolute_path = deserialize_text(rest).data;
        vec_push(program->heap, &program->files, file);
    }
}

static void repeat_load(Program *program, Str *rest, Diags *diags)
{
    for (uint64_t count = deserialize_number(rest); count--;) {
        const char *folder = deserialize_text(rest).data;
        vec_push(program->heap, &program->include_folders, folder);
    }
    const char *name = deserialize_text(rest).data;
    Str text = deserialize_text(rest);
    if (text.data)
        program_load_text(program, name, text, diags);
    else
        program_load(program, name, diags);
}

void snapshot_load(Program *program, Str snapshot, Diags *diags)
{
    if (!deserialize_open(&snapshot, KIND)) {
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
