#include "io/formats/xml.h"

#include <expat.h>

#include "io/library.h"
#include "io/words.h"

#define FUNCTIONS(X)                                                                                         \
    X(XML_ParserCreate)                                                                                      \
    X(XML_ParserFree)                                                                                        \
    X(XML_SetUserData)                                                                                       \
    X(XML_SetElementHandler)                                                                                 \
    X(XML_SetCharacterDataHandler)                                                                           \
    X(XML_SetStartDoctypeDeclHandler)                                                                        \
    X(XML_Parse)                                                                                             \
    X(XML_StopParser)                                                                                        \
    X(XML_GetErrorCode)                                                                                      \
    X(XML_ErrorString)                                                                                       \
    X(XML_GetCurrentLineNumber)
TV_DECLARE_LIBRARY(expat_library, FUNCTIONS);

enum { ROOT = 1, LONGEST_TEXT_MB = 64, DECLARATION_BYTES = 256 };

struct tv_xml {
    expat_library call;
    XML_Parser parser;
    tv_stream *stream;
    const tv_xml_dialect *dialect;
    void *reader;
    tv_status status;
    tv_text text;
    size_t tokens;
    int depth;
    unsigned char path[TV_MOST_NESTING];
};

int tv_xml_above(const tv_xml *xml, int levels) {
    return levels < xml->depth ? xml->path[xml->depth - 1 - levels] : 0;
}

size_t tv_xml_line(const tv_xml *xml) {
    return xml->call.XML_GetCurrentLineNumber(xml->parser);
}

tv_span tv_xml_attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0) return tv_trimmed(tv_span_of(attributes[1]));
    return tv_span_of("");
}

static int number_of(const tv_xml *xml, const char *name) {
    const char *colon = strchr(name, ':'), *const *names = xml->dialect->names;
    if (colon) name = colon + 1;
    for (int tag = 1; names[tag]; tag++)
        if (names[tag][0] == name[0] && strcmp(names[tag], name) == 0) return tag;
    return 0;
}

static void settle(tv_xml *xml, tv_status status) {
    if (status == TV_OK) return;
    xml->status = status;
    xml->call.XML_StopParser(xml->parser, XML_FALSE);
}

static tv_status open_tag(tv_xml *xml, const char *name, const char **attributes) {
    if (xml->depth == TV_MOST_NESTING) return tv_nested_too_deep(xml->stream, tv_xml_line(xml));
    int tag = xml->path[xml->depth++] = (unsigned char)number_of(xml, name);
    xml->tokens++;
    xml->text.size = 0;
    return tag && xml->path[0] == ROOT ? xml->dialect->open(xml->reader, xml, tag, attributes) : TV_OK;
}

static void on_open(void *data, const char *name, const char **attributes) {
    tv_xml *xml = data;
    if (xml->status == TV_OK) settle(xml, open_tag(xml, name, attributes));
}

static void on_close(void *data, const char *name) {
    (void)name;
    tv_xml *xml = data;
    if (xml->status != TV_OK) return;
    int tag = tv_xml_above(xml, 0);
    tv_span text = tv_trimmed((tv_span){xml->text.bytes, xml->text.size});
    if (tag && xml->path[0] == ROOT) settle(xml, xml->dialect->close(xml->reader, xml, tag, text));
    xml->depth--;
    xml->text.size = 0;
}

static void on_text(void *data, const char *bytes, int size) {
    tv_xml *xml = data;
    xml->tokens++;
    if (xml->status != TV_OK || !tv_xml_above(xml, 0)) return;
    tv_text_append(&xml->text, bytes, (size_t)size);
    if (xml->text.size > LONGEST_TEXT_MB << 20)
        settle(xml, tv_fail(xml->stream->scope->ctx, TV_FAILED,
                            "%s, line %zu: the text of one element is longer than the limit of %d MB",
                            xml->stream->name, tv_xml_line(xml), LONGEST_TEXT_MB));
    else
        settle(xml, tv_text_status(&xml->text));
}

/* Expat fetches nothing unless it is given a handler, so a DOCTYPE that only names an address is harmless. */
static void on_doctype(void *data, const char *name, const char *system, const char *public, int declares) {
    (void)name, (void)system, (void)public;
    tv_xml *xml = data;
    if (declares)
        settle(xml, tv_fail(xml->stream->scope->ctx, TV_FAILED,
                            "%s, line %zu: its DOCTYPE declares entities or other rules, which could expand "
                            "past any limit or name other files. %s needs none; remove the DOCTYPE.",
                            xml->stream->name, tv_xml_line(xml), xml->dialect->title));
}

static tv_status parse_chunk(void *data, char *bytes, size_t size) {
    tv_xml *xml = data;
    if (xml->call.XML_Parse(xml->parser, bytes, (int)size, !size) == XML_STATUS_OK || xml->status != TV_OK)
        return xml->status;
    enum XML_Error error = xml->call.XML_GetErrorCode(xml->parser);
    if (error == XML_ERROR_NO_ELEMENTS || error == XML_ERROR_UNCLOSED_TOKEN ||
        error == XML_ERROR_PARTIAL_CHAR || error == XML_ERROR_UNCLOSED_CDATA_SECTION)
        return tv_cut_short(xml->stream, tv_xml_line(xml));
    return tv_fail(xml->stream->scope->ctx, TV_FAILED, "%s, line %zu: it is damaged, or is not %s: %s.%s",
                   xml->stream->name, tv_xml_line(xml), xml->dialect->title, xml->call.XML_ErrorString(error),
                   error == XML_ERROR_INVALID_TOKEN ? " If it is not in UTF-8, add --encoding." : "");
}

/* NULL for Unicode, which a byte order mark has settled. A file does not get to pick among all converters. */
static const char *declared_encoding(tv_span head) {
    static const char *const known[] = {
        "iso-8859-15",  "iso-8859-1",   "iso-8859-2",   "iso-8859-9", "latin1", "windows-1250",
        "windows-1251", "windows-1252", "windows-1254", "cp1252",     "koi8-r", "gb2312",
        "gbk",          "gb18030",      "big5",         "shift_jis",  "euc-jp", "euc-kr"};
    const char *end = tv_starts_with(head, "<?xml") ? memchr(head.bytes, '>', head.size) : NULL;
    for (const char *at = head.bytes; end && at < end; at++) {
        const char *quote = *at == '"' || *at == '\'' ? memchr(at + 1, *at, (size_t)(end - at - 1)) : NULL;
        for (size_t i = 0; quote && i < TV_COUNT(known); i++)
            if (strlen(known[i]) == (size_t)(quote - at - 1) &&
                !strncasecmp(known[i], at + 1, strlen(known[i])))
                return known[i];
    }
    return NULL;
}

tv_status tv_read_xml(tv_stream *stream, bool decoded, const tv_xml_dialect *dialect, void *reader) {
    TV_SCOPE(scratch, stream->scope->ctx);
    tv_span head;
    TV_TRY(tv_stream_peek(stream, DECLARATION_BYTES, &head));
    if (!head.size) return TV_OK;
    /* XML allows nothing before its declaration, but Strava's exports have spaces there. */
    size_t blanks = (size_t)(tv_trimmed(head).bytes - head.bytes);
    const char *encoding = decoded ? NULL : declared_encoding(tv_span_after(head, blanks));
    tv_stream_skip(stream, blanks);
    if (encoding) TV_TRY(tv_stream_decode(&stream, encoding));

    tv_xml xml = {.stream = stream, .dialect = dialect, .reader = reader, .text = tv_text_new(scratch)};
    TV_TRY(tv_load_library(scratch->ctx, (const char *[]){"libexpat.so.1", NULL}, expat_library_names,
                           &xml.call,
                           "XML needs the Expat library. On Debian or Ubuntu: apt install libexpat1"));
    if (!tv_text_room(&xml.text, 1)) return TV_FAILED;
    xml.parser = xml.call.XML_ParserCreate("UTF-8");
    if (!xml.parser) return tv_out_of_memory(scratch->ctx);
    xml.call.XML_SetUserData(xml.parser, &xml);
    xml.call.XML_SetElementHandler(xml.parser, on_open, on_close);
    xml.call.XML_SetCharacterDataHandler(xml.parser, on_text);
    xml.call.XML_SetStartDoctypeDeclHandler(xml.parser, on_doctype);
    tv_status status = tv_feed_parser(stream, parse_chunk, &xml, &xml.tokens);
    xml.call.XML_ParserFree(xml.parser);
    return status;
}

bool tv_xml_root_is(tv_span head, const char *name) {
    for (head = tv_trimmed(head); tv_starts_with(head, "<?") || tv_starts_with(head, "<!");) {
        const char *mark = tv_starts_with(head, "<!--") ? "-->" : ">";
        const char *end = memmem(head.bytes, head.size, mark, strlen(mark));
        if (!end) return false;
        head = tv_trimmed(tv_span_after(head, (size_t)(end - head.bytes) + strlen(mark)));
    }
    if (!tv_starts_with(head, "<")) return false;
    size_t start = 1, end = 1;
    for (; end < head.size && !tv_is_blank(head.bytes[end]) && head.bytes[end] != '>'; end++)
        if (head.bytes[end] == ':') start = end + 1;
    return tv_spans_equal((tv_span){head.bytes + start, end - start}, tv_span_of(name));
}
