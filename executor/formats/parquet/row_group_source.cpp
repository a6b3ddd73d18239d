#include "executor/formats/parquet/row_group_source.h"

#include <algorithm>

#include "executor/formats/parquet/chunk_reader.h"

namespace asofdb::parquet {
namespace {

class RowGroupPart final : public FilePart {
 public:
  RowGroupPart(WantedGroup wanted, QueryContext& query)
      : wanted_(std::move(wanted)), query_(query), rows_left_(wanted_.group->row_count) {}

  Task<void> load() override {
    if (wanted_.columns.empty()) co_return;
    co_await run_blocking(query_.scheduler, [this] { read_chunks(); });
  }

  std::optional<Batch> next_batch() override {
    if (rows_left_ == 0) return std::nullopt;
    Batch batch;
    batch.size = std::min<int64_t>(rows_left_, query_.batch_rows());
    for_each_column([&](size_t i) { batch.size = std::min(batch.size, chunks_[i].ready_rows()); });
    for (ChunkReader& chunk : chunks_) batch.columns.push_back(chunk.take(batch.size));
    rows_left_ -= batch.size;
    return batch;
  }

 private:
  template <typename Visitor>
  void for_each_column(Visitor visit) const {
    for (size_t i = 0; i < wanted_.columns.size(); ++i) {
      try {
        visit(i);
      } catch (const SqlError& error) {
        throw error.with_context(
            fmt::format("{}, column {}", wanted_.file->description(), wanted_.columns[i]->name()));
      }
    }
  }

  void read_chunks() {
    MemoryPool* pool = &query_.memory;
    for_each_column([&](size_t i) {
      const FileColumn& column = *wanted_.columns[i];
      chunks_.emplace_back(column, wanted_.group->columns[column.leaf()].metadata,
                           wanted_.file->read_chunk(*wanted_.group, column, pool), pool);
    });
  }

  WantedGroup wanted_;
  QueryContext& query_;
  std::vector<ChunkReader> chunks_;
  int64_t rows_left_;
};

class RowGroupFeed final : public PartFeed {
 public:
  RowGroupFeed(std::vector<WantedGroup> groups, QueryContext& query)
      : groups_(std::move(groups)), query_(query) {}

  Task<std::unique_ptr<FilePart>> next() override {
    if (next_ == groups_.size()) co_return nullptr;
    co_return std::make_unique<RowGroupPart>(std::move(groups_[next_++]), query_);
  }
  double progress() const override {
    return groups_.empty() ? 1 : static_cast<double>(next_) / static_cast<double>(groups_.size());
  }

 private:
  std::vector<WantedGroup> groups_;
  QueryContext& query_;
  size_t next_ = 0;
};

}  // namespace

std::unique_ptr<PartFeed> feed_of_row_groups(std::vector<WantedGroup> groups, QueryContext& query) {
  std::erase_if(groups, [](const WantedGroup& wanted) { return wanted.group->row_count == 0; });
  return std::make_unique<RowGroupFeed>(std::move(groups), query);
}

}  // namespace asofdb::parquet
