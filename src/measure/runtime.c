/* runtime.py describes the messages. */
#include "measure/runtime.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/serialize.h"
#include "os/signals.h"

#define PYTHON_VARIABLE "REGRAFT_PYTHON"

enum { TICK_MILLISECONDS = 100, MAX_TEXT = 1 << 30, MAX_RANK = 64 };

extern const char runtime_script[];

/* Sending */

static void send_text(Runtime *runtime, Str text)
{
    serialize_number(&runtime->requests, text.length);
    writer_str(&runtime->requests, text);
}

static void send_tensor(Runtime *runtime, const Tensor *tensor)
{
    serialize_number(&runtime->requests, tensor->dtype);
    serialize_number(&runtime->requests, tensor->rank);
    for (uint32_t axis = 0; axis < tensor->rank; axis++)
        serialize_number(&runtime->requests, (uint64_t)tensor->dims[axis]);
    if (tensor->dtype != DTYPE_STRING)
        writer_bytes(&runtime->requests, tensor->data, tensor->size);
    for (size_t i = 0; tensor->dtype == DTYPE_STRING && i < tensor->count; i++)
        send_text(runtime, tensor_string(tensor, i));
}

static void begin_request(Runtime *runtime, const char *method)
{
    os_survive_broken_pipes(true);
    send_text(runtime, str_of(method));
}

/* Receiving. Once the process is lost, all that is received is zero. */

static void receive(Runtime *runtime, void *buffer, size_t size)
{
    char *at = buffer;
    while (size && runtime->is_running) {
        size_t count = 0;
        bool is_ready = os_coprocess_has_output(&runtime->process, TICK_MILLISECONDS);
        if (is_ready)
            os_read(runtime->process.descriptor, at, size, &count);
        runtime->is_running = !os_stop_was_asked() && (count || !is_ready);
        at += count;
        size -= count;
    }
    if (size)
        memset(at, 0, size);
}

static uint64_t receive_number(Runtime *runtime, uint64_t max)
{
    uint64_t number;
    receive(runtime, &number, sizeof number);
    runtime->is_running &= number <= max;
    return runtime->is_running ? number : 0;
}

static Str receive_text(Runtime *runtime, Arena *arena)
{
    size_t length = receive_number(runtime, MAX_TEXT);
    char *text = arena_new(arena, char, length + 1);
    receive(runtime, text, length);
    return (Str){text, length};
}

/* NULL if the process is lost. */
static Tensor *receive_tensor(Runtime *runtime, Arena *arena)
{
    DType dtype = (DType)receive_number(runtime, DTYPE_U64);
    uint32_t rank = (uint32_t)receive_number(runtime, MAX_RANK);
    int64_t dims[MAX_RANK];
    for (uint32_t axis = 0; axis < rank; axis++)
        dims[axis] = (int64_t)receive_number(runtime, INT64_MAX);
    size_t count, size;
    runtime->is_running = runtime->is_running && tensor_measure(dtype, rank, dims, &count, &size);
    if (!runtime->is_running)
        return NULL;
    Tensor *tensor = tensor_new(arena->heap, dtype, rank, dims);
    if (dtype != DTYPE_STRING)
        receive(runtime, tensor->data, tensor->size);
    for (size_t i = 0; dtype == DTYPE_STRING && i < tensor->count; i++)
        ((Str *)tensor->data)[i] = receive_text(runtime, arena);
    return tensor;
}

static void receive_values(Runtime *runtime, Arena *arena, Values *values)
{
    *values = (Values){0};
    for (uint64_t left = receive_number(runtime, UINT32_MAX); left && runtime->is_running; left--) {
        NamedValue value = {.name = receive_text(runtime, arena)};
        value.datum.kind = (DatumKind)receive_number(runtime, DATUM_NOTHING);
        for (uint64_t items = receive_number(runtime, UINT32_MAX); items && runtime->is_running; items--) {
            Tensor *tensor = receive_tensor(runtime, arena);
            if (value.datum.kind == DATUM_TENSOR)
                value.datum.tensor = tensor;
            else
                vec_push(arena->heap, &value.datum.items, tensor);
        }
        vec_push(arena->heap, values, value);
    }
}

/* Sends the request, and says whether its result follows. `diags` may be NULL. */
static bool ask(Runtime *runtime, Span place, const char *failure, Diags *diags)
{
    runtime->is_running &= !writer_flush(&runtime->requests);
    os_survive_broken_pipes(false);
    Arena scratch = {.heap = runtime->requests.heap};
    Str error = receive_text(runtime, &scratch);
    if (error.length && diags)
        diag_error(diags, place, "%s: %s", failure, error.data);
    arena_free(&scratch);
    return !error.length;
}

/* After the whole answer. */
static bool check_running(const Runtime *runtime, Span place, Diags *diags)
{
    if (!runtime->is_running && !os_stop_was_asked())
        diag_error(diags, place, "`%s` has ended without an answer", runtime->python);
    return runtime->is_running;
}

/* The process */

/* The one that this program was installed with, if there is one, even where that folder is not on the path. */
static const char *find_python(Arena *arena)
{
    const char *named = os_environment(PYTHON_VARIABLE);
    if (named && *named)
        return named;
    PathBuffer own;
    if (os_program_path(&own) != 0 || !os_is_executable(path_beside(arena, own.text, str_of("regraft-dask"))))
        return OS_PYTHON_NAMES[0];
    for (const char *const *name = OS_PYTHON_NAMES; *name; name++) {
        const char *beside = path_beside(arena, own.text, str_of(*name));
        if (os_is_executable(beside))
            return beside;
    }
    return OS_PYTHON_NAMES[0];
}

static bool write_script(Heap *heap, const char *path)
{
    AtomicFile *file;
    if (file_create_expendable(heap, path, &file) != 0)
        return false;
    writer_text(&file->writer, runtime_script);
    return file_commit(file) == 0;
}

static void end_process(void *context)
{
    Runtime *runtime = context;
    if (!runtime->process.handle)
        return;
    os_coprocess_terminate(&runtime->process);
    os_coprocess_finish(&runtime->process);
}

Runtime *runtime_start(Heap *heap, const char *folder, size_t threads)
{
    Runtime *runtime = heap_defer(heap, sizeof(Runtime), end_process);
    Arena arena = {.heap = heap};
    runtime->python = find_python(&arena);
    const char *script = folder_join(&arena, folder, "runtime.py");
    Coprocess process;
    if (!write_script(heap, script) || os_coprocess_start(&process, runtime->python, script) != 0)
        return runtime;
    runtime->process = process;
    runtime->requests = writer_to_descriptor(heap, process.descriptor);
    runtime->is_running = true;
    begin_request(runtime, "start");
    serialize_number(&runtime->requests, threads);
    if (ask(runtime, (Span){0}, NULL, NULL)) {
        Str version = receive_text(runtime, &arena);
        if (version.length && runtime->is_running)
            runtime->version = version.data;
    }
    return runtime;
}

void runtime_help_to_install(const Runtime *runtime, Diags *diags)
{
    diag_help(diags, "`%s -m pip install onnxruntime` brings it, as does the package `regraft[runtime]`",
              runtime->python);
    diag_help(diags, "or set " PYTHON_VARIABLE " to a Python that has it");
}

/* Requests */

bool runtime_read(Runtime *runtime, const char *path, Arena *arena, Values *arrays, Diags *diags)
{
    if (!runtime->is_running) {
        diag_error(diags, SPAN_OF_FILE(path), "reading it takes NumPy, but `%s` does not start", runtime->python);
        runtime_help_to_install(runtime, diags);
        return false;
    }
    begin_request(runtime, "read");
    send_text(runtime, str_of(path));
    if (!ask(runtime, SPAN_OF_FILE(path), "cannot read the inputs", diags)) {
        if (runtime->version)
            diag_help(diags, "write the file with `numpy.savez(PATH, NAME=ARRAY, ...)`");
        else
            runtime_help_to_install(runtime, diags);
        return false;
    }
    receive_values(runtime, arena, arrays);
    return check_running(runtime, SPAN_OF_FILE(path), diags);
}

bool runtime_add_feed(Runtime *runtime, const Values *feed, Diags *diags)
{
    assert(runtime->version);
    vec_each (input, feed) {
        DType dtype = input->datum.tensor->dtype;
        if (dtype <= DTYPE_U64)
            continue;
        diag_error(diags, (Span){0}, "the input `%.*s` is of %s, which NumPy cannot hand to ONNX Runtime",
                   STR_ARG(input->name), dtype_name(dtype));
        return false;
    }
    begin_request(runtime, "feed");
    serialize_number(&runtime->requests, feed->count);
    vec_each (input, feed) {
        send_text(runtime, input->name);
        send_tensor(runtime, input->datum.tensor);
    }
    return ask(runtime, (Span){0}, "cannot pass on the inputs", diags) && check_running(runtime, (Span){0}, diags);
}

bool runtime_run(Runtime *runtime, const char *path, const char *label, size_t feed, Arena *arena, Values *outputs,
                 Diags *diags)
{
    assert(runtime->version);
    begin_request(runtime, "run");
    send_text(runtime, str_of(path));
    serialize_number(&runtime->requests, feed);
    if (!ask(runtime, SPAN_OF_FILE(label), "ONNX Runtime cannot run it", diags))
        return false;
    receive_values(runtime, arena, outputs);
    return check_running(runtime, SPAN_OF_FILE(label), diags);
}

bool runtime_time(Runtime *runtime, const char *path, const char *label, double *seconds, Diags *diags)
{
    assert(runtime->version);
    begin_request(runtime, "time");
    send_text(runtime, str_of(path));
    if (!ask(runtime, SPAN_OF_FILE(label), "ONNX Runtime cannot run it", diags))
        return false;
    *seconds = (double)receive_number(runtime, UINT64_MAX) / 1e9;
    return check_running(runtime, SPAN_OF_FILE(label), diags);
}

void runtime_unload(Runtime *runtime, const char *path)
{
    assert(runtime->version);
    begin_request(runtime, "unload");
    send_text(runtime, str_of(path));
    ask(runtime, (Span){0}, NULL, NULL);
}
