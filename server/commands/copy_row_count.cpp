#include "executor/pipeline/pipeline.h"
#include "server/commands/copy_streams.h"

namespace asofdb {

namespace {

class CountingReader final : public SourceReader {
 public:
  CountingReader(std::unique_ptr<SourceReader> reader, CopyProgress& progress)
      : reader_(std::move(reader)), progress_(progress) {}

  Task<std::optional<MorselIndex>> next_morsel() override { return reader_->next_morsel(); }
  std::optional<Batch> next_batch() override {
    std::optional<Batch> batch = reader_->next_batch();
    if (batch) progress_.rows += batch->size;
    return batch;
  }

 private:
  std::unique_ptr<SourceReader> reader_;
  CopyProgress& progress_;
};

class CountingSource final : public Source {
 public:
  CountingSource(std::shared_ptr<Source> source, std::shared_ptr<CopyProgress> progress)
      : source_(std::move(source)), progress_(std::move(progress)) {}

  Task<void> prepare() override { return source_->prepare(); }
  size_t max_workers() const override { return source_->max_workers(); }
  std::unique_ptr<SourceReader> open() override {
    return std::make_unique<CountingReader>(source_->open(), *progress_);
  }

 private:
  std::shared_ptr<Source> source_;
  std::shared_ptr<CopyProgress> progress_;
};

class CountingFunction final : public TableFunction {
 public:
  CountingFunction(std::shared_ptr<const TableFunction> rows,
                   std::shared_ptr<CopyProgress> progress)
      : rows_(std::move(rows)), progress_(std::move(progress)) {}

  const std::vector<NamedType>& columns() const override { return rows_->columns(); }
  double estimated_rows() const override { return rows_->estimated_rows(); }
  std::shared_ptr<Source> open(const FunctionScan& scan, const ExprList& hints,
                               QueryContext& query) const override {
    return std::make_shared<CountingSource>(rows_->open(scan, hints, query), progress_);
  }

 private:
  std::shared_ptr<const TableFunction> rows_;
  std::shared_ptr<CopyProgress> progress_;
};

}  // namespace

std::shared_ptr<const TableFunction> with_row_count(std::shared_ptr<const TableFunction> rows,
                                                    std::shared_ptr<CopyProgress> progress) {
  return std::make_shared<CountingFunction>(std::move(rows), std::move(progress));
}

}  // namespace asofdb
