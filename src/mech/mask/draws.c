#include "mech/mask/draws.h"

#include "base/parallel.h"

typedef struct {
    tv_context *ctx;
    tv_mask_memory *memory;
    uint32_t scale;
} drawing;

static tv_status draw_places(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const drawing *work = data;
    tv_entropy entropy;
    TV_TRY(tv_entropy_fresh(work->ctx, &entropy));
    for (size_t i = work->memory->remembered + begin; i < work->memory->remembered + end; i++) {
        tv_known_place *place = &work->memory->places.items[i];
        place->scale = work->scale;
        if (place->centre == TV_NONE) place->look = tv_node_near(tv_xyz_of(place->position));
        if (place->centre == TV_NONE || place->centre == i)
            place->look = tv_node_sum(place->look, tv_lattice_step(&entropy, work->scale));
        if (place->centre != TV_NONE) place->step = tv_lattice_step(&entropy, work->scale);
    }
    return TV_OK;
}

tv_status tv_draw_new_places(tv_context *ctx, tv_mask_memory *memory, uint32_t scale) {
    drawing work = {ctx, memory, scale};
    return tv_parallel(ctx, memory->places.count - memory->remembered, 0, draw_places, &work);
}

typedef enum { LOOK, STEP } draw_kind;

static tv_node widened(const tv_mask_memory *memory, const tv_known_place *place, draw_kind kind,
                       uint32_t scale) {
    tv_node drawn = kind == LOOK ? place->look : place->step;
    if (place->scale >= scale) return drawn;
    const int64_t label[] = {kind, place - memory->places.items, scale, drawn.x, drawn.y, drawn.z};
    tv_entropy entropy;
    tv_entropy_keyed(&entropy, memory->store.key, label, sizeof label);
    return tv_node_sum(drawn, tv_lattice_step(&entropy, scale));
}

tv_position tv_output_of_place(const tv_mask_memory *memory, size_t place, uint32_t scale) {
    const tv_known_place *own = &memory->places.items[place];
    tv_node node = widened(memory, tv_look_holder(memory, place), LOOK, scale);
    if (own->centre != TV_NONE) node = tv_node_sum(node, widened(memory, own, STEP, scale));
    return tv_position_of_node(node);
}
