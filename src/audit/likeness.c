/* Matches that need no clock: a trip's shape, or a home and a workplace. A match counts where one person is
 * far closer than all others. The control is the input's own trips or homes, each matched without its owner.
 */
#include "audit/attacks.h"
#include "base/parallel.h"
#include "base/rng.h"
#include "geo/point_index.h"

enum { MOST_PROBES = 1000, AHEAD = 8 };
static const double REACH = 600, GPS_ERROR = 10, STANDS_OUT = 2.5, TELLING_SHARE = 0.05;

typedef struct {
    const tv_sketch *sketch;
    size_t points;
    uint32_t owner; /* who is left out, or TV_NONE */
    bool matched;
} probe;

typedef struct {
    tv_context *ctx;
    const tv_sketches *known;
    tv_point_index starts;
    probe *probes;
} matching;

/* The sum of the squared distances, or at least `limit`. The far end tells most. */
static double mismatch(const probe *one, const tv_sketch *other, double limit) {
    double sum = 0;
    for (size_t i = one->points; i-- > 0 && sum < limit;)
        sum += tv_is_nowhere(other->at[i]) ? limit : tv_squared_distance(one->sketch->at[i], other->at[i]);
    return sum;
}

/* Among these neighbours: how far off the next person must be for the closest to stand out, or 0 if one is
 * nearer. */
static double clearance(const matching *work, const probe *one, const tv_neighbours *near) {
    double points = (double)one->points, best = REACH * REACH * points, second = best;
    uint32_t closest = TV_NONE;
    double hopeless = pow(GPS_ERROR * STANDS_OUT, 2) * points;
    for (size_t i = 0; i < near->count && second > hopeless; i++) {
        if (i + AHEAD < near->count)
            __builtin_prefetch(&work->known->items[near->items[i + AHEAD].index].end);
        const tv_sketch *other = &work->known->items[near->items[i].index];
        double sum = other->person == one->owner ? INFINITY : mismatch(one, other, second);
        if (sum >= second) continue;
        if (other->person != closest) second = fmax(sum, best);
        if (sum < best) best = sum, closest = other->person;
    }
    double needed = (sqrt(best / points) + GPS_ERROR) * STANDS_OUT;
    return needed < sqrt(second / points) ? needed : 0;
}

static tv_status match_probes(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const matching *work = data;
    TV_SCOPE(scope, work->ctx);
    tv_neighbours near = {0};
    for (probe *one = work->probes + begin; one < work->probes + end; one++) {
        /* The closest must start nearby; only a rival may start further off. */
        TV_TRY(tv_points_within(scope, &work->starts, one->sketch->at[0], REACH / STANDS_OUT, &near));
        double needed = clearance(work, one, &near);
        if (needed > REACH / STANDS_OUT) {
            TV_TRY(tv_points_within(scope, &work->starts, one->sketch->at[0], needed, &near));
            needed = clearance(work, one, &near);
        }
        one->matched = needed > 0;
    }
    return TV_OK;
}

static size_t points_of(const tv_sketch *sketch) {
    size_t count = 1;
    while (count < TV_SKETCH_POINTS && !tv_is_nowhere(sketch->at[count])) count++;
    return count;
}

static tv_status compare(tv_evidence *evidence, tv_finding_kind kind, const tv_sketches *known,
                         const tv_sketches *released) {
    TV_SCOPE(scope, evidence->scope->ctx);
    matching work = {scope->ctx, known};
    size_t drawn[MOST_PROBES];
    TV_ALLOC(scope, work.probes, 2 * (size_t)MOST_PROBES);
    size_t count = tv_draw_sample(released->count, MOST_PROBES, drawn);
    if (!count || !released->items || !known->items || !known->count) return TV_OK;
    for (size_t i = 0; i < count; i++)
        work.probes[i] = (probe){&released->items[drawn[i]], points_of(&released->items[drawn[i]]), TV_NONE};
    size_t controls = tv_draw_sample(known->count, MOST_PROBES, drawn);
    for (size_t i = 0; i < controls; i++) {
        const tv_sketch *own = &known->items[drawn[i]];
        work.probes[count + i] =
            (probe){own, TV_MIN(points_of(own), work.probes[i % count].points), own->person};
    }
    TV_TRY(tv_point_index_build(scope, known->items[0].at, sizeof(tv_sketch), known->count, &work.starts));
    TV_TRY(tv_parallel(scope->ctx, count + controls, 0, match_probes, &work));
    tv_share found = {.sampled = count < released->count}, control = {0};
    for (size_t i = 0; i < count + controls; i++)
        tv_share_count(i < count ? &found : &control, work.probes[i].matched);
    /* A whole shape is seldom matched by chance, so copies show even as a small part of a release. */
    bool telling = kind == TV_FOUND_SHAPES && tv_share_value(found) >= TELLING_SHARE;
    return tv_note_finding(evidence, tv_rare_finding(kind, found, telling ? found.hits : 0, control));
}

tv_status tv_attack_shapes(tv_evidence *evidence, const tv_dataset *release) {
    return compare(evidence, TV_FOUND_SHAPES, &evidence->input->trips, &release->trips);
}

static tv_status add_homes(tv_scope *scope, const tv_anchors *anchors, size_t count, tv_sketches *homes) {
    for (uint32_t i = 0; i < count; i++)
        if (!tv_is_nowhere(anchors[i].home))
            TV_PUSH(scope, *homes, (tv_sketch){{anchors[i].home, anchors[i].work, TV_NOWHERE}, .person = i});
    return TV_OK;
}

/* Looks at records in a random order, until it has more homes than will be tried. */
static tv_status sample_homes(tv_scope *scope, const tv_dataset *release, tv_sketches *homes) {
    tv_track *tracks;
    tv_anchors *anchors;
    TV_ALLOC(scope, tracks, release->people);
    TV_ALLOC(scope, anchors, release->people);
    tv_rng rng = tv_rng_new(0, 0);
    for (size_t i = 0; i < release->people; i++) {
        size_t other = tv_rng_below(&rng, i + 1);
        tracks[i] = tracks[other], tracks[other] = release->tracks[i];
    }
    for (size_t done = 0, count; done < release->people && homes->count <= MOST_PROBES; done += count) {
        count = TV_MIN(release->people - done, TV_MAX(done, MOST_PROBES + MOST_PROBES / 4));
        TV_TRY(tv_find_anchors(scope->ctx, tracks + done, count, release->zone, anchors));
        TV_TRY(add_homes(scope, anchors, count, homes));
    }
    return TV_OK;
}

tv_status tv_attack_homes(tv_evidence *evidence, const tv_dataset *release) {
    TV_SCOPE(scope, evidence->scope->ctx);
    tv_sketches known = {0}, released = {0};
    TV_TRY(add_homes(scope, evidence->input->anchors, evidence->input->people, &known));
    TV_TRY(sample_homes(scope, release, &released));
    return compare(evidence, TV_FOUND_HOMES, &known, &released);
}
