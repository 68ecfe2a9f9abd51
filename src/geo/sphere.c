#include "geo/sphere.h"

tv_position tv_position_of_degrees(double lat, double lon) {
    return (tv_position){(int32_t)lrint((fabs(lat) <= 90 ? lat : copysign(90, lat)) * TV_E7),
                         (int32_t)lrint((fabs(lon) <= 180 ? lon : remainder(lon, 360)) * TV_E7)};
}

double tv_distance(tv_position a, tv_position b) {
    double north = sin(((double)b.lat - a.lat) * TV_RADIANS_PER_E7 / 2);
    double east = sin(((double)b.lon - a.lon) * TV_RADIANS_PER_E7 / 2);
    double haversine =
        north * north + cos(a.lat * TV_RADIANS_PER_E7) * cos(b.lat * TV_RADIANS_PER_E7) * east * east;
    return 2 * TV_EARTH_RADIUS * asin(sqrt(fmin(1, haversine)));
}

tv_xyz tv_xyz_of(tv_position position) {
    double lat = position.lat * TV_RADIANS_PER_E7, lon = position.lon * TV_RADIANS_PER_E7;
    double from_axis = TV_EARTH_RADIUS * cos(lat);
    return (tv_xyz){from_axis * cos(lon), from_axis * sin(lon), TV_EARTH_RADIUS * sin(lat)};
}

tv_position tv_position_of_xyz(tv_xyz point) {
    double lat = atan2(point.z, sqrt(point.x * point.x + point.y * point.y)), lon = atan2(point.y, point.x);
    return (tv_position){(int32_t)lrint(lat / TV_RADIANS_PER_E7), (int32_t)lrint(lon / TV_RADIANS_PER_E7)};
}
