/* Prints a file of places as the library reads it. */
#include <stdio.h>

#include "io/read.h"

int main(int argc, char **argv) {
    tv_context ctx = tv_context_new();
    TV_SCOPE(scope, &ctx);
    tv_places places;
    if (argc != 2 || tv_read_places(scope, &(tv_read_settings){0}, argv[1], &places) != TV_OK)
        return fprintf(stderr, "%s\n", ctx.error), 1;
    for (const tv_place *place = places.items; place < places.items + places.count; place++) {
        tv_span texts[] = {place->id, place->name, places.categories[place->category]};
        for (size_t i = 0; i < TV_COUNT(texts); i++) printf("%.*s|", (int)texts[i].size, texts[i].bytes);
        printf("%d|%d\n", place->position.lat, place->position.lon);
    }
    return 0;
}
