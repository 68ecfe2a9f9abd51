/* The readers of this folder, as io/format.h wants them. */
#pragma once

#include "io/format.h"

bool tv_is_gpx(tv_span head);
tv_status tv_read_gpx(const tv_source *source, tv_stream *stream);
tv_status tv_read_gpx_records(tv_scope *scope, tv_stream *stream, tv_records *records);

bool tv_is_tcx(tv_span head);
tv_status tv_read_tcx(const tv_source *source, tv_stream *stream);

bool tv_is_kml(tv_span head);
tv_status tv_read_kml(const tv_source *source, tv_stream *stream);
tv_status tv_read_kml_records(tv_scope *scope, tv_stream *stream, tv_records *records);

bool tv_is_fit(tv_span head);
tv_status tv_read_fit(const tv_source *source, tv_stream *stream);

bool tv_is_nmea(tv_span head);
tv_status tv_read_nmea(const tv_source *source, tv_stream *stream);

bool tv_is_plt(tv_span head);
tv_status tv_read_plt(const tv_source *source, tv_stream *stream);

/* Every kind of JSON. */
bool tv_is_json(tv_span head);
tv_status tv_read_json(const tv_source *source, tv_stream *stream);
tv_status tv_read_json_records(tv_scope *scope, tv_stream *stream, tv_records *records);

/* OwnTracks, whether as JSON or as its Recorder's lines. */
bool tv_is_owntracks_rec(tv_span head);
tv_status tv_read_owntracks(const tv_source *source, tv_stream *stream);
