/* Checks that no output lands where it would expose or destroy something. */
#include <glib.h>
#include <sys/stat.h>

#include "command/command.h"
#include "io/postgres.h"
#include "io/write.h"
#include "release/save.h"
#include "state/store.h"

static bool same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static tv_status check_outside(tv_context *ctx, const char *what, const char *path, const char *release) {
    bool within;
    TV_TRY(tv_path_within(ctx, path, release, &within));
    return within ? tv_fail(ctx, TV_BAD_USAGE, "%s %s is private, so it cannot lie in the output %s", what,
                            path, release)
                  : TV_OK;
}

/* What an option names on the disk. Its help says whether it does, so no new option can go unguarded. */
static tv_paths paths_of(const tv_request *request, const tv_option *option) {
    static const char *const on_disk[] = {"FILE", "INPUT", "DIR", NULL};
    if (!option->info.value || !g_strv_contains(on_disk, option->info.value)) return (tv_paths){0};
    void *field = (char *)request->settings + option->offset;
    if (option->kind == TV_OPTION_PATHS) return *(tv_paths *)field;
    const char **path = field;
    return (tv_paths){path, *path != NULL};
}

static tv_status check_not_replaced(const tv_request *request, const char *option, const char *path,
                                    const tv_paths *inputs) {
    /* A page is never read, so one in a folder of inputs is an earlier output. */
    bool may_be_read = g_file_test(path, G_FILE_TEST_IS_REGULAR) && !g_str_has_suffix(path, ".html");
    for (size_t i = 0; i < inputs->count; i++) {
        bool within = false;
        if (may_be_read && g_file_test(inputs->items[i], G_FILE_TEST_IS_DIR))
            TV_TRY(tv_path_within(request->ctx, path, inputs->items[i], &within));
        if (within || same_file(path, inputs->items[i]))
            return tv_fail(request->ctx, TV_BAD_USAGE, "--%s %s would replace an input; choose another name",
                           option, path);
    }
    return TV_OK;
}

tv_status tv_check_output_file(const tv_request *request, const char *option, const char *path) {
    TV_TRY(check_not_replaced(request, option, path, &request->inputs));
    for (const tv_option *other = request->options; other && other->info.name; other++) {
        tv_paths named = paths_of(request, other);
        if (strcmp(other->info.name, option) != 0) TV_TRY(check_not_replaced(request, option, path, &named));
    }
    return tv_check_file(request->ctx, path);
}

tv_status tv_check_private_path(const tv_request *request, const char *option, const char *path) {
    if (request->output) TV_TRY(check_outside(request->ctx, "the file", path, request->output));
    TV_TRY(tv_writer_for(request->ctx, path, &(tv_writer){NULL}));
    return tv_check_output_file(request, option, path);
}

static tv_status check_options_outside(const tv_request *request, const char *release) {
    for (const tv_option *option = request->options; option && option->info.name; option++) {
        tv_paths named = paths_of(request, option);
        for (size_t i = 0; i < named.count; i++) {
            if (tv_is_database(named.items[i])) continue; /* its address may hold a password */
            bool within;
            TV_TRY(tv_path_within(request->ctx, named.items[i], release, &within));
            if (within)
                return tv_fail(request->ctx, TV_BAD_USAGE,
                               "--%s %s lies in the output %s, which is replaced whole and handed out. Keep "
                               "inputs and private files outside it.",
                               option->info.name, named.items[i], release);
        }
    }
    return TV_OK;
}

tv_status tv_check_release_path(const tv_request *request, const tv_result *result, const char *path) {
    TV_SCOPE(scope, request->ctx);
    const char *state;
    if (request->inputs.count || request->cluster.ask) {
        TV_TRY(tv_state_path(scope, request->state, &state));
        TV_TRY(check_outside(request->ctx, "the state folder", state, path));
    }
    for (size_t i = 0; i < result->private_parts.count; i++)
        TV_TRY(check_outside(request->ctx, "the file", result->private_parts.items[i].name, path));
    TV_TRY(check_options_outside(request, path));
    for (size_t i = 0; i < request->inputs.count; i++) {
        struct stat status;
        if (stat(request->inputs.items[i], &status) == 0 &&
            (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
            TV_TRY(check_outside(request->ctx, "the input", request->inputs.items[i], path));
    }
    return TV_OK;
}
