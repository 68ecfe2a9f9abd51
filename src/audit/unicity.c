#include "audit/unicity.h"

enum { TRIALS = 2500 };

typedef struct {
    uint32_t places[TV_MOST_KNOWN];
    size_t count;
} trial;

static tv_status draw_trial(const tv_dataset *dataset, tv_rng *rng, tv_grid *grid, tv_interner *watched,
                            trial *drawn) {
    tv_track track = dataset->tracks[tv_rng_below(rng, dataset->people)];
    size_t fixes[TV_MOST_KNOWN];
    while (drawn->count < TV_MIN(track.count, (size_t)TV_MOST_KNOWN)) {
        size_t fix = fixes[drawn->count] = tv_rng_below(rng, track.count), first = 0;
        while (fixes[first] != fix) first++;
        if (first < drawn->count) continue;
        uint64_t key = tv_grid_key(grid, track.time[fix], track.position[fix]);
        TV_TRY(tv_intern(watched, &key, sizeof key, &drawn->places[drawn->count++]));
    }
    return TV_OK;
}

tv_status tv_measure_unicity(tv_context *ctx, const tv_dataset *dataset, tv_resolution resolution,
                             tv_share singled_out[TV_MOST_KNOWN]) {
    TV_SCOPE(scope, ctx);
    tv_interner watched = tv_interner_new(scope);
    tv_grid grid = tv_grid_new(resolution);
    tv_rng rng = tv_rng_new(0, 0);
    trial *trials;
    TV_ALLOC(scope, trials, TRIALS);
    for (size_t t = 0; t < TRIALS; t++) TV_TRY(draw_trial(dataset, &rng, &grid, &watched, &trials[t]));
    tv_visits visits;
    TV_TRY(tv_index_visits(scope, dataset, resolution, &watched, &visits));
    for (size_t known = 1; known <= TV_MOST_KNOWN; known++) {
        tv_share *share = &singled_out[known - 1];
        *share = (tv_share){.sampled = true};
        for (size_t t = 0; t < TRIALS; t++) {
            tv_visitor_query query = {trials[t].places, TV_MIN(known, trials[t].count)};
            tv_share_count(share, tv_count_visitors(&visits, &query, 2) == 1);
        }
    }
    return TV_OK;
}
