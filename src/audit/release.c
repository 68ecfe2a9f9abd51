#include "audit/release.h"

#include <glib.h>

#include "audit/twins.h"

typedef struct {
    const char *path, *name;
    tv_contents contents;
    bool is_twin; /* of one of our tables, whose findings stand for it */
} file;

typedef struct {
    TV_VECTOR(file) tables;
    json_t *examined, *passed_over; /* names */
} listing;

static void close_folder(void *folder) {
    g_dir_close(folder);
}

/* Pages and pictures. */
static bool is_no_table(const char *name) {
    static const char *const ENDINGS[] = {".html",  ".md",        ".pdf",    ".png",     ".jpg",
                                          "README", "README.txt", "LICENSE", ".DS_Store"};
    for (size_t i = 0; i < TV_COUNT(ENDINGS); i++)
        if (g_str_has_suffix(name, ENDINGS[i])) return true;
    return false;
}

static tv_status load_receipt(tv_examination *exam, const char *path) {
    json_error_t error;
    json_t *receipt = json_load_file(path, 0, &error);
    if (!receipt)
        return tv_fail(exam->evidence.scope->ctx, TV_FAILED, "%s:%d: %s", path, error.line, error.text);
    exam->receipt = receipt;
    return tv_json_own(exam->evidence.scope, receipt);
}

/* Our own tables come first, since the first table is the one whose use is measured. */
static int compare_files(const void *a, const void *b) {
    const file *first = a, *second = b;
    int order = (first->contents == TV_HOLDS_OTHER) - (second->contents == TV_HOLDS_OTHER);
    return order ? order : strcmp(first->name, second->name);
}

static tv_status add_table(tv_scope *scope, const char *path, const char *name, listing *files) {
    file table = {path, name, TV_HOLDS_OTHER};
    if (strcmp(path, "-") != 0) TV_TRY(tv_recognise_file(scope->ctx, path, &table.contents));
    TV_PUSH(scope, files->tables, table);
    return TV_OK;
}

/* Such as routes.geojson beside routes.csv. One that differs is attacked as anyone's file is. */
static tv_status hold_against_table(tv_context *ctx, file *copy, const file *table) {
    size_t stem = strcspn(copy->name, ".");
    if (strncmp(copy->name, table->name, stem) != 0 || strcmp(table->name + stem, ".csv") != 0) return TV_OK;
    if (table->contents != TV_HOLDS_FLOWS) return tv_is_twin(ctx, copy->path, table->path, &copy->is_twin);
    bool has_points;
    TV_TRY(tv_file_has_points(ctx, copy->path, &has_points));
    if (!has_points && g_str_has_suffix(copy->name, ".parquet")) copy->contents = TV_HOLDS_FLOWS;
    return TV_OK;
}

static tv_status find_twins(tv_context *ctx, listing *files) {
    file *first = files->tables.items, *end = first + files->tables.count, *others = first;
    while (others < end && others->contents != TV_HOLDS_OTHER) others++;
    for (file *copy = others; copy < end; copy++)
        for (const file *table = first; table < others; table++) TV_TRY(hold_against_table(ctx, copy, table));
    return TV_OK;
}

static tv_status list_folder(tv_examination *exam, const char *path, GDir *folder, listing *files) {
    tv_scope *scope = exam->evidence.scope;
    for (const char *name; (name = g_dir_read_name(folder));) {
        const char *whole = tv_format(scope, "%s/%s", path, name);
        if (!whole) return TV_FAILED;
        bool is_table = true;
        if (strcmp(name, "zones.geojson") == 0) TV_TRY(tv_file_has_points(scope->ctx, whole, &is_table));
        if (strcmp(name, "receipt.json") == 0)
            TV_TRY(load_receipt(exam, whole));
        else if (is_no_table(name))
            TV_JSON_PUSH(scope->ctx, files->passed_over, tv_json_text(tv_span_of(name)));
        else if (is_table)
            TV_TRY(add_table(scope, whole, strrchr(whole, '/') + 1, files));
    }
    if (!files->tables.count)
        return tv_fail(scope->ctx, TV_FAILED, "%s holds no table to audit; name a file of points", path);
    qsort(files->tables.items, files->tables.count, sizeof(file), compare_files);
    if (exam->receipt || files->tables.items[0].contents != TV_HOLDS_OTHER)
        return find_twins(scope->ctx, files);
    /* Someone else's folder is one table, read as an input would be. */
    files->tables.count = 0;
    return add_table(scope, path, path, files);
}

static tv_status list_files(tv_examination *exam, const char *path, listing *files) {
    tv_scope *scope = exam->evidence.scope;
    TV_TRY(tv_json_own(scope, files->examined = json_array()));
    TV_TRY(tv_json_own(scope, files->passed_over = json_array()));
    GDir *folder = g_dir_open(path, 0, NULL);
    if (!folder) return add_table(scope, path, path, files);
    TV_TRY(tv_defer(scope, close_folder, folder));
    return list_folder(exam, path, folder, files);
}

/* The first leak in the order of the kinds, which puts the plainest first; else the first that was conceded.
 */
static const tv_finding *leading_finding(const tv_findings *findings) {
    const tv_finding *lead = NULL;
    for (size_t i = 0; i < findings->count; i++) {
        const tv_finding *one = &findings->items[i];
        if (!one->beats_baseline) continue;
        if (!lead || tv_is_leak(one) > tv_is_leak(lead) ||
            (tv_is_leak(one) == tv_is_leak(lead) && one->kind < lead->kind))
            lead = one;
    }
    return lead;
}

typedef struct {
    const char *verdict, *headline, *reason, *next_step;
} wording;

static const wording LEAKS = {
    "leaks", "People can be found in this release.", "",
    "Do not hand it out. Rounding, noise and new ids seldom hide anyone. For open release, make a new one "
    "with publish, synth or flows. For one trusted recipient who needs single records, use mask or decoy."};
static const wording PERSONAL = {"personal", "This release is still personal data.",
                                 "Its receipt says so, and no attack did better than the receipt promises.",
                                 "Give it only to the one recipient it was made for, under an agreement that "
                                 "covers personal data. Do not publish it."};
static const wording PASSES = {"ok", "No attack found anyone in this release.",
                               "None did clearly better than chance or the crowd alone. This is evidence, "
                               "not proof: another attack may do better.",
                               "Read the guarantee in its receipt, which holds against every attack. If that "
                               "is enough for you, it may be handed out."};
static const char WITHOUT_RECEIPT[] =
    "It has no receipt, so nothing bounds other attacks, and it may hold "
    "people who are not in this input. Check where it came from before you hand it out.";

static tv_status give_verdict(tv_examination *exam, const listing *files, tv_judgement *judgement) {
    tv_scope *scope = exam->evidence.scope;
    const tv_findings *findings = &exam->evidence.findings;
    const tv_finding *lead = leading_finding(findings);
    bool personal = json_is_true(json_object_get(exam->receipt, "personal_data"));
    judgement->leaks = lead && tv_is_leak(lead);
    const wording *words = judgement->leaks ? &LEAKS : personal ? &PERSONAL : &PASSES;
    tv_text reason = tv_text_new(scope);
    tv_text_put(&reason, words->reason);
    if (lead && !judgement->leaks) tv_text_put(&reason, " As it warns, ");
    if (lead) tv_describe_finding(&reason, lead);
    if (exam->has_use_for_answers && !exam->answers && !judgement->leaks)
        tv_text_put(&reason, " The strongest attacks were not run, since they need --answers.");
    TV_TRY(tv_text_status(&reason));
    judgement->json = json_pack("{ss ss ss ss ss? sO sO s[] so}", "verdict", words->verdict, "headline",
                                words->headline, "reason", reason.bytes, "next_step",
                                words == &PASSES && !exam->receipt ? WITHOUT_RECEIPT : words->next_step,
                                "mechanism", json_string_value(json_object_get(exam->receipt, "mechanism")),
                                "examined", files->examined, "not_examined", files->passed_over, "attacks",
                                "use", exam->real ? tv_use_figures(exam->real, exam->released) : json_null());
    TV_TRY(tv_json_own(scope, judgement->json));
    for (size_t i = 0; i < findings->count; i++)
        TV_JSON_PUSH(scope->ctx, json_object_get(judgement->json, "attacks"),
                     tv_finding_json(&findings->items[i]));
    return TV_OK;
}

tv_status tv_judge_release(tv_examination *exam, const char *path, tv_judgement *judgement) {
    tv_context *ctx = exam->evidence.scope->ctx;
    listing files = {0};
    TV_TRY(list_files(exam, path, &files));
    for (size_t i = 0; i < files.tables.count; i++) {
        const file *table = &files.tables.items[i];
        exam->evidence.file = table->name;
        if (!table->is_twin) TV_TRY(tv_examine_file(exam, table->path, table->contents));
        TV_JSON_PUSH(ctx, files.examined, tv_json_text(tv_span_of(table->name)));
    }
    if (exam->answers && !exam->has_use_for_answers)
        tv_notice(ctx, "%s was not used: answers go with a release of decoy, mask or partners.",
                  exam->answers);
    return give_verdict(exam, &files, judgement);
}
