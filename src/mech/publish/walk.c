/* Draws days from the model. All walkers take each step together, and the odds of the step are first tuned
 * so that the crowd does what was measured, and ends up where people were. */
#include "base/rng.h"
#include "mech/publish/model.h"

enum { TUNING_ROUNDS = 6, TUNED_WALKERS = 2048 };

typedef struct {
    const tv_model *model;
    size_t timestamp, cluster_count;
    double share[TV_MOODS][TV_ACTIONS]; /* wanted; sums to 1 in each mood */
    double urge[TV_MOODS][TV_ACTIONS];
    double pull[TV_ABSENT + 1];     /* of each destination */
    double reach[TV_ABSENT + 1];    /* the pull of all that a move from here leads to */
    double entry[TV_MOST_CLUSTERS]; /* where people appear */
} step;

static const double *onward_from(const step *s, size_t cluster) {
    return cluster == TV_ABSENT ? s->entry : s->model->onward[cluster];
}

/* Origins are the clusters, and then absence. */
static size_t origin_at(const step *s, size_t i) {
    return i < s->cluster_count ? i : TV_ABSENT;
}

TV_VECTORISED static void update_reach(step *s) {
    for (size_t i = 0; i <= s->cluster_count; i++) {
        const double *onward = onward_from(s, origin_at(s, i));
        double reach = 0;
#pragma omp simd reduction(+ : reach)
        for (size_t to = 0; to < s->cluster_count; to++) reach += onward[to] * s->pull[to];
        s->reach[origin_at(s, i)] = reach;
    }
}

static inline void chances_of(const step *s, tv_walker walker, double chance[TV_ACTIONS]) {
    const double *urge = s->urge[walker.mood];
    double stay_odds = walker.cluster == TV_ABSENT ? 0 : s->model->stay_odds[walker.cluster];
    chance[TV_VANISH] = urge[TV_VANISH];
    chance[TV_STAY] = urge[TV_STAY] * stay_odds * s->pull[walker.cluster];
    chance[TV_RETURN] = walker.base == walker.cluster ? 0 : urge[TV_RETURN] * s->pull[walker.base];
    chance[TV_MOVE] = urge[TV_MOVE] * s->reach[walker.cluster];
    double scale = 1 / (chance[TV_VANISH] + chance[TV_STAY] + chance[TV_RETURN] + chance[TV_MOVE] + 1e-300);
    for (int action = 0; action < TV_ACTIONS; action++) chance[action] *= scale;
}

/* As many appear as it takes to bring those present up to the model's number. */
static void set_shares(step *s, const tv_walker *walkers, size_t count) {
    const tv_model *model = s->model;
    double people[TV_MOODS] = {0}, wanted[TV_MOODS] = {0}, missing = model->present[s->timestamp];
    for (size_t i = 0; i < count; i++) people[walkers[i].mood] += model->census.people / (double)count;
    for (tv_mood mood = 0; mood < TV_MOODS; mood++) {
        const double *actions = model->actions[s->timestamp][mood];
        for (int action = 0; action < TV_ACTIONS; action++) wanted[mood] += actions[action];
        for (int action = 0; action < TV_ACTIONS; action++)
            s->share[mood][action] = actions[action] / wanted[mood];
        if (mood > TV_GONE) missing -= people[mood] * (1 - s->share[mood][TV_VANISH]);
    }
    double fresh = fmax(0, missing) * wanted[TV_UNSEEN] / (wanted[TV_UNSEEN] + wanted[TV_GONE]);
    fresh = fmin(fmax(fresh, missing - people[TV_GONE]), people[TV_UNSEEN]);
    double appearing[] = {[TV_UNSEEN] = fresh, [TV_GONE] = missing - fresh};
    for (tv_mood mood = TV_UNSEEN; mood <= TV_GONE; mood++) {
        double part = people[mood] > 0 ? TV_CLAMP(appearing[mood] / people[mood], 0, 1) : 0;
        if (!tv_has_absences(&model->census)) part = 1;
        for (int action = 0; action < TV_ACTIONS; action++) s->share[mood][action] *= part;
        s->share[mood][TV_VANISH] = 1 - part;
    }
}

TV_VECTORISED static void tune(step *s, const tv_walker *walkers, size_t count, bool pull_too) {
    double done[TV_MOODS][TV_ACTIONS] = {0}, arriving[TV_ABSENT + 1] = {0}, leaving[TV_ABSENT + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        double chance[TV_ACTIONS];
        chances_of(s, walkers[i], chance);
        for (int action = 0; action < TV_ACTIONS; action++) done[walkers[i].mood][action] += chance[action];
        arriving[walkers[i].cluster] += chance[TV_STAY];
        arriving[walkers[i].base] += chance[TV_RETURN];
        leaving[walkers[i].cluster] += chance[TV_MOVE];
    }
    double present = 0;
    for (tv_mood mood = 0; mood < TV_MOODS; mood++) {
        double total = 0;
        for (int action = 0; action < TV_ACTIONS; action++) total += done[mood][action];
        for (int action = 0; action < TV_ACTIONS; action++)
            s->urge[mood][action] *= (s->share[mood][action] * total + 0.01) / (done[mood][action] + 0.01);
        present += total - done[mood][TV_VANISH];
    }
    if (!pull_too) return;
    for (size_t i = 0; i <= s->cluster_count; i++) {
        size_t from = origin_at(s, i);
        if (!(leaving[from] > 0)) continue;
        const double *onward = onward_from(s, from), scale = leaving[from] / s->reach[from];
        for (size_t to = 0; to < s->cluster_count; to++) arriving[to] += scale * onward[to] * s->pull[to];
    }
    for (size_t to = 0; to < s->cluster_count; to++)
        s->pull[to] *= pow((s->entry[to] * present + 1) / (arriving[to] + 1), 0.7);
    update_reach(s);
}

static void prepare(step *s, const tv_walker *walkers, size_t count) {
    for (size_t c = 0; c < s->cluster_count; c++) {
        s->entry[c] = s->model->presence[s->timestamp][c] / s->model->present[s->timestamp];
        s->pull[c] = 1;
    }
    set_shares(s, walkers, count);
    memcpy(s->urge, s->share, sizeof s->urge);
    update_reach(s);
    for (int round = 0; round <= TUNING_ROUNDS; round++) tune(s, walkers, count, round < TUNING_ROUNDS);
}

/* `sums` holds, for each origin, the running sums of its destinations' odds. */
TV_VECTORISED static uint8_t draw_next(const step *s, tv_walker walker, const float *sums, tv_rng *rng) {
    double chance[TV_ACTIONS], left = tv_rng_uniform(rng);
    chances_of(s, walker, chance);
    if ((left -= chance[TV_VANISH]) < 0) return TV_ABSENT;
    if ((left -= chance[TV_RETURN]) < 0) return walker.base;
    if (left >= chance[TV_MOVE]) return walker.cluster;
    sums += TV_MIN(walker.cluster, s->cluster_count) * s->cluster_count;
    float mark = (float)tv_rng_uniform(rng) * sums[s->cluster_count - 1];
    uint32_t passed = 0;
    for (size_t to = 0; to + 1 < s->cluster_count; to++) passed += sums[to] <= mark;
    return (uint8_t)passed;
}

static void sum_destinations(const step *s, float *sums) {
    for (size_t i = 0; i <= s->cluster_count; i++) {
        const double *onward = onward_from(s, origin_at(s, i));
        double sum = 0;
        for (size_t to = 0; to < s->cluster_count; to++) *sums++ = (float)(sum += onward[to] * s->pull[to]);
    }
}

tv_status tv_draw_days(tv_scope *scope, const tv_model *model, size_t count, tv_routes *days) {
    TV_SCOPE(scratch, scope->ctx);
    size_t timestamps = model->clusters->timestamp_count;
    step s = {model, .cluster_count = model->clusters->count};
    tv_walker *walkers;
    float *sums;
    TV_ALLOC(scope, days->clusters, count * timestamps);
    TV_ALLOC(scratch, walkers, count);
    TV_ALLOC(scratch, sums, (s.cluster_count + 1) * s.cluster_count);
    for (size_t i = 0; i < count; i++) walkers[i] = TV_NEW_WALKER;
    tv_rng rng = tv_rng_new(0, 0);
    for (; s.timestamp < timestamps; s.timestamp++) {
        prepare(&s, walkers, TV_MIN(count, (size_t)TUNED_WALKERS));
        sum_destinations(&s, sums);
        for (size_t i = 0; i < count; i++) {
            uint8_t next = draw_next(&s, walkers[i], sums, &rng);
            days->clusters[i * timestamps + s.timestamp] = next;
            tv_walk_to(&walkers[i], next);
        }
    }
    days->count = 0;
    for (size_t i = 0; i < count; i++)
        if (walkers[i].mood != TV_UNSEEN)
            memmove(days->clusters + days->count++ * timestamps, days->clusters + i * timestamps, timestamps);
    if (!days->count) memset(days->clusters, 0, timestamps), days->count = 1;
    return TV_OK;
}
