/* Reports: single pages that need no network. */
#pragma once

#include "base/json.h"

/* Appends the page whose script is assets/pages/PAGE.js. The script is handed `receipt`, which may be NULL,
 * and `data`; the page holds nothing else. */
tv_status tv_report_render(tv_text *html, const char *page, const json_t *receipt, const json_t *data);
