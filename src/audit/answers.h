/* Answers files, which tie a release back to the input. One that belongs to another release is an error. */
#pragma once

#include "audit/attacks.h"

typedef TV_VECTOR(tv_answer) tv_answers;
typedef TV_VECTOR(tv_masked_visit) tv_masked_rows;

/* `sets` has a person for each set and a trip for each member. */
tv_status tv_load_set_answers(tv_scope *scope, const char *path, const tv_table *input, const tv_table *sets,
                              tv_answers *answers);
/* The size of each member of a table of partners. */
tv_status tv_load_region_sizes(tv_scope *scope, const char *path, const tv_table *sets, const double **sizes);
tv_status tv_load_mask_answers(tv_scope *scope, const char *path, const char *visits_path,
                               const tv_table *input, tv_masked_rows *rows);
