/* Asking the session one round of questions at a time. */
#pragma once

#include "mech/synth/evidence.h"

enum { TV_MOST_MAPS = 12 };

typedef struct {
    tv_map_answer items[TV_MOST_MAPS];
    size_t count;
} tv_map_answers;

typedef struct {
    tv_scope *scope;
    tv_session *session;
    tv_evidence *evidence;
    double units;  /* a noisy count */
    double budget; /* the share of the whole budget that a `part` of 1 stands for */
    bool surveyed; /* from then on, earlier answers say what to expect of the next */
    tv_rng rng;
    tv_map_answers travel_maps, end_maps;

    size_t asked_count;
    tv_statistic statistics[TV_MOST_PROBES];
    tv_finding asked[TV_MOST_PROBES];
} tv_inquiry;

/* How many deviations of noise all units together would weigh in one cell. */
double tv_clarity(const tv_inquiry *inquiry, double part);

/* These add a question to the round. A map has a cell for each piece of the cut, or for each pair of pieces,
 * or for each piece and hour or bearing. */
void tv_ask(tv_inquiry *inquiry, tv_probe_kind kind, double part, size_t cells);
tv_status tv_ask_map(tv_inquiry *inquiry, tv_probe_kind kind, double part, tv_cut cut);

/* One pass over the data. The answers become the evidence's latest, and its fields are inferred anew. */
tv_status tv_finish_round(tv_inquiry *inquiry);

/* Noise leaves a film of mass over empty land and water. This takes it off a field, by the latest noise. */
void tv_prune(tv_evidence *evidence, tv_probe_kind kind, double strength);

/* Lays the canvas anew, so that its pixels follow the travel that is known so far. Only before ends are
 * asked. */
tv_status tv_refocus(tv_inquiry *inquiry, int side);
