/* One request and its reply, free of the HTTP library. */
#pragma once

#include "server/gateway.h"

/* Work that waits runs in a lane of threads, so that neither a disk nor a provider holds up anything else. */
typedef enum { GW_AT_ONCE, GW_DISK_LANE, GW_PROVIDER_LANE, GW_LANES } gw_lane;

typedef struct gw_call gw_call;
/* A failure with no status set is a 500. */
typedef tv_status (*gw_step)(gw_call *call);

typedef struct {
    const char *method, *path;
    gw_step first;
    gw_lane lane;
    size_t most_body;
    bool is_public;
} gw_route;

struct gw_call {
    tv_context ctx; /* its error is the detail of a problem */
    tv_scope scope;
    gw_gateway *gateway;
    gw_client *client;   /* NULL on a public route */
    tv_span certificate; /* DER */
    tv_span query_user;  /* the bytes are NULL where there is none */
    tv_text body;
    int64_t began;             /* in microseconds */
    gw_route_metrics *metrics; /* NULL once the call is counted */

    gw_step next; /* what is still to do, and where */
    gw_lane lane;
    void *work; /* from one step to the next */

    unsigned status;
    const char *type;
    tv_text reply;
};

#define gw_refuse(call, code, ...) ((call)->status = (code), tv_fail(&(call)->ctx, TV_FAILED, __VA_ARGS__))

static inline tv_status gw_continue_in(gw_call *call, gw_lane lane, gw_step step) {
    call->lane = lane;
    call->next = step;
    return TV_OK;
}

/* Puts the call into the metrics, with its status and duration so far. Only the first time counts. */
void gw_count_call(gw_call *call);

/* Ends with a row whose path is NULL. */
extern const gw_route gw_routes[];

/* Takes over the reference. */
tv_status gw_reply_json(gw_call *call, json_t *value);

/* ---- Reading a request. These refuse the call, with the reason. ---- */

/* `allowed` ends with NULL, or is NULL to allow any field. */
tv_status gw_read_body(gw_call *call, const char *const *allowed, const json_t **body);
tv_status gw_read_number(gw_call *call, const json_t *object, const char *name, double low, double high,
                         double *number);
tv_status gw_read_position(gw_call *call, const json_t *object, tv_position *position);
/* Of at least one character, and no control characters. */
tv_status gw_read_label(gw_call *call, const json_t *object, const char *name, int most_characters,
                        tv_span *label);
/* The client itself, or the user whom a service names in the body or the query. `body` may be NULL. */
tv_status gw_read_person(gw_call *call, const json_t *body, gw_person_id *id);

/* ---- The first step of each route ---- */

tv_status gw_post_nearby(gw_call *call);
tv_status gw_post_positions(gw_call *call);
tv_status gw_get_partners(gw_call *call);
tv_status gw_delete_me(gw_call *call);
tv_status gw_post_enroll(gw_call *call);
tv_status gw_post_renew(gw_call *call);
