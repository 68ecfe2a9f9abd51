/* From the templates of a description to a request. */
#pragma once

#include "server/places/description.h"

typedef struct {
    const char *url, *body; /* no body means GET */
    TV_VECTOR(const char *) headers;
} gw_upstream_request;

/* All that a provider ever receives comes from here, and so from these arguments. */
tv_status gw_request_for(tv_scope *scope, const gw_description *description, tv_region box, tv_span category,
                         gw_upstream_request *request);
/* Of the circle that ${lat}, ${lon} and ${radius} draw around a box. */
double gw_radius_around(tv_region box);

/* Fills in the templates with and without a category, to refuse bad ones and to set `uses`. */
tv_status gw_try_templates(tv_context *ctx, gw_description *description);
/* False for one such as "..", which escaping does not stop from leading to another path of the provider. */
bool gw_category_fits(const gw_description *description, tv_span category);
