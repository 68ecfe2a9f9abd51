/* Prints a lower bound on the epsilon of all that synth learns at epsilon 1, from many runs with and without
 * a loner.
 *
 *     synth_loss honest|by-trip RUNS */
#include <stdio.h>
#include <stdlib.h>

#include "broken/synth.h"
#include "mech/synth/evidence.h"
#include "support/privacy_loss.h"

static const tv_privacy PRIVACY = {1, 1e-8, TV_UNIT_PERSON};

/* The share of the trip ends that are believed to lie near the spot. */
static double ends_at_spot(void *sources, bool with_person) {
    static const tv_zone utc;
    tv_context ctx = tv_context_new();
    ctx.threads = 1;
    TV_SCOPE(scope, &ctx);
    tv_session *session;
    tv_location location;
    tv_evidence *evidence = test_array(scope, 1, sizeof *evidence);
    if (tv_session_open(scope, PRIVACY, ((tv_sum_source *)sources)[with_person], &session) != TV_OK ||
        tv_locate(&ctx, session, &TEST_TOWN_REGION, &location) != TV_OK ||
        tv_gather_evidence(scope, session, &location, &utc, evidence) != TV_OK)
        return -1;
    const tv_canvas *canvas = evidence->ends.canvas;
    tv_xy spot = tv_project(&evidence->plan.plane, TEST_REMOTE_SPOT);
    double share = 0;
    for (int row = 0; row < canvas->side; row++)
        for (int column = 0; column < canvas->side; column++)
            if (tv_xy_distance(tv_canvas_point(canvas, column + 0.5, row + 0.5), spot) < 3000)
                share += evidence->ends.mass[row * canvas->side + column];
    return share;
}

int main(int argc, char **argv) {
    if (argc != 3) return EXIT_FAILURE;
    tv_context ctx = tv_context_new();
    TV_SCOPE(scope, &ctx);
    tv_table without = test_town(scope, 500, 1, 0), with = test_town(scope, 500, 1, 300);
    tv_sum_source (*source)(const tv_table *) =
        strcmp(argv[1], "by-trip") == 0 ? test_source_by_trip : tv_table_source;
    tv_sum_source sources[] = {source(&without), source(&with)};
    printf("%g\n",
           fmax(0, test_loss_at_least(ends_at_spot, sources, strtoul(argv[2], NULL, 10), PRIVACY.delta)));
    return EXIT_SUCCESS;
}
