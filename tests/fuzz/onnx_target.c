/* The ONNX reader, with the default pipeline behind it. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static Session session;
    if (!session.log)
        session = fuzz_open("onnx", "", 0);
    fuzz_graph(&session, "fuzz.onnx", data, size);
    return 0;
}
