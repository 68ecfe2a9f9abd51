#include "io/formats/properties.h"

#include "io/words.h"

/* An object with more members is a map of something, and the rest of them are not looked at. */
enum { MOST_PROPERTIES = 4096 };
enum { MOST_REMEMBERED_BYTES = 1 << 20 };

tv_status tv_properties_add(tv_properties *properties, tv_span name, tv_span value) {
    if (properties->names.count == MOST_PROPERTIES) return TV_OK;
    TV_PUSH(properties->scope, properties->names, name);
    TV_PUSH(properties->scope, properties->values, value);
    return TV_OK;
}

tv_status tv_properties_recognise(tv_properties *properties) {
    tv_text *key = &properties->key;
    key->size = 0;
    for (size_t i = 0; i < properties->names.count; i++) {
        tv_span name = properties->names.items[i];
        tv_text_append(key, &name.size, sizeof name.size);
        tv_text_append(key, name.bytes, name.size);
    }
    TV_TRY(tv_text_status(key));
    uint32_t number = tv_interner_find(&properties->lists, tv_kept(key).bytes, key->size);
    if (number != TV_NONE) return properties->columns = properties->found.items[number], TV_OK;
    TV_TRY(tv_find_columns(properties->scope->ctx, properties->chosen, properties->names.items,
                           properties->names.count, &properties->columns));
    if (properties->lists.keys.size > MOST_REMEMBERED_BYTES) return TV_OK;
    TV_PUSH(properties->scope, properties->found, properties->columns);
    return tv_intern(&properties->lists, tv_kept(key).bytes, key->size, &number);
}

static tv_span at_role(const tv_span *texts, const tv_columns *columns, tv_role role) {
    return tv_has_role(columns, role) ? texts[columns->at[role]] : tv_span_of("");
}

tv_span tv_property(const tv_properties *properties, tv_role role) {
    return at_role(properties->values.items, &properties->columns, role);
}

static tv_columns without_roles_from(tv_columns columns, tv_role first) {
    for (int role = (int)first; role < TV_ROLE_COUNT; role++)
        columns.at[role] = columns.rival[role] = TV_NO_COLUMN;
    return columns;
}

/* All features must name their person in one way, or one person could count as two. */
static tv_status admit(tv_properties *properties, tv_fixes *fixes, const tv_columns *columns, size_t count,
                       bool *accepted) {
    tv_context *ctx = properties->scope->ctx;
    const tv_span *names = properties->names.items;
    tv_span name = at_role(names, columns, TV_ROLE_USER);
    *accepted = false;
    if (fixes->described && columns->missing.size)
        return tv_fixes_reject(fixes, count, "it lacks a property that --columns names"), TV_OK;
    TV_TRY(tv_check_columns(ctx, fixes->source.name, names, properties->names.count, columns, 0));
    if (!fixes->described) {
        fixes->described = true;
        tv_keep(&properties->person_name, name);
        TV_TRY(tv_text_status(&properties->person_name));
        TV_TRY(tv_describe_columns(&fixes->source, ctx, fixes->format, names, columns));
    }
    tv_span first = tv_kept(&properties->person_name);
    if (name.size && !tv_spans_equal(name, first))
        return tv_fail(
            ctx, TV_FAILED,
            "%s, line %zu: '%.*s' seems to name the person here, but not in the features before. "
            "Name the person with --columns user=NAME, or say that there is none with --columns user=",
            fixes->source.name, fixes->line, TV_SHOWN(name));
    *accepted = !first.size || at_role(properties->values.items, columns, TV_ROLE_USER).size;
    if (!*accepted)
        tv_fixes_reject(fixes, count, "the person's id is empty; if there is none, add --columns user=");
    return TV_OK;
}

tv_status tv_properties_identify(tv_properties *properties, tv_fixes *fixes, size_t count, bool is_line,
                                 bool *accepted) {
    tv_columns columns = without_roles_from(properties->columns, TV_ROLE_TIME);
    /* The id of a line may well number trips, and those must not pass for people. */
    if (columns.user_doubtful && is_line) {
        if (!tv_has_role(&columns, TV_ROLE_TRIP)) columns.at[TV_ROLE_TRIP] = columns.at[TV_ROLE_USER];
        columns.at[TV_ROLE_USER] = columns.rival[TV_ROLE_USER] = TV_NO_COLUMN;
        columns.user_doubtful = false;
    }
    fixes->person = at_role(properties->values.items, &columns, TV_ROLE_USER);
    fixes->trip = at_role(properties->values.items, &columns, TV_ROLE_TRIP);
    tv_span set = at_role(properties->values.items, &columns, TV_ROLE_SET);
    if (tv_trip_id_in_set(set, &fixes->trip, properties->trip_room))
        return admit(properties, fixes, &columns, count, accepted);
    *accepted = false;
    return tv_fixes_reject(fixes, count, "the ids of its set and trip are too long"), TV_OK;
}

static tv_status add_row(const tv_properties *properties, tv_fixes *fixes, const tv_columns *columns) {
    fixes->taken++;
    return tv_sink_add_row(fixes->sink, columns,
                           (tv_text_row){properties->values.items, properties->values.count, fixes->line});
}

tv_status tv_properties_add_point(tv_properties *properties, tv_fixes *fixes, tv_span lon, tv_span lat) {
    if (!tv_property(properties, TV_ROLE_TIME).size) return fixes->skipped++, TV_OK;
    tv_columns columns = without_roles_from(properties->columns, TV_ROLE_LAT);
    bool accepted;
    TV_TRY(admit(properties, fixes, &columns, 1, &accepted));
    if (!accepted) return TV_OK;
    columns.at[TV_ROLE_LON] = (int)properties->values.count;
    columns.at[TV_ROLE_LAT] = columns.at[TV_ROLE_LON] + 1;
    TV_PUSH(properties->scope, properties->values, lon);
    TV_PUSH(properties->scope, properties->values, lat);
    return add_row(properties, fixes, &columns);
}

tv_status tv_properties_add_record(tv_properties *properties, tv_fixes *fixes) {
    bool accepted;
    TV_TRY(admit(properties, fixes, &properties->columns, 1, &accepted));
    return accepted ? add_row(properties, fixes, &properties->columns) : TV_OK;
}
