/* Chooses among the kinds of JSON, and reads the plainest: objects that are rows of a table. */
#include "io/formats/dialect.h"
#include "io/formats/readers.h"
#include "io/words.h"

/* Moving Features writes what stays the same along a line as a list of one. */
static tv_span single_text(tv_value value) {
    return tv_text_of(tv_kind_of(value) == TV_ARRAY && value.node->size == 1 ? tv_first_in(value) : value);
}

tv_status tv_list_members(tv_json_reading *in, tv_value object) {
    tv_properties_clear(&in->properties);
    for (tv_value member = tv_first_in(object); member.node; member = tv_next_in(object, member))
        TV_TRY(tv_properties_add(&in->properties, tv_key_of(member), single_text(member)));
    return TV_OK;
}

static tv_status claims_row(tv_json_reading *in, const tv_item *item, bool *claimed) {
    *claimed = false;
    if (item->depth > 2) return TV_OK;
    TV_TRY(tv_list_members(in, item->value));
    if (in->properties.names.count < 2) return TV_OK;
    TV_TRY(tv_properties_recognise(&in->properties));
    const tv_columns *columns = &in->properties.columns;
    /* Much other JSON has a "location" and a "time". */
    if (tv_has_role(columns, TV_ROLE_GEOMETRY) && !in->properties.chosen) return TV_OK;
    *claimed = tv_has_position(columns) && tv_has_role(columns, TV_ROLE_TIME);
    return TV_OK;
}

static tv_status begin_rows(tv_json_reading *in, const tv_source *source, const tv_item *item) {
    (void)item;
    return tv_fixes_open_as_told(in->properties.scope, source, "JSON records", &in->fixes);
}

static tv_status take_row(tv_json_reading *in, const tv_item *item) {
    (void)item;
    return tv_properties_add_record(&in->properties, &in->fixes);
}

const tv_json_dialect tv_plain_json_dialect = {claims_row, begin_rows, take_row, "it holds no fixes"};

typedef struct {
    const tv_source *source;
    const tv_json_dialect *dialect;
    tv_json_reading reading;
} choosing;

static tv_status take_item(void *data, const tv_item *item) {
    static const tv_json_dialect *const dialects[] = {&tv_geojson_dialect, &tv_google_dialect,
                                                      &tv_owntracks_dialect, &tv_mds_dialect,
                                                      &tv_plain_json_dialect};
    choosing *work = data;
    tv_json_reading *in = &work->reading;
    bool claimed = false;
    if (!tv_first_in(item->value).node) return TV_OK;
    if (work->dialect) TV_TRY(work->dialect->claims(in, item, &claimed));
    for (size_t i = 0; !work->dialect && i < TV_COUNT(dialects); i++) {
        TV_TRY(dialects[i]->claims(in, item, &claimed));
        if (claimed) TV_TRY((work->dialect = dialects[i])->begin(in, work->source, item));
    }
    if (!claimed || !work->dialect) return TV_OK;
    in->fixes.line = item->line;
    return work->dialect->take(in, item);
}

bool tv_is_json(tv_span head) {
    head = tv_trimmed(head);
    if (tv_starts_with(head, "[") || tv_starts_with(head, "\x1e")) head = tv_trimmed(tv_span_after(head, 1));
    return tv_starts_with(head, "{") && tv_starts_with(tv_trimmed(tv_span_after(head, 1)), "\"");
}

tv_status tv_read_json(const tv_source *source, tv_stream *stream) {
    TV_SCOPE(scratch, stream->scope->ctx);
    choosing work = {source, .reading = {.properties = tv_properties_new(scratch, source->settings->columns),
                                         .id = tv_text_new(scratch)}};
    TV_TRY(tv_read_items(stream, take_item, &work));
    if (work.dialect) return tv_fixes_close(&work.reading.fixes, work.dialect->cause);
    return tv_source_pass_over(source, "it holds no GeoJSON features, no export of Google, OwnTracks or MDS, "
                                       "and no records with a time and a position");
}
