/* Usage: fail_allocations COMMAND OUTPUT [OPTION=VALUE | INPUT]...
 * Runs the job again and again. Each run fails the first allocation whose call stack has not failed yet,
 * until none is left. A run must give an error and no output, or succeed with one. */
#include <errno.h>
#include <execinfo.h>
#include <ftw.h>
#include <jansson.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "trajveil.h"

enum { DEPTH = 6, MOST_STACKS = 1 << 16 };

static uintptr_t stacks[MOST_STACKS];
static bool armed, failed;

static bool must_fail(void) {
    if (!armed || failed) return false;
    void *frames[DEPTH];
    uintptr_t hash = 0;
    for (int i = backtrace(frames, DEPTH); i--;) hash = (hash + (uintptr_t)frames[i]) * 0x9e3779b97f4a7c15;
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
    return must_fail() ? NULL : __real_malloc(size);
}
void *__wrap_calloc(size_t count, size_t size) {
    return must_fail() ? NULL : __real_calloc(count, size);
}
void *__wrap_realloc(void *memory, size_t size) {
    return must_fail() ? NULL : __real_realloc(memory, size);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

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

static bool run_once(char **argv) {
    tv_job *job;
    remove_all(argv[2]);
    remove_all("failing-state");
    failed = false;
    armed = true;
    tv_status status = tv_job_new(argv[1], &job);
    if (status == TV_OK) status = run_job(job, argv + 2);
    armed = false;
    const char *error = job ? tv_job_error(job) : "out of memory";
    bool has_output = access(argv[2], F_OK) == 0;
    bool sound = status == TV_OK ? has_output : failed && !has_output && strstr(error, "memory");
    if (!sound)
        fprintf(stderr, "status %d, %s output, error '%s'\n", status, has_output ? "an" : "no", error);
    tv_job_free(job);
    return sound;
}

int main(int argc, char **argv) {
    if (argc < 3) return 2;
    json_set_alloc_funcs(__wrap_malloc, free);
    size_t runs = 0, unsound = 0;
    do {
        unsound += !run_once(argv);
        runs++;
    } while (failed);
    printf("%zu\n", runs - 1);
    return unsound != 0;
}
