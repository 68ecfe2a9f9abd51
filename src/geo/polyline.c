#include "geo/polyline.h"

double tv_line_length(tv_line line) {
    double length = 0;
    for (size_t i = 1; i < line.count; i++) length += tv_xy_distance(line.points[i - 1], line.points[i]);
    return length;
}

void tv_line_resample(tv_line line, size_t count, tv_xy *samples) {
    double spacing = tv_line_length(line) / (double)(count - 1), walked = 0;
    size_t written = 0;
    for (size_t i = 1; i < line.count; i++) {
        double step = tv_xy_distance(line.points[i - 1], line.points[i]);
        for (; written < count - 1 && (double)written * spacing < walked + step; written++)
            samples[written] = tv_xy_between(line.points[i - 1], line.points[i],
                                             ((double)written * spacing - walked) / step);
        walked += step;
    }
    while (written < count) samples[written++] = line.points[line.count - 1];
}

/* Gives `first` where no point between the two is more than `tolerance` off. */
static size_t farthest_between(tv_line line, size_t first, size_t last, double tolerance) {
    size_t farthest = first;
    double worst = tolerance * tolerance;
    for (size_t i = first + 1; i < last; i++) {
        double off = tv_segment_squared_distance(line.points[first], line.points[last], line.points[i]);
        if (off > worst) worst = off, farthest = i;
    }
    return farthest;
}

size_t tv_line_simplify(tv_line line, double tolerance, size_t *kept) {
    /* Settled points fill `kept` from the front; those still ahead are a stack at its back. */
    size_t settled = 1, ahead = line.count;
    kept[0] = 0;
    if (line.count > 1) kept[--ahead] = line.count - 1;
    while (ahead < line.count) {
        size_t farthest = farthest_between(line, kept[settled - 1], kept[ahead], tolerance);
        if (farthest == kept[settled - 1])
            kept[settled++] = kept[ahead++];
        else
            kept[--ahead] = farthest;
    }
    return settled;
}

tv_xy tv_line_at(tv_line line, double spot) {
    size_t i = (size_t)spot;
    return i + 1 < line.count ? tv_xy_between(line.points[i], line.points[i + 1], spot - (double)i)
                              : line.points[line.count - 1];
}

double tv_line_closest(tv_line line, double from, tv_xy point) {
    double closest = from, least = tv_xy_squared_distance(tv_line_at(line, from), point);
    for (size_t i = (size_t)from; i + 1 < line.count; i++) {
        double fraction = tv_segment_fraction(line.points[i], line.points[i + 1], point);
        double off =
            tv_xy_squared_distance(tv_xy_between(line.points[i], line.points[i + 1], fraction), point);
        if (off < least && (double)i + fraction > from) least = off, closest = (double)i + fraction;
    }
    return closest;
}

double tv_line_distance(tv_line line, tv_xy point) {
    return tv_xy_distance(tv_line_at(line, tv_line_closest(line, 0, point)), point);
}
