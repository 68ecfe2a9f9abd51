/* The rows of a PostgreSQL or PostGIS query, through libpq. The address may hold a password, so no message
 * repeats it. */
#pragma once

#include "io/intake.h"
#include "io/records.h"

#define TV_DATABASE_NAME "the database query"

/* postgresql://..., also as SQLAlchemy spells it, or PG:host=... as GDAL does. */
bool tv_is_database(const char *input);
tv_status tv_read_postgres(tv_scope *scratch, const tv_source *source, const char *address);
tv_status tv_read_postgres_records(tv_scope *scope, const char *address, const char *query,
                                   tv_records *records);
