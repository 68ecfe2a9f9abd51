#include "mech/mask/spelling.h"

#include <glib.h>

enum { AS_IT_IS, IN_CAPITALS, AS_NAME, WORD_STYLES };
/* The styles after this one add one more leading zero each. */
enum { AS_DECIMAL = 1, LONGEST_PADDED = 20 };

static const char *after_digits(const char *at, const char *end) {
    while (at < end && g_ascii_isdigit(*at)) at++;
    return at;
}

static bool is_number(tv_span plain) {
    return after_digits(plain.bytes, plain.bytes + plain.size) == plain.bytes + plain.size;
}

tv_status tv_spell_plainly(tv_span id, tv_text *plain) {
    const char *begin = id.bytes, *end = begin + id.size;
    while (begin < end && g_ascii_isspace(*begin)) begin++;
    while (begin < end && g_ascii_isspace(end[-1])) end--;
    const char *point = after_digits(begin, end), *zeros = end;
    while (zeros > point && zeros[-1] == '0') zeros--;
    if (point == end || (*point == '.' && zeros == point + 1))
        for (end = point; end - begin > 1 && *begin == '0';) begin++;
    plain->size = 0;
    tv_text_append(plain, begin, (size_t)(end - begin));
    for (size_t i = 0; i < plain->size; i++) plain->bytes[i] = g_ascii_tolower(plain->bytes[i]);
    return tv_text_status(plain);
}

size_t tv_spelling_count(tv_span plain) {
    if (!is_number(plain)) return WORD_STYLES;
    return AS_DECIMAL + 1 + LONGEST_PADDED - TV_MIN(plain.size, (size_t)LONGEST_PADDED);
}

tv_status tv_spell_in(size_t style, tv_span plain, tv_text *styled) {
    styled->size = 0;
    if (is_number(plain)) {
        for (size_t zeros = AS_DECIMAL; zeros < style; zeros++) tv_text_put(styled, "0");
        tv_text_append(styled, plain.bytes, plain.size);
        if (style == AS_DECIMAL) tv_text_put(styled, ".0");
        return tv_text_status(styled);
    }
    tv_text_append(styled, plain.bytes, plain.size);
    TV_TRY(tv_text_status(styled));
    size_t capitals = style == IN_CAPITALS ? plain.size : style == AS_NAME;
    for (size_t i = 0; i < capitals; i++) styled->bytes[i] = g_ascii_toupper(styled->bytes[i]);
    return TV_OK;
}
