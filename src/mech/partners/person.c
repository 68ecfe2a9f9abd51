#include "mech/partners/person.h"

#include "base/calendar.h"
#include "geo/nearby.h"
#include "noise/sample.h"

enum {
    NOISE_METRES = 40,
    HAUNT_METRES = 300,
    FASTEST_METRES_A_SECOND = 100,
    REACH_SLACK_METRES = 1000, /* the last position is known only by its cell */
    MOST_DOUBTS = 2,           /* after that, it was the earlier position that was wrong */
    HOURS_A_DAY = 24,
};
static const int64_t longest_gap = TV_DAY, fading_time = 14 * TV_DAY, forgotten_after = 30 * TV_DAY;
static const float shortest_visit_hours = 10.0F / 60;

static tv_position with_noise(tv_position position, tv_entropy *entropy) {
    tv_plane plane = tv_plane_at(position);
    double east = (double)tv_discrete_laplace(entropy, NOISE_METRES);
    return tv_unproject(&plane, (tv_xy){east, (double)tv_discrete_laplace(entropy, NOISE_METRES)});
}

static bool can_reach(const tv_presence *from, int64_t time, tv_position position) {
    double seconds = (double)(time - from->time) / TV_SECOND;
    return tv_within(tv_quad_centre(from->cell), position,
                     REACH_SLACK_METRES + FASTEST_METRES_A_SECOND * seconds);
}

static void grow_older(tv_person *person, int64_t now, int64_t elapsed) {
    float fading = expf(-(float)elapsed / (float)fading_time);
    person->hours_watched *= fading;
    int kept = 0;
    for (int i = 0; i < person->presence.haunt_count; i++) {
        tv_haunt haunt = person->haunts[i];
        person->haunts[i] = (tv_haunt){0};
        haunt.hours *= fading;
        haunt.visits *= fading;
        if (now - haunt.last_seen <= forgotten_after) person->haunts[kept++] = haunt;
    }
    person->presence.haunt_count = kept;
}

/* A haunt keeps its first noisy position, since an average would close in on the true one. A new haunt pushes
 * out the one with the fewest hours. */
static tv_haunt *haunt_at(tv_person *person, tv_position position) {
    tv_haunt *least = person->haunts;
    for (tv_haunt *haunt = person->haunts; haunt < person->haunts + person->presence.haunt_count; haunt++) {
        if (tv_within(haunt->position, position, HAUNT_METRES)) return haunt;
        if (haunt->hours < least->hours) least = haunt;
    }
    if (person->presence.haunt_count < TV_MOST_HAUNTS)
        least = &person->haunts[person->presence.haunt_count++];
    *least = (tv_haunt){position};
    return least;
}

static void spend_time(tv_person *person, int64_t now, int64_t elapsed, tv_position noisy) {
    tv_haunt *here = &person->here;
    float hours = (float)elapsed / TV_HOUR;
    bool watched = elapsed > 0 && elapsed <= longest_gap;
    if (watched) person->hours_watched += hours;
    if (!watched || !tv_within(here->position, noisy, HAUNT_METRES)) {
        *here = (tv_haunt){noisy};
        return;
    }
    here->hours += hours;
    if (here->visits == 0 && here->hours < shortest_visit_hours) return;
    tv_haunt *haunt = haunt_at(person, here->position);
    haunt->hours += here->hours;
    haunt->visits += 1 - here->visits;
    haunt->last_seen = now;
    *here = (tv_haunt){here->position, .visits = 1};
}

static float share_of_day(const tv_person *person, int haunt) {
    return person->haunts[haunt].hours / fmaxf(person->hours_watched, HOURS_A_DAY);
}

int tv_haunt_level(const tv_person *person, int haunt) {
    float hours_a_day = HOURS_A_DAY * share_of_day(person, haunt);
    return 1 + (hours_a_day >= 1) + (hours_a_day >= 4);
}

/* The index that all profiles share: a pattern of 4 by 4 squares of 2.4 km, which repeats over the earth.
 * Only neighbours are ever compared. */
static int profile_bin(tv_position position) {
    tv_quad square = tv_quad_at(position, TV_LARGEST_SIZE + 1);
    return (int)(tv_quad_row(square) % 4 * 4 + tv_quad_column(square) % 4);
}

static void summarise(tv_person *person) {
    const float smoothing = 0.02F;
    tv_presence *presence = &person->presence;
    float needs[TV_MOST_HAUNTS], least = INFINITY, most = 0, total = TV_PROFILE_BINS * smoothing;
    presence->size = 0;
    /* Dividing by the sum of the levels would cancel in the scaling below. */
    for (int i = 0; i < presence->haunt_count; i++) {
        int level = tv_haunt_level(person, i);
        presence->size = TV_MAX(presence->size, level - 1);
        needs[i] = person->haunts[i].visits * (float)level * share_of_day(person, i);
        least = fminf(least, needs[i]);
        most = fmaxf(most, needs[i]);
    }
    for (int bin = 0; bin < TV_PROFILE_BINS; bin++) presence->profile[bin] = smoothing;
    for (int i = 0; i < presence->haunt_count; i++) {
        float scaled = smoothing + (most > least ? (needs[i] - least) / (most - least) : 1);
        presence->profile[profile_bin(person->haunts[i].position)] += scaled;
        total += scaled;
    }
    for (int bin = 0; bin < TV_PROFILE_BINS; bin++) presence->profile[bin] /= total;
}

size_t tv_person_update(tv_person *person, tv_track track, tv_entropy *entropy) {
    tv_presence *presence = &person->presence;
    size_t believed = 0;
    for (size_t i = 0; i < track.count; i++) {
        int64_t now = track.time[i], elapsed = presence->cell ? now - presence->time : 0;
        if (presence->cell && elapsed <= 0) continue;
        tv_position noisy = with_noise(track.position[i], entropy);
        if (presence->cell && !can_reach(presence, now, noisy) && person->doubts++ < MOST_DOUBTS) continue;
        grow_older(person, now, elapsed);
        spend_time(person, now, elapsed, noisy);
        person->doubts = 0;
        presence->cell = tv_quad_at(track.position[i], 0);
        presence->time = now;
        believed++;
    }
    if (believed) summarise(person);
    return believed;
}

float tv_profile_divergence(const float *a, const float *b) {
    float sum = 0;
    for (int bin = 0; bin < TV_PROFILE_BINS; bin++) {
        float mean = (a[bin] + b[bin]) / 2;
        if (a[bin] != b[bin]) sum += a[bin] * log2f(a[bin] / mean) + b[bin] * log2f(b[bin] / mean);
    }
    return sum / 2;
}
