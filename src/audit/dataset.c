#include "audit/dataset.h"

#include "base/parallel.h"

typedef struct {
    tv_scope *scope;
    const tv_zone *zone;
    tv_dataset *dataset;
} study;

static tv_status study_people(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const study *work = data;
    tv_dataset *dataset = work->dataset;
    for (size_t person = begin; person < end; person++)
        TV_TRY(tv_table_timeline(work->scope, &dataset->table, person, &dataset->tracks[person]));
    return tv_find_anchors(work->scope->ctx, dataset->tracks + begin, end - begin, work->zone,
                           dataset->anchors + begin);
}

tv_status tv_dataset_of(tv_scope *scope, const tv_table *table, const tv_zone *zone, tv_dataset *dataset) {
    *dataset = (tv_dataset){*table, table->person_count};
    TV_ALLOC(scope, dataset->tracks, dataset->people);
    TV_ALLOC(scope, dataset->anchors, dataset->people);
    TV_TRY(tv_parallel(scope->ctx, dataset->people, 0, study_people, &(study){scope, zone, dataset}));
    return tv_sketch_trips(scope, dataset);
}
