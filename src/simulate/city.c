/* Where people live, and where they go. */
#include "simulate/city.h"

#include "base/parallel.h"

static const tv_city_category CATEGORIES[] = {
    {"office", "Office", TV_FOR_WORK},
    {"school", "School", TV_FOR_WORK},
    {"factory", "Works", TV_FOR_WORK},
    {"hospital", "Hospital", TV_FOR_WORK},
    {"supermarket", "Market", TV_FOR_ERRANDS},
    {"bakery", "Bakery", TV_FOR_ERRANDS},
    {"pharmacy", "Pharmacy", TV_FOR_ERRANDS},
    {"bank", "Bank", TV_FOR_ERRANDS},
    {"clinic", "Clinic", TV_FOR_ERRANDS},
    {"library", "Library", TV_FOR_ERRANDS},
    {"cafe", "Cafe", TV_FOR_LEISURE},
    {"restaurant", "Restaurant", TV_FOR_LEISURE},
    {"bar", "Bar", TV_FOR_LEISURE},
    {"cinema", "Cinema", TV_FOR_LEISURE},
    {"gym", "Gym", TV_FOR_LEISURE},
    {"park", "Park", TV_FOR_LEISURE},
    {"church", "Church", TV_FOR_LEISURE},
};

/* The centre, a business park, and the suburbs. */
static const struct {
    tv_xy at;
    double radius, residents, commerce;
} QUARTERS[] = {
    {{0, 100}, 650, 0.3, 1},         {{3000, 300}, 350, 0, 0.9},    {{-3300, 900}, 750, 1, 0.15},
    {{-600, 3300}, 700, 0.9, 0.12},  {{2600, 2700}, 650, 0.8, 0.1}, {{-2200, -2800}, 750, 1, 0.2},
    {{2000, -2900}, 700, 0.8, 0.12}, {{0, 0}, 3000, 0.12, 0.004},
};

static double pull(size_t quarter, tv_xy at) {
    double away = tv_xy_distance(at, QUARTERS[quarter].at) / QUARTERS[quarter].radius;
    return exp(-away * away / 2);
}

static double residents_at(tv_xy at) {
    double sum = 0;
    for (size_t q = 0; q < TV_COUNT(QUARTERS); q++) sum += QUARTERS[q].residents * pull(q, at);
    return sum;
}

static double commerce_at(tv_xy at) {
    double sum = 0;
    for (size_t q = 0; q < TV_COUNT(QUARTERS); q++) sum += QUARTERS[q].commerce * pull(q, at);
    return sum;
}

static size_t draw(const double *sums, size_t count, tv_rng *rng) {
    double target = tv_rng_uniform(rng) * sums[count - 1];
    size_t low = 0, high = count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (sums[middle] > target)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* On one of the junction's streets, and a little back from it. */
static tv_address address_by(const tv_city *city, size_t index, tv_rng *rng) {
    const tv_junction *junction = &city->junctions[index];
    size_t street = tv_rng_below(rng, (uint64_t)junction->street_count);
    tv_xy from = junction->at, to = city->junctions[junction->neighbour[street]].at;
    double along = 0.5 * tv_rng_uniform(rng);
    double aside = (60 * tv_rng_uniform(rng) - 30) / tv_xy_distance(from, to);
    tv_xy step = {to.x - from.x, to.y - from.y};
    return (tv_address){{from.x + along * step.x - aside * step.y, from.y + along * step.y + aside * step.x},
                        (uint16_t)index};
}

tv_address tv_city_draw_home(const tv_city *city, tv_rng *rng) {
    return address_by(city, draw(city->residents, TV_CITY_JUNCTIONS, rng), rng);
}

tv_address tv_city_draw_place(const tv_city *city, tv_rng *rng, tv_purpose purpose, tv_xy near, int choices) {
    tv_address best = {0};
    for (int c = 0; c < choices; c++) {
        tv_address other = city->places[draw(city->visitors[purpose], TV_CITY_PLACES, rng)].address;
        if (!c || tv_xy_distance(other.at, near) < tv_xy_distance(best.at, near)) best = other;
    }
    return best;
}

static void settle(tv_city *city, tv_rng *rng) {
    double shops[TV_CITY_JUNCTIONS], shop_sum = 0, resident_sum = 0, visitor_sums[TV_PURPOSES] = {0};
    for (size_t j = 0; j < TV_CITY_JUNCTIONS; j++) {
        const tv_junction *junction = &city->junctions[j];
        if (junction->buildable) {
            resident_sum += residents_at(junction->at);
            shop_sum += sqrt(commerce_at(junction->at)) * (junction->arterial ? 3 : 1);
        }
        city->residents[j] = resident_sum;
        shops[j] = shop_sum;
    }
    for (size_t p = 0; p < TV_CITY_PLACES; p++) {
        tv_city_place *place = &city->places[p];
        place->address = address_by(city, draw(shops, TV_CITY_JUNCTIONS, rng), rng);
        place->category = &CATEGORIES[tv_rng_below(rng, TV_COUNT(CATEGORIES))];
        tv_purpose purpose = place->category->purpose;
        double central = purpose == TV_FOR_ERRANDS ? 1 : sqrt(commerce_at(place->address.at));
        visitor_sums[purpose] += central * exp(tv_rng_normal(rng));
        for (size_t v = 0; v < TV_PURPOSES; v++) city->visitors[v][p] = visitor_sums[v];
    }
}

static tv_status find_ways(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const tv_city *city = data;
    for (size_t goal = begin; goal < end; goal++)
        if (city->toward[goal]) tv_city_find_ways(city, (uint16_t)goal, city->toward[goal]);
    return TV_OK;
}

tv_status tv_city_build(tv_scope *scope, uint64_t seed, tv_city **built) {
    tv_city *city;
    TV_ALLOC(scope, city, 1);
    *built = city;
    tv_rng rng = tv_rng_new(seed, 0);
    tv_city_lay_streets(city, &rng);
    settle(city, &rng);
    for (size_t p = 0; p < TV_CITY_PLACES; p++) {
        uint16_t goal = city->places[p].address.junction;
        if (!city->toward[goal]) TV_ALLOC(scope, city->toward[goal], TV_CITY_JUNCTIONS);
    }
    return tv_parallel(scope->ctx, TV_CITY_JUNCTIONS, 0, find_ways, city);
}
