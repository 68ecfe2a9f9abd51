/* The verdict on a release: one of our folders, or any file or folder of points. */
#pragma once

#include "audit/examine.h"

typedef struct {
    bool leaks;
    json_t *json;
} tv_judgement;

/* Fills in the examination's receipt, findings and uses. */
tv_status tv_judge_release(tv_examination *exam, const char *path, tv_judgement *judgement);
