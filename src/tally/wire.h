/* Queries and sums as bytes, for sources on other machines. Both ends run the same build. */
#pragma once

#include "tally/source.h"

typedef struct {
    tv_query query;
    tv_unit_kind unit;
    tv_norm norm;
} tv_wire_question;

tv_status tv_write_question(tv_text *out, const tv_wire_question *question);
/* `tallies` ends with NULL. */
tv_status tv_read_question(tv_scope *scope, tv_span bytes, const tv_tally *const *tallies,
                           tv_wire_question *question);

/* Equal sums give equal bytes. */
tv_status tv_write_sums(tv_text *out, const tv_query *query, const tv_sums *sums);
tv_status tv_add_written_sums(tv_context *ctx, tv_span bytes, const tv_query *query, tv_sums *sums);
