/* Small files, read and written whole. */
#pragma once

#include "base/text.h"

/* The bytes are terminated. */
tv_status gw_read_file(tv_scope *scope, const char *path, tv_span *bytes);
/* For its owner alone. It replaces an older file whole or not at all. */
tv_status gw_write_file(tv_context *ctx, const char *folder, const char *name, tv_span bytes);
