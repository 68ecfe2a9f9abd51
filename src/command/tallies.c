#include "mech/flows/tallies.h"
#include "command/job.h"
#include "mech/publish/counts.h"
#include "mech/publish/grid.h"
#include "mech/publish/habits.h"
#include "mech/publish/study.h"
#include "mech/synth/tally.h"
#include "tally/locate_tally.h"

const tv_tally *const tv_tallies[] = {
    &tv_whereabouts_tally,    &tv_inside_tally,
    &tv_flows_census_tally,   &tv_flows_sizes_tally,
    &tv_flows_margins_tally,  &tv_flows_extras_tally,
    &tv_flows_pairs_tally,    &tv_flows_periods_tally,
    &tv_publish_census_tally, &tv_publish_counts_tally,
    &tv_publish_grid_tally,   &tv_publish_habits_tally,
    &tv_synth_tally,          NULL,
};
