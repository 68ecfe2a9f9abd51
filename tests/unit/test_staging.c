#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "release/staging.h"
#include "support/testing.h"

/* Takes the place of the C library's, and answers as NFS does. */
int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags) { // NOLINT
    if (!flags) return renameat(from_folder, from, to_folder, to);
    errno = EINVAL;
    return -1;
}

static void save(const char *folder, const char *file, bool exchange) {
    tv_context context = tv_context_new(), *ctx = &context;
    TV_SCOPE(scope, ctx);
    tv_staging *staging;
    assert_ok(tv_stage(scope, folder, S_IFDIR | 0700, &staging));
    assert_int_equal(close(openat(staging->descriptor, file, O_WRONLY | O_CREAT, 0600)), 0);
    assert_ok(tv_staging_commit(staging, exchange));
}

static void a_folder_is_replaced_where_names_cannot_be_exchanged(void **state) {
    (void)state;
    g_autofree char *parent = g_dir_make_tmp(NULL, NULL);
    g_autofree char *folder = g_build_filename(parent, "out", NULL);
    g_autofree char *file = g_build_filename(folder, "new", NULL);
    save(folder, "old", false);
    save(folder, "new", true);
    /* Each of these fails if anything else is left. */
    assert_int_equal(unlink(file), 0);
    assert_int_equal(rmdir(folder), 0);
    assert_int_equal(rmdir(parent), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_folder_is_replaced_where_names_cannot_be_exchanged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
