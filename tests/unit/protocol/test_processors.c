#include "config/processors.h"
#include "tests/unit/protocol/checks.h"

#include <ftw.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST 64

static char folder[64];

static int enter_folder(void **state)
{
    snprintf(folder, sizeof folder, "/tmp/framestat-cgroup-XXXXXX");
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    return remove(path);
}

static int remove_folder(void **state)
{
    return chdir("/") || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* Writes a file, and the folders that lead to it. */
static void put(const char *path, const char *text)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        char parent[256];
        snprintf(parent, sizeof parent, "%.*s", (int)(slash - path), path);
        mkdir(parent, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static unsigned quota_of(const char *membership)
{
    put("membership", membership);
    return fs_cpu_quota("membership", "fs", MOST);
}

static void a_quota_is_rounded_up(void **state)
{
    static const struct {
        const char *text;
        unsigned processors;
    } cases[] = {
        {"1000 100000\n", 1},   {"100000 100000\n", 1},
        {"100001 100000\n", 2}, {"250000 100000\n", 3},
        {"20000 5000\n", 4},    {"9223372036854775807 1\n", MOST},
        {"max 100000\n", MOST}, {"100000 0\n", MOST},
        {"100000\n", MOST},     {"", MOST},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        put("fs/cpu.max", cases[i].text);
        assert_int_equal(quota_of("0::/\n"), cases[i].processors);
    }
}

static void the_least_quota_on_the_path_counts(void **state)
{
    put("cpu.max", "100000 100000\n"); /* outside the mount */
    put("fs/a/cpu.max", "500000 100000\n");
    put("fs/a/b/cpu.max", "max 100000\n");
    put("fs/a/b/loose/cpu.max", "800000 100000\n");
    put("fs/a/b/tight: one/cpu.max", "200000 100000\n");
    assert_int_equal(quota_of("0::/a/b/loose\n"), 5);
    assert_int_equal(quota_of("0::/a/b/tight: one\n"), 2);
    assert_int_equal(quota_of("0::/a/b/without/the/controller\n"), 5);
    assert_int_equal(quota_of("0::/other\n"), MOST);
}

static void version_1_has_a_tree_for_the_controller(void **state)
{
    put("fs/cpu/a/cpu.cfs_quota_us", "150000\n");
    put("fs/cpu/a/cpu.cfs_period_us", "50000\n");
    put("fs/cpu/a/b/cpu.cfs_quota_us", "-1\n");
    put("fs/cpu/a/b/cpu.cfs_period_us", "100000\n");
    assert_int_equal(quota_of("5:memory:/\n4:cpu,cpuacct:/a/b\n0::/a/b\n"), 3);
    assert_int_equal(quota_of("4:cpuacct,cpu:/a\n"), 3);
    assert_int_equal(quota_of("5:cpuset:/a\n4:cpuacct:/a\n3:cpu:/\n"), MOST);
}

static void a_container_has_its_group_at_the_top(void **state)
{
    put("fs/cpu/cpu.cfs_quota_us", "200000\n");
    put("fs/cpu/cpu.cfs_period_us", "100000\n");
    assert_int_equal(quota_of("4:cpu,cpuacct:/docker/0123abcd\n"), 2);
}

static void without_control_groups_there_is_no_quota(void **state)
{
    assert_int_equal(fs_cpu_quota("absent", "fs", MOST), MOST);
    assert_int_equal(quota_of(""), MOST);
    assert_int_equal(quota_of("junk\n4:cpu\n0:\n\n"), MOST);
}

static void the_affinity_mask_counts(void **state)
{
    cpu_set_t set;
    assert_int_equal(fs_usable_processors(1), 1);
    CPU_ZERO(&set);
    CPU_SET(sched_getcpu(), &set);
    assert_int_equal(sched_setaffinity(0, sizeof set, &set), 0);
    assert_int_equal(fs_usable_processors(MOST), 1);
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, remove_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_quota_is_rounded_up),
        IN_FOLDER(the_least_quota_on_the_path_counts),
        IN_FOLDER(version_1_has_a_tree_for_the_controller),
        IN_FOLDER(a_container_has_its_group_at_the_top),
        IN_FOLDER(without_control_groups_there_is_no_quota),
        cmocka_unit_test(the_affinity_mask_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
