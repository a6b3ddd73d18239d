#include <numeric>

#include "executor/formats/file_format.h"
#include "functions/expr/evaluator.h"

namespace asofdb {
namespace {

struct FeedProjection {
  FeedProjection(ExprList list, std::string where, const FunctionContext& caller)
      : exprs(std::move(list)),
        place(std::move(where)),
        settings(caller.settings),
        functions{settings, caller.transaction_start, caller.statement_start, caller.cancellation,
                  caller.catalog} {
    // A float that is converted by way of text keeps every digit, whatever the session displays.
    settings.extra_float_digits = 1;
  }

  ExprList exprs;
  std::string place;
  Settings settings;
  FunctionContext functions;
};

class ProjectedPart final : public FilePart {
 public:
  ProjectedPart(std::unique_ptr<FilePart> input, std::shared_ptr<const FeedProjection> projection)
      : projection_(std::move(projection)), input_(std::move(input)) {}

  Task<void> load() override { return input_->load(); }

  std::optional<Batch> next_batch() override {
    std::optional<Batch> batch = input_->next_batch();
    if (!batch) return batch;
    if (!evaluator_) {
      std::vector<ColumnId> ids(batch->columns.size());
      std::iota(ids.begin(), ids.end(), 0);
      evaluator_.emplace(projection_->exprs, ids, projection_->functions);
    }
    try {
      batch->columns = evaluator_->evaluate(*batch);
    } catch (const SqlError& error) {
      throw error.with_context(projection_->place);
    }
    return batch;
  }

 private:
  std::shared_ptr<const FeedProjection> projection_;
  std::unique_ptr<FilePart> input_;
  std::optional<Evaluator> evaluator_;
};

class ProjectedFeed final : public PartFeed {
 public:
  ProjectedFeed(std::unique_ptr<PartFeed> input, std::shared_ptr<const FeedProjection> projection)
      : input_(std::move(input)), projection_(std::move(projection)) {}

  Task<std::unique_ptr<FilePart>> next() override {
    std::unique_ptr<FilePart> part = co_await input_->next();
    if (!part) co_return nullptr;
    co_return std::make_unique<ProjectedPart>(std::move(part), projection_);
  }
  double progress() const override { return input_->progress(); }

 private:
  std::unique_ptr<PartFeed> input_;
  std::shared_ptr<const FeedProjection> projection_;
};

}  // namespace

std::unique_ptr<PartFeed> projected(std::unique_ptr<PartFeed> feed, ExprList exprs,
                                    std::string place, QueryContext& query) {
  return std::make_unique<ProjectedFeed>(
      std::move(feed),
      std::make_shared<FeedProjection>(std::move(exprs), std::move(place), query.functions));
}

}  // namespace asofdb
