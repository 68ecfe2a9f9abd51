/* Ways to move a place that the tests of mask must catch. */
#pragma once

#include "geo/sphere.h"
#include "noise/entropy.h"

/* The two readings of the base method. Its candidates are the corners of a 50 m grid within `radius` of the
 * secret. The first takes the most probable one; the second draws one with the exponential mechanism. */
tv_position test_most_probable_candidate(tv_position secret);
tv_position test_draw_from_disc(tv_entropy *entropy, tv_position secret, double radius, double epsilon);
