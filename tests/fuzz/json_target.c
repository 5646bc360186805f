/* The reader of JSON graphs. One that names the dialect `onnx` gets the default pipeline, and others the native passes.
 */
#include <string.h>

#include "fuzz.h"

static const char NATIVE[] = "op Shl(a, n) = shl(a, n)  pipeline default { fold cse dce }";

static int mentions(const uint8_t *data, size_t size, const char *word)
{
    for (size_t at = 0; at + strlen(word) <= size; at++)
        if (memcmp(data + at, word, strlen(word)) == 0)
            return 1;
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static Session onnx, plain;
    if (!onnx.log) {
        onnx = fuzz_open("onnx", "", 0);
        plain = fuzz_open(NULL, NATIVE, sizeof NATIVE - 1);
    }
    fuzz_graph(mentions(data, size, "\"onnx\"") ? &onnx : &plain, "fuzz.json", data, size);
    return 0;
}
