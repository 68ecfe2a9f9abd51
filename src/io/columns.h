/* Which column holds what, from any list of names. */
#pragma once

#include "base/text.h"

typedef enum {
    TV_ROLE_USER,
    TV_ROLE_TRIP,
    TV_ROLE_SET, /* where the ids of trips start again in each set */
    TV_ROLE_TIME,
    TV_ROLE_DATE, /* where the time column holds only the time of day */
    TV_ROLE_LAT,
    TV_ROLE_LON,
    TV_ROLE_GEOMETRY, /* a point or a line, where there are no lat and lon */
    TV_ROLE_END_TIME, /* these three where a row is a trip, and the others say where it starts */
    TV_ROLE_END_LAT,
    TV_ROLE_END_LON,
    TV_ROLE_COUNT,
} tv_role;

enum { TV_NO_COLUMN = -1 };

typedef struct {
    int at[TV_ROLE_COUNT];    /* index into the names, or TV_NO_COLUMN */
    int rival[TV_ROLE_COUNT]; /* another column with as good a claim, or TV_NO_COLUMN */
    int lesser_user;          /* a column that could be the person too, such as a device's id */
    bool user_doubtful;       /* it is called "id", as row numbers are */
    bool times_in_utc;        /* the time column's name says so */
    bool typical_day;         /* a time may have no date, as in the routes that we publish */
    bool user_declined;       /* --columns says that there is no person column */
    tv_span missing;          /* what --columns names and the list lacks */
} tv_columns;

/* Takes what `chosen` (the value of --columns, or NULL) says, and recognises the rest. It fails only where
 * `chosen` is malformed. */
tv_status tv_find_columns(tv_context *ctx, const char *chosen, const tv_span *names, size_t count,
                          tv_columns *columns);

static inline bool tv_has_role(const tv_columns *columns, tv_role role) {
    return columns->at[role] != TV_NO_COLUMN;
}
static inline bool tv_has_position(const tv_columns *columns) {
    return tv_has_role(columns, TV_ROLE_GEOMETRY) ||
           (tv_has_role(columns, TV_ROLE_LAT) && tv_has_role(columns, TV_ROLE_LON));
}

/* What a source must have; a format that keeps one of them outside its columns leaves it out. */
enum { TV_NEEDS_TIME = 1, TV_NEEDS_POSITION = 2 };

/* Fails, with what to do, where a needed or chosen column is missing or two have the same claim. */
tv_status tv_check_columns(tv_context *ctx, const char *source, const tv_span *names, size_t count,
                           const tv_columns *columns, unsigned needs);

/* Whether a column of this name would be the person's beyond doubt. */
bool tv_names_a_person(tv_span name);
/* The role's name in --columns. */
const char *tv_role_name(tv_role role);
/* Whether `name` is among `words`, which are in lower case with a space after each. Letter case, punctuation
 * and a unit in brackets do not count. One * in a word stands for any letters. */
bool tv_name_is_among(tv_span name, const char *words);
/* As the first cell of a spreadsheet's row of sums does. */
static inline bool tv_labels_a_total(tv_span cell) {
    return tv_name_is_among(cell, "total totals grandtotal sum summe ");
}
