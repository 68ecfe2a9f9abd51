#include <stdlib.h>

#include "io/cell.h"
#include "io/zones.h"

/* Exact, with 6 decimals where those are enough. */
static void put_degrees(tv_text *text, int32_t e7) {
    char digits[32], *end = digits;
    int seventh = abs(e7 % 10);
    if (e7 < 0) *end++ = '-';
    end = tv_write_degrees(end, abs(e7) - seventh);
    if (seventh) *end++ = (char)('0' + seventh);
    tv_text_append(text, digits, (size_t)(end - digits));
}

static void put_ring(tv_text *text, const tv_zones *zones, const tv_ring *ring) {
    for (size_t i = ring->begin; i < ring->end; i++) {
        tv_text_put(text, i == ring->begin ? "[[" : "],[");
        put_degrees(text, zones->points.items[i].lon);
        tv_text_put(text, ",");
        put_degrees(text, zones->points.items[i].lat);
    }
    tv_text_put(text, "]]");
}

static void put_geometry(tv_text *text, const tv_zones *zones, const tv_ring *rings, size_t count) {
    bool several = false;
    for (size_t i = 1; i < count; i++) several |= !rings[i].is_hole;
    tv_text_printf(text, "{\"type\":\"%sPolygon\",\"coordinates\":%s", several ? "Multi" : "",
                   several ? "[[" : "[");
    for (size_t i = 0; i < count; i++) {
        if (i) tv_text_put(text, rings[i].is_hole ? "," : "],[");
        put_ring(text, zones, &rings[i]);
    }
    tv_text_put(text, several ? "]]}" : "]}");
}

static tv_status put_id(tv_text *text, const tv_zone_label *label) {
    if (label->id_is_number) return tv_text_append(text, label->id.bytes, label->id.size), TV_OK;
    TV_SCOPE(scratch, text->scope->ctx);
    json_t *id = tv_json_text(label->id);
    TV_TRY(tv_json_own(scratch, id));
    return tv_json_write(text, id, false);
}

tv_status tv_write_zones(tv_text *text, const tv_zones *zones, const bool *wanted) {
    const tv_ring *rings = zones->rings.items;
    const char *separator = "";
    tv_text_put(text, "{\"type\":\"FeatureCollection\",\"features\":[");
    for (size_t begin = 0, end = 0; begin < zones->rings.count; begin = end) {
        uint32_t zone = rings[begin].zone;
        while (end < zones->rings.count && rings[end].zone == zone) end++;
        if (wanted && !wanted[zone]) continue;
        tv_text_printf(text, "%s\n{\"type\":\"Feature\",\"properties\":{\"id\":", separator);
        TV_TRY(put_id(text, &zones->labels.items[zone]));
        tv_text_put(text, "},\"geometry\":");
        put_geometry(text, zones, rings + begin, end - begin);
        tv_text_put(text, "}");
        separator = ",";
    }
    tv_text_put(text, "\n]}\n");
    return tv_text_status(text);
}
