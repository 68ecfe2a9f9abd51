#include "io/csv.h"
#include "io/format.h"

const tv_file_format tv_file_formats[] = {
    {"csv", "csv tsv tab txt dat psv ", NULL, tv_read_csv, tv_read_csv_records, .parallel = true},
    {0},
};
