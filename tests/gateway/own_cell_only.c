/* A broken gateway that the tests must catch: it asks the provider about the asker's cell alone. */
#include "mech/partners/groups.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap sets these names
void __real_tv_bundle_for(const tv_blocks *blocks, const tv_group *group, tv_position asker,
                          tv_bundle *bundle);

void __wrap_tv_bundle_for(const tv_blocks *blocks, const tv_group *group, tv_position asker,
                          tv_bundle *bundle) {
    __real_tv_bundle_for(blocks, group, asker, bundle);
    for (size_t i = 0; i < bundle->cell_count; i++) bundle->cells[i] = bundle->cells[bundle->own_cell];
}
// NOLINTEND(bugprone-reserved-identifier)
