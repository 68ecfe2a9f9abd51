/* Every place that the provider has in a box, or an error: never a part. */
#pragma once

#include "server/places/shelf.h"
#include "server/places/upstream.h"

/* Fills an empty shelf for its box, and closes it. Its memory counts as kept until the shelf's scope ends. */
tv_status gw_fetch(gw_errand *errand, tv_span category, gw_shelf *shelf);
