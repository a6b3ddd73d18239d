#include "server/session/virtual_table_function.h"

#include "executor/pipeline/pipeline.h"
#include "planner/plan/nodes.h"

namespace asofdb {

namespace {

// All the batches as one morsel, for one worker.
class ComputedRowsSource final : public Source {
 public:
  explicit ComputedRowsSource(std::vector<Batch> batches) : batches_(std::move(batches)) {}

  size_t max_workers() const override { return 1; }
  std::unique_ptr<SourceReader> open() override { return std::make_unique<Reader>(*this); }

 private:
  class Reader final : public SourceReader {
   public:
    explicit Reader(ComputedRowsSource& source) : source_(source) {}

    Task<std::optional<MorselIndex>> next_morsel() override {
      if (source_.is_claimed_.exchange(true)) co_return std::nullopt;
      co_return 0;
    }
    std::optional<Batch> next_batch() override {
      if (next_ == source_.batches_.size()) return std::nullopt;
      return source_.batches_[next_++];
    }

   private:
    ComputedRowsSource& source_;
    size_t next_ = 0;
  };

  const std::vector<Batch> batches_;
  std::atomic<bool> is_claimed_ = false;
};

class VirtualTableFunction final : public TableFunction {
 public:
  explicit VirtualTableFunction(std::shared_ptr<const VirtualTable> table)
      : table_(std::move(table)) {
    for (const ColumnDefinition& column : table_->columns) {
      columns_.push_back({column.name, column.type});
    }
  }

  const std::vector<NamedType>& columns() const override { return columns_; }
  double estimated_rows() const override { return table_->estimated_rows(); }

  std::shared_ptr<Source> open(const FunctionScan& scan, const ExprList&,
                               QueryContext& query) const override {
    std::vector<Batch> batches;
    for (const Batch& rows : table_->rows(query.functions)) {
      Batch wanted{{}, rows.size};
      for (const ScanColumn& column : scan.columns) {
        wanted.columns.push_back(rows.columns[column.index]);
      }
      for (uint32_t begin = 0; begin < rows.size; begin += query.batch_rows()) {
        batches.push_back(wanted.slice(begin, std::min(query.batch_rows(), rows.size - begin)));
      }
    }
    return std::make_shared<ComputedRowsSource>(std::move(batches));
  }

 private:
  std::shared_ptr<const VirtualTable> table_;
  std::vector<NamedType> columns_;
};

}  // namespace

std::shared_ptr<const TableFunction> virtual_table_function(
    std::shared_ptr<const VirtualTable> table) {
  return std::make_shared<VirtualTableFunction>(std::move(table));
}

}  // namespace asofdb
