/* JSON pointers (RFC 6901), alone or as a list of alternatives. */
#pragma once

#include "base/json.h"

bool gw_are_pointers(const json_t *value);
/* The first value but null that any of the pointers leads to, or NULL. */
const json_t *gw_follow(const json_t *value, const json_t *pointers);
