/* A public list of places, such as shops and stations. */
#pragma once

#include "base/text.h"
#include "geo/sphere.h"

typedef struct {
    tv_position position;
    tv_span id, name;  /* a file with no ids gets row numbers; a name may be empty */
    uint32_t category; /* index into `categories` */
} tv_place;

typedef struct {
    size_t count, category_count;
    tv_place *items;
    tv_span *categories; /* as the file spells them; may be empty */
} tv_places;
