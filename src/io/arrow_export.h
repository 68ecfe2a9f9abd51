/* A sheet as an Arrow record batch. */
#pragma once

#include "io/arrow_abi.h"
#include "table/sheet.h"

/* The batch is a copy, which lives until both structs are released. Times are UTC timestamps, ids are text
 * (binary where one is not UTF-8), and a position is two columns of degrees. */
tv_status tv_export_sheet(tv_context *ctx, const tv_sheet *sheet, struct ArrowSchema *schema,
                          struct ArrowArray *array);
