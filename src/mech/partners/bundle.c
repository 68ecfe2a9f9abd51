#include "mech/partners/groups.h"

/* Notes which of the cells holds the asker, if any does. */
static bool find_asker(const tv_quad *cells, size_t count, tv_position asker, tv_bundle *bundle) {
    tv_quad own = tv_quad_at(asker, tv_quad_size(cells[0]));
    for (bundle->own_cell = 0; bundle->own_cell < count; bundle->own_cell++)
        if (cells[bundle->own_cell] == own) return true;
    return false;
}

void tv_bundle_for(const tv_blocks *blocks, const tv_group *group, tv_position asker, tv_bundle *bundle) {
    if (group && find_asker(group->cells, group->cell_count, asker, bundle)) {
        memcpy(bundle->cells, group->cells, group->cell_count * sizeof *group->cells);
        bundle->cell_count = group->cell_count;
        bundle->real_partners = group->member_count - 1;
        return;
    }
    bundle->cell_count = tv_block_of(blocks, tv_quad_at(asker, TV_LARGEST_SIZE), bundle->cells);
    bundle->real_partners = 0;
    find_asker(bundle->cells, bundle->cell_count, asker, bundle);
}
