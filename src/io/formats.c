#include "io/csv.h"
#include "io/format.h"
#include "io/parquet.h"

const tv_file_format tv_file_formats[] = {
    {"parquet", "parquet geoparquet parq pq ", tv_is_parquet, tv_read_parquet, tv_read_parquet_records,
     .binary = true, .parallel = true},
    {"csv", "csv tsv tab txt dat psv ", NULL, tv_read_csv, tv_read_csv_records, .parallel = true},
    {0},
};
