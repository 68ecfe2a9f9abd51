/* The part of DuckDB's stable C interface (1.4 and later) that is used here. It is declared by hand so that
 * the build does not need DuckDB. Handles are void pointers, and a state of 0 is success. */
#pragma once

#include <stdbool.h>

#include "io/arrow_abi.h"

typedef struct {
    uint64_t counts[3];
    void *pointers[3];
} duckdb_result;

enum {
    DUCKDB_BIGINT = 5,
    DUCKDB_DOUBLE = 11,
    DUCKDB_TIME = 14,
    DUCKDB_VARCHAR = 17,
    DUCKDB_BLOB = 18,
    DUCKDB_TIMESTAMP_TZ = 31,
    DUCKDB_ANY = 34
};

int duckdb_create_config(void **config);
int duckdb_set_config(void *config, const char *name, const char *value);
void duckdb_destroy_config(void **config);
int duckdb_open_ext(const char *path, void **database, void *config, char **error);
void duckdb_close(void **database);
int duckdb_connect(void *database, void **connection);
void duckdb_disconnect(void **connection);

int duckdb_query(void *connection, const char *query, duckdb_result *result);
const char *duckdb_result_error(duckdb_result *result);
void duckdb_destroy_result(duckdb_result *result);
uint64_t duckdb_column_count(duckdb_result *result);
const char *duckdb_column_name(duckdb_result *result, uint64_t column);
void *duckdb_column_logical_type(duckdb_result *result, uint64_t column);
void *duckdb_fetch_chunk(duckdb_result result);
void *duckdb_create_logical_type(int type);
void duckdb_destroy_logical_type(void **type);

void duckdb_destroy_data_chunk(void **chunk);
uint64_t duckdb_data_chunk_get_size(void *chunk);
void duckdb_data_chunk_set_size(void *chunk, uint64_t size);
void *duckdb_data_chunk_get_vector(void *chunk, uint64_t column);
uint64_t duckdb_vector_size(void);
void *duckdb_vector_get_data(void *vector);
uint64_t *duckdb_vector_get_validity(void *vector);
void duckdb_vector_ensure_validity_writable(void *vector);
void duckdb_vector_assign_string_element_len(void *vector, uint64_t row, const char *bytes, uint64_t size);

/* The two conversions give NULL, or an error. */
void duckdb_connection_get_arrow_options(void *connection, void **options);
void duckdb_destroy_arrow_options(void **options);
void *duckdb_to_arrow_schema(void *options, void **types, const char **names, uint64_t count,
                             struct ArrowSchema *schema);
void *duckdb_data_chunk_to_arrow(void *options, void *chunk, struct ArrowArray *array);
void duckdb_destroy_error_data(void **error);

void *duckdb_create_scalar_function(void);
void duckdb_destroy_scalar_function(void **function);
void duckdb_scalar_function_set_name(void *function, const char *name);
void duckdb_scalar_function_set_varargs(void *function, void *type);
void duckdb_scalar_function_set_return_type(void *function, void *type);
void duckdb_scalar_function_set_special_handling(void *function);
void duckdb_scalar_function_set_volatile(void *function);
void duckdb_scalar_function_set_extra_info(void *function, void *data, void (*destroy)(void *));
void duckdb_scalar_function_set_function(void *function, void (*run)(void *info, void *chunk, void *output));
int duckdb_register_scalar_function(void *connection, void *function);
void duckdb_scalar_function_set_error(void *info, const char *error);

void *duckdb_create_table_function(void);
void duckdb_destroy_table_function(void **function);
void duckdb_table_function_set_name(void *function, const char *name);
void duckdb_table_function_set_extra_info(void *function, void *data, void (*destroy)(void *));
void duckdb_table_function_set_bind(void *function, void (*bind)(void *info));
void duckdb_table_function_set_init(void *function, void (*init)(void *info));
void duckdb_table_function_set_function(void *function, void (*run)(void *info, void *chunk));
int duckdb_register_table_function(void *connection, void *function);
void duckdb_bind_add_result_column(void *info, const char *name, void *type);
void duckdb_function_set_error(void *info, const char *error);

// clang-format off
#define TV_DUCKDB_FUNCTIONS(X) \
    X(duckdb_create_config) X(duckdb_set_config) X(duckdb_destroy_config) X(duckdb_open_ext) \
    X(duckdb_close) X(duckdb_connect) X(duckdb_disconnect) X(duckdb_query) X(duckdb_result_error) \
    X(duckdb_destroy_result) X(duckdb_column_count) X(duckdb_column_name) X(duckdb_column_logical_type) \
    X(duckdb_fetch_chunk) X(duckdb_create_logical_type) X(duckdb_destroy_logical_type) \
    X(duckdb_destroy_data_chunk) X(duckdb_data_chunk_get_size) X(duckdb_data_chunk_set_size) \
    X(duckdb_data_chunk_get_vector) X(duckdb_vector_size) X(duckdb_vector_get_data) \
    X(duckdb_vector_get_validity) X(duckdb_vector_ensure_validity_writable) \
    X(duckdb_vector_assign_string_element_len) X(duckdb_connection_get_arrow_options) \
    X(duckdb_destroy_arrow_options) X(duckdb_to_arrow_schema) X(duckdb_data_chunk_to_arrow) \
    X(duckdb_destroy_error_data) X(duckdb_create_scalar_function) X(duckdb_destroy_scalar_function) \
    X(duckdb_scalar_function_set_name) X(duckdb_scalar_function_set_varargs) \
    X(duckdb_scalar_function_set_return_type) X(duckdb_scalar_function_set_special_handling) \
    X(duckdb_scalar_function_set_volatile) X(duckdb_scalar_function_set_extra_info) \
    X(duckdb_scalar_function_set_function) X(duckdb_register_scalar_function) \
    X(duckdb_scalar_function_set_error) X(duckdb_create_table_function) X(duckdb_destroy_table_function) \
    X(duckdb_table_function_set_name) X(duckdb_table_function_set_extra_info) \
    X(duckdb_table_function_set_bind) X(duckdb_table_function_set_init) \
    X(duckdb_table_function_set_function) X(duckdb_register_table_function) \
    X(duckdb_bind_add_result_column) X(duckdb_function_set_error)
// clang-format on
