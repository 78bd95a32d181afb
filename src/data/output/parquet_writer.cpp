#include <format>
#include <utility>

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/writer.h>

#include "comity/error.h"
#include "data/output/table_writer.h"

namespace comity::data {
namespace {

void check_arrow_status(const arrow::Status& status) {
  if (!status.ok()) throw Error(std::format("Cannot write Parquet: {}.", status.message()));
}

template <class Value>
Value unwrap_result(arrow::Result<Value> result) {
  check_arrow_status(result.status());
  return std::move(result).ValueUnsafe();
}

template <class Builder, class Cells>
std::shared_ptr<arrow::Array> build_array(const Cells& cells, const OutputColumn& column) {
  Builder builder;
  for (std::size_t row = 0; row < cells.size(); ++row)
    check_arrow_status(column.is_null(row) ? builder.AppendNull() : builder.Append(cells[row]));
  return unwrap_result(builder.Finish());
}

auto to_array(const TextCells& cells, const OutputColumn& column) {
  return build_array<arrow::StringBuilder>(cells, column);
}
auto to_array(const std::vector<float>& cells, const OutputColumn& column) {
  return build_array<arrow::FloatBuilder>(cells, column);
}
auto to_array(const std::vector<bool>& cells, const OutputColumn& column) {
  return build_array<arrow::BooleanBuilder>(cells, column);
}

/// Buffers Arrow's output, so that no exception from the sink propagates through Arrow.
struct BufferedOutput : arrow::io::OutputStream {
  std::string bytes;
  std::int64_t position = 0;

  arrow::Status Write(const void* data, std::int64_t size) override {
    bytes.append(static_cast<const char*>(data), size);
    position += size;
    return arrow::Status::OK();
  }
  arrow::Result<std::int64_t> Tell() const override { return position; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }
};

class ParquetWriter : public TableWriter {
 public:
  explicit ParquetWriter(OutputSink& sink) : sink_(sink) {}

  void write(const OutputTable& table) override {
    arrow::FieldVector fields;
    arrow::ArrayVector arrays;
    for (const OutputColumn& column : table) {
      arrays.push_back(
          std::visit([&](const auto& cells) { return to_array(cells, column); }, column.cells));
      fields.push_back(arrow::field(column.name, arrays.back()->type()));
    }
    const auto schema = arrow::schema(std::move(fields));
    if (!writer_) {
      constexpr std::int64_t kRowGroupSize = 65'536;
      const auto properties = parquet::WriterProperties::Builder()
                                  .compression(parquet::Compression::SNAPPY)
                                  ->max_row_group_length(kRowGroupSize)
                                  ->build();
      writer_ = unwrap_result(parquet::arrow::FileWriter::Open(
          *schema, arrow::default_memory_pool(), buffer_, properties));
    }
    check_arrow_status(
        writer_->WriteRecordBatch(*arrow::RecordBatch::Make(schema, get_row_count(table), arrays)));
    sink_.write(std::exchange(buffer_->bytes, {}));
  }

  void finish() override {
    check_arrow_status(writer_->Close());
    sink_.write(buffer_->bytes);
  }

 private:
  OutputSink& sink_;
  std::shared_ptr<BufferedOutput> buffer_ = std::make_shared<BufferedOutput>();
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
};

}  // namespace

std::unique_ptr<TableWriter> make_parquet_writer(OutputSink& sink) {
  return std::make_unique<ParquetWriter>(sink);
}

}  // namespace comity::data
