/* The whole mechanism on two inputs that differ in one person, and its broken variants. */
#include "base/rng.h"
#include "broken/publish.h"
#include "support/privacy_loss.h"
#include "table/sheet.h"

enum { TIMESTAMPS = 3, CROWD = 400 };

static const tv_region REGION = {100000000, 500000000, 103000000, 502000000};
static const tv_position HOME = {500500000, 100500000}, WORK = {500700000, 100900000},
                         REMOTE = {501800000, 102800000};
static const tv_publish_settings SETTINGS = {{true, 8 * TV_HOUR, TV_HOUR, TIMESTAMPS}, .region = &REGION};

static tv_position near(tv_position centre, double e7, tv_rng *rng) {
    return (tv_position){centre.lat + (int32_t)(e7 * tv_rng_normal(rng)),
                         centre.lon + (int32_t)(e7 * tv_rng_normal(rng))};
}

typedef enum { LONER, EVERYWHERE, AT_THE_POLES, AMONG_THE_CROWD, RESTLESS, EXTRAS } extra_kind;

static tv_position extra_position(extra_kind kind, size_t row, tv_rng *rng) {
    if (kind == LONER) return REMOTE;
    if (kind == AMONG_THE_CROWD) return HOME;
    if (kind == RESTLESS) return near(row % 2 ? HOME : REMOTE, 300000, rng);
    if (kind == AT_THE_POLES && row % 3)
        return (tv_position){row % 2 ? 90 * TV_E7 : -90 * TV_E7, 180 * TV_E7};
    return near(WORK, kind == EVERYWHERE ? 1e6 : 1e5, rng);
}

/* The crowd, and then one more person with `extra_rows` rows that lie `step` apart. */
static tv_table town(tv_scope *scope, size_t crowd, extra_kind kind, size_t extra_rows, int64_t step) {
    test_row *rows = test_array(scope, crowd * TIMESTAMPS + extra_rows, sizeof *rows), *row = rows;
    tv_rng rng = tv_rng_new(1, 0);
    for (int person = 0; person < (int)crowd; person++)
        for (int t = 0; t < TIMESTAMPS; t++)
            *row++ = (test_row){person, 0, (8 + t) * TV_HOUR, near(t ? WORK : HOME, 5000, &rng)};
    for (size_t i = 0; i < extra_rows; i++)
        *row++ = (test_row){(int)crowd, 0, (int64_t)i * step, extra_position(kind, i, &rng)};
    return test_table(scope, rows, (size_t)(row - rows), false);
}

static tv_status publish(tv_scope *scope, tv_sum_source source, tv_privacy privacy,
                         const tv_publish_settings *settings, tv_publication *publication) {
    tv_session *session;
    *publication = (tv_publication){0};
    TV_TRY(tv_session_open(scope, privacy, source, &session));
    TV_TRY(tv_publish(scope, session, settings, publication));
    assert_near(tv_session_share_left(session), 0, 1e-6);
    return TV_OK;
}

/* Over every query of one release. */
static double worst_sensitivity(tv_scope *scope, tv_sum_source without, tv_sum_source with, double delta,
                                size_t timestamps) {
    tv_context *ctx = scope->ctx;
    tv_publish_settings settings = {{true, 8 * TV_HOUR, 2 * TV_HOUR / (int64_t)(timestamps - 1), timestamps}};
    tv_publication publication;
    double worst = 0;
    assert_ok(publish(scope, test_source_comparing(scope, without, with, &worst), (tv_privacy){2, delta},
                      &settings, &publication));
    return worst;
}

static void one_person_moves_no_sum_past_its_bound(void **state) {
    TEST_SCOPE();
    tv_table without = town(scope, 1000, LONER, 0, 0);
    for (extra_kind kind = 0; kind < EXTRAS; kind++) {
        TV_SCOPE(round, ctx);
        tv_table with = town(round, 1000, kind, 1000000, 61 * TV_SECOND);
        tv_sum_source sources[] = {tv_table_source(&without), tv_table_source(&with)};
        assert_between(worst_sensitivity(round, sources[0], sources[1], 0, TIMESTAMPS), 0.9, 1);
        assert_between(worst_sensitivity(round, sources[0], sources[1], 1e-8, 25), 0.9, 1);
    }
}

static void sensitivity_catches_half_the_noise_and_no_cap(void **state) {
    TEST_SCOPE();
    tv_table without = town(scope, 1000, LONER, 0, 0),
             with = town(scope, 1000, RESTLESS, 10000, 61 * TV_SECOND);
    assert_between(worst_sensitivity(scope, test_source_with_less_noise(scope, &without, 2),
                                     test_source_with_less_noise(scope, &with, 2), 0, TIMESTAMPS),
                   1.8, 2);
    assert_between(worst_sensitivity(scope, test_source_without_cap(&without), test_source_without_cap(&with),
                                     0, TIMESTAMPS),
                   2, INFINITY);
}

typedef enum { HONEST, BASE_METHOD, EXACT_FIGURES } variant;
typedef double (*summary)(const tv_publication *publication);

typedef struct {
    tv_context *ctx;
    tv_table tables[2];
    variant variant;
    summary summarise;
    size_t refusals;
} experiment;

static double metres_from_remote(const tv_publication *publication) {
    double least = 1e9;
    for (size_t r = 0; r < publication->route_count; r++)
        for (size_t t = 0; t < TIMESTAMPS; t++)
            if (!tv_is_nowhere(publication->routes[r].positions[t]))
                least = fmin(least, tv_distance(publication->routes[r].positions[t], REMOTE));
    return least;
}

static double total_count(const tv_publication *publication) {
    double total = 0;
    for (size_t r = 0; r < publication->route_count; r++) total += (double)publication->routes[r].count;
    return total;
}

static double list_length(const tv_publication *publication) {
    return (double)publication->route_count;
}

static double trial(void *data, bool with_person) {
    experiment *e = data;
    tv_context branch = tv_context_branch(e->ctx), *ctx = &branch;
    branch.threads = 1;
    TV_SCOPE(scope, ctx);
    const tv_table *table = &e->tables[with_person];
    tv_publication publication;
    if (e->variant == BASE_METHOD) {
        assert_ok(test_base_publish(scope, table, &SETTINGS, 1, &publication));
    } else {
        tv_sum_source source =
            e->variant == HONEST ? tv_table_source(table) : test_source_with_less_noise(scope, table, 10000);
        tv_status status = publish(scope, source, (tv_privacy){1}, &SETTINGS, &publication);
        require(status == TV_OK || status == TV_REFUSED, "%s", ctx->error);
        e->refusals += status == TV_REFUSED;
    }
    return e->summarise(&publication);
}

static double loss_of(tv_scope *scope, variant kind, summary summarise, size_t runs) {
    experiment e = {scope->ctx,
                    {town(scope, CROWD, LONER, 0, 0), town(scope, CROWD, LONER, 100, TV_HOUR)},
                    kind,
                    summarise};
    double loss = test_loss_at_least(trial, &e, runs, 0);
    assert_between((double)e.refusals, 0, (double)runs / 5); /* a mechanism that refuses shows nothing */
    return loss;
}

static void the_loss_is_within_epsilon(void **state) {
    TEST_SCOPE();
    assert_between(loss_of(scope, HONEST, metres_from_remote, 300), 0, 1);
    assert_between(loss_of(scope, HONEST, total_count, 300), 0, 1);
    assert_between(loss_of(scope, HONEST, list_length, 300), 0, 1);
}

static void the_loss_bound_catches_the_base_method_and_exact_figures(void **state) {
    TEST_SCOPE();
    assert_between(loss_of(scope, BASE_METHOD, metres_from_remote, 300), 2, INFINITY);
    assert_between(loss_of(scope, BASE_METHOD, list_length, 300), 2, INFINITY);
    assert_between(loss_of(scope, EXACT_FIGURES, metres_from_remote, 150), 1.2, INFINITY);
}

/* So many people that the habits may ask a sample. They live in equal numbers in a row of towns. */
static void check_large_crowd(tv_context *ctx, double scatter_e7) {
    enum { TOWNS = 16, EACH = 30000, TOWN_E7 = 150000 };
    TV_SCOPE(scope, ctx);
    size_t rows = (size_t)TOWNS * EACH * TIMESTAMPS;
    tv_table table = {.point_count = rows, .person_count = (size_t)TOWNS * EACH};
    table.time = test_array(scope, rows, sizeof *table.time);
    table.position = test_array(scope, rows, sizeof *table.position);
    table.person_start = test_array(scope, table.person_count + 1, sizeof *table.person_start);
    tv_rng rng = tv_rng_new(1, 0);
    for (size_t i = 0; i < rows; i++) {
        tv_position home = {HOME.lat, HOME.lon + (int32_t)(i / TIMESTAMPS % TOWNS) * TOWN_E7};
        table.time[i] = (int64_t)(8 + i % TIMESTAMPS) * TV_HOUR;
        table.position[i] = i % TIMESTAMPS ? table.position[i - 1] : near(home, scatter_e7, &rng);
        table.person_start[i / TIMESTAMPS + 1] = i + 1;
    }
    tv_publication publication;
    assert_ok(publish(scope, tv_table_source(&table), (tv_privacy){1}, &SETTINGS, &publication));
    double in_town[TOWNS] = {0};
    for (const tv_published_route *r = publication.routes; r < publication.routes + publication.route_count;
         r++) {
        long nearest = lround(((double)r->positions[0].lon - HOME.lon) / TOWN_E7);
        in_town[TV_CLAMP(nearest, 0, TOWNS - 1)] += (double)r->count;
    }
    for (size_t t = 0; t < TOWNS; t++) assert_near(in_town[t], EACH, 0.1 * EACH);
}

static void a_sample_loses_no_town_even_where_tracks_are_equal(void **state) {
    TEST_SCOPE();
    check_large_crowd(ctx, 10000);
    check_large_crowd(ctx, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_person_moves_no_sum_past_its_bound),
        cmocka_unit_test(sensitivity_catches_half_the_noise_and_no_cap),
        cmocka_unit_test(the_loss_is_within_epsilon),
        cmocka_unit_test(the_loss_bound_catches_the_base_method_and_exact_figures),
        cmocka_unit_test(a_sample_loses_no_town_even_where_tracks_are_equal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
