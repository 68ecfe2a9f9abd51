#include "tally/shelf.h"

#include "base/spool.h"
#include "table/packed.h"

struct tv_shelf {
    tv_scope *scope;
    tv_spool *spool;
    TV_VECTOR(tv_extent) tables;
};

tv_status tv_shelf_new(tv_scope *scope, tv_shelf **shelf) {
    TV_ALLOC(scope, *shelf, 1);
    (*shelf)->scope = scope;
    return tv_spool_open(scope, &(*shelf)->spool);
}

tv_status tv_shelf_add(tv_shelf *shelf, const tv_table *table) {
    TV_SCOPE(scratch, shelf->scope->ctx);
    tv_text packed = tv_text_new(scratch);
    tv_extent extent;
    TV_TRY(tv_pack_people(table, 0, table->person_count, false, &packed));
    TV_TRY(tv_spool_write(shelf->spool, (tv_span){packed.bytes, packed.size}, &extent));
    TV_PUSH(shelf->scope, shelf->tables, extent);
    return TV_OK;
}

tv_status tv_sum_packed(tv_context *ctx, tv_span packed, const tv_query *query, tv_unit_kind unit,
                        tv_norm norm, tv_sums *sums) {
    TV_SCOPE(scratch, ctx);
    tv_table table;
    TV_TRY(tv_unpack_table(scratch, packed, &table));
    return tv_table_source(&table).sum(ctx, &table, query, unit, norm, sums);
}

static tv_status sum_shelf(tv_context *ctx, const void *data, const tv_query *query, tv_unit_kind unit,
                           tv_norm norm, tv_sums *sums) {
    const tv_shelf *shelf = data;
    for (size_t i = 0; i < shelf->tables.count; i++) {
        TV_SCOPE(scratch, ctx);
        tv_span packed;
        TV_TRY(tv_spool_view(scratch, shelf->spool, shelf->tables.items[i], &packed));
        TV_TRY(tv_sum_packed(ctx, packed, query, unit, norm, sums));
    }
    return TV_OK;
}

tv_sum_source tv_shelf_source(const tv_shelf *shelf) {
    return (tv_sum_source){sum_shelf, shelf};
}
