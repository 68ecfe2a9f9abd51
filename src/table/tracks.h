/* One numbering of the tracks that several sets of rows hold. */
#pragma once

#include "table/rows.h"

typedef struct {
    tv_label_order labels;
    size_t count;
    tv_track_key *keys; /* ranked labels, rising by person and then trip */
    uint32_t **numbers; /* for each set of rows, from its own key numbers to these */
    bool has_trips;
} tv_tracks;

/* Takes the keys and ids from the rows. The bytes of long ids go into `scope`, the rest into `scratch`. */
tv_status tv_number_tracks(tv_scope *scope, tv_scope *scratch, tv_rows *const *rows, size_t count,
                           tv_tracks *tracks);
