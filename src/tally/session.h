/* The public side of the door: all that `publish`, `synth` and `flows` are given. A session answers queries
 * with noise, paid from its budget, and never shows a true sum. See GUARANTEE.md. */
#pragma once

#include "base/json.h"
#include "tally/source.h"

typedef struct {
    double epsilon, delta;
    tv_unit_kind unit;
} tv_privacy;

typedef struct tv_session tv_session;

/* In the units of the tally's weights. */
typedef struct {
    size_t count;        /* cells, or listed keys */
    double *values;      /* may be negative */
    const uint8_t *keys; /* sparse: key_size bytes each, in the order of memcmp() */
    double deviation;    /* standard deviation of the noise in each value */
    double threshold;    /* sparse: what a value had to reach */
} tv_noisy;

/* The caller has charged the ledger. The session starts with Laplace noise and plain sums of epsilon. */
tv_status tv_session_open(tv_scope *scope, tv_privacy privacy, tv_sum_source source, tv_session **session);

/* One pass over the data; fills one tv_noisy for each statistic. Asking for more than is left is an error. */
tv_status tv_measure(tv_scope *scope, tv_session *session, const tv_query *query, tv_noisy *noisy);

/* Turns what is left of the budget into zCDP: from here on, bounds are in L2 and noise is Gaussian. Shares
 * still sum to 1, but the deviation falls with the root of a share. `delta_share` of the whole delta pays for
 * this, and the rest stays for sparse statistics. Needs delta above 0. */
tv_status tv_session_concentrate(tv_session *session, double delta_share);

tv_privacy tv_session_privacy(const tv_session *session);
tv_norm tv_session_norm(const tv_session *session);
double tv_session_share_left(const tv_session *session);
/* The deviation that `share` would buy now for a bound of 1. */
double tv_session_deviation(const tv_session *session, double share);
/* The same if the session were concentrated now, for choosing between the two; infinite at delta 0. */
double tv_session_concentrated_deviation(const tv_session *session, double share, double delta_share);
/* The threshold that a sparse statistic would get now. */
double tv_session_threshold(const tv_session *session, const tv_statistic *statistic);

/* Every measurement so far with its cost, for the receipt. It belongs to the session. */
json_t *tv_session_spending(const tv_session *session);
