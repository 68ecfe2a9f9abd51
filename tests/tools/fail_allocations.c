/* Usage: fail_allocations COMMAND OUTPUT [OPTION=VALUE | INPUT]...
 * Runs the job again and again. Each run fails the first allocation whose call stack has not failed yet,
 * until none is left: first on a new state folder, and then on one that remembers a run. A run must give an
 * error and no output, or succeed with one, and then have paid as a run without failures does. */
#include <errno.h>
#include <execinfo.h>
#include <ftw.h>
#include <jansson.h>
#include <sqlite3.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "trajveil.h"

/* SQLite's own calls nest deeply, and ours lie beyond them. */
enum { DEPTH = 6, SQLITE_DEPTH = 12, MOST_STACKS = 1 << 16 };

static uintptr_t stacks[MOST_STACKS];
static bool armed, failed;

static bool must_fail(int depth) {
    if (!armed || failed) return false;
    void *frames[SQLITE_DEPTH];
    uintptr_t hash = 0;
    for (int i = backtrace(frames, depth); i--;) hash = (hash + (uintptr_t)frames[i]) * 0x9e3779b97f4a7c15;
    size_t slot = hash >> 48;
    while (stacks[slot] && stacks[slot] != hash) slot = (slot + 1) % MOST_STACKS;
    failed = !stacks[slot];
    stacks[slot] = hash;
    if (failed) errno = ENOMEM;
    return failed;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names for --wrap
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);

void *__wrap_malloc(size_t size) {
    return must_fail(DEPTH) ? NULL : __real_malloc(size);
}
void *__wrap_calloc(size_t count, size_t size) {
    return must_fail(DEPTH) ? NULL : __real_calloc(count, size);
}
void *__wrap_realloc(void *memory, size_t size) {
    return must_fail(DEPTH) ? NULL : __real_realloc(memory, size);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static sqlite3_mem_methods sqlite_own;

static void *allocate_for_sqlite(int size) {
    return must_fail(SQLITE_DEPTH) ? NULL : sqlite_own.xMalloc(size);
}
static void *resize_for_sqlite(void *memory, int size) {
    return must_fail(SQLITE_DEPTH) ? NULL : sqlite_own.xRealloc(memory, size);
}

static void take_over_allocators(void) {
    json_set_alloc_funcs(__wrap_malloc, free);
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sqlite_own);
    sqlite3_mem_methods failing = sqlite_own;
    failing.xMalloc = allocate_for_sqlite;
    failing.xRealloc = resize_for_sqlite;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &failing);
    sqlite3_config(SQLITE_CONFIG_LOOKASIDE, 0, 0);
}

static int charges(void) {
    sqlite3 *ledger;
    sqlite3_stmt *select;
    sqlite3_open_v2("failing-state/ledger.sqlite", &ledger, SQLITE_OPEN_READWRITE, NULL);
    sqlite3_prepare_v2(ledger, "SELECT count(*) FROM charges", -1, &select, NULL);
    int count = sqlite3_step(select) == SQLITE_ROW ? sqlite3_column_int(select, 0) : 0;
    sqlite3_finalize(select);
    sqlite3_close(ledger);
    return count;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_all(const char *path) {
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static tv_status run_job(tv_job *job, char **arguments) {
    tv_job_set(job, "threads", "1");
    tv_job_set(job, "state", "failing-state");
    tv_job_set(job, "output", arguments[0]);
    while (*++arguments) {
        char option[64];
        const char *value = strchr(*arguments, '=');
        if (value) snprintf(option, sizeof option, "%.*s", (int)(value - *arguments), *arguments);
        if (value) tv_job_set(job, option, value + 1);
        if (!value) tv_job_add_input(job, *arguments);
    }
    return tv_job_run(job);
}

static void forget_all(void) {
    remove_all("failing-state");
}

static void forget_charges(void) {
    remove("failing-state/ledger.sqlite");
    remove("failing-state/ledger.made");
}

static bool run_once(char **argv, bool may_fail, int due) {
    tv_job *job;
    remove_all(argv[2]);
    failed = false;
    armed = may_fail;
    tv_status status = tv_job_new(argv[1], &job);
    if (status == TV_OK) status = run_job(job, argv + 2);
    armed = false;
    const char *error = job ? tv_job_error(job) : "out of memory";
    bool has_output = access(argv[2], F_OK) == 0;
    bool sound = status == TV_OK ? has_output && (!may_fail || charges() == due)
                                 : failed && !has_output && strstr(error, "memory");
    if (!sound)
        fprintf(stderr, "status %d, %s output, %d charges, error '%s'\n", status, has_output ? "an" : "no",
                charges(), error);
    tv_job_free(job);
    return sound;
}

int main(int argc, char **argv) {
    if (argc < 3) return 2;
    take_over_allocators();
    size_t failures = 0, unsound = !run_once(argv, false, 0);
    int due = charges();
    for (int remembers = 0; remembers < 2; remembers++) {
        do {
            remembers ? forget_charges() : forget_all();
            unsound += !run_once(argv, true, due);
            failures += failed;
        } while (failed);
    }
    printf("%zu\n", failures);
    return unsound != 0;
}
