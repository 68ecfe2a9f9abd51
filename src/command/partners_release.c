#include "command/partners_release.h"

#include "base/parallel.h"
#include "release/receipt.h"

enum { SETS_IN_REPORT = 200, CELLS_IN_REPORT = 50000 };

static const char *const NOT_PROTECTED[] = {
    "The cells themselves. The provider learns that someone is in one of them.",
    "Members who never ask. Their cells are in their group's bundle all the same.",
    "Odds. A provider that knows which cells are busy at that hour guesses right more often than chance.",
    "Timing. The provider sees when each question comes, and may link questions that follow each other.",
    "Colluding users. Members who tell the provider their own cells rule those out for themselves.",
    "Another state folder, or a running gateway. Their blocks cut these, which can expose a cell.",
    "The gateway, which is trusted and sees every position that it is sent.",
    NULL,
};

/* The longest side of any of the cells, which differ a little from row to row. */
static int64_t bundle_metres(const tv_quad *cells, size_t count) {
    double longest = tv_quad_metres(tv_quad_size(cells[0]));
    for (size_t i = 0; i < count; i++) {
        tv_region box = tv_quad_box(cells[i]);
        longest = fmax(longest, tv_region_size(&box).x);
    }
    return (int64_t)ceil(longest);
}

typedef struct {
    const tv_replay *replay;
    int64_t *set, *member, *time, *size;
    tv_position *centre;
} columns;

static tv_status fill_rows(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const columns *out = data;
    for (size_t q = begin; q < end; q++) {
        const tv_sent_question *question = &out->replay->questions.items[q];
        const tv_quad *cells = out->replay->cells.items + question->first_cell;
        int64_t metres = bundle_metres(cells, question->cell_count);
        for (size_t i = 0, row = question->first_cell; i < question->cell_count; i++, row++) {
            out->set[row] = (int64_t)q + 1, out->member[row] = (int64_t)i + 1;
            out->time[row] = question->time, out->size[row] = metres,
            out->centre[row] = tv_quad_centre(cells[i]);
        }
    }
    return TV_OK;
}

static tv_status add_sheet(tv_result *result, const tv_replay *replay) {
    size_t rows = replay->cells.count;
    columns out = {replay};
    TV_ALLOC(result->scope, out.set, rows);
    TV_ALLOC(result->scope, out.member, rows);
    TV_ALLOC(result->scope, out.time, rows);
    TV_ALLOC(result->scope, out.size, rows);
    TV_ALLOC(result->scope, out.centre, rows);
    TV_TRY(tv_parallel(result->scope->ctx, replay->questions.count, 0, fill_rows, &out));
    return tv_result_add_sheet(
        result, "partners.csv",
        TV_SHEET(rows, {"set", TV_COLUMN_INTEGER, out.set}, {"member", TV_COLUMN_INTEGER, out.member},
                 {"time", TV_COLUMN_TIME, out.time}, {"", TV_COLUMN_POSITION, out.centre},
                 {"size_m", TV_COLUMN_INTEGER, out.size}));
}

tv_status tv_add_partners_answers(tv_result *result, const char *path, const tv_replay *replay,
                                  const tv_table *table) {
    size_t rows = replay->questions.count;
    int64_t *set, *member;
    uint32_t *user;
    TV_ALLOC(result->scope, set, rows);
    TV_ALLOC(result->scope, member, rows);
    TV_ALLOC(result->scope, user, rows);
    for (size_t q = 0; q < rows; q++) {
        set[q] = (int64_t)q + 1;
        member[q] = replay->questions.items[q].own_cell + 1;
        user[q] = replay->questions.items[q].person;
    }
    return tv_result_add_private_sheet(result, path,
                                       TV_SHEET(rows, {"set", TV_COLUMN_INTEGER, set},
                                                {"member", TV_COLUMN_INTEGER, member},
                                                {"user", TV_COLUMN_LABEL, user, table->person_id}));
}

static json_t *box_json(tv_quad cell) {
    tv_region box = tv_quad_box(cell);
    return tv_region_json(&box);
}

/* How often each of the largest cells, or a part of it, was named. */
static tv_status add_mentions(tv_scope *scope, const tv_replay *replay, json_t *list) {
    tv_interner numbers = tv_interner_new(scope);
    TV_VECTOR(json_int_t) mentions = {0};
    TV_RESERVE(scope, mentions, 1);
    for (size_t i = 0; i < replay->cells.count; i++) {
        tv_quad cell = tv_quad_enlarged(replay->cells.items[i], TV_LARGEST_SIZE);
        uint32_t number;
        TV_TRY(tv_intern(&numbers, &cell, sizeof cell, &number));
        if (number == mentions.count) TV_PUSH(scope, mentions, 0);
        mentions.items[number]++;
    }
    for (size_t i = 0; i < TV_MIN(mentions.count, (size_t)CELLS_IN_REPORT); i++) {
        tv_quad cell;
        memcpy(&cell, tv_interner_key(&numbers, i).bytes, sizeof cell);
        TV_JSON_PUSH(scope->ctx, list,
                     json_pack("{so sI}", "box", box_json(cell), "count", mentions.items[i]));
    }
    return TV_OK;
}

static tv_status add_samples(tv_context *ctx, const tv_replay *replay, json_t *list) {
    size_t count = TV_MIN(replay->questions.count, (size_t)SETS_IN_REPORT);
    for (size_t i = 0; i < count; i++) {
        size_t q = i * replay->questions.count / count;
        const tv_sent_question *question = &replay->questions.items[q];
        const tv_quad *cells = replay->cells.items + question->first_cell;
        TV_JSON_PUSH(ctx, list,
                     json_pack("{sI sI sI s[]}", "set", (json_int_t)q + 1, "time", (json_int_t)question->time,
                               "metres", (json_int_t)bundle_metres(cells, question->cell_count), "boxes"));
        for (size_t c = 0; c < question->cell_count; c++)
            TV_JSON_PUSH(ctx, json_object_get(json_array_get(list, i), "boxes"), box_json(cells[c]));
    }
    return TV_OK;
}

static json_t *results_of(const tv_replay *replay) {
    return json_pack("{sI sf ss}", "sets", (json_int_t)replay->questions.count, "mean_cells_in_a_set",
                     round(10.0 * (double)replay->cells.count / (double)replay->questions.count) / 10,
                     "reading",
                     "A set is the bundle that went to the provider for one question. Each member is a cell, "
                     "given by its centre and its longer side. One of them held the asker.");
}

tv_status tv_add_partners_release(tv_result *result, const tv_replay *replay, int k, json_t *settings) {
    TV_SCOPE(scratch, result->scope->ctx);
    TV_TRY(add_sheet(result, replay));
    tv_promise promise = {
        .mechanism = "partners",
        .unit = "question",
        .personal_data = true,
        .guarantee_text =
            tv_format(scratch,
                      "Each question reaches the provider as a bundle of at least %d cells of one size, with "
                      "no name, pseudonym or address. It is the same whichever member of a group asks, and "
                      "from whichever of those cells. Bundles are made of fixed blocks of cells, so "
                      "comparing them over time narrows nobody down to fewer than %d cells.",
                      k, k),
        .not_protected = NOT_PROTECTED,
        .settings = settings};
    if (!promise.guarantee_text) return TV_FAILED;
    TV_TRY(tv_json_own(scratch,
                       promise.guarantee_figures = json_pack("{ss si}", "kind", "one of k cells", "k", k)));
    TV_TRY(tv_json_own(scratch, promise.results = results_of(replay)));
    json_t *receipt, *data = json_pack("{s[] s[]}", "cells", "sets");
    TV_TRY(tv_json_own(scratch, data));
    TV_TRY(add_mentions(scratch, replay, json_object_get(data, "cells")));
    TV_TRY(add_samples(scratch->ctx, replay, json_object_get(data, "sets")));
    TV_TRY(tv_receipt_new(scratch, &promise, &receipt));
    return tv_result_finish_release(result, receipt, "partners", data);
}
