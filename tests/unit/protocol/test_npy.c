/* The .npy header. tests/e2e/test_state.py checks the items against NumPy. */
#include "protocol/containers/npy.h"
#include "tests/unit/protocol/checks.h"

#include <stdio.h>

#define START "{'descr': '<f4', 'fortran_order': False, 'shape': "

static struct fs_npy npy;

/* "ok" or the error. */
static const char *read_text(const char *text)
{
    static struct fs_error error;
    char file[256];
    int bytes = snprintf(file, sizeof file, FS_NPY_MAGIC "\1%c%c%c%s", 0, (int)strlen(text), 0, text);
    return fs_npy_read_header(&npy, (const uint8_t *)file, bytes, &error) ? "ok" : error.message;
}

static void the_largest_header_is_read_back_and_no_part_of_it_is(void **state)
{
    char header[FS_NPY_WRITTEN_HEADER];
    struct fs_error error;
    fs_npy_write_header(header, 65535, 65534, UINT32_MAX);
    for (size_t bytes = 0; bytes <= sizeof header; bytes++)
        assert_int_equal(fs_npy_read_header(&npy, (const uint8_t *)header, bytes, &error),
                         bytes == sizeof header);
    assert_int_equal(npy.shape[1], 65535);
    assert_int_equal(npy.frames, UINT32_MAX);
    assert_int_equal(npy.data_offset, sizeof header);
    assert_int_equal(npy.data_bytes, (uint64_t)4 * 65535 * 65534);
}

static void other_writers_spell_it_differently(void **state)
{
    assert_string_equal(read_text("{\"shape\":(2L,3L,),\"fortran_order\":True,\"descr\":\">i2\"} # mine\n"),
                        "ok");
    assert_true(npy.big_endian && npy.fortran_order && npy.kind == 'i');
    assert_int_equal(npy.data_bytes, 12);
    assert_int_equal(npy.frames, 1);
}

static void damage_is_refused(void **state)
{
    assert_like(read_text("{'descr': '<f4', 'shape': (1, 1)}"), "*damaged");
    assert_like(read_text(START "(1, -1)}"), "*damaged");
    assert_like(read_text(START "(4294967296, 4294967296)}"), "*damaged");
    assert_like(read_text(START "(1, 1)} # framestat 1 frames=0"), "*damaged");
    assert_like(read_text(START "(1, 1, 1, 1, 1)}"), "*over 4 dimensions");
    assert_like(read_text("{'descr': '|O'}"), "*dtype is |O*");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_largest_header_is_read_back_and_no_part_of_it_is),
        cmocka_unit_test(other_writers_spell_it_differently),
        cmocka_unit_test(damage_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
