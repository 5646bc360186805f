/* Stands in for libFuzzer: gives the target each file of the folder FINDINGS, as a test. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/file.h"
#include "base/folder.h"
#include "fuzz.h"

static void findings_stay_mended(void **state)
{
    (void)state;
    Heap names = {0};
    Paths found = {0};
    assert_int_equal(folder_list(&(Arena){.heap = &names}, FINDINGS, &found), 0);
    assert_true(found.count > 0);
    vec_each (path, &found) {
        Heap heap = {0};
        Str bytes;
        print_message("%s\n", *path);
        assert_int_equal(file_read(&heap, *path, &bytes), 0);
        LLVMFuzzerTestOneInput((const uint8_t *)bytes.data, bytes.length);
        heap_close(&heap);
    }
    heap_close(&names);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(findings_stay_mended)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
