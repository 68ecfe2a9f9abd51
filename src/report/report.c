#include "report/report.h"

tv_status tv_report_render(tv_text *html, const char *page, const json_t *receipt, const json_t *data) {
    (void)page, (void)receipt, (void)data;
    tv_text_put(html, "<!doctype html>");
    return tv_text_status(html);
}
