/* A job as a cluster's driver, or as one of its workers. */
#include "command/job.h"
#include "stay/trips.h"
#include "table/packed.h"
#include "tally/shelf.h"
#include "tally/wire.h"

tv_status tv_job_use_cluster(tv_job *job, tv_cluster cluster) {
    TV_TRY(job->setup_status);
    if (!(job->command->takes & TV_TAKES_PRIVACY) || !cluster.load || !cluster.ask)
        return job->setup_status = tv_fail(&job->ctx, TV_BAD_USAGE,
                                           "a cluster needs both callbacks, and publish, synth or flows");
    job->request.cluster = cluster;
    return TV_OK;
}

typedef struct {
    bool as_trips;
    tv_row_counts *counts;
} packing;

static tv_status pack(tv_job *job, void *data) {
    const packing *work = data;
    TV_SCOPE(scratch, &job->ctx);
    tv_table table;
    TV_TRY(tv_read_part(scratch, &job->request.read, &job->request.inputs, &table, work->counts));
    if (work->as_trips && table.point_count) TV_TRY(tv_cut_into_trips(scratch, &table));
    job->product.size = 0;
    return tv_pack_people(&table, 0, table.person_count, false, &job->product);
}

tv_status tv_job_pack(tv_job *job, bool as_trips, tv_bytes *shard, tv_row_counts *counts) {
    TV_TRY(tv_job_start(job, pack, &(packing){as_trips, counts}));
    *shard = (tv_bytes){job->product.bytes, job->product.size};
    return TV_OK;
}

static tv_span span_of(tv_bytes bytes) {
    return (tv_span){bytes.bytes, bytes.size};
}

static tv_status add_shard(tv_context *ctx, const tv_wire_question *asked, tv_span shard, tv_sums *sums) {
    TV_SCOPE(scratch, ctx);
    if ((uintptr_t)shard.bytes % sizeof(int64_t))
        shard.bytes = tv_copy_text(scratch, shard.bytes, shard.size);
    return shard.bytes ? tv_sum_packed(ctx, shard, &asked->query, asked->unit, asked->norm, sums) : TV_FAILED;
}

tv_status tv_job_answer(tv_job *job, tv_bytes question, tv_bytes shard, const tv_bytes *earlier, size_t count,
                        tv_bytes *total) {
    TV_TRY(job->setup_status);
    job->ctx.error[0] = '\0';
    TV_SCOPE(scratch, &job->ctx);
    tv_wire_question asked;
    tv_sums *sums;
    TV_TRY(tv_read_question(scratch, span_of(question), tv_tallies, &asked));
    TV_TRY(tv_sums_new(scratch, &asked.query, &sums));
    if (shard.size) TV_TRY(add_shard(&job->ctx, &asked, span_of(shard), sums));
    for (size_t i = 0; i < count; i++)
        TV_TRY(tv_add_written_sums(&job->ctx, span_of(earlier[i]), &asked.query, sums));
    job->product.size = 0;
    TV_TRY(tv_write_sums(&job->product, &asked.query, sums));
    *total = (tv_bytes){job->product.bytes, job->product.size};
    return TV_OK;
}
