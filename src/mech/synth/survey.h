/* The first, cheap look at the data: where in the region the city lies, how long trips are, and how many a
 * person makes. */
#pragma once

#include "mech/synth/inquiry.h"

/* Sets the canvas, the fields, the rulers of distance and the usual number of trips. */
tv_status tv_survey_trips(tv_inquiry *inquiry);

/* From a histogram whose bin i begins at `least` times 2 to the i. */
tv_ruler tv_ruler_of(const tv_answer *answer, double least);
