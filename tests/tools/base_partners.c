/* The base method, which the attackers must catch. Each region is centred on its person's noisy position and
 * sized by the place where they are. Partners are others in the asker's region, or Laplace draws around the
 * asker. A set holds the asker's own region too, or there would be nothing to guess.
 *
 *     base_partners INPUT... -o DIR --answers FILE [-k 5] */
#include "base/sort.h"
#include "mech/partners/groups.h"
#include "noise/sample.h"
#include "support/base_main.h"
#include "support/base_receipt.h"

enum { NOISE_METRES = 40, HAUNT_METRES = 300, PEOPLE_SEARCHED = 64 };
static const int64_t ask_every = 3 * TV_HOUR;

typedef struct {
    int64_t k;
    const char *answers;
} base_settings;

typedef struct {
    tv_position centre;
    int64_t metres;
} region;

typedef struct {
    tv_scope *scope;
    tv_table table;
    size_t k;
    tv_person *people;
    tv_entropy entropy;
    TV_VECTOR(int64_t) set, member, time, size, asked_set, asked_member;
    TV_VECTOR(tv_position) centre;
    TV_VECTOR(uint32_t) asker;
} base_run;

static tv_position moved(base_run *run, tv_position position, uint64_t scale) {
    tv_plane plane = tv_plane_at(position);
    double east = (double)tv_discrete_laplace(&run->entropy, scale);
    return tv_unproject(&plane, (tv_xy){east, (double)tv_discrete_laplace(&run->entropy, scale)});
}

static region region_at(base_run *run, size_t who, tv_position position) {
    const tv_person *person = &run->people[who];
    int level = 1;
    for (int i = 0; i < person->presence.haunt_count; i++)
        if (tv_distance(person->haunts[i].position, position) <= HAUNT_METRES)
            level = TV_MAX(level, tv_haunt_level(person, i));
    return (region){moved(run, position, NOISE_METRES), (int64_t)tv_quad_metres(level - 1)};
}

static tv_position position_at(tv_track track, int64_t time) {
    size_t low = 0;
    for (size_t high = track.count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(track.time[middle] <= time ? &low : &high) = middle;
    }
    return track.position[low];
}

/* Fills members 1 to k - 1 around member 0. */
static tv_status find_partners(base_run *run, size_t asker, int64_t time, region *members) {
    region near[PEOPLE_SEARCHED];
    tv_pair ranking[PEOPLE_SEARCHED];
    size_t found = 0, people = run->table.person_count;
    for (size_t step = 1; step < TV_MIN(people, (size_t)PEOPLE_SEARCHED); step++) {
        size_t other = (asker + step) % people;
        tv_position there = position_at(tv_table_person(&run->table, other), time);
        if (tv_distance(there, members->centre) > (double)members->metres) continue;
        near[found] = region_at(run, other, there);
        float divergence =
            tv_profile_divergence(run->people[asker].presence.profile, run->people[other].presence.profile);
        ranking[found] = (tv_pair){tv_key_of_double(divergence), found};
        found++;
    }
    TV_TRY(tv_sort_pairs(run->scope->ctx, ranking, found));
    for (size_t i = 1; i < run->k; i++)
        members[i] = i <= found ? near[ranking[i - 1].value]
                                : (region){moved(run, members->centre, (uint64_t)members->metres),
                                           (int64_t)tv_quad_metres(0)};
    return TV_OK;
}

static tv_status ask(base_run *run, uint32_t asker, int64_t time, tv_position position) {
    region members[TV_MOST_K] = {region_at(run, asker, position)};
    TV_TRY(find_partners(run, asker, time, members));
    size_t own = tv_entropy_below(&run->entropy, run->k);
    TV_PUSH(run->scope, run->asker, asker);
    TV_PUSH(run->scope, run->asked_set, (int64_t)run->asker.count);
    TV_PUSH(run->scope, run->asked_member, (int64_t)own + 1);
    for (size_t i = 0; i < run->k; i++) {
        region member = members[i == own ? 0 : i ? i : own];
        TV_PUSH(run->scope, run->set, (int64_t)run->asker.count);
        TV_PUSH(run->scope, run->member, (int64_t)i + 1);
        TV_PUSH(run->scope, run->time, time);
        TV_PUSH(run->scope, run->centre, member.centre);
        TV_PUSH(run->scope, run->size, member.metres);
    }
    return TV_OK;
}

static tv_status write_release(const base_run *run, const char *answers, tv_result *result) {
    TV_TRY(tv_result_add_sheet(result, "partners.csv",
                               TV_SHEET(run->set.count, {"set", TV_COLUMN_INTEGER, run->set.items},
                                        {"member", TV_COLUMN_INTEGER, run->member.items},
                                        {"time", TV_COLUMN_TIME, run->time.items},
                                        {"", TV_COLUMN_POSITION, run->centre.items},
                                        {"size_m", TV_COLUMN_INTEGER, run->size.items})));
    TV_TRY(tv_result_add_private_sheet(
        result, answers,
        TV_SHEET(run->asker.count, {"set", TV_COLUMN_INTEGER, run->asked_set.items},
                 {"member", TV_COLUMN_INTEGER, run->asked_member.items},
                 {"user", TV_COLUMN_LABEL, run->asker.items, run->table.person_id})));
    return base_add_receipt(result, "partners", "question", json_pack("{sI}", "k", (json_int_t)run->k));
}

static tv_status run_base(tv_request *request, tv_result *result) {
    const base_settings *settings = request->settings;
    base_run run = {request->scope, .k = (size_t)settings->k};
    TV_TRY(tv_request_read(run.scope, request, &run.table));
    TV_TRY(tv_entropy_fresh(request->ctx, &run.entropy));
    TV_ALLOC(run.scope, run.people, run.table.person_count);
    for (size_t who = 0; who < run.table.person_count; who++)
        tv_person_update(&run.people[who], tv_table_person(&run.table, who), &run.entropy);
    for (uint32_t who = 0; who < run.table.person_count; who++) {
        tv_track track = tv_table_person(&run.table, who);
        for (size_t i = 0; i < track.count; i++)
            if (!i || track.time[i] / ask_every != track.time[i - 1] / ask_every)
                TV_TRY(ask(&run, who, track.time[i], track.position[i]));
    }
    return write_release(&run, settings->answers, result);
}

int main(int argc, char **argv) {
    static const tv_option options[] = {
        {{"k", "N", "5", "members of a set", 'k'},
         TV_OPTION_INTEGER,
         offsetof(base_settings, k),
         TV_LEAST_K,
         TV_MOST_K},
        {{"answers", "FILE", NULL, "who asked", 0, true}, TV_OPTION_TEXT, offsetof(base_settings, answers)},
        {0},
    };
    return base_release_main("base_partners", options, sizeof(base_settings), run_base, argc, argv);
}
