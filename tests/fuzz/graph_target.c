/* The reader of graph text. Text that says `use onnx` gets the default pipeline, and other text the native passes. */
#include "base/str.h"
#include "fuzz.h"

static const char NATIVE[] = "op Shl(a, n) = shl(a, n)  pipeline default { fold cse dce }";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static Session onnx, plain;
    if (!onnx.log) {
        onnx = fuzz_open("onnx", "", 0);
        plain = fuzz_open(NULL, NATIVE, sizeof NATIVE - 1);
    }
    bool is_onnx = str_starts_with((Str){(const char *)data, size}, str_of("use onnx"));
    fuzz_graph(is_onnx ? &onnx : &plain, "fuzz.graph", data, size);
    return 0;
}
