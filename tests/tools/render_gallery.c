/* Prints the gallery page for the JSON on standard input: {"receipt", "names", "lines": [[[lat,
 * lon]...]...]}. */
#include <stdio.h>

#include "report/report.h"

static tv_status render(tv_scope *scope, tv_text *html) {
    json_t *input = json_loadf(stdin, 0, NULL), *line, *point;
    TV_TRY(tv_json_own(scope, input));
    TV_VECTOR(tv_position) positions = {0};
    TV_VECTOR(size_t) starts = {0};
    TV_PUSH(scope, starts, 0);
    size_t i, j;
    json_array_foreach (json_object_get(input, "lines"), i, line) {
        json_array_foreach (line, j, point) {
            TV_PUSH(scope, positions,
                    tv_position_of_degrees(json_number_value(json_array_get(point, 0)),
                                           json_number_value(json_array_get(point, 1))));
        }
        TV_PUSH(scope, starts, positions.count);
    }
    json_t *data = json_pack("{so sO}", "paths",
                             tv_report_paths(scope->ctx, positions.items, starts.items, starts.count - 1),
                             "names", json_object_get(input, "names"));
    TV_TRY(tv_json_own(scope, data));
    return tv_report_render(html, "gallery", json_object_get(input, "receipt"), data);
}

int main(void) {
    tv_context ctx = tv_context_new();
    TV_SCOPE(scope, &ctx);
    tv_text html = tv_text_new(scope);
    tv_status status = render(scope, &html);
    fputs(status == TV_OK ? html.bytes : ctx.error, status == TV_OK ? stdout : stderr);
    return (int)status;
}
