/* GeoParquet 1.1: the columns that CSV would have, and the first position again as a WKB point. DuckDB copies
 * them from a table function of ours. */
#include <glib.h>

#include "base/calendar.h"
#include "io/cell.h"
#include "io/duckdb.h"
#include "io/write.h"

enum { WKB_POINT_BYTES = 21, MICROSECONDS = 1000, MOST_FIELDS = 2 * TV_MOST_COLUMNS + 1 };

static const char geo_option[] =
    ", KV_METADATA {geo: '{\"version\":\"1.1.0\",\"primary_column\":\"geometry\","
    "\"columns\":{\"geometry\":{\"encoding\":\"WKB\",\"geometry_types\":[\"Point\"]}}}'}";

typedef enum { AS_IT_IS, AS_LATITUDE, AS_LONGITUDE, AS_POINT } aspect;

typedef struct {
    const char *name;
    size_t column;
    aspect aspect;
    int type;
} field;

typedef struct {
    const tv_output *output;
    const tv_sheet *sheet;
    tv_duckdb *db;
    field fields[MOST_FIELDS];
    size_t field_count;
    tv_scope *part_scope;
    tv_sheet part; /* the rows in hand */
    size_t next_part, next_row;
} writing;

static tv_status list_fields(tv_scope *scope, writing *work) {
    static const int types[] = {[TV_COLUMN_INTEGER] = DUCKDB_BIGINT,
                                [TV_COLUMN_NUMBER] = DUCKDB_DOUBLE,
                                [TV_COLUMN_TIME] = DUCKDB_TIMESTAMP_TZ,
                                [TV_COLUMN_CLOCK] = DUCKDB_TIME,
                                [TV_COLUMN_LABEL] = DUCKDB_VARCHAR};
    const tv_column *columns = work->sheet->columns, *position = tv_first_position(work->sheet);
    field *next = work->fields;
    for (size_t c = 0; c < work->sheet->column_count; c++) {
        if (columns[c].type != TV_COLUMN_POSITION) {
            *next++ = (field){columns[c].name, c, AS_IT_IS, types[columns[c].type]};
            continue;
        }
        *next++ = (field){tv_format(scope, "%slat", columns[c].name), c, AS_LATITUDE, DUCKDB_DOUBLE};
        *next++ = (field){tv_format(scope, "%slon", columns[c].name), c, AS_LONGITUDE, DUCKDB_DOUBLE};
        if (!next[-1].name || !next[-2].name) return TV_FAILED;
    }
    if (position) *next++ = (field){"geometry", (size_t)(position - columns), AS_POINT, DUCKDB_BLOB};
    work->field_count = (size_t)(next - work->fields);
    return TV_OK;
}

static void declare_fields(void *info) {
    const writing *work = tv_duckdb_enter(info, "duckdb_bind_get_extra_info")->work;
    const tv_duckdb_library *call = &work->db->call;
    for (size_t i = 0; i < work->field_count; i++) {
        void *type = call->duckdb_create_logical_type(work->fields[i].type);
        call->duckdb_bind_add_result_column(info, work->fields[i].name, type);
        call->duckdb_destroy_logical_type(&type);
    }
}

static void do_nothing(void *info) {
    (void)info;
}

static double with_six_decimals(int32_t e7) {
    return tv_degrees((e7 + (e7 < 0 ? -5 : 5)) / 10 * 10);
}

/* False for an empty value. */
static bool put_position(const tv_duckdb_library *call, aspect as, tv_position position, void *vector,
                         double *values, size_t at) {
    if (tv_is_nowhere(position)) return false;
    double xy[] = {with_six_decimals(position.lon), with_six_decimals(position.lat)};
    if (as != AS_POINT) return values[at] = xy[as == AS_LATITUDE], true;
    char point[WKB_POINT_BYTES] = {1, 1}; /* little-endian; a point */
    memcpy(point + sizeof point - sizeof xy, xy, sizeof xy);
    call->duckdb_vector_assign_string_element_len(vector, at, point, sizeof point);
    return true;
}

/* The same for a number or a time. */
static bool put_number(const tv_column *column, size_t row, void *values, size_t at) {
    if (column->type == TV_COLUMN_NUMBER)
        return isfinite(((double *)values)[at] = ((const double *)column->values)[row]);
    int64_t value = ((const int64_t *)column->values)[row];
    if (column->type == TV_COLUMN_TIME && value == TV_NO_TIME) return false;
    if (column->type == TV_COLUMN_CLOCK) value = tv_time_of_day(value);
    ((int64_t *)values)[at] = column->type == TV_COLUMN_INTEGER ? value : value * MICROSECONDS;
    return true;
}

static tv_status fill_vector(const writing *work, const field *wanted, void *vector, size_t count) {
    const tv_duckdb_library *call = &work->db->call;
    const tv_column *column = &work->part.columns[wanted->column];
    void *values = call->duckdb_vector_get_data(vector);
    for (size_t at = 0, row = work->next_row; at < count; at++, row++) {
        if (column->type == TV_COLUMN_LABEL) {
            tv_span id = tv_label_at(column, row);
            if (id.size && !g_utf8_validate_len(id.bytes, id.size, NULL))
                return tv_fail(work->output->ctx, TV_FAILED,
                               "cannot write %s: Parquet needs ids in UTF-8. Name the input's encoding with "
                               "--encoding, such as windows-1252.",
                               work->output->name);
            call->duckdb_vector_assign_string_element_len(vector, at, id.size ? id.bytes : "", id.size);
        } else if (wanted->aspect == AS_IT_IS
                       ? !put_number(column, row, values, at)
                       : !put_position(call, wanted->aspect, ((const tv_position *)column->values)[row],
                                       vector, values, at)) {
            call->duckdb_vector_ensure_validity_writable(vector);
            call->duckdb_vector_get_validity(vector)[at / 64] &= ~(UINT64_C(1) << at % 64);
        }
    }
    return TV_OK;
}

/* An empty chunk is the end. */
static tv_status fill_chunk(writing *work, void *chunk) {
    const tv_duckdb_library *call = &work->db->call;
    TV_TRY(tv_check_cancelled(work->output->ctx));
    while (work->next_row == work->part.row_count && work->next_part < work->sheet->part_count) {
        tv_scope_release(work->part_scope);
        TV_TRY(work->sheet->load_part(work->part_scope, work->sheet->data, work->next_part++, &work->part));
        work->next_row = 0;
    }
    size_t count = TV_MIN(work->part.row_count - work->next_row, call->duckdb_vector_size());
    for (size_t i = 0; i < work->field_count; i++)
        TV_TRY(fill_vector(work, &work->fields[i], call->duckdb_data_chunk_get_vector(chunk, i), count));
    call->duckdb_data_chunk_set_size(chunk, count);
    work->next_row += count;
    if (count)
        tv_progress(work->output->ctx, "writing", (double)work->next_row / (double)work->part.row_count);
    return TV_OK;
}

static void give_chunk(void *info, void *chunk) {
    tv_duckdb *db = tv_duckdb_enter(info, "duckdb_function_get_extra_info");
    tv_duckdb_leave(db, fill_chunk(db->work, chunk), db->call.duckdb_function_set_error, info);
}

static bool offer_rows(writing *work) {
    const tv_duckdb_library *call = &work->db->call;
    work->db->work = work;
    void *function = call->duckdb_create_table_function();
    call->duckdb_table_function_set_name(function, "sheet");
    call->duckdb_table_function_set_extra_info(function, work->db, NULL);
    call->duckdb_table_function_set_bind(function, declare_fields);
    call->duckdb_table_function_set_init(function, do_nothing);
    call->duckdb_table_function_set_function(function, give_chunk);
    bool taken = call->duckdb_register_table_function(work->db->connection, function) == 0;
    call->duckdb_destroy_table_function(&function);
    return taken;
}

tv_status tv_write_parquet(const tv_output *output, const tv_sheet *sheet) {
    TV_SCOPE(part_scope, output->ctx);
    TV_SCOPE(scope, output->ctx);
    writing work = {output, sheet, .part_scope = part_scope, .part = *sheet};
    const char *trouble = tv_format(scope, "cannot write %s", output->name);
    if (!trouble) return TV_FAILED;
    TV_TRY(list_fields(scope, &work));
    TV_TRY(tv_duckdb_open(scope, &work.db));
    TV_TRY(tv_duckdb_turn_to(work.db, scope, output->descriptor, trouble));
    if (!offer_rows(&work)) return tv_out_of_memory(output->ctx);
    return tv_duckdb_query(work.db, NULL,
                           "COPY (FROM sheet()) TO '%s' (FORMAT parquet, USE_TMP_FILE false%s)",
                           work.db->path, tv_first_position(sheet) ? geo_option : "");
}
