#include "engine/format.h"

#include "base/file.h"

static const char *const PICTURES[] = {".png", ".svg", ".pdf", ".jpg", ".jpeg", ".gif", NULL};
static const char *const OTHER_BINARIES[] = {".ort", ".pb", ".pt", ".pth", ".tflite", ".gz", ".zip", NULL};

rg_format format_of_path(const char *path)
{
    if (path_has_extension(path, ".onnx"))
        return RG_FORMAT_ONNX;
    if (path_has_extension(path, ".dot") || path_has_extension(path, ".gv"))
        return RG_FORMAT_DOT;
    if (path_has_extension(path, ".graph") || path_has_extension(path, ".txt"))
        return RG_FORMAT_TEXT;
    return RG_FORMAT_AUTO;
}

static bool refuse(const char *path, Diags *diags)
{
    diag_error(diags, SPAN_OF_FILE(path), "regraft writes no `%s` files", path_extension(path));
    if (path_has_any_extension(path, PICTURES))
        diag_help(diags, "Graphviz draws pictures: `--to dot | dot -T%s -o %s`", path_extension(path) + 1, path);
    else
        diag_help(diags, "end the name in .onnx, .graph or .dot, or give the format with `--to`");
    return false;
}

/* As in `model-v1.2`, `model.tmp`, and `tmp.a8Gk2`, which `mktemp` makes. */
static bool says_nothing(const char *path)
{
    const char *extension = path_extension(path);
    if (!extension[strspn(extension, ".0123456789")] || path_has_extension(path, ".tmp"))
        return true;
    return str_is(path_stem(str_of(path)), "tmp") && strlen(extension) >= strlen(".XXXXXX");
}

bool format_check_path(const char *path, rg_format format, const char *input, Diags *diags)
{
    if (format != RG_FORMAT_AUTO || format_of_path(path) != RG_FORMAT_AUTO || says_nothing(path) ||
        path_has_extension(input, path_extension(path)))
        return true;
    return refuse(path, diags);
}

bool format_check_redirection(const char *path, Diags *diags)
{
    if (path_has_any_extension(path, PICTURES) || path_has_any_extension(path, OTHER_BINARIES))
        return refuse(path, diags);
    return true;
}
