#include "executor/formats/parquet/row_group_source.h"

#include <algorithm>
#include <utility>

#include "executor/formats/parquet/column_reader.h"

namespace asofdb::parquet {
namespace {

class RowGroupPart final : public FilePart {
 public:
  RowGroupPart(std::shared_ptr<const WantedRows> wanted, const RowGroup& group, QueryContext& query)
      : wanted_(std::move(wanted)),
        group_(group),
        query_(query),
        read_bytes_([&file = *wanted_->file](uint64_t offset, std::span<char> out) {
          file.read_at(offset, out);
        }),
        batch_rows_(query.batch_rows()),
        rows_left_(group.row_count) {}

  Task<void> load() override {
    readers_.reserve(wanted_->columns.size());
    for_each_column([&](size_t i) {
      readers_.emplace_back(wanted_->columns[i], group_, read_bytes_, &query_.memory,
                            query_.cancellation);
      batch_rows_ = std::min(batch_rows_, readers_[i].fitting_rows());
    });
    if (!readers_.empty()) co_await run_blocking(query_.scheduler, [this] { prefetch(); });
  }

  std::optional<Batch> next_batch() override {
    if (rows_left_ == 0) return std::nullopt;
    Batch batch;
    batch.size = std::min<int64_t>(rows_left_, batch_rows_);
    batch.columns.reserve(readers_.size());
    for_each_column([&](size_t i) { batch.columns.push_back(readers_[i].read(batch.size)); });
    rows_left_ -= batch.size;
    return batch;
  }

 private:
  void prefetch() const {
    for (const FileColumn& column : wanted_->columns) {
      for (const Leaf& leaf : column.leaves()) {
        query_.cancellation.check();
        wanted_->file->prefetch(group_.columns[leaf.chunk].metadata);
      }
    }
  }

  template <typename Visitor>
  void for_each_column(Visitor visit) const {
    for (size_t i = 0; i < wanted_->columns.size(); ++i) {
      try {
        visit(i);
      } catch (const SqlError& error) {
        throw error.with_context(
            fmt::format("{}, column {}", wanted_->file->description(), wanted_->columns[i].name()));
      }
    }
  }

  std::shared_ptr<const WantedRows> wanted_;
  const RowGroup& group_;
  QueryContext& query_;
  ReadBytes read_bytes_;
  std::vector<ColumnReader> readers_;
  uint32_t batch_rows_;
  int64_t rows_left_;
};

class RowGroupFeed final : public PartFeed {
 public:
  RowGroupFeed(WantedRows wanted, QueryContext& query)
      : wanted_(std::make_shared<const WantedRows>(std::move(wanted))), query_(query) {}

  Task<std::unique_ptr<FilePart>> next() override {
    if (next_ == wanted_->groups.size()) co_return nullptr;
    co_return std::make_unique<RowGroupPart>(wanted_, *wanted_->groups[next_++], query_);
  }
  double progress() const override {
    const size_t count = wanted_->groups.size();
    return count == 0 ? 1 : static_cast<double>(next_) / static_cast<double>(count);
  }

 private:
  std::shared_ptr<const WantedRows> wanted_;
  QueryContext& query_;
  size_t next_ = 0;
};

}  // namespace

std::unique_ptr<PartFeed> feed_of_row_groups(WantedRows wanted, QueryContext& query) {
  for (const FileColumn& column : wanted.columns) column.check_supported();
  std::erase_if(wanted.groups, [](const RowGroup* group) { return group->row_count == 0; });
  return std::make_unique<RowGroupFeed>(std::move(wanted), query);
}

}  // namespace asofdb::parquet
