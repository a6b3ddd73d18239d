#include "executor/formats/parquet/row_group_source.h"

#include <algorithm>
#include <atomic>

#include "executor/formats/parquet/chunk_reader.h"

namespace asofdb::parquet {
namespace {

struct RowGroupQueue {
  std::vector<WantedGroup> groups;
  QueryContext& query;
  std::atomic<size_t> next = 0;
};

class RowGroupReader final : public SourceReader {
 public:
  explicit RowGroupReader(RowGroupQueue& queue) : queue_(queue) {}

  Task<std::optional<MorselIndex>> next_morsel() override {
    chunks_.clear();
    const size_t index = queue_.next++;
    if (index >= queue_.groups.size()) co_return std::nullopt;
    wanted_ = &queue_.groups[index];
    rows_left_ = wanted_->group->row_count;
    if (!wanted_->columns.empty()) {
      co_await run_blocking(queue_.query.scheduler, [this] { read_chunks(); });
    }
    co_return index;
  }

  std::optional<Batch> next_batch() override {
    if (rows_left_ == 0) return std::nullopt;
    Batch batch;
    batch.size = std::min<int64_t>(rows_left_, queue_.query.batch_rows());
    for_each_column([&](size_t i) { batch.size = std::min(batch.size, chunks_[i].ready_rows()); });
    for (ChunkReader& chunk : chunks_) batch.columns.push_back(chunk.take(batch.size));
    rows_left_ -= batch.size;
    return batch;
  }

 private:
  template <typename Visitor>
  void for_each_column(Visitor visit) const {
    for (size_t i = 0; i < wanted_->columns.size(); ++i) {
      try {
        visit(i);
      } catch (const SqlError& error) {
        throw error.with_context(fmt::format("{}, column {}", wanted_->file->description(),
                                             wanted_->columns[i]->name()));
      }
    }
  }

  void read_chunks() {
    MemoryPool* pool = &queue_.query.memory;
    for_each_column([&](size_t i) {
      const FileColumn& column = *wanted_->columns[i];
      chunks_.emplace_back(column, wanted_->group->columns[column.leaf()].metadata,
                           wanted_->file->read_chunk(*wanted_->group, column, pool), pool);
    });
  }

  RowGroupQueue& queue_;
  const WantedGroup* wanted_ = nullptr;
  std::vector<ChunkReader> chunks_;
  int64_t rows_left_ = 0;
};

class RowGroupSource final : public Source {
 public:
  RowGroupSource(std::vector<WantedGroup> groups, QueryContext& query)
      : queue_{std::move(groups), query} {}

  size_t max_workers() const override { return std::max<size_t>(queue_.groups.size(), 1); }
  std::unique_ptr<SourceReader> open() override { return std::make_unique<RowGroupReader>(queue_); }

 private:
  RowGroupQueue queue_;
};

}  // namespace

std::shared_ptr<Source> make_row_group_source(std::vector<WantedGroup> groups,
                                              QueryContext& query) {
  std::erase_if(groups, [](const WantedGroup& wanted) { return wanted.group->row_count == 0; });
  return std::make_shared<RowGroupSource>(std::move(groups), query);
}

}  // namespace asofdb::parquet
