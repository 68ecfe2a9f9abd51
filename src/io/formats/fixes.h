/* What the readers of track formats share: they give fixes here, and this deals with the intake. */
#pragma once

#include "io/columns.h"
#include "io/intake.h"

typedef struct {
    tv_source source; /* a copy, whose person a reader may change */
    tv_scope *scope;
    tv_sink *sink;
    const char *format;      /* for `inspect` */
    const char *person_rule; /* NULL for the source's own */
    tv_span person, trip;    /* of the coming fixes; may be empty */
    size_t line;
    size_t taken;   /* added or rejected */
    size_t skipped; /* with no position or no time */
    bool described;
} tv_fixes;

/* For formats that fix the form of their times, and are in WGS 84. */
tv_status tv_fixes_open(tv_scope *scope, const tv_source *source, const char *format, tv_fixes *fixes);
/* For those that follow --time-format and --crs. */
tv_status tv_fixes_open_as_told(tv_scope *scope, const tv_source *source, const char *format,
                                tv_fixes *fixes);
/* Passes the source over, for `cause`, if it gave no fix. */
tv_status tv_fixes_close(tv_fixes *fixes, const char *cause);

tv_status tv_fixes_add(tv_fixes *fixes, int64_t time, double lon, double lat);
/* Skips a fix that lacks any of these. */
tv_status tv_fixes_add_text(tv_fixes *fixes, tv_span time, tv_span lon, tv_span lat);
/* These reject the fix where they give false. */
bool tv_fixes_time(tv_fixes *fixes, tv_span text, int64_t *time);
bool tv_fixes_numbers(tv_fixes *fixes, tv_span lon_text, tv_span lat_text, double *lon, double *lat);
/* Rejects `count` fixes for one cause. */
void tv_fixes_reject(tv_fixes *fixes, size_t count, const char *cause);

/* For parsers whose text does not last. A lack of memory shows in tv_text_status(). */
static inline void tv_keep(tv_text *kept, tv_span text) {
    kept->size = 0;
    tv_text_append(kept, text.bytes, text.size);
}
static inline tv_span tv_kept(const tv_text *kept) {
    return (tv_span){kept->size ? kept->bytes : "", kept->size};
}
