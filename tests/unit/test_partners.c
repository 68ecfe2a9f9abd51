#include "base/rng.h"
#include "mech/partners/replay.h"
#include "mech/partners/survey.h"
#include "support/testing.h"

static const uint8_t KEY[TV_KEY_SIZE] = {1}, OTHER_KEY[TV_KEY_SIZE] = {2};
static const tv_position TOWN = {502500000, 0};
/* A town, the antimeridian, both poles, and where rows change their number of cells. */
static const tv_position SPOTS[] = {
    {502500000, 0}, {-170000000, 1800000000}, {900000000, 0}, {-899000000, 5}, {450000000, 70000000}};

static tv_position around(tv_rng *rng, tv_position centre, double degrees) {
    double lat = tv_degrees(centre.lat) + degrees * tv_rng_normal(rng);
    return tv_position_of_degrees(lat, tv_degrees(centre.lon) + degrees * tv_rng_normal(rng));
}

static const tv_places *places_at_spots(tv_scope *scope, tv_rng *rng) {
    tv_places *places = test_array(scope, 1, sizeof *places);
    places->count = 2000;
    places->items = test_array(scope, places->count, sizeof(tv_place));
    for (size_t i = 0; i < places->count; i++)
        places->items[i].position = around(rng, SPOTS[i % TV_COUNT(SPOTS)], 0.05);
    return places;
}

static const tv_blocks *blocks_of(tv_scope *scope, tv_survey survey) {
    tv_context *ctx = scope->ctx;
    const tv_blocks *blocks;
    if (!survey.key) survey.key = KEY;
    assert_ok(tv_blocks_build(scope, &survey, &blocks));
    return blocks;
}

static bool holds(const tv_quad *cells, size_t count, tv_quad cell) {
    for (size_t i = 0; i < count; i++)
        if (cells[i] == cell) return true;
    return false;
}

static bool same_block(const tv_blocks *a, tv_quad in_a, const tv_blocks *b, tv_quad in_b) {
    tv_quad first[TV_MOST_BLOCK_CELLS], second[TV_MOST_BLOCK_CELLS];
    size_t count = tv_block_of(a, in_a, first);
    return count == tv_block_of(b, in_b, second) && memcmp(first, second, count * sizeof *first) == 0;
}

static bool is_whole_blocks(const tv_blocks *blocks, const tv_quad *cells, size_t count) {
    for (size_t i = 0; i < count; i++) {
        tv_quad block[TV_MOST_BLOCK_CELLS];
        for (size_t mate = tv_block_of(blocks, cells[i], block); mate--;)
            if (!holds(cells, count, block[mate])) return false;
    }
    return true;
}

static void a_cell_holds_its_positions(void **state) {
    (void)state;
    tv_rng rng = tv_rng_new(1, 0);
    for (size_t i = 0; i < 30000; i++) {
        tv_position at = around(&rng, SPOTS[i % TV_COUNT(SPOTS)], i % 2 ? 0.01 : 40);
        tv_quad cell = tv_quad_at(at, (int)(i % 3));
        tv_region box = tv_quad_box(cell);
        assert_true(tv_region_contains(&box, at));
        assert_true(tv_quad_at(tv_quad_centre(cell), tv_quad_size(cell)) == cell);
        assert_true(tv_quad_enlarged(cell, TV_LARGEST_SIZE) == tv_quad_at(at, TV_LARGEST_SIZE));
        assert_true(tv_distance(tv_quad_centre(cell), at) <= tv_quad_half_diagonal(cell));
    }
}

static void check_block(const tv_blocks *blocks, tv_quad cell, int k) {
    tv_quad cells[TV_MOST_BLOCK_CELLS], larger[TV_MOST_BLOCK_CELLS];
    size_t count = tv_block_of(blocks, cell, cells);
    int fewest = k <= 11 ? 2 * k : TV_MAX(k, TV_MOST_BUNDLE_CELLS / k); /* these blocks have no history */
    assert_between(count, fewest, 3 * fewest - 2);
    assert_true(holds(cells, count, cell));
    assert_int_equal(tv_block_of(blocks, tv_quad_enlarged(cell, TV_LARGEST_SIZE), larger), count);
    for (size_t i = 0; i < count; i++) {
        assert_true(tv_quad_size(cells[i]) == tv_quad_size(cell) && (!i || cells[i - 1] < cells[i]));
        assert_true(same_block(blocks, cell, blocks, cells[i]));
        assert_true(holds(larger, count, tv_quad_enlarged(cells[i], TV_LARGEST_SIZE)));
    }
}

static void blocks_partition_the_cells_and_nest(void **state) {
    TEST_SCOPE();
    tv_rng rng = tv_rng_new(2, 0);
    const tv_places *places = places_at_spots(scope, &rng);
    for (int k = TV_LEAST_K; k <= TV_MOST_K; k += 3) {
        const tv_blocks *blocks = blocks_of(scope, (tv_survey){k, .places = places});
        for (size_t i = 0; i < 300; i++)
            check_block(blocks, tv_quad_at(around(&rng, SPOTS[i % TV_COUNT(SPOTS)], 0.2), (int)(i % 3)), k);
    }
}

static void blocks_follow_the_key_and_outlast_a_new_survey(void **state) {
    TEST_SCOPE();
    tv_rng rng = tv_rng_new(3, 0);
    tv_region area = {-3000000, 500000000, 3000000, 505000000};
    const tv_blocks *first = blocks_of(scope, (tv_survey){5, .area = &area}), *loaded;
    assert_ok(tv_blocks_load(scope, tv_blocks_bytes(first), &loaded));
    const tv_blocks *later =
        blocks_of(scope, (tv_survey){5, .places = places_at_spots(scope, &rng), .earlier = loaded});
    const tv_blocks *other = blocks_of(scope, (tv_survey){5, OTHER_KEY, .area = &area});
    int alike = 0;
    for (int i = 0; i < 200; i++) {
        tv_quad cell = tv_quad_at(around(&rng, TOWN, 0.05), TV_LARGEST_SIZE);
        assert_true(same_block(first, cell, later, cell));
        alike += same_block(first, cell, other, cell);
    }
    assert_between(alike, 0, 100);
}

static void pinned_blocks_outlast_a_first_survey(void **state) {
    TEST_SCOPE();
    tv_region area = {-3000000, 500000000, 3000000, 505000000};
    const tv_blocks *first = blocks_of(scope, (tv_survey){5}), *pinned = first;
    tv_quad named = tv_quad_at(TOWN, 0), tile = tv_quad_enlarged(named, TV_TILE_SIZE);
    assert_ok(tv_blocks_pin(scope, &named, 1, &pinned));
    const tv_blocks *kept = blocks_of(scope, (tv_survey){5, .area = &area, .earlier = pinned});
    const tv_blocks *cut = blocks_of(scope, (tv_survey){5, .area = &area, .earlier = first});
    int changed = 0;
    for (uint32_t i = 0; i < TV_TILE_CELLS; i++) {
        tv_quad cell = tv_part_of_cell(tv_cell_of_tile(tile, i), 0, i % TV_CELL_PARTS);
        assert_true(same_block(first, cell, kept, cell));
        changed += !same_block(first, cell, cut, cell);
    }
    assert_true(changed);
}

static void damaged_blocks_are_refused(void **state) {
    TEST_SCOPE();
    const tv_blocks *blocks = blocks_of(scope, (tv_survey){5});
    tv_span bytes = tv_blocks_bytes(blocks);
    char *flipped = tv_copy_text(scope, bytes.bytes, bytes.size);
    flipped[bytes.size / 2] ^= 1;
    assert_int_equal(tv_blocks_load(scope, (tv_span){flipped, bytes.size}, &blocks), TV_FAILED);
    assert_int_equal(tv_blocks_load(scope, (tv_span){bytes.bytes, 3}, &blocks), TV_FAILED);
}

static void one_person_does_not_show_in_the_survey(void **state) {
    TEST_SCOPE();
    enum { FIXES = 5000, CROWD = 100 };
    test_row *rows = test_array(scope, FIXES + CROWD, sizeof *rows);
    for (int i = 0; i < FIXES; i++) rows[i] = (test_row){.time = i * TV_HOUR, .position = SPOTS[1]};
    for (int i = 0; i < CROWD; i++) rows[FIXES + i] = (test_row){i + 1, .position = TOWN};
    tv_table table = test_table(scope, rows, FIXES + CROWD, false);
    tv_surveyed_tiles tiles;
    assert_ok(tv_survey_tiles(scope, &(tv_survey){5, KEY, .history = &table}, &tiles));
    assert_int_equal(tiles.count, 1);
    assert_near(tiles.items[0].cells[tv_index_in_tile(tv_quad_at(TOWN, 0))], CROWD, 8);
}

static void the_survey_does_not_show_who_comes_first(void **state) {
    TEST_SCOPE();
    enum { CROWD = 100 };
    test_row rows[CROWD];
    for (int first = 0; first < 2; first++) {
        for (int i = 0; i < CROWD; i++) rows[i] = (test_row){i, .position = SPOTS[(first + i) % 2]};
        tv_table table = test_table(scope, rows, CROWD, false);
        tv_surveyed_tiles tiles;
        assert_ok(tv_survey_tiles(scope, &(tv_survey){5, KEY, .history = &table}, &tiles));
        assert_int_equal(tiles.count, 2);
        assert_true(tiles.items[0].tile == tv_quad_at(SPOTS[1], TV_TILE_SIZE));
    }
}

/* A fix every ten minutes, for some hours of each day at one place and the rest on the move. */
static tv_person person_staying(tv_position place, int hours, tv_entropy *entropy) {
    tv_person person = {0};
    for (int64_t time = 0; time < 3 * TV_DAY; time += 10 * TV_MINUTE) {
        int64_t away = TV_MAX(0, tv_time_of_day(time) - hours * TV_HOUR) / TV_MINUTE;
        tv_position at = {place.lat + (int32_t)(away ? 200000 * (1 + away / 10 % 2) : 0), place.lon};
        assert_int_equal(tv_person_update(&person, (tv_track){&time, &at, 1}, entropy), 1);
    }
    return person;
}

static void longer_stays_need_larger_regions(void **state) {
    (void)state;
    tv_entropy entropy;
    tv_entropy_keyed(&entropy, KEY, "", 0);
    assert_int_equal(person_staying(TOWN, 0, &entropy).presence.size, 0);
    assert_int_equal(person_staying(TOWN, 2, &entropy).presence.size, 1);
    tv_person home = person_staying(TOWN, 10, &entropy), neighbour = person_staying(TOWN, 12, &entropy);
    assert_int_equal(home.presence.size, 2);
    assert_between(tv_distance(home.haunts[0].position, TOWN), 0.5, 500);
    tv_person stranger = person_staying((tv_position){TOWN.lat + 400000, TOWN.lon}, 10, &entropy);
    assert_near(tv_profile_divergence(home.presence.profile, home.presence.profile), 0, 0);
    assert_between(tv_profile_divergence(home.presence.profile, stranger.presence.profile), 0.4, 1);
    assert_true(tv_profile_divergence(home.presence.profile, neighbour.presence.profile) <
                tv_profile_divergence(home.presence.profile, stranger.presence.profile));
}

static void a_position_out_of_reach_is_dropped_until_it_repeats(void **state) {
    (void)state;
    tv_entropy entropy;
    tv_entropy_keyed(&entropy, KEY, "", 0);
    tv_person person = {0};
    const int64_t times[] = {1000, 2000, 2000, 3000, 4000};
    const tv_position positions[] = {TOWN, SPOTS[1], TOWN, SPOTS[1], SPOTS[1]};
    assert_int_equal(tv_person_update(&person, (tv_track){times, positions, 5}, &entropy), 2);
    assert_true(person.presence.cell == tv_quad_at(TOWN, 0));
    assert_int_equal(tv_person_update(&person, (tv_track){&(int64_t){5000}, &SPOTS[1], 1}, &entropy), 1);
}

static tv_candidate candidate_at(tv_position position, int size, int kind) {
    tv_candidate candidate = {{tv_quad_at(position, 0), .size = size}};
    for (int bin = 0; bin < TV_PROFILE_BINS; bin++)
        candidate.presence.profile[bin] = bin == kind ? 0.85F : 0.01F;
    return candidate;
}

static tv_groups regroup(tv_scope *scope, const tv_blocks *blocks, tv_candidate *people, size_t count) {
    tv_context *ctx = scope->ctx;
    tv_groups groups;
    assert_ok(tv_regroup(scope, blocks, people, count, 0, &groups));
    for (size_t i = 0; i < count; i++)
        people[i].group = groups.group_of[i] == TV_NONE ? 0 : groups.items[groups.group_of[i]].id;
    return groups;
}

static void check_groups(tv_scope *scope, const tv_blocks *blocks, const tv_groups *groups,
                         const tv_candidate *people, size_t count) {
    uint32_t *members = test_array(scope, groups->count, sizeof *members), grouped = 0;
    for (size_t i = 0; i < count; i++) {
        if (groups->group_of[i] == TV_NONE) continue;
        const tv_group *group = &groups->items[groups->group_of[i]];
        int size = tv_quad_size(group->cells[0]);
        members[groups->group_of[i]]++, grouped++;
        assert_true(size >= people[i].presence.size);
        assert_true(holds(group->cells, group->cell_count, tv_quad_enlarged(people[i].presence.cell, size)));
    }
    assert_between(grouped, 0.7 * (double)count, count);
    for (size_t g = 0; g < groups->count; g++) {
        const tv_group *group = &groups->items[g];
        assert_int_equal(group->member_count, members[g]);
        assert_between(members[g], tv_blocks_k(blocks), 3 * tv_blocks_k(blocks));
        assert_between(group->cell_count, tv_blocks_k(blocks), TV_MOST_BUNDLE_CELLS);
        assert_true(is_whole_blocks(blocks, group->cells, group->cell_count));
        for (size_t other = 0; other < g; other++) assert_true(groups->items[other].id != group->id);
    }
}

static void groups_hold_k_people_in_whole_blocks_as_people_move(void **state) {
    TEST_SCOPE();
    enum { PEOPLE = 600 };
    tv_rng rng = tv_rng_new(4, 0);
    for (int k = TV_LEAST_K; k <= TV_MOST_K; k += 10) {
        const tv_blocks *blocks = blocks_of(scope, (tv_survey){k, .places = places_at_spots(scope, &rng)});
        tv_candidate *people = test_array(scope, PEOPLE, sizeof *people);
        for (int round = 0; round < 5; round++) {
            for (size_t i = 0; i < PEOPLE; i++)
                if (!round || tv_rng_below(&rng, 3) == 0)
                    people[i].presence =
                        candidate_at(around(&rng, SPOTS[i % 2], 0.04), i % 50 == 0, (int)(i % 7)).presence;
            tv_groups groups = regroup(scope, blocks, people, PEOPLE);
            check_groups(scope, blocks, &groups, people, PEOPLE);
        }
    }
}

static void like_profiles_group_and_groups_last(void **state) {
    TEST_SCOPE();
    const tv_blocks *blocks = blocks_of(scope, (tv_survey){5});
    tv_candidate people[17];
    for (int i = 0; i < 17; i++) people[i] = candidate_at(TOWN, 2, i % 3);
    people[15].presence.time = -2 * TV_PRESENCE_LASTS;
    people[16] = candidate_at(SPOTS[1], 2, 0);
    assert_int_equal(regroup(scope, blocks, people, 17).count, 3);
    assert_true(!people[15].group && !people[16].group);
    uint64_t before[] = {people[0].group, people[1].group, people[2].group};
    for (int i = 0; i < 15; i++) people[i].presence = candidate_at(SPOTS[4], 2, i / 5).presence;
    regroup(scope, blocks, people, 17);
    for (int i = 0; i < 15; i++) assert_int_equal(people[i].group, before[i % 3]);
}

static void groups_do_not_depend_on_where_in_their_blocks_people_are(void **state) {
    TEST_SCOPE();
    enum { PEOPLE = 200 };
    tv_rng rng = tv_rng_new(6, 0);
    const tv_blocks *blocks = blocks_of(scope, (tv_survey){5, .places = places_at_spots(scope, &rng)});
    tv_candidate people[PEOPLE] = {0}, moved[PEOPLE];
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < PEOPLE; i++) {
            if (!round || i % 3 == round)
                people[i].presence = candidate_at(around(&rng, TOWN, 0.1), i % 9 == 0, i % 7).presence;
            tv_quad mates[TV_MOST_BLOCK_CELLS];
            size_t count = tv_block_of(blocks, people[i].presence.cell, mates);
            moved[i] = people[i];
            moved[i].presence.cell = mates[tv_rng_below(&rng, count)];
        }
        tv_groups one = regroup(scope, blocks, people, PEOPLE), other = regroup(scope, blocks, moved, PEOPLE);
        assert_between(one.count, 20, PEOPLE);
        assert_memory_equal(one.group_of, other.group_of, PEOPLE * sizeof *one.group_of);
        for (size_t g = 0; g < one.count; g++) {
            assert_int_equal(one.items[g].cell_count, other.items[g].cell_count);
            assert_memory_equal(one.items[g].cells, other.items[g].cells,
                                one.items[g].cell_count * sizeof(tv_quad));
        }
    }
}

typedef void (*bundler)(const tv_blocks *, const tv_group *, tv_position, tv_bundle *);

/* Broken on purpose: invented partners are the cells on either side of the real one. */
static void bundle_around_asker(const tv_blocks *blocks, const tv_group *group, tv_position asker,
                                tv_bundle *bundle) {
    (void)group;
    bundle->cell_count = (size_t)tv_blocks_k(blocks);
    bundle->own_cell = bundle->cell_count / 2;
    for (size_t i = 0; i < bundle->cell_count; i++)
        bundle->cells[i] = tv_quad_at(asker, 0) + i - bundle->own_cell;
}

static bool is_the_same_from_every_cell(bundler make, const tv_blocks *blocks, const tv_group *group,
                                        tv_position asker) {
    tv_bundle first = {0}, other = {0};
    make(blocks, group, asker, &first);
    assert_true(first.cells[first.own_cell] == tv_quad_at(asker, tv_quad_size(first.cells[0])));
    for (size_t i = 0; i < first.cell_count; i++) {
        make(blocks, group, tv_quad_centre(first.cells[i]), &other);
        if (other.cell_count != first.cell_count || other.own_cell != i ||
            memcmp(other.cells, first.cells, first.cell_count * sizeof(tv_quad)) != 0)
            return false;
    }
    return true;
}

static void a_bundle_does_not_depend_on_where_in_it_one_asks(void **state) {
    TEST_SCOPE();
    enum { PEOPLE = 100 };
    tv_rng rng = tv_rng_new(5, 0);
    const tv_blocks *blocks = blocks_of(scope, (tv_survey){5, .places = places_at_spots(scope, &rng)});
    tv_candidate people[PEOPLE];
    for (int i = 0; i < PEOPLE; i++) people[i] = candidate_at(around(&rng, TOWN, 0.03), i % 9 == 0, 0);
    tv_groups groups = regroup(scope, blocks, people, PEOPLE);
    for (int i = 0; i < PEOPLE; i++) {
        const tv_group *group = people[i].group ? &groups.items[groups.group_of[i]] : NULL;
        tv_position at = tv_quad_centre(people[i].presence.cell);
        assert_true(is_the_same_from_every_cell(tv_bundle_for, blocks, group, at));
        assert_true(is_the_same_from_every_cell(tv_bundle_for, blocks, NULL, at));
        assert_true(is_the_same_from_every_cell(tv_bundle_for, blocks, group, around(&rng, SPOTS[1], 0.1)));
        assert_false(is_the_same_from_every_cell(bundle_around_asker, blocks, group, at));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cell_holds_its_positions),
        cmocka_unit_test(blocks_partition_the_cells_and_nest),
        cmocka_unit_test(blocks_follow_the_key_and_outlast_a_new_survey),
        cmocka_unit_test(pinned_blocks_outlast_a_first_survey),
        cmocka_unit_test(the_survey_does_not_show_who_comes_first),
        cmocka_unit_test(groups_do_not_depend_on_where_in_their_blocks_people_are),
        cmocka_unit_test(damaged_blocks_are_refused),
        cmocka_unit_test(one_person_does_not_show_in_the_survey),
        cmocka_unit_test(longer_stays_need_larger_regions),
        cmocka_unit_test(a_position_out_of_reach_is_dropped_until_it_repeats),
        cmocka_unit_test(groups_hold_k_people_in_whole_blocks_as_people_move),
        cmocka_unit_test(like_profiles_group_and_groups_last),
        cmocka_unit_test(a_bundle_does_not_depend_on_where_in_it_one_asks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
