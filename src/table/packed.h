/* A table as one block of bytes, to keep on disk or send to another machine of the same kind. */
#pragma once

#include "table/table.h"

/* Fills the empty `packed` with the persons from `begin` up to `end`. Without ids, every id of the unpacked
 * table is empty. */
tv_status tv_pack_people(const tv_table *table, size_t begin, size_t end, bool with_ids, tv_text *packed);
/* The table points into `packed`, which must be aligned as malloc() aligns. Bytes that are no packed table
 * are an error. */
tv_status tv_unpack_table(tv_scope *scope, tv_span packed, tv_table *table);
