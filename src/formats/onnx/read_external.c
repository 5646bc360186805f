/* Tensors whose elements lie in other files, each of which is mapped once. */

#include "base/file.h"
#include "formats/onnx/reader.h"
#include "os/path.h"

/* Tied weights name the same bytes. But each tensor is compared and written by itself, so without a limit a small model
 * could fill a disk. */
enum { BASE_NAMED_BYTES = 1 << 30, NAMED_PER_STORED_BYTE = 32 };

static bool stays_in_folder(Str location)
{
    if (!location.length || os_root_length(location.data, location.length) ||
        memchr(location.data, '\0', location.length))
        return false;
    for (size_t start = 0, end = 0; end <= location.length; end++) {
        if (end < location.length && location.data[end] != '/' && location.data[end] != '\\')
            continue;
        if (str_is((Str){location.data + start, end - start}, ".."))
            return false;
        start = end + 1;
    }
    return true;
}

/* Both paths are free of links. */
static bool lies_in(const char *path, Str folder)
{
    return str_starts_with(str_of(path), folder) && (str_ends_with(folder, str_of("/")) || path[folder.length] == '/');
}

/* A cache of downloads keeps a model and its data side by side in one folder, and links to both from another. */
static bool is_near_model(Reader *reader, const char *real_path)
{
    PathBuffer real;
    const char *folder = arena_printf(reader->arena, "%.*s.", STR_ARG(path_folder(str_of(reader->path))));
    return (os_real_path(folder, &real) == 0 && lies_in(real_path, str_of(real.text))) ||
           (os_real_path(reader->path, &real) == 0 && lies_in(real_path, path_folder(str_of(real.text))));
}

static bool is_a_file(const char *path)
{
    return path && strcmp(path, OS_STDIN_PATH) != 0 && !(*path == '<' && str_ends_with(str_of(path), str_of(">")));
}

static DataFile map_data_file(Reader *reader, Str location)
{
    const char *shown = read_shown(reader, location);
    if (!stays_in_folder(location))
        read_fail(reader, "external data must lie in the model's folder, but its location is `%s`", shown);
    if (!is_a_file(reader->path))
        read_fail(reader, "the external data `%s` cannot be found, since the model was not read from a file", shown);
    Str folder = path_folder(str_of(reader->path));
    const char *path = arena_printf(reader->arena, "%.*s%.*s", STR_ARG(folder), STR_ARG(location));
    PathBuffer real;
    DataFile file = {.location = location, .info = os_file_info(path)};
    int error = file.info.error;
    if (!error)
        error = os_real_path(path, &real);
    if (error)
        read_fail(reader, "the external data `%s` is missing from the model's folder: %s", shown, strerror(error));
    if (file.info.kind != FILE_REGULAR)
        read_fail(reader, "the external data `%s` is not a regular file", shown);
    if (!is_near_model(reader, real.text))
        read_fail(reader, "the external data `%s` is a link that leads out of the model's folder: copy it there",
                  shown);
    error = file_map_regular(reader->heap, real.text, &file.contents);
    if (error)
        read_fail(reader, "cannot read the external data `%s`: %s", shown, strerror(error));
    if (str_starts_with(file.contents, str_of(LFS_POINTER_START)))
        read_fail(reader, "the external data `%s` is a Git LFS pointer: fetch it with `git lfs pull`", shown);
    return file;
}

/* Several locations may lead to one file. */
static void count_stored(Reader *reader, const DataFile *file)
{
    const char *key =
        arena_printf(reader->arena, "%jx %jx", (uintmax_t)file->info.id.device, (uintmax_t)file->info.id.inode);
    if (!(*strmap_at(reader->heap, &reader->distinct_files, str_of(key)))++)
        reader->stored_bytes += file->contents.length;
}

static void count_named(Reader *reader, size_t size)
{
    reader->named_bytes += size;
    if (reader->named_bytes > BASE_NAMED_BYTES + NAMED_PER_STORED_BYTE * reader->stored_bytes)
        read_fail(reader, "tensors name the same external data too often: the limit is 1 GiB, and %d times its size",
                  NAMED_PER_STORED_BYTE);
}

static Str data_file(Reader *reader, Str location)
{
    uint32_t *place = strmap_at(reader->heap, &reader->data_files, location);
    if (!*place) {
        DataFile file = map_data_file(reader, location);
        count_stored(reader, &file);
        vec_push(reader->heap, &reader->model->data_files, file);
        *place = (uint32_t)reader->model->data_files.count;
    }
    return reader->model->data_files.items[*place - 1].contents;
}

static uint64_t read_decimal(Reader *reader, const TensorSource *source, Str text)
{
    uint64_t number = 0;
    bool is_fine = text.length > 0 && text.length < 20;
    for (size_t i = 0; is_fine && i < text.length; i++) {
        is_fine = text.data[i] >= '0' && text.data[i] <= '9';
        number = number * 10 + (uint64_t)(text.data[i] - '0');
    }
    if (!is_fine)
        read_fail(reader, "tensor `%s` has `%s` as an offset or a length", read_shown(reader, source->name),
                  read_shown(reader, text));
    return number;
}

const char *read_external(Reader *reader, const TensorSource *source, size_t size)
{
    Str location = str_of("");
    uint64_t offset = 0, length = 0;
    Field field;
    for (Wire wire = wire_of(source->bytes); read_next(reader, &wire, &field);) {
        if (field.number != TENSOR_EXTERNAL)
            continue;
        Str entry = read_bytes(reader, &field);
        Str key = read_only(reader, entry, ENTRY_KEY), value = read_only(reader, entry, ENTRY_VALUE);
        if (str_is(key, "location"))
            location = value;
        else if (str_is(key, "offset"))
            offset = read_decimal(reader, source, value);
        else if (str_is(key, "length"))
            length = read_decimal(reader, source, value);
    }
    if (length && length != size)
        read_fail(reader, "tensor `%s` has %llu byte%s of external data, but its shape needs %zu",
                  read_shown(reader, source->name), (unsigned long long)length, plural_s(length), size);
    Str contents = data_file(reader, location);
    if (offset > contents.length || size > contents.length - offset)
        read_fail(reader, "the external data `%s` is truncated: it ends before tensor `%s` does",
                  read_shown(reader, location), read_shown(reader, source->name));
    count_named(reader, size);
    return contents.data + offset;
}
