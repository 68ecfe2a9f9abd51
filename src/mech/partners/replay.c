/* What the gateway makes of a person's positions depends on nobody else, while each renewal of the groups
 * builds on the last. So arrivals are taken in stretches: one thread groups and asks through a stretch, while
 * the rest hear the positions of the next. */
#include "mech/partners/replay.h"

#include "base/parallel.h"
#include "mech/partners/timetable.h"

enum { STRETCHES = 32, SHORTEST_STRETCH = 8192, BATCHES = 256 };

typedef struct {
    size_t begin, end;  /* among the arrivals */
    tv_presence *heard; /* after each */
} stretch;

/* A person as the groups know them. */
typedef struct {
    tv_candidate candidate;
    uint32_t group_index; /* among the current groups */
    bool present;
} attendee;

typedef struct {
    tv_scope *scope, *scratch; /* of the replay, and of all below */
    const tv_replay_rules *rules;
    tv_replay *replay;
    tv_timetable timetable;
    stretch hearing, playing;
    size_t *next_turn; /* for each person, into the timetable's `turns` */
    attendee *attendees;
    TV_VECTOR(uint32_t) present;
    TV_VECTOR(tv_candidate) candidates;
} stage;

static void hear_person(const stage *s, size_t who) {
    const tv_timetable *timetable = &s->timetable;
    tv_player *p = &timetable->players[who];
    size_t *next = &s->next_turn[who];
    for (; *next < timetable->first_turn[who + 1] && timetable->turns[*next] < s->hearing.end; ++*next) {
        size_t fixes = tv_period_end(p->ahead, 0, s->rules->update_every);
        tv_person_update(&p->person, tv_track_slice(p->ahead, 0, fixes), &p->entropy);
        p->ahead = tv_track_slice(p->ahead, fixes, p->ahead.count);
        s->hearing.heard[timetable->turns[*next] - s->hearing.begin] = p->person.presence;
    }
}

static tv_status renew_groups(tv_scope *scope, stage *s, int64_t now, tv_groups *groups) {
    size_t count = 0;
    TV_RESERVE(s->scratch, s->candidates, s->present.count);
    for (size_t i = 0; i < s->present.count; i++) {
        attendee *a = &s->attendees[s->present.items[i]];
        a->present = a->candidate.presence.time >= now - TV_PRESENCE_LASTS;
        if (a->present) {
            s->candidates.items[count] = a->candidate;
            s->present.items[count++] = s->present.items[i];
        }
        a->candidate.group = 0;
    }
    s->present.count = count;
    TV_TRY(tv_regroup(scope, s->rules->blocks, s->candidates.items, count, now, groups));
    for (size_t i = 0; i < count; i++) {
        attendee *a = &s->attendees[s->present.items[i]];
        a->group_index = groups->group_of[i];
        if (a->group_index != TV_NONE) a->candidate.group = groups->items[a->group_index].id;
    }
    return TV_OK;
}

static tv_status ask(const stage *s, const tv_groups *groups, const tv_asking *asking) {
    const attendee *a = &s->attendees[asking->person];
    tv_replay *replay = s->replay;
    tv_bundle bundle;
    tv_bundle_for(s->rules->blocks, a->candidate.group ? &groups->items[a->group_index] : NULL,
                  asking->position, &bundle);
    TV_PUSH(s->scope, replay->questions,
            (tv_sent_question){asking->time, replay->cells.count, (uint32_t)bundle.cell_count, asking->person,
                               (uint32_t)bundle.own_cell, (uint32_t)bundle.real_partners});
    TV_RESERVE(s->scope, replay->cells, replay->cells.count + bundle.cell_count);
    memcpy(replay->cells.items + replay->cells.count, bundle.cells, bundle.cell_count * sizeof(tv_quad));
    replay->cells.count += bundle.cell_count;
    return TV_OK;
}

/* NULL where the period has no question left. */
static const tv_asking *next_asking(const stage *s, uint64_t period) {
    size_t asked = s->replay->questions.count;
    if (asked >= s->timetable.asking_count) return NULL;
    const tv_asking *next = &s->timetable.askings[s->timetable.asking_order[asked].value];
    return tv_key_of_integer(tv_period_of(s->rules, next->time)) == period ? next : NULL;
}

/* Groups that no question would use are not formed. */
static tv_status answer_period(stage *s, uint64_t period) {
    const tv_asking *next = next_asking(s, period);
    if (!next) return TV_OK;
    TV_SCOPE(lasting_one_period, s->scope->ctx);
    TV_TRY(tv_check_cancelled(s->scope->ctx));
    tv_groups groups;
    TV_TRY(renew_groups(lasting_one_period, s, tv_period_of(s->rules, next->time) * s->rules->update_every,
                        &groups));
    for (; next; next = next_asking(s, period)) TV_TRY(ask(s, &groups, next));
    return TV_OK;
}

/* A period's questions come before its arrivals, since its groups are those of its start. */
static tv_status play(stage *s) {
    const tv_pair *arrivals = s->timetable.arrivals;
    for (size_t turn = s->playing.begin; turn < s->playing.end; turn++) {
        if (!turn || arrivals[turn].key != arrivals[turn - 1].key)
            TV_TRY(answer_period(s, arrivals[turn].key));
        attendee *a = &s->attendees[arrivals[turn].value];
        a->candidate.presence = s->playing.heard[turn - s->playing.begin];
        if (!a->present) TV_PUSH(s->scratch, s->present, (uint32_t)arrivals[turn].value);
        a->present = true;
    }
    return TV_OK;
}

static tv_status play_or_hear(void *data, size_t task, size_t end, int worker) {
    (void)end, (void)worker;
    stage *s = data;
    if (!task) return play(s);
    size_t people = s->timetable.player_count;
    for (size_t who = people * (task - 1) / BATCHES; who < people * task / BATCHES; who++)
        hear_person(s, who);
    return TV_OK;
}

tv_status tv_replay_table(tv_scope *scope, const tv_table *table, const tv_replay_rules *rules,
                          tv_replay *replay) {
    TV_SCOPE(scratch, scope->ctx);
    stage s = {scope, scratch, rules, replay};
    *replay = (tv_replay){0};
    TV_TRY(tv_timetable_of(scratch, table, rules, &s.timetable));
    size_t total = s.timetable.arrival_count, length = TV_MAX(total / STRETCHES, (size_t)SHORTEST_STRETCH);
    TV_ALLOC(scratch, s.hearing.heard, length);
    TV_ALLOC(scratch, s.playing.heard, length);
    TV_ALLOC(scratch, s.attendees, table->person_count);
    TV_ALLOC(scratch, s.next_turn, table->person_count);
    memcpy(s.next_turn, s.timetable.first_turn, table->person_count * sizeof *s.next_turn);
    while (s.playing.end < total) {
        tv_presence *spare = s.playing.heard;
        s.playing = s.hearing;
        s.hearing = (stretch){s.playing.end, TV_MIN(s.playing.end + length, total), spare};
        TV_TRY(tv_parallel(scope->ctx, 1 + BATCHES, 1, play_or_hear, &s));
        tv_progress(scope->ctx, "replaying", (double)s.playing.end / (double)total);
    }
    return TV_OK;
}
