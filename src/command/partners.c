#include "command/command.h"
#include "command/partners_release.h"
#include "state/store.h"

typedef struct {
    int64_t k, update_every, ask_one_in;
    const char *answers, *places, *area;
    tv_paths history;
    bool no_history;
} partners_settings;

#define AT(field) offsetof(partners_settings, field)

static const tv_option options[] = {
    {{"k", "N", "5", "the fewest people in a group, and the fewest cells in a bundle", 'k'},
     TV_OPTION_INTEGER,
     AT(k),
     TV_LEAST_K,
     TV_MOST_K},
    {{"answers", "FILE", NULL, "write who asked, and from which cell, to this private file"},
     TV_OPTION_TEXT,
     AT(answers)},
    {{"places", "FILE", NULL, "public places, which show where people can be"}, TV_OPTION_TEXT, AT(places)},
    {{"area", "W,S,E,N", NULL, "a box in which people can be"}, TV_OPTION_TEXT, AT(area)},
    {{"history", "INPUT", NULL, "earlier tracks that show how busy the cells are; else the input itself"},
     TV_OPTION_PATHS,
     AT(history)},
    {{"no-history", NULL, NULL, "replay a gateway that started with no tracks to go by"},
     TV_OPTION_FLAG,
     AT(no_history)},
    {{"update-every", "DURATION", "15m", "how often groups are renewed"},
     TV_OPTION_DURATION,
     AT(update_every),
     TV_MINUTE,
     TV_DAY},
    {{"ask-one-in", "N", "10",
      "of this many periods between renewals in which a person is seen, they ask in one"},
     TV_OPTION_INTEGER,
     AT(ask_one_in),
     1,
     1e6},
    {0},
};

static const char SCHEMA[] = "CREATE TABLE blocks (dataset TEXT, k INTEGER, bytes BLOB NOT NULL,"
                             " PRIMARY KEY (dataset, k))";

static tv_status check_settings(const tv_request *request, const partners_settings *settings) {
    if (settings->no_history && settings->history.count)
        return tv_fail(request->ctx, TV_BAD_USAGE, "give --history or --no-history, not both");
    return settings->answers ? tv_check_private_path(request, "answers", settings->answers) : TV_OK;
}

/* Leaves `history` NULL unless it comes from files of its own. */
static tv_status read_survey(tv_scope *scope, const tv_request *request, tv_survey *survey) {
    const partners_settings *settings = request->settings;
    *survey = (tv_survey){.k = (int)settings->k};
    if (settings->area) {
        tv_region *area;
        TV_ALLOC(scope, area, 1);
        TV_TRY(tv_region_parse(request->ctx, "area", settings->area, area));
        survey->area = area;
    }
    if (settings->places) {
        tv_places *places;
        TV_ALLOC(scope, places, 1);
        TV_TRY(tv_read_places(scope, &request->read, settings->places, places));
        survey->places = places;
    }
    if (settings->history.count) {
        tv_table *history;
        TV_ALLOC(scope, history, 1);
        TV_TRY(tv_read_table(scope, &request->read, &settings->history, history, NULL));
        TV_TRY(tv_require_people(request, history));
        survey->history = history;
    }
    return TV_OK;
}

/* The folder's blocks, and the data set that first used them. */
typedef struct {
    tv_store store;
    const char *dataset;
    const tv_blocks *earlier; /* NULL in a new folder */
} memory;

static tv_status prepare(tv_scope *scope, const memory *kept, const char *sql, int k,
                         sqlite3_stmt **statement) {
    TV_TRY(tv_store_prepare(scope, &kept->store, sql, statement));
    TV_TRY(tv_store_check(&kept->store, sqlite3_bind_text(*statement, 1, kept->dataset, -1, SQLITE_STATIC)));
    return tv_store_check(&kept->store, sqlite3_bind_int(*statement, 2, k));
}

/* A folder gets one set of blocks, since two would cut each other. One from a version that made several
 * keeps each. Opens the transaction that keep_blocks() ends. */
static tv_status recall_blocks(tv_scope *scope, const tv_request *request, int k, memory *kept) {
    TV_SCOPE(scratch, scope->ctx);
    sqlite3_stmt *select;
    bool found;
    *kept = (memory){.dataset = request->dataset};
    TV_TRY(tv_store_open(scope, request->state, "partners", SCHEMA, &kept->store));
    TV_TRY(tv_store_execute(&kept->store, "BEGIN IMMEDIATE"));
    TV_TRY(prepare(scratch, kept,
                   "SELECT bytes, dataset FROM blocks ORDER BY k <> ?2, dataset <> ?1, dataset LIMIT 1", k,
                   &select));
    TV_TRY(tv_store_step(&kept->store, select, &found));
    if (!found) return TV_OK;
    const char *bytes = sqlite3_column_blob(select, 0),
               *dataset = (const char *)sqlite3_column_text(select, 1);
    TV_TRY(tv_blocks_load(scope, (tv_span){bytes, (size_t)sqlite3_column_bytes(select, 0)}, &kept->earlier));
    kept->dataset = tv_copy_text(scope, dataset, (size_t)sqlite3_column_bytes(select, 1));
    if (!kept->dataset) return TV_FAILED;
    int kept_k = tv_blocks_k(kept->earlier);
    if (kept_k != k)
        return tv_fail(
            scope->ctx, TV_REFUSED,
            "%s holds blocks for -k %d. Whoever has seen both those and new ones can narrow an asker "
            "down to fewer cells.\nKeep -k %d, or try other settings with a throwaway --state and hand "
            "over the results of one folder only.",
            kept->store.folder, kept_k, kept_k);
    tv_notice(scope->ctx, "Keeping the blocks of earlier runs. To try others, give a throwaway --state.");
    return TV_OK;
}

static tv_status keep_blocks(tv_scope *scope, const memory *kept, const tv_blocks *blocks,
                             const tv_replay *replay) {
    sqlite3_stmt *insert;
    TV_TRY(tv_blocks_pin(scope, replay->cells.items, replay->cells.count, &blocks));
    tv_span bytes = tv_blocks_bytes(blocks);
    TV_TRY(prepare(scope, kept, "REPLACE INTO blocks VALUES (?, ?, ?)", tv_blocks_k(blocks), &insert));
    TV_TRY(
        tv_store_check(&kept->store, sqlite3_bind_blob64(insert, 3, bytes.bytes, bytes.size, SQLITE_STATIC)));
    TV_TRY(tv_store_step(&kept->store, insert, NULL));
    return tv_store_execute(&kept->store, "COMMIT");
}

/* Each set of blocks has questions of its own, or each pair of bundles would meet in the asker's cell. */
static tv_status replay_key(tv_scope *scope, const memory *kept, int k, uint8_t key[TV_KEY_SIZE]) {
    const char *label = tv_format(scope, "the replay at k %d of the data set %s", k, kept->dataset);
    if (!label) return TV_FAILED;
    tv_entropy entropy;
    tv_entropy_keyed(&entropy, kept->store.key, label, strlen(label));
    tv_entropy_fill(&entropy, key, TV_KEY_SIZE);
    return TV_OK;
}

static void describe(tv_text *text, const tv_replay *replay) {
    size_t count = replay->questions.count, in_groups = 0;
    for (size_t q = 0; q < count; q++) in_groups += replay->questions.items[q].real_partners > 0;
    tv_text_printf(
        text,
        "Replayed %zu question%s, with %.1f cells in a bundle on average. %.0f%% went with a group of "
        "real partners, and the rest with the asker's block alone.\n",
        count, count == 1 ? "" : "s", (double)replay->cells.count / (double)count,
        100.0 * (double)in_groups / (double)count);
}

static tv_status run(tv_request *request, tv_result *result) {
    TV_SCOPE(scratch, request->ctx);
    const partners_settings *settings = request->settings;
    tv_survey survey;
    tv_table table;
    TV_TRY(check_settings(request, settings));
    TV_TRY(read_survey(scratch, request, &survey));
    TV_TRY(tv_request_read(request->scope, request, &table));
    TV_TRY(tv_require_people(request, &table));
    if (!survey.history && !settings->no_history) survey.history = &table;

    memory kept;
    tv_replay replay;
    uint8_t key[TV_KEY_SIZE];
    tv_replay_rules rules = {NULL, key, settings->update_every, settings->ask_one_in};
    TV_TRY(recall_blocks(scratch, request, survey.k, &kept));
    TV_TRY(replay_key(scratch, &kept, survey.k, key));
    survey.key = kept.store.key;
    survey.earlier = kept.earlier;
    TV_TRY(tv_blocks_build(scratch, &survey, &rules.blocks));
    TV_TRY(tv_replay_table(scratch, &table, &rules, &replay));
    TV_TRY(keep_blocks(scratch, &kept, rules.blocks, &replay));

    json_t *shown =
        json_pack("{si sI sI}", "k", survey.k, "update_every_s", (json_int_t)(rules.update_every / TV_SECOND),
                  "ask_one_in", (json_int_t)rules.ask_one_in);
    TV_TRY(tv_json_own(scratch, shown));
    describe(&result->text, &replay);
    if (settings->answers) TV_TRY(tv_add_partners_answers(result, settings->answers, &replay, &table));
    return tv_add_partners_release(result, &replay, survey.k, shown);
}

const tv_command tv_partners_command = {
    .info =
        {.name = "partners",
         .summary = "show what a provider would see through the gateway",
         .arguments = "INPUT... -o DIR [-k 5 --answers FILE]",
         .example = "trajveil partners points.csv -o seen --answers answers.csv",
         .details =
             "Replays recorded tracks through the code of 'trajveil serve', and writes the bundle of cells\n"
             "that would go upstream for each question. The result is still personal data."},
    .takes = TV_TAKES_INPUT | TV_TAKES_DATASET,
    .output = TV_OUTPUT_FOLDER,
    .options = options,
    .settings_size = sizeof(partners_settings),
    .run = run,
};
