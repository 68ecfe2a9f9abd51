#include "audit/dataset.h"

#include "base/parallel.h"

typedef struct {
    tv_scope *scope;
    tv_dataset *dataset;
} study;

static tv_status find_tracks(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const study *work = data;
    for (size_t person = begin; person < end; person++)
        TV_TRY(tv_table_timeline(work->scope, &work->dataset->table, person, &work->dataset->tracks[person]));
    return TV_OK;
}

tv_status tv_dataset_of(tv_scope *scope, const tv_table *table, const tv_zone *zone, tv_dataset *dataset) {
    *dataset = (tv_dataset){*table, zone, table->person_count};
    TV_ALLOC(scope, dataset->tracks, dataset->people);
    TV_TRY(tv_parallel(scope->ctx, dataset->people, 0, find_tracks, &(study){scope, dataset}));
    return tv_sketch_trips(scope, dataset);
}

tv_status tv_anchor_everyone(tv_scope *scope, tv_dataset *dataset) {
    TV_ALLOC(scope, dataset->anchors, dataset->people);
    return tv_find_anchors(scope->ctx, dataset->tracks, dataset->people, dataset->zone, dataset->anchors);
}
