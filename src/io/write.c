#include "io/write.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/parallel.h"
#include "io/cell.h"

enum { ROWS_PER_BLOCK = 16384 };

static const struct {
    const char *extension;
    tv_writer writer;
} writers[] = {
    {".csv", tv_write_csv},         {".parquet", tv_write_parquet}, {".geoparquet", tv_write_parquet},
    {".geojson", tv_write_geojson}, {".gpx", tv_write_gpx},         {".mfjson", tv_write_mfjson},
    {".json", tv_write_mfjson}};

tv_status tv_writer_for(tv_context *ctx, const char *path, tv_writer *writer) {
    const char *slash = strrchr(path, '/'), *extension = strrchr(slash ? slash : path, '.');
    for (size_t i = 0; i < TV_COUNT(writers); i++)
        if (strcasecmp(extension ? extension : ".csv", writers[i].extension) == 0)
            return *writer = writers[i].writer, TV_OK;
    return tv_fail(ctx, TV_BAD_USAGE,
                   "%s: cannot write the format %s; use .csv, .parquet, .geojson, .gpx or .mfjson", path,
                   extension);
}

tv_status tv_output_write(const tv_output *output, const void *bytes, size_t size) {
    for (const char *at = bytes; size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(output->descriptor, at, size));
        if (written < 0)
            return tv_fail(output->ctx, TV_FAILED, "cannot write %s: %s", output->name, strerror(errno));
        at += written;
        size -= (size_t)written;
    }
    return TV_OK;
}

typedef struct {
    const tv_output *output;
    const tv_sheet *sheet;
    bool whole_lines;
    tv_row_formatter format;
    tv_text *texts; /* one for each worker */
    pthread_mutex_t lock;
    pthread_cond_t turned;
    size_t next_row;
    tv_status status;
} ordered_writing;

static size_t line_start_from(const ordered_writing *work, size_t row, size_t limit) {
    while (work->whole_lines && row < limit && tv_continues_line(work->sheet, row)) row++;
    return row;
}

/* Starts the disk early, so that the final fsync() has little left to wait for. What it has taken of a large
 * file leaves the cache, so that the next blocks reuse those pages and push nothing else out. */
static void write_behind(int descriptor) {
    enum { KEPT_BYTES = 32 << 20 };
    sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    off_t written = lseek(descriptor, 0, SEEK_CUR);
    if (written > KEPT_BYTES) posix_fadvise(descriptor, 0, written - KEPT_BYTES, POSIX_FADV_DONTNEED);
}

static tv_status write_block(void *data, size_t begin, size_t end, int worker) {
    ordered_writing *work = data;
    tv_text text = work->texts[worker];
    text.size = 0;
    size_t first = line_start_from(work, begin, end);
    tv_status status = first < end ? work->format(&text, work->sheet, first,
                                                  line_start_from(work, end, work->sheet->row_count))
                                   : TV_OK;
    work->texts[worker] = text;

    pthread_mutex_lock(&work->lock);
    while (work->next_row != begin && work->status == TV_OK) pthread_cond_wait(&work->turned, &work->lock);
    if (work->status == TV_OK)
        work->status = status == TV_OK ? tv_output_write(work->output, text.bytes, text.size) : status;
    status = work->status;
    work->next_row = end;
    pthread_cond_broadcast(&work->turned);
    pthread_mutex_unlock(&work->lock);

    if (end / ROWS_PER_BLOCK % 8 == 7) write_behind(work->output->descriptor);
    if (status == TV_OK)
        tv_progress(work->output->ctx, "writing", (double)end / (double)work->sheet->row_count);
    return status;
}

static tv_status write_part(const tv_output *output, const tv_sheet *sheet, bool whole_lines,
                            tv_row_formatter format) {
    TV_SCOPE(scope, output->ctx);
    ordered_writing work = {output,
                            sheet,
                            whole_lines,
                            format,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .turned = PTHREAD_COND_INITIALIZER};
    TV_ALLOC(scope, work.texts, (size_t)output->ctx->threads);
    for (int w = 0; w < output->ctx->threads; w++) work.texts[w] = tv_text_new(scope);
    return tv_parallel(output->ctx, sheet->row_count, ROWS_PER_BLOCK, write_block, &work);
}

tv_status tv_write_rows(const tv_output *output, const tv_sheet *sheet, bool whole_lines,
                        tv_row_formatter format) {
    for (size_t i = 0, rows_before = 0; i < sheet->part_count; i++) {
        TV_SCOPE(scope, output->ctx);
        tv_sheet part;
        TV_TRY(sheet->load_part(scope, sheet->data, i, &part));
        part.rows_before = rows_before;
        rows_before += part.row_count;
        TV_TRY(write_part(output, &part, whole_lines, format));
    }
    return write_part(output, sheet, whole_lines, format);
}
