#include "audit/members.h"

#include "geo/polyline.h"

enum { MOST_TRAFFIC = 100000, SAMPLES = 16, MOST_LINE_POINTS = 128 };
static const double SAME_STREET = 30, SURROUNDINGS = 125; /* metres */

const char *const tv_trait_names[TV_TRAIT_COUNT] = {
    [TV_TRAIT_BUSY] = "traffic around it",
    [TV_TRAIT_ORDER] = "members before it",
    [TV_TRAIT_SIZE] = "size",
    [TV_TRAIT_APART] = "distance from the others",
    [TV_TRAIT_OFF_CENTRE] = "distance from the middle of the set",
    [TV_TRAIT_NEAREST] = "distance from the nearest other member",
    [TV_TRAIT_SHARED] = "path in common with the others",
    [TV_TRAIT_POINTS] = "points",
    [TV_TRAIT_LENGTH] = "length",
    [TV_TRAIT_DETOUR] = "detour",
    [TV_TRAIT_START] = "delay at the start",
    [TV_TRAIT_DURATION] = "duration",
    [TV_TRAIT_SPEED] = "speed",
    [TV_TRAIT_UNEVEN] = "unevenness in its clock",
};

tv_status tv_sample_traffic(tv_scope *scope, const tv_dataset *input, tv_traffic *traffic) {
    const tv_table *table = &input->table;
    size_t stride = table->point_count / MOST_TRAFFIC + 1, count = (table->point_count - 1) / stride + 1;
    TV_ALLOC(scope, traffic->owners, count);
    for (size_t i = 0, person = 0; i < count; i++) {
        while (table->person_start[person + 1] <= i * stride) person++;
        traffic->owners[i] = (uint32_t)person;
    }
    return tv_point_index_build(scope, table->position, stride * sizeof *table->position, count,
                                &traffic->index);
}

typedef struct {
    tv_xy points[MOST_LINE_POINTS], samples[SAMPLES];
    tv_line line;
} outline;

static void draw_outline(const tv_plane *plane, tv_track track, outline *shape) {
    size_t count = TV_MIN(track.count, (size_t)MOST_LINE_POINTS);
    for (size_t i = 0; i < count; i++)
        shape->points[i] =
            tv_project(plane, track.position[count > 1 ? i * (track.count - 1) / (count - 1) : 0]);
    shape->line = (tv_line){shape->points, count};
    tv_line_resample(shape->line, SAMPLES, shape->samples);
}

static void measure_alone(tv_track track, const outline *shape, double *trait) {
    double duration = (double)(track.time[track.count - 1] - track.time[0]);
    trait[TV_TRAIT_POINTS] = (double)track.count;
    trait[TV_TRAIT_LENGTH] = tv_line_length(shape->line);
    trait[TV_TRAIT_DETOUR] =
        trait[TV_TRAIT_LENGTH] / (tv_xy_distance(shape->samples[0], shape->samples[SAMPLES - 1]) + 1);
    trait[TV_TRAIT_START] = (double)track.time[0];
    trait[TV_TRAIT_DURATION] = duration;
    trait[TV_TRAIT_SPEED] = trait[TV_TRAIT_LENGTH] / (duration + 1);
    for (size_t i = 1; i < track.count; i++)
        trait[TV_TRAIT_UNEVEN] +=
            fabs((double)(track.time[i] - track.time[i - 1]) / duration - 1 / (double)(track.count - 1));
}

static void measure_among(const outline *shapes, size_t count, size_t member, double *trait) {
    const outline *own = &shapes[member];
    size_t samples = own->line.count > 1 ? SAMPLES : 1;
    tv_xy middle[SAMPLES] = {0};
    trait[TV_TRAIT_NEAREST] = INFINITY;
    for (const outline *other = shapes; other < shapes + count; other++) {
        double apart = 0;
        for (size_t s = 0; s < samples; s++) {
            middle[s].x += other->samples[s].x / (double)count,
                middle[s].y += other->samples[s].y / (double)count;
            double gap = other == own ? 0 : tv_line_distance(other->line, own->samples[s]);
            apart += gap;
            trait[TV_TRAIT_SHARED] += gap < SAME_STREET;
        }
        trait[TV_TRAIT_APART] += apart;
        if (other != own) trait[TV_TRAIT_NEAREST] = fmin(trait[TV_TRAIT_NEAREST], apart);
    }
    for (size_t s = 0; s < samples; s++)
        trait[TV_TRAIT_OFF_CENTRE] += tv_xy_distance(middle[s], own->samples[s]);
}

tv_status tv_measure_members(tv_context *ctx, const tv_set_promise *promise, const tv_traffic *traffic,
                             tv_answer answer, tv_traits *members) {
    TV_SCOPE(scope, ctx);
    const tv_table *sets = promise->sets;
    size_t first = sets->person_trips[answer.set], count = sets->person_trips[answer.set + 1] - first;
    tv_plane plane = tv_plane_at(sets->position[sets->trip_start[first]]);
    tv_neighbours near = {0};
    outline *shapes;
    TV_ALLOC(scope, shapes, count);
    for (size_t m = 0; m < count; m++) draw_outline(&plane, tv_table_trip(sets, first + m), &shapes[m]);
    for (size_t m = 0; m < count; m++) {
        tv_track track = tv_table_trip(sets, first + m);
        double *trait = members[m].of;
        measure_alone(track, &shapes[m], trait);
        measure_among(shapes, count, m, trait);
        for (const char *c = sets->trip_id[first + m].bytes;
             c < sets->trip_id[first + m].bytes + sets->trip_id[first + m].size; c++)
            trait[TV_TRAIT_ORDER] = 256 * trait[TV_TRAIT_ORDER] + (unsigned char)*c;
        trait[TV_TRAIT_SIZE] = promise->sizes ? promise->sizes[first + m] : 0;
        double reach = promise->sizes ? promise->sizes[first] / 2 : SURROUNDINGS;
        TV_TRY(tv_points_within(scope, &traffic->index, track.position[track.count / 2], reach, &near));
        for (size_t i = 0; i < near.count; i++)
            trait[TV_TRAIT_BUSY] += traffic->owners[near.items[i].index] != answer.person;
    }
    return TV_OK;
}
