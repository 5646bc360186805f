/* What the rest of the program relies on in `os/`, on every system. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "os/folder.h"
#include "os/text.h"

static char folder[sizeof "os-XXXXXX"];

static int make_folder(void **state)
{
    (void)state;
    memcpy(folder, "os-XXXXXX", sizeof folder);
    return os_make_private_folder(folder);
}

static int remove_folder(void **state)
{
    (void)state;
    os_remove_folder(folder);
    return os_entry_info(folder).kind != FILE_MISSING;
}

static PathBuffer inside(const char *name)
{
    PathBuffer path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

static void write_file(const char *name, const char *text, uint32_t mode)
{
    int descriptor;
    assert_int_equal(os_open(inside(name).text, OPEN_NEW, &descriptor), 0);
    assert_int_equal(os_write(descriptor, text, strlen(text) + 1), 0);
    os_set_mode(descriptor, mode);
    os_close(&descriptor);
}

static Mapping map_file(const char *name)
{
    int descriptor;
    assert_int_equal(os_open(inside(name).text, OPEN_READ, &descriptor), 0);
    Mapping mapping = os_map(descriptor, os_descriptor_info(descriptor).size);
    os_close(&descriptor);
    assert_non_null(mapping.bytes);
    return mapping;
}

static void assert_holds_only(const char *wanted)
{
    Listing *listing;
    const char *name;
    assert_int_equal(os_list_folder(folder, &listing), 0);
    assert_int_equal(os_next_entry(listing, &name), 0);
    assert_string_equal(name, wanted);
    assert_int_equal(os_next_entry(listing, &name), 0);
    assert_null(name);
    os_close_listing(&listing);
}

static void a_mapping_outlives_its_file(void **state)
{
    (void)state;
    write_file("é 模型", "first", 0444);
    Mapping first = map_file("é 模型");
    write_file("new", "second\r\n\x1a", 0644);
    assert_int_equal(os_rename(inside("new").text, inside("é 模型").text), 0);
    Mapping second = map_file("é 模型");
    assert_int_equal(os_remove(inside("é 模型").text), 0);
    write_file("é 模型", "third", 0644);
    assert_string_equal(first.bytes, "first");
    assert_string_equal(second.bytes, "second\r\n\x1a");
    os_unmap(first);
    os_unmap(second);
    assert_holds_only("é 模型");
}

static void no_file_replaces_a_folder(void **state)
{
    (void)state;
    write_file("file", "", 0644);
    assert_int_equal(os_make_folder(inside("folder").text), 0);
    assert_int_equal(os_make_folder(inside("folder").text), 0);
    assert_int_equal(os_rename(inside("file").text, inside("folder").text), EISDIR);
    assert_int_not_equal(os_remove(inside("folder").text), 0);
    assert_int_equal(os_remove(inside("file").text), 0);
    assert_int_equal(os_remove(inside("file").text), ENOENT);
    assert_holds_only("folder");
}

static void a_lock_lasts_until_its_descriptor_is_closed(void **state)
{
    (void)state;
    int first, second;
    assert_int_equal(os_open(inside("file").text, OPEN_NEW, &first), 0);
    assert_int_equal(os_open(inside("file").text, OPEN_NEW, &second), EEXIST);
    assert_int_equal(os_try_lock(first), 0);
    assert_int_equal(os_open(inside("file").text, OPEN_TO_LOCK, &second), 0);
    assert_true(os_is_same_file(os_descriptor_info(first), os_entry_info(inside("./file").text)));
    assert_false(os_is_same_file(os_descriptor_info(first), os_entry_info(folder)));
    assert_int_equal(os_try_lock(second), EWOULDBLOCK);
    os_close(&first);
    assert_int_equal(os_try_lock(second), 0);
    os_close(&second);
}

static void globs_are_those_of_a_shell(void **state)
{
    (void)state;
    static const char *const CASES[][3] = {
        /* a glob, what it matches, and what it does not */
        {"", "", "a"},
        {"*.weight", "a/b.weight", "a.Weight"},
        {"a*b*c", "abxbcc", "abxbcb"},
        {"w?", "w1", "w"},
        {"w[0-25]", "w5", "w3"},
        {"[!a-c]**", "d", "b"},
        {"[]-]", "]", "a"},
        {"[[:digit:]x]", "7", "d"},
        {"a\\*", "a*", "ab"},
        {"[\\]]", "]", "\\"},
    };
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        assert_true(os_matches_glob(CASES[i][0], CASES[i][1]));
        assert_false(os_matches_glob(CASES[i][0], CASES[i][2]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_mapping_outlives_its_file, make_folder, remove_folder),
        cmocka_unit_test_setup_teardown(no_file_replaces_a_folder, make_folder, remove_folder),
        cmocka_unit_test_setup_teardown(a_lock_lasts_until_its_descriptor_is_closed, make_folder, remove_folder),
        cmocka_unit_test(globs_are_those_of_a_shell),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
