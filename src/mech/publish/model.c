#include "mech/publish/model.h"

#include "mech/publish/series.h"

enum { RAKING_ROUNDS = 5 };
static const double TINY = 1e-9;
static const double CLEAR_PEOPLE = 50; /* in deviations, for a clarity of one half */

/* Combines a measurement with a guess that is good to within `looseness` of itself. A measurement far above
 * the guess is believed. */
static double blend(double guess, double looseness, double measured, double deviation) {
    double variance = tv_square(looseness * fmax(guess, measured - 2 * deviation));
    return fmax(0, guess + (measured - guess) * variance / (variance + deviation * deviation));
}

static void fit_visits(tv_model *model, double *came) {
    const tv_clusters *clusters = model->clusters;
    const tv_noisy *noisy = &model->habits->visits;
    double total = 0, stays = 0, deviation = noisy->deviation;
    struct {
        double visits, weight, variance;
    } districts[TV_MOST_DISTRICTS] = {0};
    for (size_t c = 0; c < clusters->count; c++) {
        double visits = noisy->values[2 * c] + noisy->values[2 * c + 1];
        total += visits, stays += noisy->values[2 * c + 1];
        districts[clusters->district[c]].visits += visits;
        districts[clusters->district[c]].weight += clusters->weight[c];
        districts[clusters->district[c]].variance += 2 * deviation * deviation;
    }
    total = fmax(total, model->census.people);
    double usual = TV_CLAMP(stays / total, 0.01, 0.99);
    for (size_t c = 0; c < clusters->count; c++) {
        double arrived = noisy->values[2 * c], stayed = noisy->values[2 * c + 1];
        size_t d = clusters->district[c];
        double around =
            blend(total * districts[d].weight, 0.7, districts[d].visits, sqrt(districts[d].variance));
        model->visits[c] = TINY + blend(around * clusters->weight[c] / districts[d].weight, 0.3,
                                        arrived + stayed, M_SQRT2 * deviation);
        arrived = fmax(arrived, 0) + deviation * (1 - usual), stayed = fmax(stayed, 0) + deviation * usual;
        model->stay_odds[c] = stayed / arrived * (1 - usual) / usual;
        came[c] = model->visits[c] * arrived / (arrived + stayed);
    }
}

/* Two measurements sum to all timestamps at which anyone is present; this combines them. */
static double total_presence(const tv_habits *habits) {
    const tv_noisy *measurements[] = {&habits->visits, &habits->presence};
    double total = 0, precision = 0;
    for (size_t m = 0; m < TV_COUNT(measurements); m++) {
        const tv_noisy *noisy = measurements[m];
        double weight = 1 / ((double)noisy->count * tv_square(noisy->deviation));
        for (size_t i = 0; i < noisy->count; i++) total += weight * noisy->values[i];
        precision += weight;
    }
    return total / precision;
}

static tv_status fit_present(tv_context *ctx, tv_model *model) {
    const tv_noisy *noisy = &model->habits->presence;
    size_t timestamps = model->clusters->timestamp_count, districts = model->clusters->district_count;
    double people = model->census.people, *present = model->present;
    if (!tv_has_absences(&model->census)) {
        for (size_t t = 0; t < timestamps; t++) present[t] = people;
        return TV_OK;
    }
    for (size_t i = 0; i < noisy->count; i++) present[i / districts] += noisy->values[i];
    TV_TRY(tv_smooth(ctx, present, 1, timestamps, noisy->deviation * sqrt((double)districts)));
    double wanted = fmax(people, total_presence(model->habits));
    for (int round = 0; round < 4 * RAKING_ROUNDS; round++) {
        double missing = wanted;
        for (size_t t = 0; t < timestamps; t++) missing -= present[t];
        for (size_t t = 0; t < timestamps; t++)
            present[t] = TV_CLAMP(present[t] + missing / (double)timestamps, TINY, people);
    }
    return TV_OK;
}

/* Scales the presence in turn to each cluster's visits and to each timestamp's people. */
static void rake_presence(tv_model *model) {
    size_t timestamps = model->clusters->timestamp_count, count = model->clusters->count;
    for (int round = 0; round < RAKING_ROUNDS; round++) {
        double sums[TV_MOST_CLUSTERS] = {0};
        for (size_t t = 0; t < timestamps; t++)
            for (size_t c = 0; c < count; c++) sums[c] += model->presence[t][c];
        for (size_t t = 0; t < timestamps; t++) {
            double sum = 0;
            for (size_t c = 0; c < count; c++) sum += model->presence[t][c] *= model->visits[c] / sums[c];
            for (size_t c = 0; c < count; c++) model->presence[t][c] *= model->present[t] / sum;
        }
    }
}

/* A district follows the rhythm of the whole city, but for what stands out from the noise. */
static tv_status fit_presence(tv_scope *scratch, tv_model *model) {
    const tv_clusters *clusters = model->clusters;
    const tv_noisy *noisy = &model->habits->presence;
    size_t timestamps = clusters->timestamp_count, districts = clusters->district_count;
    double visits[TV_MOST_DISTRICTS] = {0}, total = 0, *excess;
    TV_ALLOC(scratch, excess, noisy->count);
    TV_TRY(fit_present(scratch->ctx, model));
    for (size_t c = 0; c < clusters->count; c++)
        visits[clusters->district[c]] += model->visits[c], total += model->visits[c];
    for (size_t d = 0; d < districts; d++)
        for (size_t t = 0; t < timestamps; t++)
            excess[d * timestamps + t] =
                noisy->values[t * districts + d] - model->present[t] * visits[d] / total;
    TV_TRY(tv_smooth(scratch->ctx, excess, districts, timestamps, noisy->deviation));
    for (size_t c = 0; c < clusters->count; c++) {
        size_t d = clusters->district[c];
        double surplus = 0;
        for (size_t t = 0; t < timestamps; t++) {
            double usual = model->present[t] * visits[d] / total;
            model->presence[t][c] =
                fmax(usual + excess[d * timestamps + t], usual / 1000) * model->visits[c] / visits[d];
            surplus += excess[d * timestamps + t];
        }
        /* Both measurements tell a district's visits. */
        double members = 0;
        for (size_t other = 0; other < clusters->count; other++) members += clusters->district[other] == d;
        double own = members * tv_square(model->habits->visits.deviation);
        double trust = own / (own + (double)timestamps * tv_square(noisy->deviation));
        model->visits[c] *= fmax(0.1, 1 + trust * surplus / visits[d]);
    }
    rake_presence(model);
    return TV_OK;
}

static bool is_possible(const tv_model *model, tv_mood mood, tv_action action) {
    if (mood == TV_UNSEEN) return action == TV_MOVE;
    if (mood == TV_GONE) return action == TV_MOVE || action == TV_RETURN;
    if (action == TV_VANISH) return tv_has_absences(&model->census);
    return action != TV_RETURN || mood != TV_AT_BASE;
}

/* Where a timestamp has little to say, a mood's actions are those of the whole day. */
static tv_status fit_actions(tv_context *ctx, tv_model *model) {
    const tv_noisy *noisy = &model->habits->actions;
    size_t timestamps = model->clusters->timestamp_count;
    TV_TRY(tv_smooth(ctx, noisy->values, (size_t)TV_MOODS * TV_ACTIONS, timestamps, noisy->deviation));
    for (tv_mood mood = 0; mood < TV_MOODS; mood++) {
        double pooled[TV_ACTIONS] = {0}, total = 0, noise = noisy->deviation * sqrt((double)timestamps);
        for (tv_action action = 0; action < TV_ACTIONS; action++) {
            if (!is_possible(model, mood, action)) continue;
            const double *series = noisy->values + (mood * TV_ACTIONS + action) * timestamps;
            for (size_t t = 0; t < timestamps; t++) {
                pooled[action] += series[t];
                model->actions[t][mood][action] = series[t] > noisy->deviation * 0.5 ? series[t] : 0;
            }
            total += pooled[action] = fmax(pooled[action] - noise / 2, noise / 20);
        }
        for (size_t t = 0; t < timestamps; t++)
            for (tv_action action = 0; action < TV_ACTIONS; action++)
                model->actions[t][mood][action] += noisy->deviation / 2 * pooled[action] / total;
    }
    return TV_OK;
}

typedef enum { BY_ORIGIN, BY_DESTINATION, BY_BAND, BY_LINK } grouping;

static inline size_t group_of(const tv_clusters *clusters, grouping by, size_t from, size_t to) {
    return by == BY_ORIGIN        ? from
           : by == BY_DESTINATION ? to
           : by == BY_BAND        ? clusters->band[from][to]
                           : clusters->district[from] * clusters->district_count + clusters->district[to];
}

enum { MOST_GROUPS = TV_MOST_DISTRICTS * TV_MOST_DISTRICTS };

static double sum_moves(const tv_model *model, grouping by, double sums[MOST_GROUPS]) {
    double total = TINY;
    memset(sums, 0, MOST_GROUPS * sizeof *sums);
    for (size_t from = 0; from < model->clusters->count; from++)
        for (size_t to = 0; to < model->clusters->count; to++) {
            sums[group_of(model->clusters, by, from, to)] += model->onward[from][to];
            total += model->onward[from][to];
        }
    return total;
}

static void rake_moves(tv_model *model, grouping by, const double *targets) {
    double sums[MOST_GROUPS];
    sum_moves(model, by, sums);
    for (size_t from = 0; from < model->clusters->count; from++)
        for (size_t to = 0; to < model->clusters->count; to++) {
            size_t group = group_of(model->clusters, by, from, to);
            if (sums[group] > 0) model->onward[from][to] *= targets[group] / sums[group];
        }
}

/* A gravity model, from how busy clusters are and how far people move, corrected by the links measured. */
static void fit_moves(tv_model *model, const double *came) {
    const tv_habits *habits = model->habits;
    size_t count = model->clusters->count;
    double bands[TV_BANDS], links[MOST_GROUPS], ones[TV_MOST_CLUSTERS], linked = 0;
    for (size_t b = 0; b < TV_BANDS; b++)
        bands[b] = fmax(habits->bands.values[b], habits->bands.deviation / 10);
    for (size_t from = 0; from < count; from++) {
        ones[from] = 1;
        for (size_t to = 0; to < count; to++)
            model->onward[from][to] = from == to ? 0 : came[from] * came[to];
    }
    for (int round = 0; round < RAKING_ROUNDS; round++) {
        rake_moves(model, BY_BAND, bands);
        rake_moves(model, BY_ORIGIN, came);
        rake_moves(model, BY_DESTINATION, came);
    }
    for (size_t i = 0; i < habits->links.count; i++) linked += habits->links.values[i];
    double scale = fmax(linked, habits->links.deviation) / sum_moves(model, BY_LINK, links);
    for (size_t i = 0; i < habits->links.count; i++)
        links[i] = fmax(blend(links[i] * scale, 0.7, habits->links.values[i], habits->links.deviation),
                        links[i] * scale / 1000);
    for (int round = 0; round < 2; round++) {
        rake_moves(model, BY_LINK, links);
        rake_moves(model, BY_BAND, bands);
    }
    rake_moves(model, BY_ORIGIN, ones);
}

tv_status tv_fit_model(const tv_study *study, const tv_clusters *clusters, const tv_habits *habits,
                       tv_model *model) {
    TV_SCOPE(scratch, study->scope->ctx);
    model->clusters = clusters, model->habits = habits, model->census = study->census;
    TV_ALLOC(study->scope, model->present, clusters->timestamp_count);
    TV_ALLOC(study->scope, model->presence, clusters->timestamp_count);
    TV_ALLOC(study->scope, model->actions, clusters->timestamp_count);
    double strength = tv_square(study->census.people / (CLEAR_PEOPLE * habits->kinds.deviation));
    model->clarity = strength / (1 + strength);
    double came[TV_MOST_CLUSTERS];
    fit_visits(model, came);
    TV_TRY(fit_presence(scratch, model));
    TV_TRY(fit_actions(scratch->ctx, model));
    fit_moves(model, came);
    return TV_OK;
}
