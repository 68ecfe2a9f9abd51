/* Tables in memory as a job's inputs and results. */
#include "command/job.h"
#include "io/arrow_export.h"
#include "io/columns.h"

static void release_stream(void *handle) {
    struct ArrowArrayStream *stream = handle;
    stream->release(stream);
}

/* The table gets a name, by which it then passes for a path. */
static tv_status keep_table(tv_job *job, const char *option, struct ArrowArrayStream *stream,
                            const char **name) {
    if (!stream->release) return tv_fail(&job->ctx, TV_BAD_USAGE, "the table's stream was released already");
    struct ArrowArrayStream *kept = tv_alloc(&job->streams, 1, sizeof *kept);
    if (!kept) return stream->release(stream), TV_FAILED;
    *kept = *stream;
    stream->release = NULL;
    TV_TRY(tv_defer(&job->streams, release_stream, kept));
    tv_read_settings *read = &job->request.read;
    *name = tv_format(&job->scope, "<%s table %zu>", option ? option : "input", read->tables.count + 1);
    if (!*name) return TV_FAILED;
    TV_PUSH(&job->scope, read->tables, (tv_given_table){*name, kept});
    return TV_OK;
}

tv_status tv_job_add_table(tv_job *job, const char *option, struct ArrowArrayStream *stream) {
    const char *name;
    tv_status status = keep_table(job, option, stream, &name);
    if (status != TV_OK) return job->setup_status = status;
    return option ? tv_job_set(job, option, name) : tv_job_add_input(job, name);
}

tv_status tv_job_find_columns(tv_job *job, const char *const *names, size_t count, const char **roles) {
    TV_SCOPE(scratch, &job->ctx);
    tv_span *spans;
    tv_columns columns;
    TV_ALLOC(scratch, spans, count);
    for (size_t i = 0; i < count; i++) spans[i] = tv_span_of(names[i]), roles[i] = NULL;
    TV_TRY(tv_find_columns(&job->ctx, job->request.read.columns, spans, count, &columns));
    TV_TRY(
        tv_check_columns(&job->ctx, "the table", spans, count, &columns, TV_NEEDS_TIME | TV_NEEDS_POSITION));
    for (tv_role role = 0; role < TV_ROLE_COUNT; role++)
        if (tv_has_role(&columns, role)) roles[columns.at[role]] = tv_role_name(role);
    return TV_OK;
}

static const tv_part *table_at(const tv_job *job, size_t index) {
    for (size_t i = 0; job->has_result && i < job->result.parts.count; i++)
        if (job->result.parts.items[i].sheet && index-- == 0) return &job->result.parts.items[i];
    return NULL;
}

const char *tv_job_table_name(const tv_job *job, size_t index) {
    const tv_part *part = table_at(job, index);
    return part ? part->name : NULL;
}

tv_status tv_job_export_table(tv_job *job, size_t index, struct ArrowSchema *schema,
                              struct ArrowArray *array) {
    job->ctx.error[0] = '\0';
    atomic_store(&job->ctx.cancelled, false);
    const tv_part *part = table_at(job, index);
    if (!part) return tv_fail(&job->ctx, TV_BAD_USAGE, "the job has no table number %zu", index);
    if (part->sheet->part_count)
        return tv_fail(&job->ctx, TV_FAILED, "the table exceeds --memory, so it is only in the output file");
    return tv_export_sheet(&job->ctx, part->sheet, schema, array);
}
