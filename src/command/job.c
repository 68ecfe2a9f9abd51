/* The public job: options in, one command run, results out. */
#include "command/job.h"

#include <glib.h>
#include <stdlib.h>

#include "io/write.h"
#include "release/further.h"
#include "release/save.h"

static tv_status initialise(tv_job *job) {
    job->plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!job->plain_locale) return TV_FAILED;
    job->request.settings = tv_alloc(&job->scope, 1, job->command->settings_size);
    if (!job->request.settings) return TV_FAILED;
    job->group_count = tv_option_groups(job->command, &job->request, job->groups);
    locale_t outer = uselocale(job->plain_locale);
    tv_status status = TV_OK;
    for (size_t g = 0; g < job->group_count && status == TV_OK; g++)
        status = tv_option_defaults(&job->scope, job->groups[g].options, job->groups[g].settings);
    uselocale(outer);
    return status;
}

tv_status tv_job_of(const tv_command *command, tv_job **job) {
    tv_job *made = *job = calloc(1, sizeof *made);
    if (!made) return TV_FAILED;
    made->ctx = tv_context_new();
    made->scope = made->streams = tv_scope_new(&made->ctx);
    made->command = command;
    made->request.ctx = &made->ctx;
    made->request.options = command->options;
    made->request.scope = made->result.scope = &made->scope;
    made->json = made->product = made->result.text = tv_text_new(&made->scope);
    if (initialise(made) == TV_OK) return TV_OK;
    tv_job_free(made);
    *job = NULL;
    return TV_FAILED;
}

void tv_job_free(tv_job *job) {
    if (!job) return;
    tv_scope_release(&job->streams);
    tv_scope_release(&job->scope);
    if (job->plain_locale) freelocale(job->plain_locale);
    free(job);
}

const tv_command_info *tv_job_command(const tv_job *job) {
    return &job->command->info;
}

static const tv_option *option_at(const tv_job *job, size_t index, void **settings) {
    for (size_t g = 0; g < job->group_count; g++)
        for (const tv_option *option = job->groups[g].options; option->info.name; option++)
            if (index-- == 0) return *settings = job->groups[g].settings, option;
    return NULL;
}

const tv_option_info *tv_job_option_at(const tv_job *job, size_t index) {
    const tv_option *option = option_at(job, index, &(void *){NULL});
    return option ? &option->info : NULL;
}

static tv_status set_option(tv_job *job, const char *name, const char *value) {
    const tv_option *option;
    void *settings;
    for (size_t i = 0; (option = option_at(job, i, &settings)); i++)
        if (strcmp(option->info.name, name) == 0)
            return tv_option_parse(&job->scope, option, value, settings);
    return tv_fail(&job->ctx, TV_BAD_USAGE, "%s has no option --%s", job->command->info.name, name);
}

tv_status tv_job_set(tv_job *job, const char *option, const char *value) {
    TV_TRY(job->setup_status);
    locale_t outer = uselocale(job->plain_locale);
    job->setup_status = set_option(job, option, value);
    uselocale(outer);
    if (job->request.threads) job->ctx.threads = (int)job->request.threads;
    return job->setup_status;
}

static tv_status add_input(tv_job *job, const char *path) {
    if (!(job->command->takes & (TV_TAKES_INPUT | TV_TAKES_WORDS)))
        return tv_fail(&job->ctx, TV_BAD_USAGE, "%s takes no input, but got '%s'", job->command->info.name,
                       path);
    const char *copy = tv_copy_text(&job->scope, path, strlen(path));
    if (!copy) return TV_FAILED;
    TV_PUSH(&job->scope, job->request.inputs, copy);
    return TV_OK;
}

tv_status tv_job_add_input(tv_job *job, const char *path) {
    TV_TRY(job->setup_status);
    return job->setup_status = add_input(job, path);
}

void tv_job_observe(tv_job *job, tv_observer observer) {
    job->ctx.observer = observer;
}

void tv_job_cancel(tv_job *job) {
    atomic_store(&job->ctx.cancelled, true);
}

const char *tv_job_error(const tv_job *job) {
    return job->ctx.error;
}

static tv_status check_output(tv_job *job, const char *path, bool force) {
    switch (job->command->output) {
    case TV_OUTPUT_FOLDER:
        TV_TRY(tv_check_release_path(&job->request, &job->result, path));
        return tv_check_folder(&job->ctx, path, force);
    case TV_OUTPUT_SHEET:
        TV_TRY(tv_writer_for(&job->ctx, path, &(tv_writer){NULL}));
        return tv_check_output_file(&job->request, "output", path);
    case TV_OUTPUT_OPTIONAL_PAGE:
        return tv_check_output_file(&job->request, "output", path);
    default:
        return tv_fail(&job->ctx, TV_BAD_USAGE, "%s has nothing to save", job->command->info.name);
    }
}

static tv_status save(tv_job *job, const char *path, bool force) {
    const tv_result *result = &job->result;
    if (job->command->output == TV_OUTPUT_FOLDER) return tv_save_folder(result, path, force);
    if (job->command->output == TV_OUTPUT_SHEET) return tv_save_file(result, &result->parts.items[0], path);
    return tv_save_file(result, &(tv_part){.bytes = tv_span_of(result->report)}, path);
}

static tv_status settle_request(tv_job *job) {
    tv_request *request = &job->request;
    if (request->quiet) job->ctx.observer = (tv_observer){0};
    if (job->command->takes & TV_TAKES_INPUT && !request->inputs.count && !request->cluster.ask)
        return tv_fail(&job->ctx, TV_BAD_USAGE,
                       "%s needs an input: a file, a folder, or - for standard input",
                       job->command->info.name);
    TV_TRY(tv_check_further_formats(&job->ctx, request->write, !job->command->without_positions));
    job->result.further_formats = request->write;
    TV_TRY(tv_zone_load(&job->ctx, request->read.tz, &request->read.zone));
    if (request->region_text) {
        TV_TRY(tv_region_parse(&job->ctx, "region", request->region_text, &job->region));
        request->region = &job->region;
    }
    return request->output ? check_output(job, request->output, request->force) : TV_OK;
}

static tv_status run(tv_job *job, void *unused) {
    (void)unused;
    tv_result *result = &job->result;
    const char *output = job->request.output;
    TV_TRY(job->command->run(&job->request, result));
    if (result->json) {
        TV_TRY(tv_json_write(&job->json, result->json, true));
        tv_text_put(&job->json, "\n");
    }
    TV_TRY(tv_text_status(&job->json));
    TV_TRY(tv_text_status(&result->text));
    job->has_result = true;
    TV_TRY(output ? save(job, output, job->request.force) : tv_save_file(result, NULL, NULL));
    if (output && result->report && strcmp(output, "-") != 0)
        tv_text_printf(&result->text, "Report: %s%s\n", output,
                       job->command->output == TV_OUTPUT_FOLDER ? "/report.html" : "");
    return result->verdict == TV_OK ? TV_OK
                                    : tv_fail(&job->ctx, result->verdict, "%s", result->verdict_reason);
}

tv_status tv_job_start(tv_job *job, tv_status (*work)(tv_job *job, void *data), void *data) {
    TV_TRY(job->setup_status);
    job->ctx.error[0] = '\0';
    if (job->started) return tv_fail(&job->ctx, TV_BAD_USAGE, "a job runs only once");
    job->started = true;
    locale_t outer = uselocale(job->plain_locale);
    tv_status status = settle_request(job);
    if (status == TV_OK) status = work(job, data);
    uselocale(outer);
    tv_scope_release(&job->streams);
    /* A refusal says so in its own words. */
    if (job->request.charged && status != TV_OK && status != TV_REFUSED)
        g_strlcat(job->ctx.error, "\nNoise was drawn before this, so the epsilon is charged.",
                  sizeof job->ctx.error);
    return status;
}

tv_status tv_job_run(tv_job *job) {
    return tv_job_start(job, run, NULL);
}

tv_status tv_job_save(tv_job *job, const char *path, bool force) {
    job->ctx.error[0] = '\0';
    atomic_store(&job->ctx.cancelled, false);
    if (!job->has_result) return tv_fail(&job->ctx, TV_BAD_USAGE, "the job has no result to save");
    locale_t outer = uselocale(job->plain_locale);
    tv_status status = check_output(job, path, force);
    if (status == TV_OK) status = save(job, path, force);
    uselocale(outer);
    return status;
}

const char *tv_job_json(const tv_job *job) {
    return job->has_result ? job->json.bytes : NULL;
}

const char *tv_job_text(const tv_job *job) {
    const char *text = job->request.json ? job->json.bytes : job->result.text.bytes;
    return job->has_result && text ? text : "";
}

const char *tv_job_report(const tv_job *job) {
    return job->has_result ? job->result.report : NULL;
}
