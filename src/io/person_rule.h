/* Who is one person where a format has no person id. A mistake that splits one person into many would void a
 * guarantee, so any doubt ends in fewer people. */
#pragma once

#include "io/intake.h"

#define TV_LOOSE_PERSON "all"

/* Sets the source's person from the file's `path`, of which the first `root_size` bytes are the folder that
 * the user named, with its slash. A file that the user named has all but its name as the root. The person
 * points into `path`. */
void tv_assign_person(tv_source *source, const char *path, size_t root_size);
