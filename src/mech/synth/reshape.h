/* Improves one path at the prices of the moment, by trying small changes. */
#pragma once

#include "mech/synth/moves.h"

/* Gives whether the path changed. */
bool tv_reshape(const tv_market *market, tv_path *path);
