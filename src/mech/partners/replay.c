#include "mech/partners/replay.h"

#include "base/parallel.h"
#include "base/sort.h"

enum { PEOPLE_PER_BATCH = 256 };

typedef struct {
    tv_track ahead; /* the fixes that the gateway has yet to hear of */
    tv_entropy entropy;
    tv_person person;
    uint64_t group;
    uint32_t group_index; /* among the current groups */
    bool present;
} player;

typedef TV_VECTOR(tv_pair) pairs;

typedef struct {
    int64_t time;
    tv_position position;
    uint32_t person;
} asking;

/* Time runs in periods, each from one renewal of the groups to the next. */
typedef struct {
    tv_scope *scratch;
    const tv_replay_rules *rules;
    player *players;
    pairs arrivals; /* a period and a person who is seen in it */
    TV_VECTOR(asking) askings;
    pairs asking_order;
    TV_VECTOR(uint32_t) present;
    const tv_pair *arriving; /* the current period's */
} stage;

static int64_t period_of(const stage *s, int64_t time) {
    return tv_floor_divide(time, s->rules->update_every);
}

static size_t period_end(const stage *s, tv_track track, size_t begin) {
    int64_t next = (period_of(s, track.time[begin]) + 1) * s->rules->update_every;
    while (begin < track.count && track.time[begin] < next) begin++;
    return begin;
}

/* Every period with a fix is as likely to hold a question, however often the device reports. Everyone asks at
 * least once. */
static tv_status schedule_person(stage *s, uint32_t who) {
    player *p = &s->players[who];
    tv_track track = p->ahead;
    size_t first_arrival = s->arrivals.count;
    for (size_t i = 0; i < track.count; i = period_end(s, track, i))
        TV_PUSH(s->scratch, s->arrivals, (tv_pair){tv_key_of_integer(period_of(s, track.time[i])), who});
    uint64_t one_in = (uint64_t)s->rules->ask_one_in;
    uint64_t wait = tv_entropy_below(&p->entropy, TV_MIN(one_in, s->arrivals.count - first_arrival));
    for (size_t begin = 0, end; begin < track.count; begin = end) {
        end = period_end(s, track, begin);
        if (wait--) continue;
        wait = one_in - 1;
        size_t fix = begin + tv_entropy_below(&p->entropy, end - begin);
        TV_PUSH(s->scratch, s->asking_order, (tv_pair){tv_entropy_word(&p->entropy), s->askings.count});
        TV_PUSH(s->scratch, s->askings, (asking){track.time[fix], track.position[fix], who});
    }
    return TV_OK;
}

static tv_status schedule(stage *s, const tv_table *table) {
    tv_context *ctx = s->scratch->ctx;
    TV_ALLOC(s->scratch, s->players, table->person_count);
    for (uint32_t who = 0; who < table->person_count; who++) {
        tv_text label = tv_text_new(s->scratch);
        tv_text_put(&label, "the replay of a person: ");
        tv_text_append(&label, table->person_id[who].bytes, table->person_id[who].size);
        TV_TRY(tv_text_status(&label));
        tv_entropy_keyed(&s->players[who].entropy, s->rules->key, label.bytes, label.size);
        tv_free(s->scratch, label.bytes);
        TV_TRY(tv_table_timeline(s->scratch, table, who, &s->players[who].ahead));
        TV_TRY(schedule_person(s, who));
    }
    pairs order = s->asking_order;
    TV_TRY(tv_sort_pairs(ctx, order.items, order.count));
    for (size_t i = 0; i < order.count; i++)
        order.items[i].key = tv_key_of_integer(s->askings.items[order.items[i].value].time);
    TV_TRY(tv_sort_pairs(ctx, order.items, order.count));
    return tv_sort_pairs(ctx, s->arrivals.items, s->arrivals.count);
}

static tv_status hear_positions(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const stage *s = data;
    for (size_t i = begin; i < end; i++) {
        player *p = &s->players[s->arriving[i].value];
        size_t heard = period_end(s, p->ahead, 0);
        tv_person_update(&p->person, tv_track_slice(p->ahead, 0, heard), &p->entropy);
        p->ahead = tv_track_slice(p->ahead, heard, p->ahead.count);
    }
    return TV_OK;
}

static tv_status hear_period(stage *s, size_t begin, size_t end) {
    s->arriving = s->arrivals.items + begin;
    for (size_t i = 0; i < end - begin; i++) {
        player *p = &s->players[s->arriving[i].value];
        if (!p->present) TV_PUSH(s->scratch, s->present, (uint32_t)s->arriving[i].value);
        p->present = true;
    }
    return tv_parallel(s->scratch->ctx, end - begin, PEOPLE_PER_BATCH, hear_positions, s);
}

static tv_status renew_groups(tv_scope *scope, stage *s, int64_t now, tv_groups *groups) {
    tv_candidate *candidates;
    size_t count = 0;
    TV_ALLOC(scope, candidates, s->present.count);
    for (size_t i = 0; i < s->present.count; i++) {
        player *p = &s->players[s->present.items[i]];
        p->present = p->person.presence.time >= now - TV_PRESENCE_LASTS;
        if (p->present) {
            candidates[count] = (tv_candidate){p->person.presence, p->group};
            s->present.items[count++] = s->present.items[i];
        }
        p->group = 0;
    }
    s->present.count = count;
    TV_TRY(tv_regroup(scope, s->rules->blocks, candidates, count, now, groups));
    for (size_t i = 0; i < count; i++) {
        player *p = &s->players[s->present.items[i]];
        p->group_index = groups->group_of[i];
        if (p->group_index != TV_NONE) p->group = groups->items[p->group_index].id;
    }
    return TV_OK;
}

static tv_status ask(tv_scope *scope, const stage *s, const tv_groups *groups, const asking *a,
                     tv_replay *replay) {
    const player *p = &s->players[a->person];
    tv_bundle bundle;
    tv_bundle_for(s->rules->blocks, p->group ? &groups->items[p->group_index] : NULL, a->position, &bundle);
    TV_PUSH(scope, replay->questions,
            (tv_sent_question){a->time, replay->cells.count, (uint32_t)bundle.cell_count, a->person,
                               (uint32_t)bundle.own_cell, (uint32_t)bundle.real_partners});
    TV_RESERVE(scope, replay->cells, replay->cells.count + bundle.cell_count);
    memcpy(replay->cells.items + replay->cells.count, bundle.cells, bundle.cell_count * sizeof(tv_quad));
    replay->cells.count += bundle.cell_count;
    return TV_OK;
}

/* NULL where the period has no question left. */
static const asking *next_asking(const stage *s, const tv_replay *replay, uint64_t period) {
    if (replay->questions.count >= s->asking_order.count) return NULL;
    const asking *next = &s->askings.items[s->asking_order.items[replay->questions.count].value];
    return tv_key_of_integer(period_of(s, next->time)) == period ? next : NULL;
}

/* Groups that no question would use are not formed. */
static tv_status answer_period(tv_scope *scope, stage *s, uint64_t period, tv_replay *replay) {
    const asking *next = next_asking(s, replay, period);
    if (!next) return TV_OK;
    TV_SCOPE(lasting_one_period, scope->ctx);
    tv_groups groups;
    TV_TRY(renew_groups(lasting_one_period, s, period_of(s, next->time) * s->rules->update_every, &groups));
    for (; next; next = next_asking(s, replay, period)) TV_TRY(ask(scope, s, &groups, next, replay));
    return TV_OK;
}

tv_status tv_replay_table(tv_scope *scope, const tv_table *table, const tv_replay_rules *rules,
                          tv_replay *replay) {
    TV_SCOPE(scratch, scope->ctx);
    stage s = {scratch, rules};
    *replay = (tv_replay){0};
    TV_TRY(schedule(&s, table));
    for (size_t begin = 0, end = 0; begin < s.arrivals.count; begin = end) {
        uint64_t period = s.arrivals.items[begin].key;
        while (end < s.arrivals.count && s.arrivals.items[end].key == period) end++;
        TV_TRY(answer_period(scope, &s, period, replay));
        TV_TRY(hear_period(&s, begin, end));
        tv_progress(scope->ctx, "replaying", (double)end / (double)s.arrivals.count);
    }
    return TV_OK;
}
