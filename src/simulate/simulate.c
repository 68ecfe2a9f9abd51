#include "simulate/simulate.h"

#include <stdio.h>

#include "base/calendar.h"
#include "base/parallel.h"
#include "simulate/people.h"

static const tv_date FIRST_MONDAY = {2025, 3, 3};
enum { SOLAR_SECONDS_PER_DEGREE = 240 };

typedef struct {
    tv_world world;
    size_t people;
    tv_span *ids;
    size_t *start; /* first point of each person, then their number */
    uint32_t *user;
    int64_t *time;
    tv_position *position, *home, *work;
} population;

static tv_status count_points(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    population *all = data;
    for (size_t p = begin; p < end; p++) all->start[p + 1] = tv_live(&all->world, p, NULL, NULL);
    return TV_OK;
}

static tv_status fill_points(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    population *all = data;
    for (size_t p = begin; p < end; p++) {
        tv_live(&all->world, p, all->time + all->start[p], all->position + all->start[p]);
        for (size_t i = all->start[p]; i < all->start[p + 1]; i++) all->user[i] = (uint32_t)p;
        tv_resident resident = tv_resident_of(&all->world, p);
        all->home[p] = tv_unproject(&all->world.plane, resident.home.at);
        all->work[p] = tv_unproject(&all->world.plane, resident.work.at);
    }
    return TV_OK;
}

static tv_status name_people(tv_scope *scope, population *all) {
    int digits = snprintf(NULL, 0, "%zu", all->people);
    size_t size = (size_t)digits + 1;
    tv_text names = tv_text_new(scope);
    for (size_t p = 0; p < all->people; p++) tv_text_printf(&names, "p%0*zu", digits, p + 1);
    TV_TRY(tv_text_status(&names));
    TV_ALLOC(scope, all->ids, all->people);
    for (size_t p = 0; p < all->people; p++) all->ids[p] = (tv_span){names.bytes + p * size, size};
    return TV_OK;
}

/* Lives are lived twice, first to count, so that the points need no second copy. */
static tv_status list_points_and_homes(tv_scope *scope, population *all, tv_simulated *simulated) {
    TV_ALLOC(scope, all->start, all->people + 1);
    TV_TRY(tv_parallel(scope->ctx, all->people, 0, count_points, all));
    uint32_t *everyone;
    TV_ALLOC(scope, everyone, all->people);
    for (size_t p = 0; p < all->people; p++) {
        all->start[p + 1] += all->start[p];
        everyone[p] = (uint32_t)p;
    }
    size_t rows = all->start[all->people];
    TV_ALLOC(scope, all->user, rows);
    TV_ALLOC(scope, all->time, rows);
    TV_ALLOC(scope, all->position, rows);
    TV_ALLOC(scope, all->home, all->people);
    TV_ALLOC(scope, all->work, all->people);
    simulated->points =
        TV_SHEET(rows, {"user", TV_COLUMN_LABEL, all->user, all->ids}, {"time", TV_COLUMN_TIME, all->time},
                 {"", TV_COLUMN_POSITION, all->position});
    simulated->homes =
        TV_SHEET(all->people, {"user", TV_COLUMN_LABEL, everyone, all->ids},
                 {"home_", TV_COLUMN_POSITION, all->home}, {"work_", TV_COLUMN_POSITION, all->work});
    return tv_parallel(scope->ctx, all->people, 0, fill_points, all);
}

static tv_status list_friends(tv_scope *scope, const population *all, tv_sheet *sheet) {
    uint32_t *first, *second;
    TV_ALLOC(scope, first, all->people * TV_CIRCLE / 2);
    TV_ALLOC(scope, second, all->people * TV_CIRCLE / 2);
    size_t rows = 0;
    for (uint32_t a = 0; a < all->people; a++)
        for (uint32_t b = a + 1; b < all->people && b % TV_CIRCLE; b++) {
            first[rows] = a;
            second[rows++] = b;
        }
    *sheet = TV_SHEET(rows, {"user_a", TV_COLUMN_LABEL, first, all->ids},
                      {"user_b", TV_COLUMN_LABEL, second, all->ids});
    return TV_OK;
}

static tv_status list_places(tv_scope *scope, const tv_world *world, tv_sheet *sheet) {
    struct {
        int64_t id[TV_CITY_PLACES];
        uint32_t row[TV_CITY_PLACES];
        tv_span name[TV_CITY_PLACES], category[TV_CITY_PLACES];
        tv_position position[TV_CITY_PLACES];
    } * list;
    TV_ALLOC(scope, list, 1);
    for (uint32_t p = 0; p < TV_CITY_PLACES; p++) {
        const tv_city_place *place = &world->city->places[p];
        const char *name = tv_format(scope, "%s %u", place->category->title, p + 1);
        if (!name) return TV_FAILED;
        list->id[p] = p + 1;
        list->row[p] = p;
        list->name[p] = tv_span_of(name);
        list->category[p] = tv_span_of(place->category->name);
        list->position[p] = tv_unproject(&world->plane, place->address.at);
    }
    *sheet = TV_SHEET(
        TV_CITY_PLACES, {"id", TV_COLUMN_INTEGER, list->id}, {"name", TV_COLUMN_LABEL, list->row, list->name},
        {"category", TV_COLUMN_LABEL, list->row, list->category}, {"", TV_COLUMN_POSITION, list->position});
    return TV_OK;
}

tv_status tv_simulate(tv_scope *scope, const tv_simulation *settings, tv_simulated *simulated) {
    tv_city *city;
    TV_TRY(tv_city_build(scope, settings->seed, &city));
    int64_t ahead = llround(tv_degrees(settings->centre.lon) * SOLAR_SECONDS_PER_DEGREE) * TV_SECOND;
    population all = {{city, tv_plane_at(settings->centre), settings->seed,
                       tv_day_of_date(FIRST_MONDAY) * TV_DAY - ahead, settings->days},
                      settings->people};
    TV_TRY(name_people(scope, &all));
    TV_TRY(list_points_and_homes(scope, &all, simulated));
    TV_TRY(list_friends(scope, &all, &simulated->friends));
    TV_TRY(list_places(scope, &all.world, &simulated->places));
    tv_text zones = tv_text_new(scope);
    tv_city_write_zones(&all.world.plane, &zones);
    simulated->zones = (tv_span){zones.bytes, zones.size};
    return tv_text_status(&zones);
}
