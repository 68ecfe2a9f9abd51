/* From indexed CSV text to points. */
#pragma once

#include "io/csv_index.h"
#include "io/csv_layout.h"
#include "io/intake.h"

typedef struct tv_csv_parser tv_csv_parser; /* for one thread at a time */

tv_status tv_csv_parser_new(tv_scope *scope, const tv_csv_layout *layout, tv_sink *sink,
                            tv_csv_parser **parser);
/* `line` is that of the first record. */
tv_status tv_parse_csv_rows(tv_csv_parser *parser, const tv_csv_index *index, size_t line);
/* The same for one last record that had no line end. Fails where it shows that the file was cut short. */
tv_status tv_parse_unfinished_row(tv_csv_parser *parser, const tv_csv_index *index, size_t line);
