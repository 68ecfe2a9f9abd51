#include "io/person_rule.h"

#include "io/columns.h"
#include "io/file.h"
#include "io/words.h"

static void assign(tv_source *source, tv_span person, const char *rule) {
    /* Ids have a limit, and the end of a path tells most. */
    source->person = tv_span_after(person, person.size > TV_LONGEST_ID ? person.size - TV_LONGEST_ID : 0);
    source->person_rule = rule;
    source->loose = false;
}

/* Geolife keeps each person's files in PERSON/Trajectory, however deep that lies. */
static tv_span geolife_person(const char *path) {
    const char *mark = strstr(path, "/Trajectory/");
    if (!mark || tv_word_index(tv_extension_of(path), "plt ") < 0) return tv_span_of("");
    const char *slash = memrchr(path, '/', (size_t)(mark - path)), *start = slash ? slash + 1 : path;
    return (tv_span){start, (size_t)(mark - start)};
}

/* The folders inside Google's export, by product and year, are all one person's. Gives the slash after the
 * outermost of them, or NULL. */
static const char *end_of_export(const char *path) {
    for (const char *end; (end = strchr(path, '/')); path = end + 1) {
        tv_span folder = {path, (size_t)(end - path)};
        bool holds_months = folder.size == 4 && tv_has_digit(folder) && strncmp(end + 1, path, 4) == 0 &&
                            end[5] == '_' &&
                            tv_word_index(tv_extension_of(end), "json ") == 0; /* 2013/2013_MAY.json */
        if (holds_months || tv_spans_equal(folder, tv_span_of("Takeout")) ||
            tv_starts_with(folder, "Location History") || tv_starts_with(folder, "Semantic Location History"))
            return end;
    }
    return NULL;
}

/* Spark and Hive move a column's values into folders such as user=ann, or day=2024-03-01. */
static tv_span partition_person(const char *path) {
    for (const char *end; (end = strchr(path, '/')); path = end + 1) {
        const char *sign = memchr(path, '=', (size_t)(end - path));
        if (sign && tv_names_a_person((tv_span){path, (size_t)(sign - path)}))
            return (tv_span){sign + 1, (size_t)(end - sign - 1)};
    }
    return tv_span_of("");
}

void tv_assign_person(tv_source *source, const char *path, size_t root_size) {
    const char *below = path + root_size, *slash = strchr(below, '/'), *export = end_of_export(path);
    bool is_partition = slash && memchr(below, '=', (size_t)(slash - below));
    if (partition_person(below).size) {
        assign(source, partition_person(below), "each folder called like user=ID");
    } else if (source->settings->person_per_file && !export) {
        tv_span extension = tv_extension_of(below), name = tv_span_of(below);
        if (extension.size && extension.bytes > below + 1) name.size = (size_t)(extension.bytes - below) - 1;
        assign(source, name, "each file");
    } else if (geolife_person(path).size) {
        assign(source, geolife_person(path), "each folder that holds a Trajectory folder");
    } else if (slash && slash > below && !is_partition && !(export && export <= slash)) {
        assign(source, (tv_span){below, (size_t)(slash - below)}, "each subfolder");
    } else {
        assign(source, tv_span_of(TV_LOOSE_PERSON),
               export ? "all files of Google's export together"
                      : "all loose files together, since they have no person id");
        source->loose = true;
    }
}
