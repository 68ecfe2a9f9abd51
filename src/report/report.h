/* Reports: single pages that need no network. assets/report.js describes how to write one. */
#pragma once

#include "base/json.h"
#include "geo/sphere.h"

/* Appends the page whose script is assets/pages/PAGE.js. The script is handed `receipt`, which may be NULL,
 * and `data`; the page holds nothing else. */
tv_status tv_report_render(tv_text *html, const char *page, const json_t *receipt, const json_t *data);

/* Positions as one short string, to the metre, which the map draws and tv.decode() reads. Like json_pack(),
 * these give a new reference, or NULL when memory runs out. */
json_t *tv_report_path(tv_context *ctx, const tv_position *positions, size_t count);
/* An array of paths; path i runs from starts[i] up to starts[i + 1]. */
json_t *tv_report_paths(tv_context *ctx, const tv_position *positions, const size_t *starts, size_t count);
