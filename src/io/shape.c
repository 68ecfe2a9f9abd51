/* The nesting of WKT and WKB; coordinate.c walks along each innermost part. GEOS could parse both, but it
 * sets no limit to their depth, and lists of places would then need it too. */
#include "io/shape.h"

#include "io/coordinate.h"
#include "io/words.h"

/* As WKB numbers them. */
enum { POINT = 1, LINE, POLYGON, MULTIPOINT, MULTILINE, MULTIPOLYGON, COLLECTION };
#define TYPE_NAMES "point linestring polygon multipoint multilinestring multipolygon geometrycollection "

enum { MOST_DEPTH = 16, MULTI = MULTIPOINT - POINT };

typedef struct {
    tv_scope *scope;
    tv_vertices *vertices;
    tv_geometry in;
} parsing;

static tv_status refuse(parsing *work) {
    work->in.damaged = true;
    return TV_OK;
}

static tv_part_kind kind_of_part(uint32_t type, size_t index) {
    return type == POINT ? TV_POINT : type == LINE ? TV_LINE : index ? TV_HOLE : TV_OUTLINE;
}

/* Takes the vertices from where the parser stands up to `end`. */
static tv_status take_part(parsing *work, tv_part_kind kind, const char *end) {
    tv_geometry part = work->in;
    part.end = work->in.at = end;
    part.is_line = true;
    tv_vertex vertex = {.begins = kind};
    for (; tv_geometry_next(&part, &vertex.x, &vertex.y);
         vertex.begins = kind == TV_POINT ? kind : TV_CONTINUES)
        TV_PUSH(work->scope, *work->vertices, vertex);
    /* Without its outline, a hole would pass to the polygon before. */
    return part.damaged || vertex.begins == TV_OUTLINE ? refuse(work) : TV_OK;
}

/* ---- Binary ---- */

static tv_status take_binary_part(parsing *work, tv_part_kind kind) {
    tv_geometry *in = &work->in;
    in->points_left = kind == TV_POINT ? 1 : tv_take_wkb_count(in);
    uint64_t size = (uint64_t)in->points_left * in->dimensions * sizeof(double)
                    << (in->spelling == TV_AS_HEX);
    return in->damaged || size > (uint64_t)(in->end - in->at) ? refuse(work)
                                                              : take_part(work, kind, in->at + size);
}

static tv_status take_binary(parsing *work, int depth) {
    uint32_t type = tv_take_wkb_type(&work->in);
    if (!type || type > COLLECTION || depth > MOST_DEPTH) return refuse(work);
    if (type < POLYGON) return take_binary_part(work, kind_of_part(type, 0));
    uint32_t count = tv_take_wkb_count(&work->in);
    for (uint32_t i = 0; i < count && !work->in.damaged; i++)
        TV_TRY(type == POLYGON ? take_binary_part(work, kind_of_part(type, i))
                               : take_binary(work, depth + 1));
    return TV_OK;
}

/* ---- Text ---- */

static void skip_blanks(tv_geometry *in) {
    while (in->at < in->end && tv_is_blank(*in->at)) in->at++;
}

static bool take_word(tv_geometry *in, tv_span word) {
    skip_blanks(in);
    if ((size_t)(in->end - in->at) < word.size || strncasecmp(in->at, word.bytes, word.size) != 0)
        return false;
    in->at += word.size;
    return true;
}

static bool take(tv_geometry *in, const char *word) {
    return take_word(in, tv_span_of(word));
}

/* 0 for an unknown one. */
static uint32_t take_type(tv_geometry *in) {
    uint32_t type = POINT;
    for (const char *name = TYPE_NAMES, *end; (end = strchr(name, ' ')); name = end + 1, type++) {
        if (!take_word(in, (tv_span){name, (size_t)(end - name)})) continue;
        take(in, "Z");
        take(in, "M");
        return type;
    }
    return 0;
}

static tv_status take_text_part(parsing *work, tv_part_kind kind) {
    const char *end = memchr(work->in.at, ')', (size_t)(work->in.end - work->in.at));
    if (!end) return refuse(work);
    TV_TRY(take_part(work, kind, end));
    work->in.at++;
    return TV_OK;
}

/* The brackets that follow the name of a type. */
static tv_status take_text(parsing *work, uint32_t type, int depth) {
    tv_geometry *in = &work->in;
    if (!type || depth > MOST_DEPTH) return refuse(work);
    if (take(in, "EMPTY")) return TV_OK;
    if (!take(in, "(")) return refuse(work);
    skip_blanks(in);
    bool has_bare_points = type == MULTIPOINT && in->at < in->end && *in->at != '(' && !tv_is_letter(*in->at);
    if (type < POLYGON || has_bare_points) return take_text_part(work, type == LINE ? TV_LINE : TV_POINT);
    for (size_t i = 0; !in->damaged && (!i || take(in, ",")); i++) {
        if (type == POLYGON)
            TV_TRY(take(in, "(") ? take_text_part(work, kind_of_part(type, i)) : refuse(work));
        else
            TV_TRY(take_text(work, type == COLLECTION ? take_type(in) : type - MULTI, depth + 1));
    }
    return take(in, ")") ? TV_OK : refuse(work);
}

tv_status tv_parse_shape(tv_scope *scope, tv_span text, tv_vertices *vertices, uint32_t *srid) {
    parsing work = {scope, vertices};
    size_t before = vertices->count;
    if (!tv_geometry_start(text, &work.in))
        work.in.damaged = true;
    else if (work.in.spelling == TV_AS_TEXT)
        TV_TRY(take_text(&work, take_type(&work.in), 0));
    else
        TV_TRY(take_binary(&work, 0));
    bool is_sound = !work.in.damaged && work.in.at == work.in.end;
    *srid = is_sound ? work.in.srid : 0;
    if (is_sound) return TV_OK;
    vertices->count = before;
    TV_PUSH(scope, *vertices, TV_UNREADABLE_SHAPE);
    return TV_OK;
}
