/* The named values of a feature, as GeoJSON and KML have them. They are recognised as a CSV's columns are,
 * though each feature may have other names. */
#pragma once

#include "base/interner.h"
#include "io/formats/fixes.h"
#include "io/text_row.h"

typedef struct {
    tv_scope *scope;
    const char *chosen; /* the value of --columns, or NULL */
    TV_VECTOR(tv_span) names, values;
    tv_columns columns;
    char trip_room[TV_ROW_ID_BYTES];
    tv_text person_name; /* in the first feature that was taken */
    /* Recognising is slow, so its result is remembered for each list of names. */
    tv_text key;
    tv_interner lists;
    TV_VECTOR(tv_columns) found;
} tv_properties;

static inline tv_properties tv_properties_new(tv_scope *scope, const char *chosen) {
    return (tv_properties){scope, chosen, .person_name = tv_text_new(scope), .key = tv_text_new(scope),
                           .lists = tv_interner_new(scope)};
}
/* For each feature: clear, add its properties, and recognise them. The text must last until the next. */
static inline void tv_properties_clear(tv_properties *properties) {
    properties->names.count = properties->values.count = 0;
}
tv_status tv_properties_add(tv_properties *properties, tv_span name, tv_span value);
tv_status tv_properties_recognise(tv_properties *properties);
/* Empty where no property has the role. */
tv_span tv_property(const tv_properties *properties, tv_role role);

/* Then one of these. The first gives the person and trip to `count` coming fixes that have times and
 * positions of their own, or else rejects them and gives false. */
tv_status tv_properties_identify(tv_properties *properties, tv_fixes *fixes, size_t count, bool is_line,
                                 bool *accepted);
/* A point whose time is a property; it is skipped if there is none. */
tv_status tv_properties_add_point(tv_properties *properties, tv_fixes *fixes, tv_span lon, tv_span lat);
/* A record whose position is among its properties too. */
tv_status tv_properties_add_record(tv_properties *properties, tv_fixes *fixes);
