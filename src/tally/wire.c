#include "tally/wire.h"

#include <stdlib.h>

enum { NAME_SIZE = 64 };

/* The statistics and the plan follow. */
typedef struct {
    char version[NAME_SIZE], tally[NAME_SIZE];
    uint64_t unit, norm, statistic_count, plan_size;
} question_head;

static tv_status damaged(tv_context *ctx) {
    return tv_fail(ctx, TV_FAILED, "a question or its sums arrived damaged");
}

static bool take(tv_span *bytes, void *into, size_t size) {
    if (size > bytes->size) return false;
    if (size) memcpy(into, bytes->bytes, size);
    *bytes = (tv_span){bytes->bytes + size, bytes->size - size};
    return true;
}

tv_status tv_write_question(tv_text *out, const tv_wire_question *question) {
    const tv_query *query = &question->query;
    question_head head = {.unit = question->unit, question->norm, query->statistic_count, query->plan_size};
    strncpy(head.version, tv_version(), NAME_SIZE - 1);
    strncpy(head.tally, query->tally->name, NAME_SIZE - 1);
    tv_text_append(out, &head, sizeof head);
    for (size_t s = 0; s < query->statistic_count; s++) {
        tv_statistic statistic = query->statistics[s];
        statistic.name = NULL;
        tv_text_append(out, &statistic, sizeof statistic);
    }
    tv_text_append(out, query->plan, query->plan_size);
    return tv_text_status(out);
}

tv_status tv_read_question(tv_scope *scope, tv_span bytes, const tv_tally *const *tallies,
                           tv_wire_question *question) {
    question_head head;
    if (!take(&bytes, &head, sizeof head)) return damaged(scope->ctx);
    head.version[NAME_SIZE - 1] = head.tally[NAME_SIZE - 1] = '\0';
    while (*tallies && strcmp((*tallies)->name, head.tally) != 0) tallies++;
    if (!*tallies || strcmp(head.version, tv_version()) != 0)
        return tv_fail(scope->ctx, TV_FAILED,
                       "this machine has trajveil %s, which cannot answer '%s' from trajveil %s. Install one "
                       "version on all machines.",
                       tv_version(), head.tally, head.version);
    if (head.statistic_count > bytes.size / sizeof(tv_statistic) ||
        head.plan_size != bytes.size - head.statistic_count * sizeof(tv_statistic))
        return damaged(scope->ctx);
    tv_statistic *statistics;
    char *plan;
    TV_ALLOC(scope, statistics, head.statistic_count);
    TV_ALLOC(scope, plan, head.plan_size);
    take(&bytes, statistics, head.statistic_count * sizeof *statistics);
    take(&bytes, plan, head.plan_size);
    for (size_t s = 0; s < head.statistic_count; s++) statistics[s].name = (*tallies)->name;
    *question = (tv_wire_question){{*tallies, plan, head.plan_size, statistics, head.statistic_count},
                                   (tv_unit_kind)head.unit,
                                   (tv_norm)head.norm};
    return TV_OK;
}

/* Each statistic is a count, and then that many pairs of a key or cell number and its ticks. */
static tv_status write_statistic(tv_text *out, const tv_statistic *statistic, const tv_sums *sums) {
    TV_SCOPE(scratch, out->scope->ctx);
    TV_VECTOR(size_t) held = {0};
    for (size_t i = 0; i < sums->ticks.count; i++)
        if (sums->ticks.items[i] || statistic->key_size) TV_PUSH(scratch, held, i);
    if (statistic->key_size) tv_sums_sort_by_key(sums, held.items, held.count);
    tv_text_append(out, &held.count, sizeof held.count);
    for (size_t i = 0; i < held.count; i++) {
        uint32_t cell = (uint32_t)held.items[i];
        if (statistic->key_size)
            tv_text_append(out, tv_interner_key(&sums->keys, cell).bytes, statistic->key_size);
        else
            tv_text_append(out, &cell, sizeof cell);
        tv_text_append(out, &sums->ticks.items[cell], sizeof(int64_t));
    }
    return tv_text_status(out);
}

tv_status tv_write_sums(tv_text *out, const tv_query *query, const tv_sums *sums) {
    for (size_t s = 0; s < query->statistic_count; s++)
        TV_TRY(write_statistic(out, &query->statistics[s], &sums[s]));
    return TV_OK;
}

static tv_status add_statistic(tv_context *ctx, tv_span *bytes, size_t key_size, tv_sums *sums) {
    size_t count, label_size = key_size ? key_size : sizeof(uint32_t), pair = label_size + sizeof(int64_t);
    if (!take(bytes, &count, sizeof count) || count > bytes->size / pair) return damaged(ctx);
    for (size_t i = 0; i < count; i++) {
        const char *label = bytes->bytes + i * pair;
        int64_t ticks;
        memcpy(&ticks, label + label_size, sizeof ticks);
        if (key_size) {
            TV_TRY(tv_sums_add_key(sums, label, key_size, ticks));
            continue;
        }
        uint32_t cell;
        memcpy(&cell, label, sizeof cell);
        if (cell >= sums->ticks.count) return damaged(ctx);
        sums->ticks.items[cell] += ticks;
    }
    *bytes = (tv_span){bytes->bytes + count * pair, bytes->size - count * pair};
    return TV_OK;
}

tv_status tv_add_written_sums(tv_context *ctx, tv_span bytes, const tv_query *query, tv_sums *sums) {
    for (size_t s = 0; s < query->statistic_count; s++)
        TV_TRY(add_statistic(ctx, &bytes, query->statistics[s].key_size, &sums[s]));
    return bytes.size ? damaged(ctx) : TV_OK;
}
