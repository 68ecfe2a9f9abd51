#include "mech/partners/timetable.h"

#include "base/parallel.h"

typedef struct {
    tv_scope *scope;
    const tv_table *table;
    const tv_replay_rules *rules;
    tv_timetable *made;
    size_t *first_asking; /* for each person, and then the end */
    size_t *wait;         /* for each person, the arrivals before their first question */
} planning;

/* Everyone asks at least once. Leaves counts where the sums of `first_turn` and `first_asking` will stand. */
static tv_status count_for(const planning *work, size_t who, tv_text *label) {
    tv_player *player = &work->made->players[who];
    label->size = 0;
    tv_text_put(label, "the replay of a person: ");
    tv_text_append(label, work->table->person_id[who].bytes, work->table->person_id[who].size);
    TV_TRY(tv_text_status(label));
    tv_entropy_keyed(&player->entropy, work->rules->key, label->bytes, label->size);
    TV_TRY(tv_table_timeline(work->scope, work->table, who, &player->ahead));
    size_t arrivals = tv_count_periods(player->ahead, work->rules->update_every),
           one_in = (size_t)work->rules->ask_one_in;
    work->wait[who] = tv_entropy_below(&player->entropy, TV_MIN(one_in, arrivals));
    work->made->first_turn[who + 1] = arrivals;
    work->first_asking[who + 1] = (arrivals - work->wait[who] + one_in - 1) / one_in;
    return TV_OK;
}

static tv_status count(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const planning *work = data;
    TV_SCOPE(scratch, work->scope->ctx);
    tv_text label = tv_text_new(scratch);
    for (size_t who = begin; who < end; who++) TV_TRY(count_for(work, who, &label));
    return TV_OK;
}

/* Every period with a fix is as likely to hold a question, however often the device reports. */
static void list_for(const planning *work, uint32_t who) {
    tv_timetable *made = work->made;
    tv_player *player = &made->players[who];
    tv_track track = player->ahead;
    size_t arrival = made->first_turn[who], asking = work->first_asking[who], wait = work->wait[who];
    for (size_t begin = 0, end; begin < track.count; begin = end) {
        end = tv_period_end(track, begin, work->rules->update_every);
        made->arrivals[arrival++] =
            (tv_pair){tv_key_of_integer(tv_period_of(work->rules, track.time[begin])), who};
        if (wait--) continue;
        wait = (size_t)work->rules->ask_one_in - 1;
        size_t fix = begin + tv_entropy_below(&player->entropy, end - begin);
        made->asking_order[asking] = (tv_pair){tv_entropy_word(&player->entropy), asking};
        made->askings[asking++] = (tv_asking){track.time[fix], track.position[fix], who};
    }
}

static tv_status list(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    for (size_t who = begin; who < end; who++) list_for(data, (uint32_t)who);
    return TV_OK;
}

static tv_status order_askings(tv_context *ctx, tv_timetable *made) {
    tv_pair *order = made->asking_order;
    TV_TRY(tv_sort_pairs(ctx, order, made->asking_count));
    for (size_t i = 0; i < made->asking_count; i++)
        order[i].key = tv_key_of_integer(made->askings[order[i].value].time);
    return tv_sort_pairs(ctx, order, made->asking_count);
}

static tv_status order_arrivals(tv_context *ctx, tv_timetable *made) {
    TV_SCOPE(scratch, ctx);
    size_t *filled;
    TV_ALLOC(scratch, filled, made->player_count);
    TV_TRY(tv_sort_pairs(ctx, made->arrivals, made->arrival_count));
    for (size_t turn = 0; turn < made->arrival_count; turn++) {
        size_t who = made->arrivals[turn].value;
        made->turns[made->first_turn[who] + filled[who]++] = turn;
    }
    return TV_OK;
}

static tv_status order_both(void *data, size_t which, size_t end, int worker) {
    (void)end, (void)worker;
    const planning *work = data;
    return (which ? order_askings : order_arrivals)(work->scope->ctx, work->made);
}

tv_status tv_timetable_of(tv_scope *scope, const tv_table *table, const tv_replay_rules *rules,
                          tv_timetable *timetable) {
    TV_SCOPE(scratch, scope->ctx);
    size_t people = table->person_count;
    planning work = {scope, table, rules, timetable};
    *timetable = (tv_timetable){people};
    TV_ALLOC(scope, timetable->players, people);
    TV_ALLOC(scope, timetable->first_turn, people + 1);
    TV_ALLOC(scratch, work.first_asking, people + 1);
    TV_ALLOC(scratch, work.wait, people);
    TV_TRY(tv_parallel(scope->ctx, people, 0, count, &work));
    for (size_t who = 0; who < people; who++) {
        timetable->first_turn[who + 1] += timetable->first_turn[who];
        work.first_asking[who + 1] += work.first_asking[who];
    }
    timetable->arrival_count = timetable->first_turn[people];
    timetable->asking_count = work.first_asking[people];
    TV_ALLOC(scope, timetable->arrivals, timetable->arrival_count);
    TV_ALLOC(scope, timetable->turns, timetable->arrival_count);
    TV_ALLOC(scope, timetable->askings, timetable->asking_count);
    TV_ALLOC(scope, timetable->asking_order, timetable->asking_count);
    TV_TRY(tv_parallel(scope->ctx, people, 0, list, &work));
    return tv_parallel(scope->ctx, 2, 1, order_both, &work);
}
