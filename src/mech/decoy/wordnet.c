#include "mech/decoy/wordnet.h"

#include <glib.h>
#include <stdlib.h>

enum { MOST_ANCESTORS = 64, MOST_LEVELS = 32, MOST_SENSES = 40, MOST_WORDS = 8, LONGEST_WORD = 96 };
/* Lexicographer files, from lexnames(5). */
enum { ARTIFACTS = 6, GROUPS = 14, LOCATIONS = 15 };
static const char *const PLACE_WORDS[] = {"structure", "facility", "place_of_business"};

typedef struct {
    uint32_t offset, file;
    char name[LONGEST_WORD];
    int least_depth, most_depth;
    size_t ancestor_count; /* the first is the concept itself */
    struct {
        uint32_t concept;
        int steps;
    } ancestors[MOST_ANCESTORS];
} synset;

struct tv_wordnet {
    tv_scope *scope;
    const char *folder;
    tv_span index, data;
    tv_interner offsets;
    TV_VECTOR(synset) concepts;
    uint32_t places[TV_COUNT(PLACE_WORDS)];
};

static tv_status damaged(const tv_wordnet *wordnet) {
    return tv_fail(wordnet->scope->ctx, TV_FAILED,
                   "%s: these are not WordNet's files, or they are damaged. Install WordNet again.",
                   wordnet->folder);
}

/* Takes the next field off the front of a line; empty at its end. */
static tv_span next_field(tv_span *line) {
    size_t size = 0;
    while (size < line->size && line->bytes[size] != ' ' && line->bytes[size] != '\n') size++;
    tv_span field = {line->bytes, size};
    size += size < line->size && line->bytes[size] == ' ';
    *line = (tv_span){line->bytes + size, line->size - size};
    return field;
}

static uint32_t next_number(tv_span *line, uint32_t base) {
    tv_span field = next_field(line);
    uint32_t number = 0;
    for (size_t i = 0; i < field.size; i++)
        number = number * base + (uint32_t)g_ascii_xdigit_value(field.bytes[i]);
    return number;
}

static void skip_fields(tv_span *line, size_t count) {
    while (count-- && next_field(line).size) {
    }
}

static tv_span from(tv_span file, size_t offset) {
    offset = TV_MIN(offset, file.size);
    return (tv_span){file.bytes + offset, file.size - offset};
}

/* The index is sorted, and its licence lines, which begin with a space, sort first. */
static size_t find_senses(const tv_wordnet *wordnet, const char *word, uint32_t offsets[MOST_SENSES]) {
    size_t low = 0, high = wordnet->index.size, size = strlen(word);
    while (size && low < high) {
        size_t middle = low + (high - low) / 2, begin = middle;
        while (begin > low && wordnet->index.bytes[begin - 1] != '\n') begin--;
        tv_span line = from(wordnet->index, begin), lemma = next_field(&line);
        int order = memcmp(lemma.bytes, word, TV_MIN(lemma.size, size));
        if (!order && lemma.size == size) {
            skip_fields(&line, 1);
            size_t count = next_number(&line, 10);
            skip_fields(&line, (size_t)next_number(&line, 10) + 2);
            count = TV_MIN(count, MOST_SENSES);
            for (size_t i = 0; i < count; i++) offsets[i] = next_number(&line, 10);
            return count;
        }
        if (order ? order > 0 : lemma.size > size) {
            high = begin;
        } else {
            const char *end = memchr(wordnet->index.bytes + middle, '\n', high - middle);
            low = end ? (size_t)(end - wordnet->index.bytes) + 1 : high;
        }
    }
    return 0;
}

/* -1 where `above` is no ancestor. */
static int steps_up(const synset *below, uint32_t above) {
    for (size_t i = 0; i < below->ancestor_count; i++)
        if (below->ancestors[i].concept == above) return below->ancestors[i].steps;
    return -1;
}

static void inherit(synset *child, const synset *parent) {
    bool first = child->ancestor_count == 1;
    child->least_depth =
        first ? parent->least_depth + 1 : TV_MIN(child->least_depth, parent->least_depth + 1);
    child->most_depth = TV_MAX(child->most_depth, parent->most_depth + 1);
    for (size_t i = 0; i < parent->ancestor_count && child->ancestor_count < MOST_ANCESTORS; i++) {
        size_t at = 1;
        while (at < child->ancestor_count && child->ancestors[at].concept != parent->ancestors[i].concept)
            at++;
        if (at == child->ancestor_count)
            child->ancestors[child->ancestor_count++] = parent->ancestors[i], child->ancestors[at].steps++;
        else
            child->ancestors[at].steps = TV_MIN(child->ancestors[at].steps, parent->ancestors[i].steps + 1);
    }
}

static tv_status load(tv_wordnet *wordnet, uint32_t offset, int level, uint32_t *concept) {
    *concept = tv_interner_find(&wordnet->offsets, &offset, sizeof offset);
    if (*concept != TV_NONE) return TV_OK;
    tv_span line = from(wordnet->data, offset);
    if (!offset || next_number(&line, 10) != offset || level > MOST_LEVELS) return damaged(wordnet);
    synset loaded = {.offset = offset, .file = next_number(&line, 10), .ancestor_count = 1};
    skip_fields(&line, 1);
    size_t words = next_number(&line, 16);
    tv_span name = next_field(&line);
    name.size = TV_MIN(name.size, LONGEST_WORD - 2);
    for (size_t i = 0; i < name.size; i++) loaded.name[i] = g_ascii_tolower(name.bytes[i]);
    loaded.name[name.size] = '.';
    skip_fields(&line, 2 * words - 1);
    for (uint32_t pointers = next_number(&line, 10); pointers; pointers--) {
        tv_span symbol = next_field(&line);
        uint32_t target = next_number(&line, 10), parent;
        skip_fields(&line, 2);
        if (!symbol.size) return damaged(wordnet);
        if (symbol.bytes[0] != '@') continue;
        TV_TRY(load(wordnet, target, level + 1, &parent));
        inherit(&loaded, &wordnet->concepts.items[parent]);
    }
    TV_TRY(tv_intern(&wordnet->offsets, &offset, sizeof offset, concept));
    loaded.ancestors[0].concept = *concept;
    TV_PUSH(wordnet->scope, wordnet->concepts, loaded);
    return TV_OK;
}

uint32_t tv_concept_offset(const tv_wordnet *wordnet, uint32_t concept) {
    return wordnet->concepts.items[concept].offset;
}

static void unmap(void *file) {
    g_mapped_file_unref(file);
}

static tv_status map_file(const tv_wordnet *wordnet, const char *name, tv_span *bytes) {
    const char *path = tv_format(wordnet->scope, "%s/%s", wordnet->folder, name);
    if (!path) return TV_FAILED;
    GMappedFile *file = g_mapped_file_new(path, FALSE, NULL);
    if (!file)
        return tv_fail(
            wordnet->scope->ctx, TV_FAILED,
            "--places needs WordNet, and %s cannot be read. Install it (apt install wordnet-base), "
            "or name its folder with --wordnet or WNSEARCHDIR.",
            path);
    TV_TRY(tv_defer(wordnet->scope, unmap, file));
    *bytes = (tv_span){g_mapped_file_get_contents(file), g_mapped_file_get_length(file)};
    return bytes->size ? TV_OK : damaged(wordnet);
}

tv_status tv_wordnet_open(tv_scope *scope, const char *folder, tv_wordnet **wordnet) {
    if (!folder) folder = getenv("WNSEARCHDIR");
    if (!folder || !*folder) folder = "/usr/share/wordnet";
    tv_wordnet *made;
    TV_ALLOC(scope, made, 1);
    *made = (tv_wordnet){.scope = scope, .folder = folder, .offsets = tv_interner_new(scope)};
    TV_TRY(map_file(made, "index.noun", &made->index));
    TV_TRY(map_file(made, "data.noun", &made->data));
    for (size_t i = 0; i < TV_COUNT(PLACE_WORDS); i++) {
        uint32_t offsets[MOST_SENSES];
        if (!find_senses(made, PLACE_WORDS[i], offsets)) return damaged(made);
        TV_TRY(load(made, offsets[0], 0, &made->places[i]));
    }
    *wordnet = made;
    return TV_OK;
}

/* ---- From a category to a concept ---- */

static int placeness(const tv_wordnet *wordnet, const synset *sense) {
    for (size_t i = 0; i < TV_COUNT(PLACE_WORDS); i++)
        if (steps_up(sense, wordnet->places[i]) >= 0) return 3;
    return sense->file == ARTIFACTS || sense->file == LOCATIONS ? 2 : sense->file == GROUPS;
}

/* The commonest sense of `bank` is a slope, and of `atm` a pressure, so places and things go first. */
static tv_status concept_of_noun(tv_wordnet *wordnet, const char *noun, uint32_t *concept) {
    static const char *const endings[][2] = {{"", ""}, {"s", ""}, {"es", ""}, {"ies", "y"}};
    uint32_t offsets[MOST_SENSES];
    size_t count = 0;
    for (size_t i = 0; i < TV_COUNT(endings) && !count; i++) {
        if (!g_str_has_suffix(noun, endings[i][0])) continue;
        char singular[LONGEST_WORD];
        g_snprintf(singular, sizeof singular, "%.*s%s", (int)(strlen(noun) - strlen(endings[i][0])), noun,
                   endings[i][1]);
        count = find_senses(wordnet, singular, offsets);
    }
    int best = -1;
    for (size_t i = 0; i < count; i++) {
        uint32_t sense;
        TV_TRY(load(wordnet, offsets[i], 0, &sense));
        int rank = placeness(wordnet, &wordnet->concepts.items[sense]);
        if (rank > best) best = rank, *concept = sense;
    }
    return TV_OK;
}

/* Of "amenity=Fast food;cafe" that is fast_food, and of "building=yes" building. */
static void spell_as_lemma(tv_span category, char lemma[LONGEST_WORD]) {
    size_t size = 0;
    for (size_t i = 0; i < category.size && size < LONGEST_WORD - 1 && category.bytes[i] != ';'; i++) {
        char letter = category.bytes[i];
        if (letter == '=' && category.size == i + 4 && !memcmp(category.bytes + i, "=yes", 4)) break;
        if (letter == '=')
            size = 0;
        else if (g_ascii_isalnum(letter) || letter & 0x80)
            lemma[size++] = g_ascii_tolower(letter);
        else if (size && lemma[size - 1] != '_')
            lemma[size++] = '_';
    }
    lemma[size - (size && lemma[size - 1] == '_')] = '\0';
}

tv_status tv_concept_of_category(tv_wordnet *wordnet, tv_span category, uint32_t *concept) {
    char lemma[LONGEST_WORD];
    spell_as_lemma(category, lemma);
    *concept = TV_NONE;
    TV_TRY(concept_of_noun(wordnet, lemma, concept));
    /* The head of a compound is its last word, or the last before a preposition. */
    static const char *const prepositions[] = {"_of_", "_de_", "_for_"};
    for (size_t i = 0; i < TV_COUNT(prepositions); i++) {
        char *found = strstr(lemma, prepositions[i]);
        if (found) *found = '\0';
    }
    for (int tried = 0; tried < MOST_WORDS && *concept == TV_NONE; tried++) {
        char *last = strrchr(lemma, '_');
        TV_TRY(concept_of_noun(wordnet, last ? last + 1 : lemma, concept));
        if (!last) break;
        *last = '\0';
    }
    return TV_OK;
}

/* ---- Similarity ---- */

static int shortest_path(const synset *a, const synset *b) {
    int shortest = INT_MAX;
    for (size_t i = 0; i < a->ancestor_count; i++) {
        int down = steps_up(b, a->ancestors[i].concept);
        if (down >= 0) shortest = TV_MIN(shortest, a->ancestors[i].steps + down);
    }
    return shortest;
}

double tv_wu_palmer(const tv_wordnet *wordnet, uint32_t a, uint32_t b) {
    const synset *first = &wordnet->concepts.items[a], *second = &wordnet->concepts.items[b], *lowest = NULL;
    for (size_t i = 0; i < first->ancestor_count; i++) {
        if (steps_up(second, first->ancestors[i].concept) < 0) continue;
        const synset *common = &wordnet->concepts.items[first->ancestors[i].concept];
        if (!lowest || common->least_depth > lowest->least_depth ||
            (common->least_depth == lowest->least_depth && lowest != first &&
             strcmp(common->name, lowest->name) < 0))
            lowest = common;
    }
    if (!lowest) return 0;
    double depth = lowest->most_depth + 1;
    return 2 * depth / (2 * depth + shortest_path(first, lowest) + shortest_path(second, lowest));
}
