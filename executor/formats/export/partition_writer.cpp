#include <algorithm>
#include <unordered_map>

#include "common/memory/memory_budget.h"
#include "common/types/text_form.h"
#include "executor/formats/compression/codecs.h"
#include "executor/formats/export/file_export.h"
#include "executor/formats/export/output_folder.h"
#include "executor/formats/folders/hive_folders.h"

namespace asofdb {
namespace {

constexpr size_t max_gathered_bytes = size_t{256} << 20;
constexpr size_t written_batch_bytes = size_t{1} << 20;
// 16 million rows, or few in tests that make batches tiny.
constexpr size_t max_gathered_batches = 8192;

std::string file_extension(const CopyOptions& options) {
  constexpr const char* extensions[] = {".tsv", ".csv", ".bin", ".parquet"};
  const FileCodec* codec = options.file_codec.value_or(nullptr);
  return extensions[static_cast<size_t>(options.format)] +
         std::string(codec != nullptr ? codec->extension : "");
}

// Gathers rows up to a share of the memory, and then writes one file for each partition among
// them. So one file is open at a time, however many partitions there are and however their rows are
// mixed. Files are numbered by the round, which keeps each partition's rows in order.
class PartitionWriter final : public BatchWriter {
 public:
  PartitionWriter(FileExport what, std::string path)
      : files_(std::move(what)), path_(std::move(path)), charge_(files_.memory) {
    const std::vector<size_t>& key_positions = files_.options.partition_by;
    const std::vector<NamedType> all = std::exchange(files_.columns, {});
    const std::vector<bool> force_quote = std::exchange(files_.options.force_quote, {});
    for (const size_t position : key_positions) {
      keys_.push_back({position, all[position].name, text_printer(all[position].type)});
    }
    for (size_t i = 0; i < all.size(); ++i) {
      if (std::ranges::count(key_positions, i) > 0) continue;
      stored_.push_back({i, {}});
      files_.columns.push_back(all[i]);
      files_.options.force_quote.push_back(force_quote[i]);
    }
  }

  Task<void> write(Batch batch) override {
    if (!folder_) co_await open_folder();
    gather(batch);
    if (charge_.bytes() >=
            std::min(max_gathered_bytes, budget::partitioned_export.of(files_.memory.limit())) ||
        row_count_ >= max_gathered_batches * files_.settings.debug_batch_rows) {
      co_await write_round();
    }
  }

  Task<void> finish() override {
    if (!folder_) co_await open_folder();
    if (row_count_ > 0) co_await write_round();
    files_.cancellation.check();
    co_await run_blocking(files_.scheduler, [this] {
      folder_->commit();
      folder_.reset();
    });
  }

 private:
  struct Key {
    size_t position;
    std::string name;
    TextPrinter print;
  };
  struct StoredColumn {
    size_t position;
    std::vector<Vector> pieces;
  };
  struct Partition {
    std::string folder;
    std::vector<uint32_t> rows;
  };

  Task<void> open_folder() {
    return run_blocking(files_.scheduler,
                        [this] { folder_.emplace(path_, files_.options.overwrite); });
  }

  void gather(const Batch& batch) {
    // Joining the pieces copies their slots, but not their strings.
    size_t row_bytes = 2 * sizeof(uint32_t);
    for (const Vector& values : batch.columns) row_bytes += values.type().width();
    charge_.add(batch.byte_size() + batch.size * row_bytes);
    for (StoredColumn& column : stored_) {
      column.pieces.push_back(batch.columns[column.position].compacted());
    }
    std::string identity;
    for (uint32_t row = 0; row < batch.size; ++row) {
      identity.clear();
      for (const Key& key : keys_) {
        const Vector& values = batch.columns[key.position];
        const bool is_null = values.is_null(row);
        if (!is_null) key.print(values, row, files_.settings, identity);
        identity += is_null ? '\0' : '\1';
        identity += '\0';  // which no text holds
      }
      const auto [found, is_new] = partitions_.try_emplace(identity);
      if (is_new) {
        found->second.folder = folder_of(batch, row);
        charge_.add(2 * (sizeof(*found) + found->second.folder.size()));
      }
      found->second.rows.push_back(row_count_++);
    }
  }

  std::string folder_of(const Batch& batch, uint32_t row) const {
    std::string folder;
    for (const Key& key : keys_) {
      const Value value = batch.columns[key.position].value_at(row);
      FolderKey spelled{key.name, std::nullopt};
      if (!value.is_null()) {
        spelled.text = value.type().is(TypeId::Bool) ? (value.is_true() ? "true" : "false")
                                                     : print_value(value, files_.settings);
      }
      folder += folder_name(spelled) + '/';
    }
    return folder;
  }

  Task<void> write_round() {
    Batch rows{{}, std::exchange(row_count_, 0)};
    for (StoredColumn& column : stored_) {
      const std::vector<Vector> pieces = std::exchange(column.pieces, {});
      rows.columns.push_back(concatenate(pieces[0].type(), pieces));
    }
    const std::string name = fmt::format("part-{:06}{}", round_++, file_extension(files_.options));
    for (const auto& [identity, partition] : partitions_)
      co_await write_file(rows, partition, name);
    partitions_.clear();
    charge_.resize(0);
  }

  Task<void> write_file(const Batch& rows, const Partition& partition, const std::string& name) {
    std::string folder;
    co_await run_blocking(files_.scheduler, [&] { folder = folder_->subfolder(partition.folder); });
    const std::unique_ptr<BatchWriter> writer =
        make_file_writer(files_, folder + name, name, Durability::LeftToCaller);
    // Small batches of wide rows keep the file's writer within its own share of the memory.
    const size_t batch_rows = std::clamp<size_t>(written_batch_bytes * rows.size / charge_.bytes(),
                                                 1, files_.settings.debug_batch_rows);
    for (Rows rest = partition.rows; !rest.empty();) {
      files_.cancellation.check();
      const size_t count = std::min(rest.size(), batch_rows);
      co_await writer->write(rows.take(rest.first(count)));
      rest = rest.subspan(count);
      co_await YieldPoint{files_.scheduler};
    }
    co_await writer->finish();
  }

  // Without the keys, which only the folders' names hold.
  FileExport files_;
  std::string path_;
  std::vector<Key> keys_;
  std::optional<OutputFolder> folder_;
  size_t round_ = 0;

  std::vector<StoredColumn> stored_;
  std::unordered_map<std::string, Partition> partitions_;
  uint32_t row_count_ = 0;
  MemoryCharge charge_;
};

}  // namespace

std::unique_ptr<BatchWriter> make_partition_writer(FileExport what, std::string path) {
  return std::make_unique<PartitionWriter>(std::move(what), std::move(path));
}

}  // namespace asofdb
