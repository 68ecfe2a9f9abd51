#include "io/csv.h"
#include "io/format.h"
#include "io/formats/readers.h"
#include "io/parquet.h"

const tv_file_format tv_file_formats[] = {
    {"parquet", "parquet geoparquet parq pq ", tv_is_parquet, tv_read_parquet, tv_read_parquet_records,
     .binary = true, .parallel = true},
    {"fit", "fit ", tv_is_fit, tv_read_fit, .binary = true},
    {"gpx", "gpx ", tv_is_gpx, tv_read_gpx, tv_read_gpx_records},
    {"tcx", "tcx ", tv_is_tcx, tv_read_tcx},
    {"kml", "kml kmz ", tv_is_kml, tv_read_kml, tv_read_kml_records},
    {"plt", "plt ", tv_is_plt, tv_read_plt},
    /* The content of a JSON file decides which of these it is. */
    {"json", "json jsonl ndjson ", tv_is_json, tv_read_json, tv_read_json_records},
    {"geojson", "geojson geojsons geojsonl geojsonseq ", NULL, tv_read_json, tv_read_json_records},
    {"mfjson", "mfjson ", NULL, tv_read_json},
    {"google", "", NULL, tv_read_json},
    {"mds", "", NULL, tv_read_json},
    {"owntracks", "rec ", tv_is_owntracks_rec, tv_read_owntracks},
    {"nmea", "nmea nma txt dat ", tv_is_nmea, tv_read_nmea},
    {"csv", "csv tsv tab txt dat psv ", NULL, tv_read_csv, tv_read_csv_records, .parallel = true},
    {0},
};
