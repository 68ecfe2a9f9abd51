#include "io/arrow_export.h"

#include <glib.h>
#include <stdlib.h>

#include "base/calendar.h"
#include "base/parallel.h"
#include "io/cell.h"

enum { MOST_FIELDS = 2 * TV_MOST_COLUMNS };

/* A consumer may move a column out and release it last, so every struct holds a reference. */
typedef struct {
    atomic_int references;
    tv_scope scope;
    struct ArrowSchema schemas[MOST_FIELDS], *schema_list[MOST_FIELDS];
    struct ArrowArray arrays[MOST_FIELDS], *array_list[MOST_FIELDS];
    const void *buffers[MOST_FIELDS][3], *no_validity[1];
    const tv_column *columns[MOST_FIELDS];
    bool is_longitude[MOST_FIELDS];
    size_t field_count, row_count;
} batch;

static void drop(batch *owner) {
    if (atomic_fetch_sub(&owner->references, 1) > 1) return;
    tv_scope_release(&owner->scope);
    free(owner);
}

static void release_schema(struct ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++)
        if (schema->children[i]->release) schema->children[i]->release(schema->children[i]);
    schema->release = NULL;
    drop(schema->private_data);
}

static void release_array(struct ArrowArray *array) {
    for (int64_t i = 0; i < array->n_children; i++)
        if (array->children[i]->release) array->children[i]->release(array->children[i]);
    array->release = NULL;
    drop(array->private_data);
}

static tv_status fill_labels(batch *out, size_t field) {
    const tv_column *column = out->columns[field];
    int64_t *ends;
    char *bytes;
    TV_ALLOC(&out->scope, ends, out->row_count + 1);
    for (size_t row = 0; row < out->row_count; row++)
        ends[row + 1] = ends[row] + (int64_t)tv_label_at(column, row).size;
    TV_ALLOC(&out->scope, bytes, (size_t)ends[out->row_count]);
    bool is_text = true;
    for (size_t row = 0; row < out->row_count; row++) {
        tv_span label = tv_label_at(column, row);
        if (!label.size) continue;
        memcpy(bytes + ends[row], label.bytes, label.size);
        if (!row || label.bytes != tv_label_at(column, row - 1).bytes)
            is_text &= g_utf8_validate_len(label.bytes, label.size, NULL);
    }
    out->schemas[field].format = is_text ? "U" : "Z";
    out->arrays[field].n_buffers = 3;
    out->buffers[field][1] = ends;
    out->buffers[field][2] = bytes;
    return TV_OK;
}

/* False for an empty value. */
static bool copy_value(const tv_column *column, bool is_longitude, size_t row, void *into) {
    if (column->type == TV_COLUMN_POSITION) {
        tv_position position = ((const tv_position *)column->values)[row];
        ((double *)into)[row] = tv_degrees(is_longitude ? position.lon : position.lat);
        return !tv_is_nowhere(position);
    }
    if (column->type == TV_COLUMN_NUMBER)
        return isfinite(((double *)into)[row] = ((const double *)column->values)[row]);
    int64_t value = ((const int64_t *)column->values)[row];
    ((int64_t *)into)[row] = column->type == TV_COLUMN_CLOCK ? tv_time_of_day(value) * 1000 : value;
    return column->type != TV_COLUMN_TIME || value != TV_NO_TIME;
}

static tv_status fill_field(void *data, size_t field, size_t end, int worker) {
    static const char *const formats[] = {[TV_COLUMN_INTEGER] = "l",
                                          [TV_COLUMN_NUMBER] = "g",
                                          [TV_COLUMN_TIME] = "tsm:UTC",
                                          [TV_COLUMN_CLOCK] = "ttu",
                                          [TV_COLUMN_POSITION] = "g"};
    (void)end, (void)worker;
    batch *out = data;
    const tv_column *column = out->columns[field];
    if (column->type == TV_COLUMN_LABEL) return fill_labels(out, field);
    uint8_t *valid;
    void *values = tv_resize(&out->scope, NULL, out->row_count, sizeof(int64_t));
    if (!values) return TV_FAILED;
    TV_ALLOC(&out->scope, valid, out->row_count / 8 + 1);
    int64_t nulls = 0;
    for (size_t row = 0; row < out->row_count; row++) {
        bool present = copy_value(column, out->is_longitude[field], row, values);
        valid[row / 8] |= (uint8_t)(present << row % 8);
        nulls += !present;
    }
    out->schemas[field].format = formats[column->type];
    out->arrays[field].null_count = nulls;
    out->buffers[field][0] = valid;
    out->buffers[field][1] = values;
    return TV_OK;
}

static tv_status add_field(batch *out, const tv_column *column, const char *suffix) {
    size_t field = out->field_count++;
    out->columns[field] = column;
    out->is_longitude[field] = strcmp(suffix, "lon") == 0;
    out->schemas[field] = (struct ArrowSchema){.name = tv_format(&out->scope, "%s%s", column->name, suffix),
                                               .flags = TV_ARROW_NULLABLE,
                                               .release = release_schema,
                                               .private_data = out};
    out->arrays[field] = (struct ArrowArray){.length = (int64_t)out->row_count,
                                             .n_buffers = 2,
                                             .buffers = out->buffers[field],
                                             .release = release_array,
                                             .private_data = out};
    out->schema_list[field] = &out->schemas[field];
    out->array_list[field] = &out->arrays[field];
    return out->schemas[field].name ? TV_OK : TV_FAILED;
}

static tv_status fill(tv_context *ctx, const tv_sheet *sheet, batch *out) {
    for (size_t c = 0; c < sheet->column_count; c++) {
        bool is_position = sheet->columns[c].type == TV_COLUMN_POSITION;
        TV_TRY(add_field(out, &sheet->columns[c], is_position ? "lat" : ""));
        if (is_position) TV_TRY(add_field(out, &sheet->columns[c], "lon"));
    }
    return tv_parallel(ctx, out->field_count, 1, fill_field, out);
}

tv_status tv_export_sheet(tv_context *ctx, const tv_sheet *sheet, struct ArrowSchema *schema,
                          struct ArrowArray *array) {
    batch *out = calloc(1, sizeof *out);
    if (!out) return tv_out_of_memory(ctx);
    out->scope = tv_scope_new(ctx);
    out->row_count = sheet->row_count;
    tv_status status = fill(ctx, sheet, out);
    if (status != TV_OK) return drop(out), status;
    int64_t fields = (int64_t)out->field_count;
    atomic_store(&out->references, 2 * ((int)fields + 1));
    *schema = (struct ArrowSchema){"+s",
                                   "",
                                   .n_children = fields,
                                   .children = out->schema_list,
                                   .release = release_schema,
                                   .private_data = out};
    *array = (struct ArrowArray){.length = (int64_t)sheet->row_count,
                                 .n_buffers = 1,
                                 .n_children = fields,
                                 .buffers = out->no_validity,
                                 .children = out->array_list,
                                 .release = release_array,
                                 .private_data = out};
    return TV_OK;
}
