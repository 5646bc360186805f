/* Stands in for libFuzzer: gives the target each file of the folder FINDINGS, as a test. */
#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/file.h"
#include "fuzz.h"

static void findings_stay_mended(void **state)
{
    (void)state;
    glob_t found;
    assert_int_equal(glob(FINDINGS "/*", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        Heap heap = {0};
        Str bytes;
        print_message("%s\n", found.gl_pathv[i]);
        assert_int_equal(file_read(&heap, found.gl_pathv[i], &bytes), 0);
        LLVMFuzzerTestOneInput((const uint8_t *)bytes.data, bytes.length);
        heap_close(&heap);
    }
    globfree(&found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(findings_stay_mended)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
