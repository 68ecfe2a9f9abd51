#include "audit/answers.h"

#include "audit/cells.h"

enum { SET, MEMBER, ASKER, SIZE = 5 };
static const char A_PERSON[] = "a person of the input; give the input that the release was made from";
enum { USER, TRUE_LAT = 2, SHARED = 4, SHOWN_LAT = 4 };

static tv_status number_people(tv_scope *scope, const tv_table *table, tv_interner *ids) {
    *ids = tv_interner_new(scope);
    for (const tv_span *id = table->person_id; id < table->person_id + table->person_count; id++)
        TV_TRY(tv_intern(ids, id->bytes, id->size, &(uint32_t){0}));
    return TV_OK;
}

static tv_status find_member(const tv_table *sets, const tv_interner *set_ids, const tv_records *rows,
                             size_t row, tv_answer *answer) {
    tv_span member = tv_cell_at(rows, row, MEMBER);
    TV_TRY(tv_id_at(set_ids, rows, row, SET,
                    "a set of the release; give the answers that were written with it", &answer->set));
    for (answer->member = sets->person_trips[answer->set];
         answer->member < sets->person_trips[answer->set + 1]; answer->member++) {
        tv_span id = sets->trip_id[answer->member];
        if (tv_spans_equal(id, member)) return TV_OK;
    }
    return tv_bad_cell(set_ids->scope->ctx, rows, row, MEMBER,
                       "a member of that set; give the answers that were written with the release");
}

static tv_status load_answers(tv_scope *scope, const char *path, tv_contents wanted, tv_records *rows) {
    tv_contents contents;
    TV_TRY(tv_recognise_file(scope->ctx, path, &contents));
    if (contents == wanted) return tv_load_cells(scope, path, rows);
    return tv_fail(scope->ctx, TV_FAILED, "%s is not this release's answers file, whose header is %s", path,
                   wanted == TV_HOLDS_MASK_ANSWERS ? "user,time,lat,lon,shared" : "set,member,user");
}

tv_status tv_load_set_answers(tv_scope *scope, const char *path, const tv_table *input, const tv_table *sets,
                              tv_answers *answers) {
    TV_SCOPE(scratch, scope->ctx);
    tv_records rows;
    tv_interner people, set_ids;
    TV_TRY(load_answers(scratch, path, TV_HOLDS_SET_ANSWERS, &rows));
    TV_TRY(number_people(scratch, input, &people));
    TV_TRY(number_people(scratch, sets, &set_ids));
    for (size_t row = 0; row < rows.lines.count; row++) {
        tv_answer answer;
        TV_TRY(find_member(sets, &set_ids, &rows, row, &answer));
        TV_TRY(tv_id_at(&people, &rows, row, ASKER, A_PERSON, &answer.person));
        TV_PUSH(scope, *answers, answer);
    }
    return TV_OK;
}

tv_status tv_load_region_sizes(tv_scope *scope, const char *path, const tv_table *sets,
                               const double **sizes) {
    TV_SCOPE(scratch, scope->ctx);
    tv_records rows;
    tv_interner set_ids;
    double *size;
    TV_TRY(tv_load_cells(scratch, path, &rows));
    TV_TRY(number_people(scratch, sets, &set_ids));
    TV_ALLOC(scope, size, sets->trip_count);
    for (size_t row = 0; row < rows.lines.count; row++) {
        tv_answer at;
        TV_TRY(find_member(sets, &set_ids, &rows, row, &at));
        TV_TRY(tv_number_at(scope->ctx, &rows, row, SIZE, &size[at.member]));
    }
    *sizes = size;
    return TV_OK;
}

tv_status tv_load_mask_answers(tv_scope *scope, const char *path, const char *visits_path,
                               const tv_table *input, tv_masked_rows *rows) {
    TV_SCOPE(scratch, scope->ctx);
    tv_records truth, shown;
    tv_interner people;
    TV_TRY(load_answers(scratch, path, TV_HOLDS_MASK_ANSWERS, &truth));
    TV_TRY(tv_load_cells(scratch, visits_path, &shown));
    if (truth.lines.count != shown.lines.count)
        return tv_fail(scope->ctx, TV_FAILED,
                       "%s has %zu rows and %s has %zu; give the answers that were written with the release",
                       path, truth.lines.count, visits_path, shown.lines.count);
    TV_TRY(number_people(scratch, input, &people));
    for (size_t row = 0; row < truth.lines.count; row++) {
        tv_masked_visit visit;
        double shared;
        TV_TRY(tv_id_at(&people, &truth, row, USER, A_PERSON, &visit.person));
        TV_TRY(tv_position_in(scope->ctx, &truth, row, TRUE_LAT, &visit.truth));
        TV_TRY(tv_position_in(scope->ctx, &shown, row, SHOWN_LAT, &visit.shown));
        TV_TRY(tv_number_at(scope->ctx, &truth, row, SHARED, &shared));
        visit.shared = shared != 0;
        TV_PUSH(scope, *rows, visit);
    }
    return TV_OK;
}
