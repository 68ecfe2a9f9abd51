#include "io/formats/items.h"

#include <yajl/yajl_parse.h>

#include "io/library.h"
#include "io/words.h"

#define FUNCTIONS(X)                                                                                         \
    X(yajl_alloc)                                                                                            \
    X(yajl_free)                                                                                             \
    X(yajl_config)                                                                                           \
    X(yajl_parse)                                                                                            \
    X(yajl_get_bytes_consumed)                                                                               \
    X(yajl_get_error)                                                                                        \
    X(yajl_free_error)
TV_DECLARE_LIBRARY(yajl_library, FUNCTIONS);

enum { MOST_MILLION_VALUES = 16, MOST_TEXT_MB = 256, RECORD_SEPARATOR = 0x1e };

/* Under these keys of a top-level object, the objects in arrays are parts of it and not items of their own.
 */
#define PARTS "properties geometry temporalgeometry route timelinepath placevisit activitysegment "

typedef struct {
    uint32_t node;
    size_t line; /* 0 unless it is an item */
} open_value;

typedef struct {
    yajl_library call;
    yajl_handle parser;
    tv_stream *stream;
    tv_status (*take)(void *reader, const tv_item *item);
    void *reader;
    tv_status status;

    TV_VECTOR(tv_node) nodes;
    tv_text text;
    size_t key_size; /* of the coming value */
    open_value open[TV_MOST_NESTING];
    int depth, arrays;

    tv_span chunk;
    size_t counted, line; /* the line at this many bytes into the chunk */
    size_t tokens;
} parsing;

static size_t line_at(parsing *in, size_t offset) {
    size_t feeds = 0, end = TV_MIN(offset, in->chunk.size);
    for (size_t i = in->counted; i < end; i++) feeds += in->chunk.bytes[i] == '\n';
    in->counted = TV_MAX(in->counted, end);
    return in->line += feeds;
}

static size_t current_line(parsing *in) {
    return line_at(in, in->call.yajl_get_bytes_consumed(in->parser));
}

static tv_value value_at(const parsing *in, uint32_t node) {
    return (tv_value){in->nodes.items + node, in->text.bytes};
}

static tv_status add_node(parsing *in, tv_value_kind kind, const void *bytes, size_t size) {
    if (in->nodes.count >= MOST_MILLION_VALUES * 1000000 || in->text.size > MOST_TEXT_MB << 20)
        return tv_fail(in->text.scope->ctx, TV_FAILED,
                       "%s, line %zu: one record or feature is past the limit of %d million values or %d MB",
                       in->stream->name, current_line(in), MOST_MILLION_VALUES, MOST_TEXT_MB);
    tv_node node = {(uint32_t)(in->text.size - in->key_size), (uint32_t)size, (uint32_t)in->key_size, kind};
    in->key_size = 0;
    in->tokens++;
    TV_PUSH(in->text.scope, in->nodes, node);
    if (size) tv_text_append(&in->text, bytes, size);
    return tv_text_status(&in->text);
}

static bool begins_item(const parsing *in) {
    if (!in->depth) return true;
    if (in->arrays != 1 || in->nodes.items[in->open[in->depth - 1].node].kind != TV_ARRAY) return false;
    return in->depth == 1 || tv_word_index(tv_key_of(value_at(in, in->open[1].node)), PARTS) < 0;
}

static tv_status open_container(parsing *in, tv_value_kind kind) {
    if (in->depth == TV_MOST_NESTING) return tv_nested_too_deep(in->stream, current_line(in));
    size_t line = kind == TV_OBJECT && begins_item(in) ? current_line(in) : 0;
    in->open[in->depth++] = (open_value){(uint32_t)in->nodes.count, line};
    in->arrays += kind == TV_ARRAY;
    return add_node(in, kind, NULL, 0);
}

static void measure(parsing *in, uint32_t node) {
    in->nodes.items[node].size = (uint32_t)in->nodes.count - node - 1;
}

static tv_status close_container(parsing *in) {
    open_value closed = in->open[--in->depth];
    in->arrays -= in->nodes.items[closed.node].kind == TV_ARRAY;
    measure(in, closed.node);
    if (closed.line) {
        for (int level = 0; level < in->depth; level++) measure(in, in->open[level].node);
        tv_item item = {
            value_at(in, closed.node), value_at(in, in->open[0].node), {0}, in->depth, closed.line};
        if (in->depth > 1) item.branch = value_at(in, in->open[1].node);
        TV_TRY(in->take(in->reader, &item));
    }
    if (!closed.line && in->depth) return TV_OK;
    in->text.size = in->nodes.items[closed.node].at;
    in->nodes.count = closed.node;
    return TV_OK;
}

/* YAJL goes on while these give true. */
static int settle(parsing *in, tv_status status) {
    return (in->status = status) == TV_OK;
}
static int on_text(void *in, const char *bytes, size_t size) {
    return settle(in, add_node(in, TV_SCALAR, bytes, size));
}
static int on_number(void *data, const char *bytes, size_t size) {
    parsing *in = data;
    if (!on_text(in, bytes, size)) return false;
    in->nodes.items[in->nodes.count - 1].is_number = true;
    return true;
}
static int on_string(void *in, const unsigned char *bytes, size_t size) {
    return on_text(in, (const char *)bytes, size);
}
static int on_null(void *in) {
    return on_text(in, "", 0);
}
static int on_boolean(void *in, int value) {
    const char *word = value ? "true" : "false";
    return on_text(in, word, strlen(word));
}
static int on_key(void *data, const unsigned char *bytes, size_t size) {
    parsing *in = data;
    tv_text_append(&in->text, bytes, in->key_size = size);
    return settle(in, tv_text_status(&in->text));
}
static int on_object(void *in) {
    return settle(in, open_container(in, TV_OBJECT));
}
static int on_array(void *in) {
    return settle(in, open_container(in, TV_ARRAY));
}
static int on_end(void *in) {
    return settle(in, close_container(in));
}

static tv_status refuse_syntax(parsing *in) {
    char *cause = (char *)in->call.yajl_get_error(in->parser, 0, NULL, 0);
    tv_span shown = tv_trimmed(tv_span_of(cause ? cause : ""));
    tv_record_error(in->text.scope->ctx, "%s, line %zu: it is damaged, or is not JSON: %.*s",
                    in->stream->name, current_line(in), (int)shown.size, shown.bytes);
    in->call.yajl_free_error(in->parser, (unsigned char *)cause);
    return TV_FAILED;
}

static tv_status parse_chunk(void *data, char *bytes, size_t size) {
    parsing *in = data;
    /* The mark between the texts of a sequence cannot be a part of one. */
    for (char *mark = bytes; (mark = memchr(mark, RECORD_SEPARATOR, size - (size_t)(mark - bytes)));)
        *mark = ' ';
    in->chunk = (tv_span){bytes, size};
    in->counted = 0;
    if (!size) return in->depth ? tv_cut_short(in->stream, in->line) : TV_OK;
    yajl_status status = in->call.yajl_parse(in->parser, (unsigned char *)bytes, size);
    TV_TRY(in->status);
    if (status != yajl_status_ok) return refuse_syntax(in);
    line_at(in, size);
    return TV_OK;
}

tv_status tv_read_items(tv_stream *stream, tv_status (*take)(void *reader, const tv_item *item),
                        void *reader) {
    static const yajl_callbacks callbacks = {on_null,   on_boolean, NULL,   NULL,     on_number, on_string,
                                             on_object, on_key,     on_end, on_array, on_end};
    TV_SCOPE(scratch, stream->scope->ctx);
    parsing in = {.stream = stream, .take = take, .reader = reader, .text = tv_text_new(scratch), .line = 1};
    TV_TRY(tv_load_library(scratch->ctx, (const char *[]){"libyajl.so.2", NULL}, yajl_library_names, &in.call,
                           "JSON needs the YAJL library. On Debian or Ubuntu: apt install libyajl2"));
    if (!tv_text_room(&in.text, 1)) return TV_FAILED;
    in.parser = in.call.yajl_alloc(&callbacks, NULL, &in);
    if (!in.parser) return tv_out_of_memory(scratch->ctx);
    in.call.yajl_config(in.parser, yajl_allow_multiple_values, 1);
    in.call.yajl_config(in.parser, yajl_dont_validate_strings, 1); /* ids are opaque bytes */
    tv_status status = tv_feed_parser(stream, parse_chunk, &in, &in.tokens);
    in.call.yajl_free(in.parser);
    return status;
}
