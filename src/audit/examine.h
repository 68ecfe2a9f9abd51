/* Runs the attacks that suit one file of a release. A receipt picks none of them; it can only concede a
 * finding, and only for the kind of table that its mechanism writes. */
#pragma once

#include "audit/attacks.h"
#include "audit/cells.h"
#include "audit/use.h"

typedef struct {
    tv_evidence evidence;
    const tv_read_settings *read; /* as for the input */
    const tv_use_frame *frame;
    const json_t *receipt; /* may be NULL */
    const char *answers;   /* may be NULL */
    bool has_use_for_answers;
    tv_use *real, *released; /* of the first table */
} tv_examination;

tv_status tv_examine_file(tv_examination *exam, const char *path, tv_contents contents);
