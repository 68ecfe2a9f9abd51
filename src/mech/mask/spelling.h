/* What a spreadsheet or a data frame does to an id: spaces, capitals, and 007 or 7.0 for 7. */
#pragma once

#include "base/text.h"

/* Undoes all of that. Both functions replace what the text held. */
tv_status tv_spell_plainly(tv_span id, tv_text *plain);
/* How many common spellings a plain id has. */
size_t tv_spelling_count(tv_span plain);
tv_status tv_spell_in(size_t style, tv_span plain, tv_text *styled);
