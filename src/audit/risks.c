/* Picks the quickest exact way for each attack: a glance where most people are singled out at once, counting
 * where there are many subjects or large crowds, and else a search. */
#include "audit/risks.h"

#include "audit/pairs.h"
#include "audit/search.h"
#include "base/parallel.h"

typedef tv_status (*subject_task)(const tv_search_space *space, tv_subject *subject);

typedef struct {
    const tv_search_space *space;
    tv_subjects subjects;
    subject_task task;
} subject_work;

static tv_status do_subjects(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const subject_work *work = data;
    for (size_t i = begin; i < end; i++) {
        TV_TRY(work->task(work->space, work->subjects.items[i]));
        TV_TRY(tv_check_cancelled(work->space->ctx));
    }
    return TV_OK;
}

static tv_status for_each(const tv_search_space *space, tv_subjects subjects, subject_task task) {
    return tv_parallel(space->ctx, subjects.count, 0, do_subjects, &(subject_work){space, subjects, task});
}

enum {
    WEIGHTS = 1 << TV_RISK_FREQUENCY | 1 << TV_RISK_PROBABILITY | 1 << TV_RISK_PROPORTION,
    HOURS = 1 << TV_RISK_LOCATION_TIME
};

/* Those whom some of these attacks, which are bits, has not singled out. They are moved to the front. */
static tv_subjects still_hidden(tv_subjects subjects, unsigned kinds) {
    size_t count = 0;
    for (size_t i = 0; i < subjects.count; i++) {
        tv_subject *subject = subjects.items[i];
        bool hidden = false;
        for (tv_risk_kind kind = 0; kind < TV_RISK_COUNT; kind++)
            hidden |= kinds >> kind & 1 && subject->risks->fewest[kind] > 1;
        if (hidden) subjects.items[i] = subjects.items[count], subjects.items[count++] = subject;
    }
    return (tv_subjects){subjects.items, count};
}

static bool can_count_pairs(const tv_search_space *space, tv_subjects subjects) {
    return space->settings.known == 2 && tv_pairs_pay(space->visits, subjects);
}

static tv_status attack_locations(const tv_search_space *cells, tv_subjects subjects) {
    if (!can_count_pairs(cells, subjects)) return for_each(cells, subjects, tv_search_locations);
    TV_SCOPE(scratch, cells->ctx);
    tv_rarest_pair *pairs;
    TV_ALLOC(scratch, pairs, subjects.count);
    TV_TRY(tv_find_rarest_pairs(cells->ctx, cells->visits, subjects, pairs));
    for (size_t i = 0; i < subjects.count; i++) {
        uint32_t *fewest = subjects.items[i]->risks->fewest;
        fewest[TV_RISK_UNIQUE_LOCATION] = pairs[i].distinct, fewest[TV_RISK_LOCATION] = pairs[i].with_repeats;
        fewest[TV_RISK_SEQUENCE] = pairs[i].in_order;
        memcpy(subjects.items[i]->telling, pairs[i].places, sizeof pairs[i].places);
    }
    return TV_OK;
}

static tv_status glance_at_weights(const tv_search_space *cells, tv_subject *subject) {
    tv_glance_at_weights(cells->visits, subject);
    return TV_OK;
}

static tv_status attack_weights(const tv_search_space *cells, tv_subjects subjects) {
    for (size_t i = 0; i < subjects.count; i++) {
        uint32_t *fewest = subjects.items[i]->risks->fewest;
        fewest[TV_RISK_FREQUENCY] = fewest[TV_RISK_PROBABILITY] = fewest[TV_RISK_PROPORTION] =
            fewest[TV_RISK_UNIQUE_LOCATION];
    }
    if (cells->settings.known != 2 || cells->settings.tolerance > 0)
        return for_each(cells, subjects, tv_search_weights);
    TV_TRY(for_each(cells, subjects, glance_at_weights));
    subjects = still_hidden(subjects, WEIGHTS);
    return tv_pairs_pay(cells->visits, subjects) ? tv_count_weighed_pairs(cells->ctx, cells->visits, subjects)
                                                 : for_each(cells, subjects, tv_search_weights);
}

/* Each subject's favourite places are a key, in either order. */
typedef struct {
    const tv_visits *visits;
    tv_word_map keys;
    uint32_t *people; /* who fit, by worker and then by key */
} favourite_count;

static uint64_t key_of_places(uint32_t a, uint32_t b) {
    return (uint64_t)TV_MIN(a, b) << 32 | TV_MAX(a, b);
}

static void count_if_asked(const favourite_count *work, uint32_t *people, uint32_t a, uint32_t b) {
    uint32_t number = tv_word_find(&work->keys, key_of_places(a, b), 0);
    if (number != TV_NONE) people[number]++;
}

static tv_status count_favourites(void *data, size_t begin, size_t end, int worker) {
    const favourite_count *work = data;
    uint32_t *people = work->people + (size_t)worker * work->keys.count;
    for (size_t person = begin; person < end; person++) {
        uint32_t places[2];
        tv_favourites_of(&work->visits->visitors[person], places);
        count_if_asked(work, people, places[0], places[1]);
        /* Someone who has only one place is fitted by all who have it as either favourite. */
        for (size_t i = 0; i < 2 && places[0] != places[1]; i++)
            count_if_asked(work, people, places[i], places[i]);
    }
    return TV_OK;
}

static tv_status attack_favourites(const tv_search_space *cells, tv_subjects subjects) {
    TV_SCOPE(scratch, cells->ctx);
    favourite_count work = {cells->visits, tv_word_map_new(scratch)};
    uint32_t *numbers;
    TV_ALLOC(scratch, numbers, subjects.count);
    for (size_t i = 0; i < subjects.count; i++) {
        uint32_t places[2];
        tv_favourites_of(&cells->visits->visitors[subjects.items[i]->person], places);
        TV_TRY(tv_word_add(&work.keys, key_of_places(places[0], places[1]), 0, &numbers[i]));
    }
    size_t keys = work.keys.count, counts = (size_t)cells->ctx->threads * keys;
    TV_ALLOC(scratch, work.people, counts);
    TV_TRY(tv_parallel(cells->ctx, cells->visits->people, 0, count_favourites, &work));
    for (size_t i = counts; i-- > keys;) work.people[i - keys] += work.people[i];
    for (size_t i = 0; i < subjects.count; i++)
        subjects.items[i]->risks->fewest[TV_RISK_HOME_WORK] = work.people[numbers[i]];
    return TV_OK;
}

static tv_status watch_subject(tv_watched_hours *watched, const tv_subject *subject, bool only_telling) {
    const uint32_t *sequence = tv_sequence_of(watched->cells, subject->person), *telling = subject->telling;
    size_t fixes = watched->cells->dataset->tracks[subject->person].count;
    /* No places are telling where everyone was at all of them. */
    only_telling &= telling[0] != TV_NONE;
    for (size_t fix = 0; fix < fixes; fix++)
        if (!only_telling || sequence[fix] == telling[0] || sequence[fix] == telling[1])
            TV_TRY(tv_watch_hour_of(watched, subject->person, fix));
    return TV_OK;
}

static tv_status count_hours(const tv_search_space *hours, tv_subjects subjects) {
    TV_SCOPE(scratch, hours->ctx);
    tv_rarest_pair *pairs;
    TV_ALLOC(scratch, pairs, subjects.count);
    TV_TRY(tv_find_rarest_pairs(hours->ctx, hours->visits, subjects, pairs));
    for (size_t i = 0; i < subjects.count; i++)
        subjects.items[i]->risks->fewest[TV_RISK_LOCATION_TIME] = pairs[i].with_repeats;
    return TV_OK;
}

static tv_status attack_watched_hours(const tv_search_space *cells, tv_subjects subjects, bool at_a_glance) {
    if (!subjects.count) return TV_OK;
    TV_SCOPE(scratch, cells->ctx);
    tv_watched_hours watched;
    tv_visits visits;
    tv_search_space hours = {cells->ctx, &visits, cells->settings};
    TV_TRY(tv_watched_hours_new(scratch, cells->visits, &watched));
    for (size_t i = 0; i < subjects.count; i++)
        TV_TRY(watch_subject(&watched, subjects.items[i], at_a_glance));
    TV_TRY(tv_index_hours(scratch, &watched, &visits));
    if (at_a_glance) return for_each(&hours, subjects, tv_glance_at_hours);
    return can_count_pairs(&hours, subjects) ? count_hours(&hours, subjects)
                                             : for_each(&hours, subjects, tv_search_hours);
}

/* The hours at their most telling places single out most people, which spares indexing all the others. */
static tv_status attack_hours(const tv_search_space *cells, tv_subjects subjects) {
    for (size_t i = 0; i < subjects.count; i++) {
        uint32_t *fewest = subjects.items[i]->risks->fewest;
        fewest[TV_RISK_LOCATION_TIME] = fewest[TV_RISK_LOCATION];
    }
    TV_TRY(attack_watched_hours(cells, still_hidden(subjects, HOURS), true));
    return attack_watched_hours(cells, still_hidden(subjects, HOURS), false);
}

tv_status tv_assess_risks(tv_context *ctx, const tv_dataset *dataset, tv_risk_settings settings,
                          const size_t *people, size_t count, tv_risks *risks) {
    TV_SCOPE(scope, ctx);
    tv_subject *all;
    tv_subjects subjects = {.count = count};
    TV_ALLOC(scope, all, count);
    TV_ALLOC(scope, subjects.items, count); // NOLINT(bugprone-sizeof-expression)
    for (size_t i = 0; i < count; i++) {
        all[i] = (tv_subject){(uint32_t)people[i], .risks = &risks[i]};
        memcpy(all[i].telling, TV_NO_PLACES, sizeof all[i].telling);
        subjects.items[i] = &all[i];
    }
    tv_visits visits;
    tv_search_space cells = {ctx, &visits, settings};
    TV_TRY(tv_index_visits(scope, dataset, settings.cell, &visits));
    TV_TRY(attack_favourites(&cells, subjects));
    TV_TRY(attack_locations(&cells, subjects));
    TV_TRY(attack_weights(&cells, subjects));
    return attack_hours(&cells, subjects);
}
