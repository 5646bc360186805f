#include "base/file_type.h"

#include "base/heap.h"

#define MAGIC(text) .magic = {text, sizeof(text) - 1}
#define EXPORT ": export the model to ONNX first"

static const struct {
    size_t offset;
    Str magic;
    const char *what;
} FORMATS[] = {
    {0, MAGIC(LFS_POINTER_START), "a Git LFS pointer: fetch the file with `git lfs pull`"},
    {0, MAGIC("PK\x03\x04"), "a zip archive, such as a PyTorch checkpoint" EXPORT},
    {0, MAGIC("\x80\x02"), "a pickle, such as a PyTorch checkpoint" EXPORT},
    {0, MAGIC("\x80\x04\x95"), "a pickle, such as a PyTorch checkpoint" EXPORT},
    {0, MAGIC("\x80\x05\x95"), "a pickle, such as a PyTorch checkpoint" EXPORT},
    {4, MAGIC("\0\0\0\0{\""), "a safetensors file, which holds only weights" EXPORT},
    {0, MAGIC("\x89HDF"), "an HDF5 file, such as a Keras model" EXPORT},
    {2, MAGIC("\0\0TFL3"), "a TensorFlow Lite model" EXPORT},
    {2, MAGIC("\0\0ORTM"), "a model in ONNX Runtime's own format: take the .onnx file that it was made from"},
    {0, MAGIC("GGUF\x02"), "a GGUF file"},
    {0, MAGIC("GGUF\x03"), "a GGUF file"},
    {0, MAGIC("ML\xEFR"), "MLIR bytecode: print it with `mlir-opt --mlir-print-op-generic`"},
    {0, MAGIC("BC\xC0\xDE"), "LLVM bitcode: import it with `mlir-translate --import-llvm --mlir-print-op-generic`"},
    {0, MAGIC("; ModuleID"), "LLVM IR: import it with `mlir-translate --import-llvm --mlir-print-op-generic`"},
    {0, MAGIC("\x1f\x8b"), "compressed with gzip: unpack it first"},
    {0, MAGIC("<!"), "a web page: the download may have failed"},
    {0, MAGIC("<html"), "a web page: the download may have failed"},
    {0, MAGIC("<?xml"), "XML: the download may have failed"},
    {0, MAGIC("{\""), "JSON: the download may have failed"},
    {0, MAGIC("{\\rtf"), "rich text: save it as plain text"},
};

const char *sniff_file_type(Str bytes)
{
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        size_t offset = FORMATS[i].offset;
        if (bytes.length > offset &&
            str_starts_with((Str){bytes.data + offset, bytes.length - offset}, FORMATS[i].magic))
            return FORMATS[i].what;
    }
    return NULL;
}
