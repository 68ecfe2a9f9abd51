/* XML as a series of tags, through Expat. Prefixes are dropped, and entities are refused. */
#pragma once

#include "io/formats/pieces.h"

typedef struct tv_xml tv_xml;

typedef struct {
    const char *title;        /* of the format, for messages */
    const char *const *names; /* of tags: number 0 stands for all others, 1 is the root; NULL ends the list */
    /* `attributes` are names and values in turn. `text` is what came since the last tag, trimmed. */
    tv_status (*open)(void *reader, const tv_xml *xml, int tag, const char **attributes);
    tv_status (*close)(void *reader, const tv_xml *xml, int tag, tv_span text);
} tv_xml_dialect;

/* With `decoded`, --encoding has overruled the encoding that the file declares. A file with another root
 * gives no tags. */
tv_status tv_read_xml(tv_stream *stream, bool decoded, const tv_xml_dialect *dialect, void *reader);

/* The tag that lies `levels` above the current one, or 0. */
int tv_xml_above(const tv_xml *xml, int levels);
size_t tv_xml_line(const tv_xml *xml);
/* Empty where it is absent. */
tv_span tv_xml_attribute(const char **attributes, const char *name);

/* Whether a file that begins so has this root. */
bool tv_xml_root_is(tv_span head, const char *name);
