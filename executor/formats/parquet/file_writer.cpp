#include <algorithm>
#include <optional>
#include <utility>

#include "common/memory/memory_budget.h"
#include "common/types/bytes.h"
#include "common/vector/vector_builder.h"
#include "executor/formats/function_arguments.h"
#include "executor/formats/parquet/chunk_writer.h"
#include "executor/formats/parquet/copy_parquet.h"
#include "executor/spill/spill_file.h"

namespace asofdb::parquet {
namespace {

constexpr size_t max_group_bytes = size_t{64} << 20;
// A row group is 131,072 rows, or fewer in tests that make batches tiny.
constexpr size_t batches_in_group = 64;

Codec::type codec_for(ParquetCompression compression) {
  constexpr Codec::type codecs[] = {Codec::None, Codec::Snappy, Codec::Gzip, Codec::Zstd};
  return codecs[static_cast<size_t>(compression)];
}

// A column's form depends on its values, and the schema comes last. So each row group is written in
// the form that suits the values so far, and those of a column whose form may change are also kept
// on disk. If it does change, its earlier chunks are written again at the end, and the footer
// refers to those.
class FileWriter final : public BatchWriter {
 public:
  FileWriter(std::vector<NamedType> columns, Codec::type codec, Settings settings,
             ByteOutput& output, Scheduler& scheduler, MemoryPool& memory, SpillSpace& spill_space)
      : codec_(codec),
        settings_(std::move(settings)),
        output_(output),
        scheduler_(scheduler),
        memory_(memory),
        spill_space_(spill_space),
        charge_(memory),
        pending_(columns.size()) {
    if (columns.empty()) throw unsupported("a Parquet file with no columns");
    std::vector<std::string> names(columns.size());
    std::ranges::transform(columns, names.begin(), &NamedType::name);
    mend_column_names(names);
    for (size_t i = 0; i < columns.size(); ++i) {
      columns_.push_back({names[i], choosers_.emplace_back(columns[i].type).form()});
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
      co_await write_row_group(false);
    }
  }

  Task<void> finish() override {
    if (pending_rows_ > 0) co_await write_row_group(true);
    for (const KeptChunk& kept : kept_) {
      if (kept.form != columns_[kept.column].form) co_await rewrite(kept);
    }
    const std::string footer = footer_bytes();
    co_await append(footer);
    co_await output_.close();
  }

 private:
  struct KeptChunk {
    size_t group;
    size_t column;
    StoredForm form;
    SpillExtent values;
  };

  Task<void> append(std::string_view bytes) {
    if (!std::exchange(has_started_, true)) co_await output_.write(magic);
    size_ += static_cast<int64_t>(bytes.size());
    co_await output_.write(bytes);
  }

  Task<void> append_chunk(WrittenChunk chunk, size_t group, size_t column) {
    chunk.metadata.data_offset += size_;
    chunk.metadata.dictionary_offset += size_;
    footer_.row_groups[group].columns[column].__set_metadata(chunk.metadata);
    co_await append(chunk.pages);
  }

  WrittenChunk encode(const OutputColumn& column, const Vector& values) const {
    try {
      return write_chunk(column, column.to_stored(values, settings_, &memory_), codec_);
    } catch (const SqlError& error) {
      throw error.with_context(fmt::format("writing column {} as Parquet", column.name));
    }
  }

  Task<void> write_row_group(bool is_last) {
    std::vector<WrittenChunk> chunks(columns_.size());
    std::vector<Batch> changeable(columns_.size());
    co_await parallel_for(scheduler_, chunks.size(), [&](size_t i) {
      const std::vector<Vector> parts = std::exchange(pending_[i], {});
      const Vector values = concatenate(parts[0].type(), parts);
      choosers_[i].add(values);
      columns_[i].form = choosers_[i].form();
      chunks[i] = encode(columns_[i], values);
      if (!is_last && choosers_[i].may_change()) changeable[i] = {{values}, values.size()};
    });
    const size_t group = footer_.row_groups.size();
    footer_.row_groups.emplace_back().row_count = static_cast<int64_t>(pending_rows_);
    footer_.row_groups[group].columns.resize(chunks.size());
    footer_.row_count += static_cast<int64_t>(std::exchange(pending_rows_, 0));
    for (size_t i = 0; i < chunks.size(); ++i) {
      co_await append_chunk(std::move(chunks[i]), group, i);
      if (changeable[i].size > 0) co_await keep(std::move(changeable[i]), group, i);
    }
    charge_.resize(0);
  }

  Task<void> keep(Batch values, size_t group, size_t column) {
    if (!kept_values_) kept_values_.emplace(scheduler_, spill_space_, memory_);
    const SpillExtent extent = co_await kept_values_->write({&values, 1});
    kept_.push_back({group, column, columns_[column].form, extent});
  }

  Task<void> rewrite(KeptChunk kept) {
    const std::vector<Batch> values = co_await kept_values_->read(kept.values);
    co_await append_chunk(encode(columns_[kept.column], values[0].columns[0]), kept.group,
                          kept.column);
  }

  std::string footer_bytes() {
    footer_.version = 1;
    footer_.__set_created_by(std::string(own_writer_name));
    describe_columns(columns_, footer_);
    for (RowGroup& group : footer_.row_groups) {
      for (const ColumnChunk& chunk : group.columns) {
        group.byte_size += chunk.metadata.uncompressed_size;
      }
    }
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
  SpillSpace& spill_space_;
  MemoryCharge charge_;
  std::vector<OutputColumn> columns_;
  std::vector<FormChooser> choosers_;
  std::vector<std::vector<Vector>> pending_;
  size_t pending_rows_ = 0;
  std::optional<SpillFile> kept_values_;
  std::vector<KeptChunk> kept_;
  bool has_started_ = false;
  // Counts the leading magic number before it is written.
  int64_t size_ = magic.size();
  Footer footer_;
};

}  // namespace

std::unique_ptr<BatchWriter> make_writer(std::vector<NamedType> columns,
                                         ParquetCompression compression, Settings settings,
                                         ByteOutput& output, Scheduler& scheduler,
                                         MemoryPool& memory, SpillSpace& spill_space) {
  return std::make_unique<FileWriter>(std::move(columns), codec_for(compression),
                                      std::move(settings), output, scheduler, memory, spill_space);
}

}  // namespace asofdb::parquet
