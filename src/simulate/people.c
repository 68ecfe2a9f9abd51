#include "simulate/people.h"

#include "base/calendar.h"

/* Times here are seconds since the first midnight. */
enum { MINUTE = 60, HOUR = 3600, DAY = 24 * HOUR };
enum { WALKING_INTERVAL = 60, DRIVING_INTERVAL = 40, LEAST_STILL_INTERVAL = 25 * MINUTE };
static const double WALKING_SPEED = 1.4, PARKING_SPEED = 4;
static const double MOVING_ERROR = 6, INDOOR_ERROR = 10, POOR_FIX_CHANCE = 0.01; /* metres each way */

typedef enum { HABITS = 1, DAYS, GPS, CIRCLE, MEETINGS } stream;

static tv_rng rng_for(const tv_world *world, stream kind, uint64_t number) {
    return tv_rng_new(world->seed, (uint64_t)kind << 56 | number);
}

static double between(tv_rng *rng, double low, double high) {
    return low + (high - low) * tv_rng_uniform(rng);
}

static bool chance(tv_rng *rng, double probability) {
    return tv_rng_uniform(rng) < probability;
}

tv_resident tv_resident_of(const tv_world *world, size_t person) {
    const tv_city *city = world->city;
    tv_rng rng = rng_for(world, HABITS, person);
    tv_resident resident = {.home = tv_city_draw_home(city, &rng)};
    tv_xy home = resident.home.at;
    resident.work = tv_city_draw_place(city, &rng, TV_FOR_WORK, home, chance(&rng, 0.25) ? 8 : 1);
    /* Nearer than this, a track could not tell work from home. */
    while (tv_xy_distance(resident.work.at, home) < 400)
        resident.work = tv_city_draw_place(city, &rng, TV_FOR_WORK, home, 1);
    for (int i = 0; i < 2; i++) {
        resident.shops[i] = tv_city_draw_place(city, &rng, TV_FOR_ERRANDS, home, i ? 4 : 16);
        resident.haunts[i] = tv_city_draw_place(city, &rng, TV_FOR_LEISURE, home, i ? 1 : 6);
    }
    double usual_hour = chance(&rng, 0.12) ? 10.5 : 7.9;
    resident.leaves_hour = fmax(5.5, usual_hour + 0.7 * tv_rng_normal(&rng));
    resident.works_hours = usual_hour > 10 ? between(&rng, 5, 7) : between(&rng, 7.8, 9.3);
    resident.walks_metres = between(&rng, 500, 2200);
    return resident;
}

/* ---- A phone that is carried about ---- */

typedef struct {
    const tv_world *world;
    tv_resident resident;
    tv_rng rng, gps; /* apart, so that counting fixes need not draw their errors */
    tv_address here;
    double now, next_fix;
    int64_t last_second;
    int64_t *time;
    tv_position *position;
    size_t count;
} life;

static void record(life *self, double when, tv_xy at, double error) {
    int64_t second = (int64_t)when;
    if (second <= self->last_second || second >= (int64_t)self->world->days * DAY) return;
    self->last_second = second;
    if (self->time) {
        if (chance(&self->gps, POOR_FIX_CHANCE)) error *= 3;
        at.x += error * tv_rng_normal(&self->gps);
        at.y += error * tv_rng_normal(&self->gps);
        self->time[self->count] = self->world->first_midnight + second * TV_SECOND;
        self->position[self->count] = tv_unproject(&self->world->plane, at);
    }
    self->count++;
}

static void stay_until(life *self, double end) {
    while (self->next_fix < end) {
        record(self, self->next_fix, self->here.at, INDOOR_ERROR);
        self->next_fix += LEAST_STILL_INTERVAL * between(&self->rng, 1, 2.5);
    }
    self->now = fmax(self->now, end);
}

static void move(life *self, tv_xy to, double seconds, double interval) {
    tv_xy from = self->here.at;
    while (self->next_fix < self->now + seconds) {
        double part = (self->next_fix - self->now) / seconds;
        record(self, self->next_fix,
               (tv_xy){from.x + part * (to.x - from.x), from.y + part * (to.y - from.y)}, MOVING_ERROR);
        self->next_fix += interval;
    }
    self->now += seconds;
    self->here.at = to;
}

/* One end of every journey is a public place, so the ways to it are known. */
static size_t find_way(const tv_city *city, uint16_t from, uint16_t to, uint16_t *way) {
    bool backward = !city->toward[to];
    uint16_t goal = backward ? from : to;
    size_t count = 1;
    for (way[0] = backward ? to : from; way[count - 1] != goal; count++)
        way[count] = city->toward[goal][way[count - 1]];
    for (size_t i = 0; backward && i < count / 2; i++) {
        uint16_t other = way[count - 1 - i];
        way[count - 1 - i] = way[i];
        way[i] = other;
    }
    return count;
}

static double driving_seconds(const tv_junction *from, uint16_t to) {
    int street = 0;
    while (from->neighbour[street] != to) street++;
    return from->seconds[street];
}

static bool is_weekend(double when) {
    return (int)(when / DAY) % 7 >= 5;
}

static double congestion(double when) {
    double hour = fmod(when, DAY) / HOUR, off_peak = fmin(fabs(hour - 8.2), fabs(hour - 17.2));
    return is_weekend(when) ? 1 : 1 + 0.7 * exp(-off_peak * off_peak);
}

static void travel(life *self, tv_address to) {
    const tv_city *city = self->world->city;
    uint16_t way[TV_CITY_JUNCTIONS];
    size_t count = find_way(city, self->here.junction, to.junction, way);
    bool walks = tv_xy_distance(self->here.at, to.at) < self->resident.walks_metres;
    double slowness = between(&self->rng, 0.9, 1.2) * (walks ? 1 : congestion(self->now));
    double interval = walks ? WALKING_INTERVAL : DRIVING_INTERVAL;
    self->next_fix = self->now;
    for (size_t i = 0; i <= count; i++) {
        tv_xy next = i < count ? city->junctions[way[i]].at : to.at;
        double seconds = !walks && i > 0 && i < count
                             ? driving_seconds(&city->junctions[way[i - 1]], way[i])
                             : tv_xy_distance(self->here.at, next) / (walks ? WALKING_SPEED : PARKING_SPEED);
        move(self, next, slowness * seconds, interval);
    }
    self->here = to;
}

static void visit(life *self, tv_address place, double least_minutes, double most_minutes) {
    travel(self, place);
    stay_until(self, self->now + MINUTE * between(&self->rng, least_minutes, most_minutes));
}

/* ---- Days ---- */

static tv_address either(life *self, const tv_address favourites[2]) {
    return favourites[chance(&self->rng, 0.3)];
}

static void work_day(life *self, double midnight) {
    const tv_resident *resident = &self->resident;
    tv_rng *rng = &self->rng;
    stay_until(self, midnight + HOUR * (resident->leaves_hour + 0.15 * tv_rng_normal(rng)));
    travel(self, resident->work);
    double end = self->now + HOUR * (resident->works_hours + 0.25 * tv_rng_normal(rng));
    if (chance(rng, 0.15) && self->now < midnight + 11 * HOUR) {
        stay_until(self, midnight + HOUR * between(rng, 11.8, 13));
        visit(self, tv_city_draw_place(self->world->city, rng, TV_FOR_LEISURE, resident->work.at, 12), 25,
              45);
        travel(self, resident->work);
    }
    stay_until(self, end);
    if (chance(rng, 0.25)) visit(self, either(self, resident->shops), 15, 40);
    visit(self, resident->home, 20, 30);
}

static void free_day(life *self, double midnight) {
    const tv_resident *resident = &self->resident;
    if (chance(&self->rng, 0.15)) return;
    stay_until(self, midnight + HOUR * between(&self->rng, 9.5, 14));
    bool shops = chance(&self->rng, 0.6);
    if (shops) visit(self, either(self, resident->shops), 20, 60);
    if (!shops || chance(&self->rng, 0.5)) visit(self, either(self, resident->haunts), 60, 180);
    visit(self, resident->home, 20, 30);
}

/* All of a circle draw the same plan for a day. */
static void evening(life *self, size_t circle, int day) {
    const tv_world *world = self->world;
    double midnight = (double)day * DAY;
    tv_rng plan = rng_for(world, MEETINGS, circle << 16 | (size_t)day);
    bool meeting = chance(&plan, day % 7 == 4 || day % 7 == 5 ? 0.45 : 0.2);
    if (!chance(&self->rng, meeting ? 0.85 : 0.08)) return;
    tv_rng regular = rng_for(world, CIRCLE, circle << 1 | chance(&plan, 0.3));
    tv_address place = meeting ? tv_city_draw_place(world->city, &regular, TV_FOR_LEISURE, (tv_xy){0}, 1)
                               : either(self, self->resident.haunts);
    double start = midnight + HOUR * between(&plan, 18.7, 20), end = start + HOUR * between(&plan, 1.5, 2.3);
    if (self->now > end - HOUR) return;
    stay_until(self, start - MINUTE * between(&self->rng, 5, 20));
    travel(self, place);
    stay_until(self, fmax(end, self->now + 15 * MINUTE) + MINUTE * between(&self->rng, 0, 10));
    travel(self, self->resident.home);
}

size_t tv_live(const tv_world *world, size_t person, int64_t *time, tv_position *position) {
    life self = {world, tv_resident_of(world, person), rng_for(world, DAYS, person),
                 rng_for(world, GPS, person), .last_second = -1};
    self.time = time;
    self.position = position;
    self.here = self.resident.home;
    self.next_fix = between(&self.rng, 0, LEAST_STILL_INTERVAL);
    for (int day = 0; day < world->days; day++) {
        double midnight = (double)day * DAY;
        if (chance(&self.rng, is_weekend(midnight) ? 0.08 : 0.96))
            work_day(&self, midnight);
        else
            free_day(&self, midnight);
        evening(&self, person / TV_CIRCLE, day);
    }
    stay_until(&self, (double)world->days * DAY);
    return self.count;
}
