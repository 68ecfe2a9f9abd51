/* From a file, an archive or a table in memory to records. */
#include "io/archive.h"
#include "io/arrow.h"
#include "io/file.h"
#include "io/formats/readers.h"
#include "io/inputs.h"
#include "io/words.h"

#define LISTS "csv tsv kml gpx geojson geojsons geojsonl geojsonseq parquet geoparquet "
/* In an archive these mostly describe the list, so they count only where they hold geometry. */
#define DOUBTFUL_LISTS "json jsonl ndjson "
#define GIS_FILES "shp gpkg fgb gdb gml sqlite topojson "
#define CONVERT "ogr2ogr -t_srs EPSG:4326 new.geojson"

static tv_status read_unpacked(tv_scope *scope, const char *encoding, tv_stream *stream,
                               tv_records *records) {
    const tv_file_format *format;
    if (tv_word_index(tv_extension_of(stream->name), GIS_FILES) >= 0)
        return tv_fail(scope->ctx, TV_FAILED,
                       "%s: this format is not read. Convert it with: " CONVERT " FILE", stream->name);
    /* --encoding is that of the points. JSON and XML settle their own. */
    tv_span head;
    TV_TRY(tv_stream_peek(stream, TV_HEAD_BYTES, &head));
    if (tv_is_json(head) || tv_is_kml(head) || tv_is_gpx(head)) encoding = NULL;
    TV_TRY(tv_choose_format(NULL, encoding, &stream, &format));
    if (!format) format = tv_default_format();
    if (format->read_records) return format->read_records(scope, stream, records);
    return tv_fail(scope->ctx, TV_FAILED,
                   "%s: places, friends and zones cannot be read from %s; give them as CSV", stream->name,
                   format->name);
}

/* Leaves `records` empty for an entry that holds no list. */
static tv_status read_entry(tv_scope *scope, const char *encoding, tv_stream *outer, tv_archive *archive,
                            const tv_entry *entry, tv_records *records) {
    tv_span extension = tv_extension_of(entry->path);
    bool is_doubtful = tv_word_index(extension, DOUBTFUL_LISTS) >= 0;
    *records = (tv_records){0};
    if (!entry->is_file || tv_is_clutter(entry->path) ||
        (!is_doubtful && tv_word_index(extension, LISTS) < 0))
        return TV_OK;
    tv_stream *stream = outer;
    TV_TRY(tv_stream_wrap(&stream, tv_archive_pull, archive));
    if (!(stream->name = tv_format(scope, "%s/%s", outer->name, entry->path))) return TV_FAILED;
    TV_TRY(tv_stream_unpack(&stream));
    TV_TRY(read_unpacked(scope, encoding, stream, records));
    if (is_doubtful && !records->shapes.vertices.count) *records = (tv_records){0};
    return TV_OK;
}

/* The list need not come first: GDAL begins a KMZ with a file that only links to it. */
static tv_status read_archive(tv_scope *scope, const char *encoding, tv_stream *stream, tv_archive_kind kind,
                              tv_records *records) {
    tv_archive *archive;
    tv_entry entry;
    *records = (tv_records){0};
    TV_TRY(tv_archive_open(scope, stream, kind, &archive));
    for (;;) {
        tv_records found;
        TV_TRY(tv_archive_next(archive, &entry));
        if (!entry.path) break;
        TV_TRY(read_entry(scope, encoding, stream, archive, &entry, &found));
        if (tv_records_are_empty(&found)) continue;
        if (records->source)
            return tv_fail(scope->ctx, TV_FAILED, "%s and %s are both lists. Unpack the one that you mean.",
                           records->source, found.source);
        *records = found;
    }
    if (records->source) return TV_OK;
    return tv_fail(
        scope->ctx, TV_FAILED,
        "%s: it holds no list as CSV, GeoJSON, KML, GPX or Parquet. Convert a shapefile with: " CONVERT
        " /vsizip/FILE",
        stream->name);
}

tv_status tv_read_records(tv_scope *scope, const tv_read_settings *settings, const char *path,
                          tv_records *records) {
    tv_stream *stream;
    tv_span head;
    struct ArrowArrayStream *table = tv_given_table_at(settings, path);
    if (table) return tv_read_arrow_records(scope, path, table, records);
    TV_TRY(tv_stream_open(scope, path, &stream));
    TV_TRY(tv_stream_unpack(&stream));
    TV_TRY(tv_stream_peek(stream, TV_HEAD_BYTES, &head));
    tv_archive_kind kind = tv_archive_kind_of(head);
    if (kind != TV_NO_ARCHIVE) return read_archive(scope, settings->encoding, stream, kind, records);
    TV_TRY(read_unpacked(scope, settings->encoding, stream, records));
    if (!tv_records_are_empty(records)) return TV_OK;
    return tv_fail(scope->ctx, TV_FAILED,
                   "%s: it holds no records, waypoints or placemarks, and no FeatureCollection with features",
                   records->source);
}
