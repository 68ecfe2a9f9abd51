#include "mech/synth/probe.h"

/* A trip of middling length is followed in this many steps, and a long one in longer steps. */
static const double USUAL_STEPS = 16, STEPS_OF_A_LONG_TRIP = 64;
/* A trip gets its full weight in travel from this many median lengths on. */
static const double FULL_LENGTH = 1.1;

void tv_trace_ends(const tv_scales *scales, tv_line line, tv_trace *trace) {
    const tv_canvas *canvas = &scales->canvas;
    trace->ends[0] = tv_canvas_pixel(canvas, line.points[0]);
    trace->ends[1] =
        tv_canvas_pixel(canvas, line.points[line.count - 1]) + (uint32_t)tv_canvas_pixels(canvas);
}

void tv_trace_outline(const tv_scales *scales, tv_line line, tv_trace *trace) {
    tv_xy first = line.points[0], last = line.points[line.count - 1], low = first, high = first;
    double length = 0;
    for (size_t i = 1; i < line.count; i++) {
        tv_xy point = line.points[i];
        length += tv_xy_distance(line.points[i - 1], point);
        low = (tv_xy){TV_MIN(low.x, point.x), TV_MIN(low.y, point.y)};
        high = (tv_xy){TV_MAX(high.x, point.x), TV_MAX(high.y, point.y)};
    }
    trace->length = length;
    trace->span = tv_xy_distance(low, high);
    trace->crow = tv_xy_distance(first, last);
    tv_trace_ends(scales, line, trace);
}

double tv_step_length(const tv_scales *scales, double length) {
    double step = scales->length.median / USUAL_STEPS;
    while (step * STEPS_OF_A_LONG_TRIP < length) step *= 2;
    return step;
}

/* Points close to the last one are passed over, so that the jitter of frequent fixes sets no heading. That
 * also bounds the number of steps. */
void tv_trace_steps(const tv_scales *scales, tv_line line, tv_trace *trace) {
    double step = tv_step_length(scales, trace->length);
    tv_corners corners;
    size_t count = 1;
    tv_xy from = line.points[0];
    corners.x[0] = (float)from.x, corners.y[0] = (float)from.y;
    for (size_t i = 1; i < line.count && count <= TV_MOST_STEPS; i++) {
        tv_xy to = line.points[i];
        if (i + 1 < line.count && 4 * tv_xy_squared_distance(from, to) < step * step) continue;
        corners.x[count] = (float)to.x, corners.y[count++] = (float)to.y;
        from = to;
    }
    corners.count = count;
    tv_lay_steps(&scales->canvas, &corners, step, &trace->steps);
}

static size_t one_cell(uint32_t cell, tv_entry *entries) {
    entries[0] = (tv_entry){cell, 1};
    return 1;
}

static uint32_t octave_of(double value, const tv_probe *probe) {
    uint32_t octave = (uint32_t)ilogb(fmax(value, 1));
    return TV_MIN(octave, probe->cell_count - 1);
}

static size_t by_rank(double rank, const tv_probe *probe, tv_entry *entries) {
    return tv_between_knots(rank, 0, probe->cell_count, entries);
}

/* Writes the metres in each cell that the steps pass, and gives the number of entries. */
static size_t add_up_steps(const tv_probe *probe, const uint16_t *cell_of, const tv_trace *trace,
                           tv_entry *entries) {
    size_t count = 0;
    tv_entry last = {UINT32_MAX};
    for (size_t i = 0; i < trace->steps.count; i++) {
        uint32_t cell = cell_of[trace->steps.place[i]];
        if (probe->kind == TV_PROBE_BEARINGS) cell = cell * TV_BEARINGS + trace->steps.bearing[i];
        count += cell != last.cell;
        entries[count - 1] = last =
            (tv_entry){cell, last.weight * (float)(cell == last.cell) + trace->steps.metres[i]};
    }
    return count;
}

double tv_travel_fullness(const tv_scales *scales, double length) {
    return TV_MIN(length / (FULL_LENGTH * scales->length.median), 1);
}

static double metre_weight(const tv_scales *scales, const tv_trace *trace, const tv_entry *entries,
                           size_t count) {
    double fullness = tv_travel_fullness(scales, trace->length), squares = 1e-6;
    if (scales->norm == TV_L1) return fullness / (trace->length + 1e-3);
    for (size_t i = 0; i < count; i++) squares += entries[i].weight * entries[i].weight;
    return sqrt(fullness / squares);
}

double tv_metre_weight(const tv_scales *scales, const tv_probe *probe, const uint16_t *cell_of,
                       const tv_trace *trace) {
    tv_entry entries[TV_MOST_STEPS];
    return metre_weight(scales, trace, entries,
                        scales->norm == TV_L1 ? 0 : add_up_steps(probe, cell_of, trace, entries));
}

static size_t travel(const tv_scales *scales, const tv_probe *probe, const uint16_t *cell_of,
                     const tv_trace *trace, tv_entry *entries) {
    size_t count = add_up_steps(probe, cell_of, trace, entries);
    float weight = (float)metre_weight(scales, trace, entries, count);
    for (size_t i = 0; i < count; i++) entries[i].weight *= weight;
    return count;
}

size_t tv_probe_trace(const tv_scales *scales, const tv_probe *probe, const uint16_t *cell_of,
                      const tv_trace *trace, tv_entry *entries) {
    switch (probe->kind) {
    case TV_PROBE_TRAVEL:
    case TV_PROBE_BEARINGS:
        return travel(scales, probe, cell_of, trace, entries);
    case TV_PROBE_ENDS:
        for (size_t end = 0; end < TV_TRIP_ENDS; end++)
            entries[end] =
                (tv_entry){cell_of[trace->ends[end]], scales->norm == TV_L1 ? 0.5F : (float)M_SQRT1_2};
        return TV_TRIP_ENDS;
    case TV_PROBE_PAIRS:
        return one_cell(cell_of[trace->ends[0]] * probe->zone_count + cell_of[trace->ends[1]], entries);
    case TV_PROBE_OCTAVES:
        return one_cell(octave_of(trace->length, probe), entries);
    case TV_PROBE_LENGTH:
        return by_rank(tv_ruler_rank(scales->length, trace->length), probe, entries);
    case TV_PROBE_SPAN:
        return by_rank(tv_ruler_rank(scales->span, trace->span), probe, entries);
    case TV_PROBE_CROW:
        return by_rank(tv_ruler_rank(scales->span, trace->crow), probe, entries);
    case TV_PROBE_DIRECTNESS:
        return by_rank(pow(trace->crow / (trace->length + 1e-3), 2), probe, entries);
    case TV_PROBE_START:
        return one_cell(cell_of[trace->ends[0]] * (uint32_t)TV_START_HOURS + (uint32_t)trace->start_hour,
                        entries);
    case TV_PROBE_SPEED_OCTAVES:
        return one_cell(octave_of(trace->length / trace->seconds / TV_LEAST_SPEED, probe), entries);
    case TV_PROBE_SPEED:
        return one_cell(tv_class_of(scales->length, trace->length, probe->cell_count / TV_SPEED_STEPS) *
                                TV_SPEED_STEPS +
                            tv_class_of(scales->speed, trace->length / trace->seconds, TV_SPEED_STEPS),
                        entries);
    case TV_PROBE_DURATION:
        return one_cell(tv_class_of(scales->duration, trace->seconds, probe->cell_count), entries);
    case TV_PROBE_PACE:
        return tv_between_knots(tv_ruler_rank(scales->speed, trace->length / trace->seconds),
                                2 * (uint32_t)(trace->start_hour % 24 * TV_DAY_PARTS / 24), 2, entries);
    default:
        return 0;
    }
}
