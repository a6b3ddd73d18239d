#include <algorithm>

#include "common/memory/memory_budget.h"
#include "common/types/bytes.h"
#include "common/vector/vector_builder.h"
#include "executor/formats/function_arguments.h"
#include "executor/formats/parquet/chunk_writer.h"
#include "executor/formats/parquet/copy_parquet.h"

namespace asofdb::parquet {
namespace {

constexpr size_t max_group_bytes = size_t{64} << 20;
// A row group is 131,072 rows, or fewer in tests that make batches tiny.
constexpr size_t batches_in_group = 64;

Codec::type codec_for(ParquetCompression compression) {
  constexpr Codec::type codecs[] = {Codec::None, Codec::Snappy, Codec::Gzip, Codec::Zstd};
  return codecs[static_cast<size_t>(compression)];
}

class FileWriter final : public BatchWriter {
 public:
  FileWriter(std::vector<NamedType> columns, Codec::type codec, Settings settings,
             ByteOutput& output, Scheduler& scheduler, MemoryPool& memory)
      : codec_(codec),
        settings_(std::move(settings)),
        output_(output),
        scheduler_(scheduler),
        memory_(memory),
        charge_(memory),
        pending_(columns.size()) {
    if (columns.empty()) throw unsupported("a Parquet file with no columns");
    std::vector<std::string> names(columns.size());
    std::ranges::transform(columns, names.begin(), &NamedType::name);
    mend_column_names(names);
    for (size_t i = 0; i < columns.size(); ++i) {
      columns_.emplace_back(NamedType{names[i], columns[i].type});
    }
  }

  Task<void> write(Batch batch) override {
    // Encoding makes about two more copies.
    charge_.add(3 * batch.byte_size());
    for (size_t i = 0; i < pending_.size(); ++i)
      pending_[i].push_back(batch.columns[i].compacted());
    pending_rows_ += batch.size;
    if (pending_rows_ >= batches_in_group * settings_.debug_batch_rows ||
        charge_.bytes() >=
            std::min(3 * max_group_bytes, budget::parquet_row_group.of(memory_.limit()))) {
      co_await write_row_group();
    }
  }

  Task<void> finish() override {
    if (pending_rows_ > 0) co_await write_row_group();
    const std::string footer = footer_bytes();
    co_await append(footer);
    co_await output_.close();
  }

 private:
  Task<void> append(std::string_view bytes) {
    if (!std::exchange(has_started_, true)) co_await output_.write(magic);
    size_ += static_cast<int64_t>(bytes.size());
    co_await output_.write(bytes);
  }

  WrittenChunk encode_pending(size_t index) {
    const std::vector<Vector> parts = std::exchange(pending_[index], {});
    OutputColumn& column = columns_[index];
    try {
      const Vector values = concatenate(parts[0].type(), parts);
      return write_chunk(column, column.to_stored(values, settings_, &memory_), codec_);
    } catch (const SqlError& error) {
      throw error.with_context(fmt::format("writing column {} as Parquet", column.name()));
    }
  }

  Task<void> write_row_group() {
    std::vector<WrittenChunk> chunks(columns_.size());
    co_await parallel_for(scheduler_, chunks.size(),
                          [&](size_t i) { chunks[i] = encode_pending(i); });
    RowGroup& group = footer_.row_groups.emplace_back();
    group.row_count = static_cast<int64_t>(std::exchange(pending_rows_, 0));
    footer_.row_count += group.row_count;
    for (WrittenChunk& chunk : chunks) {
      chunk.metadata.data_offset += size_;
      chunk.metadata.dictionary_offset += size_;
      group.byte_size += chunk.metadata.uncompressed_size;
      group.columns.emplace_back().__set_metadata(chunk.metadata);
      co_await append(chunk.pages);
    }
    charge_.resize(0);
  }

  std::string footer_bytes() {
    footer_.version = 1;
    footer_.__set_created_by("AsofDB");
    SchemaElement& root = footer_.schema.emplace_back();
    root.name = "schema";
    root.__set_child_count(static_cast<int32_t>(columns_.size()));
    for (const OutputColumn& column : columns_) footer_.schema.push_back(column.schema());
    ColumnOrder order;
    order.__set_by_type({});
    footer_.__set_column_orders(std::vector(columns_.size(), order));
    std::string bytes;
    append_metadata(footer_, bytes);
    unaligned::append<uint32_t>(bytes, bytes.size());
    return bytes.append(magic);
  }

  Codec::type codec_;
  Settings settings_;
  ByteOutput& output_;
  Scheduler& scheduler_;
  MemoryPool& memory_;
  MemoryCharge charge_;
  std::vector<OutputColumn> columns_;
  std::vector<std::vector<Vector>> pending_;
  size_t pending_rows_ = 0;
  bool has_started_ = false;
  // Counts the leading magic number before it is written.
  int64_t size_ = magic.size();
  Footer footer_;
};

}  // namespace

std::unique_ptr<BatchWriter> make_writer(std::vector<NamedType> columns,
                                         ParquetCompression compression, Settings settings,
                                         ByteOutput& output, Scheduler& scheduler,
                                         MemoryPool& memory) {
  return std::make_unique<FileWriter>(std::move(columns), codec_for(compression),
                                      std::move(settings), output, scheduler, memory);
}

}  // namespace asofdb::parquet
