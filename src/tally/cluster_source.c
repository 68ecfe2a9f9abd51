/* Sums from other machines. */
#include "tally/wire.h"

static tv_status sum_cluster(tv_context *ctx, const void *data, const tv_query *query, tv_unit_kind unit,
                             tv_norm norm, tv_sums *sums) {
    TV_SCOPE(scope, ctx);
    const tv_cluster *cluster = data;
    tv_text question = tv_text_new(scope);
    tv_bytes answer = {0};
    TV_TRY(tv_write_question(&question, &(tv_wire_question){*query, unit, norm}));
    tv_status status = cluster->ask(cluster->data, (tv_bytes){question.bytes, question.size}, &answer);
    if (status != TV_OK) return tv_fail(ctx, status, "the cluster gave no answer");
    return tv_add_written_sums(ctx, (tv_span){answer.bytes, answer.size}, query, sums);
}

tv_sum_source tv_cluster_source(const tv_cluster *cluster) {
    return (tv_sum_source){sum_cluster, cluster};
}
