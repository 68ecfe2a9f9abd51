/* OwnTracks: its location messages in any JSON, and its Recorder's .rec files, in whose lines each message
 * follows the time at which it arrived. */
#include "io/formats/dialect.h"
#include "io/formats/readers.h"
#include "io/words.h"

/* An export is {"USER": {"DEVICE": [MESSAGE...]}}. */
enum { DEPTH_IN_EXPORT = 3 };

static tv_status claims(tv_json_reading *in, const tv_item *item, bool *claimed) {
    (void)in;
    *claimed = tv_member(item->value, "_type").node && tv_member(item->value, "tst").node;
    return TV_OK;
}

static tv_span until_slash(tv_span text) {
    const char *slash = memchr(text.bytes, '/', text.size);
    return (tv_span){text.bytes, slash ? (size_t)(slash - text.bytes) : 0};
}

/* The Recorder keeps rec/USER/DEVICE/MONTH.rec, and a person's devices must not count as people. */
static tv_span user_in_path(const char *path) {
    for (const char *at = path; (at = strstr(at, "rec/")); at++) {
        tv_span user = until_slash(tv_span_of(at + strlen("rec/")));
        if (!user.size || (at > path && at[-1] != '/')) continue;
        const char *file = strchr(user.bytes + user.size + 1, '/');
        if (file && !strchr(file + 1, '/')) return user;
    }
    return tv_span_of("");
}

static tv_span user_of(const tv_item *item) {
    if (item->depth == DEPTH_IN_EXPORT && tv_key_of(item->branch).size) return tv_key_of(item->branch);
    if (!item->depth) return tv_span_of(""); /* in a .rec file, only some messages have a topic */
    tv_span name = tv_member_text(item->value, "username"), topic = tv_member_text(item->value, "topic");
    if (name.size || !tv_starts_with(topic, "owntracks/")) return name;
    return until_slash(tv_span_after(topic, strlen("owntracks/")));
}

static tv_status begin(tv_json_reading *in, const tv_source *source, const tv_item *item) {
    TV_TRY(tv_fixes_open(in->properties.scope, source, "OwnTracks locations", &in->fixes));
    tv_span user = item->depth ? user_of(item) : user_in_path(source->name);
    if (user.size) in->fixes.person_rule = "each OwnTracks user, with all their devices";
    tv_keep(&in->id, user);
    return tv_text_status(&in->id);
}

static tv_status take(tv_json_reading *in, const tv_item *item) {
    tv_value message = item->value;
    if (tv_word_index(tv_member_text(message, "_type"), "location ") < 0) return TV_OK;
    if (in->fixes.person_rule) {
        /* A message that names nobody goes with the one before. */
        if (user_of(item).size) tv_keep(&in->id, user_of(item));
        TV_TRY(tv_text_status(&in->id));
        in->fixes.person = tv_kept(&in->id);
    }
    return tv_fixes_add_text(&in->fixes, tv_member_text(message, "tst"), tv_member_text(message, "lon"),
                             tv_member_text(message, "lat"));
}

const tv_json_dialect tv_owntracks_dialect = {claims, begin, take, "it holds no OwnTracks location"};

/* ---- The Recorder's lines ---- */

typedef struct {
    tv_stream *lines;
    enum { AT_START, IN_PREFIX, IN_MESSAGE } place;
} unprefixing;

/* Turns what precedes each line's message into blanks, which leaves JSON Lines. */
static tv_status pull_messages(void *state, char *into, size_t room, size_t *got) {
    unprefixing *work = state;
    TV_TRY(tv_stream_read(work->lines, into, room, got));
    if (!*got && work->place == IN_PREFIX) return tv_cut_short(work->lines, 0);
    for (char *at = into; at < into + *got; at++) {
        if (*at == '\n')
            work->place = AT_START;
        else if (*at == '{')
            work->place = IN_MESSAGE;
        else if (work->place != IN_MESSAGE)
            work->place = IN_PREFIX, *at = ' ';
    }
    return TV_OK;
}

bool tv_is_owntracks_rec(tv_span head) {
    enum { TIME_BYTES = 20 };
    return head.size > TIME_BYTES && tv_is_digit(head.bytes[0]) &&
           tv_starts_with(tv_span_after(head, TIME_BYTES - 1), "Z\t") &&
           memmem(head.bytes, head.size, "\t{", 2);
}

tv_status tv_read_owntracks(const tv_source *source, tv_stream *stream) {
    tv_span head;
    TV_TRY(tv_stream_peek(stream, TV_HEAD_BYTES, &head));
    if (tv_is_json(head)) return tv_read_json(source, stream);
    if (!head.size || !tv_is_digit(head.bytes[0]))
        return tv_source_pass_over(source, "it is no file of the OwnTracks Recorder");
    unprefixing work = {stream};
    TV_TRY(tv_stream_wrap(&stream, pull_messages, &work));
    return tv_read_json(source, stream);
}
