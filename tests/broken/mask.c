#include "broken/mask.h"

#include "geo/plane.h"
#include "noise/sample.h"

enum { GRID_METRES = 50, GRID_E7 = 4497 };

tv_position test_most_probable_candidate(tv_position secret) {
    int32_t lat = (int32_t)lrint((double)secret.lat / GRID_E7) * GRID_E7;
    double step = GRID_E7 / fmax(cos(lat * TV_RADIANS_PER_E7), 1e-3);
    return tv_position_of_degrees(tv_degrees(lat), rint(secret.lon / step) * step / TV_E7);
}

tv_position test_draw_from_disc(tv_entropy *entropy, tv_position secret, double radius, double epsilon) {
    tv_plane plane = tv_plane_at(test_most_probable_candidate(secret));
    uint64_t steps = (uint64_t)(radius / GRID_METRES);
    for (;;) {
        double east = (double)tv_entropy_below(entropy, 2 * steps + 1) - (double)steps;
        double north = (double)tv_entropy_below(entropy, 2 * steps + 1) - (double)steps;
        double distance = GRID_METRES * hypot(east, north);
        if (distance <= radius &&
            tv_bernoulli_exp(entropy, (uint64_t)(1e6 * epsilon * distance / radius), 1000000))
            return tv_unproject(&plane, (tv_xy){GRID_METRES * east, GRID_METRES * north});
    }
}
