#include "audit/exposure.h"
#include "audit/release.h"
#include "audit/summary.h"
#include "base/parallel.h"
#include "command/command.h"
#include "release/save.h"
#include "report/report.h"

typedef struct {
    const char *release, *answers, *per_person;
    tv_risk_settings risks;
} audit_settings;

#define AT(field) offsetof(audit_settings, field)

static const tv_option options[] = {
    {{"release", "PATH", NULL, "a release folder, or any file of points, to hold against the input"},
     TV_OPTION_TEXT,
     AT(release)},
    {{"answers", "FILE", NULL, "the answers file that decoy, mask or partners wrote with the release"},
     TV_OPTION_TEXT,
     AT(answers)},
    {{"per-person", "FILE", NULL, "write each person's home, work and risks to this private file"},
     TV_OPTION_TEXT,
     AT(per_person)},
    {{"known", "N", "2", "how many places of a person the eight attacks know"},
     TV_OPTION_INTEGER,
     AT(risks.known),
     1,
     TV_MOST_KNOWN},
    {{"cell", "DISTANCE", "200m", "size of a place in those attacks; 0m takes positions as they are"},
     TV_OPTION_DISTANCE,
     AT(risks.cell),
     0,
     1e6},
    {{"tolerance", "SHARE", "0", "how far a known frequency, probability or proportion may be off"},
     TV_OPTION_NUMBER,
     AT(risks.tolerance),
     0,
     1},
    {0},
};

/* What the audit writes is private, so it stays out of the release that it reads. */
static tv_status check_written(const tv_request *request, const char *option, const char *path) {
    const audit_settings *settings = request->settings;
    bool within = false;
    if (!path || strcmp(path, "-") == 0) return TV_OK;
    if (settings->release) TV_TRY(tv_path_within(request->ctx, path, settings->release, &within));
    return within
               ? tv_fail(request->ctx, TV_BAD_USAGE, "--%s %s is private, so it cannot lie in the release %s",
                         option, path, settings->release)
               : TV_OK;
}

static tv_status check_settings(const tv_request *request) {
    const audit_settings *settings = request->settings;
    if (settings->answers && !settings->release)
        return tv_fail(request->ctx, TV_BAD_USAGE,
                       "--answers needs --release, the folder that was written with it");
    if (settings->risks.cell > 0 && settings->risks.cell < 1)
        return tv_fail(request->ctx, TV_BAD_USAGE, "--cell must be 0m, or at least 1m");
    if (settings->per_person) TV_TRY(tv_check_private_path(request, "per-person", settings->per_person));
    TV_TRY(check_written(request, "per-person", settings->per_person));
    return check_written(request, "output", request->output);
}

typedef struct {
    const tv_request *request;
    tv_dataset input;
    tv_use_frame frame;
    tv_examination exam;
    tv_judgement judgement;
    json_t *exposure, *outlook;
    tv_sheet people;
} audit;

static tv_status assess_input(audit *work) {
    const tv_request *request = work->request;
    const audit_settings *settings = request->settings;
    TV_SCOPE(scratch, request->ctx);
    tv_use *use;
    TV_TRY(tv_assess_exposure(request->scope, &work->input, settings->risks, &work->exposure,
                              settings->per_person ? &work->people : NULL));
    TV_JSON_SET(request->ctx, work->exposure, "local_time",
                json_string(request->read.tz ? request->read.tz : "from longitude"));
    TV_TRY(tv_use_new(scratch, &work->frame, work->input.moves_only, &use));
    TV_TRY(tv_use_add_all(request->ctx, use, &work->input.trips));
    return tv_json_own(request->scope, work->outlook = tv_outlook_json(&work->input, use));
}

/* The two halves run side by side, since each has stretches that use only one core. */
static tv_status do_half(void *data, size_t half, size_t end, int worker) {
    (void)end, (void)worker;
    audit *work = data;
    const audit_settings *settings = work->request->settings;
    return half == 0 && settings->release ? tv_judge_release(&work->exam, settings->release, &work->judgement)
                                          : assess_input(work);
}

static tv_status fill_result(tv_scope *scratch, const audit *work, tv_result *result) {
    const audit_settings *settings = work->request->settings;
    result->json = json_pack("{sb sO* sO sO}", "private", true, "release", work->judgement.json, "input",
                             work->exposure, "epsilon", work->outlook);
    TV_TRY(tv_json_own(result->scope, result->json));
    tv_summarise_audit(&result->text, result->json);
    if (settings->per_person) TV_TRY(tv_result_add_private_sheet(result, settings->per_person, work->people));
    if (work->judgement.leaks)
        result->verdict = TV_REFUSED, result->verdict_reason = "the release leaks: people can be found in it";

    json_t *page = json_pack("{sO}", "audit", result->json);
    TV_TRY(tv_json_own(scratch, page));
    if (work->exam.real) {
        TV_JSON_SET(scratch->ctx, page, "real", tv_use_picture(work->exam.real));
        TV_JSON_SET(scratch->ctx, page, "released", tv_use_picture(work->exam.released));
    }
    tv_text html = tv_text_new(result->scope);
    TV_TRY(tv_report_render(&html, "audit", NULL, page));
    result->report = html.bytes;
    return TV_OK;
}

static tv_status run(tv_request *request, tv_result *result) {
    const audit_settings *settings = request->settings;
    const tv_zone *zone = request->read.tz ? &request->read.zone : NULL;
    TV_SCOPE(scratch, request->ctx);
    audit work = {
        request, .exam = {{scratch, &work.input}, &request->read, &work.frame, .answers = settings->answers}};
    tv_table table;
    TV_TRY(check_settings(request));
    TV_TRY(tv_request_read(request->scope, request, &table));
    if (table.people_unknown)
        tv_notice(
            request->ctx,
            "The input has no person column, so %s as one person. Name that column with --columns user=NAME.",
            table.trip_start ? "each trip counts" : "all its rows count");
    tv_progress(request->ctx, "auditing", 0);
    TV_TRY(tv_dataset_of(scratch, &table, zone, &work.input));
    TV_TRY(tv_anchor_everyone(scratch, &work.input));
    TV_TRY(tv_frame_use(request->ctx, &work.input, zone, &work.frame));
    tv_progress(request->ctx, "auditing", 0.25);
    TV_TRY(tv_parallel(request->ctx, settings->release ? 2 : 1, 1, do_half, &work));
    return fill_result(scratch, &work, result);
}

const tv_command tv_audit_command = {
    .info = {.name = "audit",
             .summary = "find who can be singled out, and what a release is good for",
             .arguments =
                 "INPUT... [--release PATH --answers FILE] [--per-person FILE] [-o FILE.html] [--json]",
             .example = "trajveil audit points.csv --release release -o audit.html",
             .details =
                 "Measures the risk in the input, and the error to expect at several values of epsilon.\n"
                 "With --release it attacks that release and gives a verdict: ok, personal, or leaks\n"
                 "(exit 3). All that it prints and writes is private. No budget is spent."},
    .takes = TV_TAKES_INPUT | TV_TAKES_JSON,
    .output = TV_OUTPUT_OPTIONAL_PAGE,
    .options = options,
    .settings_size = sizeof(audit_settings),
    .run = run,
};
