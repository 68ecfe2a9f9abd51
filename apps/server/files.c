#include "server/files.h"

#include <glib.h>

tv_status gw_read_file(tv_scope *scope, const char *path, tv_span *bytes) {
    g_autoptr(GError) error = NULL;
    char *contents;
    if (!g_file_get_contents(path, &contents, &bytes->size, &error))
        return tv_fail(scope->ctx, TV_FAILED, "%s", error->message);
    bytes->bytes = contents;
    return tv_defer(scope, g_free, contents);
}

tv_status gw_write_file(tv_context *ctx, const char *folder, const char *name, tv_span bytes) {
    g_autoptr(GError) error = NULL;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_set_contents_full(path, bytes.bytes, (gssize)bytes.size,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600,
                                    &error)
               ? TV_OK
               : tv_fail(ctx, TV_FAILED, "%s", error->message);
}
