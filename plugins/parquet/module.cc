// Arrow's own threads are left unused: the caller has its own, and stays safe across fork().
#include <arrow/array/array_base.h>
#include <arrow/buffer.h>
#include <arrow/c/bridge.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <arrow/type_traits.h>
#include <arrow/util/iterator.h>
#include <arrow/util/key_value_metadata.h>
#include <fcntl.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>

#include <algorithm>
#include <cstdio>
#include <numeric>

#pragma GCC visibility push(default)
extern "C" {
#include "io/parquet_module.h"
}
#pragma GCC visibility pop

struct tv_parquet_file {
    std::unique_ptr<parquet::arrow::FileReader> reader;
    std::vector<int64_t> group_rows;
    std::string geo;
};

struct tv_parquet_writer {
    std::shared_ptr<arrow::io::FileOutputStream> output;
    std::unique_ptr<parquet::arrow::FileWriter> writer;
    std::string geo;
};

namespace {

constexpr int64_t ROWS_PER_BATCH = 1 << 14, BYTES_AT_ONCE = 1 << 18, LARGEST_DICTIONARY = 1 << 18;

// No exception may reach C.
template <typename Work> bool attempt(tv_parquet_error *error, Work work) {
    try {
        arrow::Status status = work();
        if (!status.ok()) std::snprintf(error->text, sizeof error->text, "%s", status.message().c_str());
        return status.ok();
    } catch (const std::exception &failure) {
        std::snprintf(error->text, sizeof error->text, "%s", failure.what());
        return false;
    }
}

// Arrow closes the descriptor that it is given.
int copy_of(int descriptor) {
    return fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
}

void add_leaves(const parquet::arrow::SchemaField &field, std::vector<int> &leaves) {
    if (field.is_leaf()) leaves.push_back(field.column_index);
    for (const auto &child : field.children) add_leaves(child, leaves);
}

arrow::Status open_reader(std::shared_ptr<arrow::io::RandomAccessFile> input, tv_parquet_file &file) {
    parquet::ReaderProperties properties(arrow::system_memory_pool());
    properties.enable_buffered_stream();
    properties.set_buffer_size(BYTES_AT_ONCE);
    properties.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties conversion(/*use_threads=*/false);
    conversion.set_pre_buffer(false);
    conversion.set_batch_size(ROWS_PER_BATCH);
    parquet::arrow::FileReaderBuilder builder;
    ARROW_RETURN_NOT_OK(builder.Open(std::move(input), properties));
    return builder.memory_pool(arrow::system_memory_pool())
        ->properties(conversion)
        ->Build()
        .Value(&file.reader);
}

tv_parquet_facts survey(tv_parquet_file &file) {
    auto metadata = file.reader->parquet_reader()->metadata();
    int64_t bytes = 0;
    for (int group = 0; group < metadata->num_row_groups(); group++) {
        file.group_rows.push_back(metadata->RowGroup(group)->num_rows());
        bytes += std::clamp<int64_t>(metadata->RowGroup(group)->total_byte_size(), 0, INT64_MAX / 2 - bytes);
    }
    if (metadata->key_value_metadata()) file.geo = metadata->key_value_metadata()->Get("geo").ValueOr("");
    return {metadata->num_row_groups(), file.group_rows.data(), bytes,
            file.geo.empty() ? nullptr : file.geo.c_str()};
}

arrow::Status start_writing(tv_parquet_writer &out, const arrow::Schema &schema) {
    auto properties = parquet::WriterProperties::Builder()
                          .compression(arrow::Compression::SNAPPY)
                          ->dictionary_pagesize_limit(LARGEST_DICTIONARY)
                          ->enable_page_checksum()
                          ->build();
    ARROW_ASSIGN_OR_RAISE(out.writer, parquet::arrow::FileWriter::Open(schema, arrow::default_memory_pool(),
                                                                       out.output, properties));
    return out.geo.empty() ? arrow::Status::OK()
                           : out.writer->AddKeyValueMetadata(arrow::key_value_metadata({"geo"}, {out.geo}));
}

} // namespace

bool tv_parquet_open(int descriptor, const char *bytes, size_t size, tv_parquet_file **opened,
                     tv_parquet_facts *facts, tv_parquet_error *error) {
    return attempt(error, [&] {
        std::shared_ptr<arrow::io::RandomAccessFile> input;
        if (descriptor < 0) {
            input = std::make_shared<arrow::io::BufferReader>(arrow::Buffer::Wrap(bytes, size));
        } else {
            ARROW_ASSIGN_OR_RAISE(input, arrow::io::ReadableFile::Open(copy_of(descriptor)));
        }
        auto file = std::make_unique<tv_parquet_file>();
        ARROW_RETURN_NOT_OK(open_reader(input, *file));
        *facts = survey(*file);
        *opened = file.release();
        return arrow::Status::OK();
    });
}

void tv_parquet_close(void *file) {
    delete static_cast<tv_parquet_file *>(file);
}

bool tv_parquet_stream(tv_parquet_file *file, int first_group, int group_count, const int *columns,
                       size_t column_count, ArrowArrayStream *stream, tv_parquet_error *error) {
    return attempt(error, [&] {
        std::vector<int> groups(group_count), leaves;
        std::iota(groups.begin(), groups.end(), first_group);
        const auto &fields = file->reader->manifest().schema_fields;
        for (size_t i = 0; i < (columns ? column_count : fields.size()); i++)
            add_leaves(fields.at(columns ? columns[i] : i), leaves);
        ARROW_ASSIGN_OR_RAISE(auto batches, file->reader->GetRecordBatchReader(groups, leaves));
        // A damaged file can throw, or give offsets that lead outside their buffers.
        auto schema = batches->schema();
        auto checked = [batches = std::shared_ptr(
                            std::move(batches))]() -> arrow::Result<std::shared_ptr<arrow::RecordBatch>> {
            BEGIN_PARQUET_CATCH_EXCEPTIONS
            ARROW_ASSIGN_OR_RAISE(auto batch, batches->Next());
            for (int i = 0; batch && i < batch->num_columns(); i++) {
                bool is_flat = !arrow::is_nested(batch->column(i)->type_id()) &&
                               batch->column(i)->type_id() != arrow::Type::DICTIONARY;
                ARROW_RETURN_NOT_OK(is_flat ? batch->column(i)->Validate()
                                            : batch->column(i)->ValidateFull());
            }
            if (batch) ARROW_RETURN_NOT_OK(batch->Validate());
            return batch;
            END_PARQUET_CATCH_EXCEPTIONS
        };
        ARROW_ASSIGN_OR_RAISE(auto reader, arrow::RecordBatchReader::MakeFromIterator(
                                               arrow::MakeFunctionIterator(checked), schema));
        return arrow::ExportRecordBatchReader(reader, stream);
    });
}

bool tv_parquet_create(int descriptor, const char *geo, tv_parquet_writer **writer, tv_parquet_error *error) {
    return attempt(error, [&] {
        ARROW_ASSIGN_OR_RAISE(auto output, arrow::io::FileOutputStream::Open(copy_of(descriptor)));
        *writer = new tv_parquet_writer{output, nullptr, geo ? geo : ""};
        return arrow::Status::OK();
    });
}

bool tv_parquet_append(tv_parquet_writer *out, ArrowSchema *schema, ArrowArray *array,
                       tv_parquet_error *error) {
    return attempt(error, [&] {
        ARROW_ASSIGN_OR_RAISE(auto batch, arrow::ImportRecordBatch(array, schema));
        if (!out->writer) ARROW_RETURN_NOT_OK(start_writing(*out, *batch->schema()));
        ARROW_RETURN_NOT_OK(out->writer->NewBufferedRowGroup());
        return out->writer->WriteRecordBatch(*batch);
    });
}

bool tv_parquet_finish(tv_parquet_writer *out, tv_parquet_error *error) {
    return attempt(error, [&] { return out->writer->Close(); });
}

void tv_parquet_discard(void *writer) {
    delete static_cast<tv_parquet_writer *>(writer);
}
