#include "executor/temporal/range_runs.h"

#include <algorithm>
#include <mutex>

namespace asofdb {
namespace {

// A morsel is a run with one of its histories, since nothing can be read within a morsel.
class RunSource final : public Source {
 public:
  RunSource(std::shared_ptr<const RangeSetup> setup, std::shared_ptr<RunSupply> supply,
            MakeRunJoiner joiner)
      : setup_(std::move(setup)), supply_(std::move(supply)), make_joiner_(std::move(joiner)) {}

  Task<void> prepare() override { return supply_->prepare(); }
  size_t max_workers() const override { return supply_->run_count(); }
  std::unique_ptr<SourceReader> open() override { return std::make_unique<Reader>(*this); }

 private:
  struct Claim {
    MorselIndex morsel;
    size_t run;
  };

  class Reader final : public SourceReader {
   public:
    explicit Reader(RunSource& source)
        : source_(source),
          context_(source.setup_->context),
          reader_(source.supply_->open()),
          run_(context_.memory()),
          joiner_(source.make_joiner_()) {}

    Task<std::optional<MorselIndex>> next_morsel() override {
      const bool starts_run = !history_ || !reader_->has_more_histories();
      history_.reset();
      const std::optional<Claim> claim = source_.claim(starts_run);
      if (!claim) co_return std::nullopt;
      const NodeTimer timer(context_.query, &context_.stats);
      if (starts_run) {
        co_await reader_->read_run(claim->run, run_);
        if (run_.size() == 0) co_return claim->morsel;
        joiner_->start(run_);
      }
      history_ = co_await reader_->next_history();
      joiner_->meet(history_, !reader_->has_more_histories());
      co_return claim->morsel;
    }
    std::optional<Batch> next_batch() override { return history_ ? joiner_->next() : std::nullopt; }

   private:
    RunSource& source_;
    const JoinContext& context_;
    std::unique_ptr<RunReader> reader_;
    LeftRun run_;
    std::shared_ptr<const KeyHistory> history_;
    std::unique_ptr<RunJoiner> joiner_;
  };

  std::optional<Claim> claim(bool starts_run) {
    const std::lock_guard lock(mutex_);
    if (starts_run && next_run_ == supply_->run_count()) return std::nullopt;
    return Claim{next_morsel_++, starts_run ? next_run_++ : 0};
  }

  std::shared_ptr<const RangeSetup> setup_;
  std::shared_ptr<RunSupply> supply_;
  MakeRunJoiner make_joiner_;
  std::mutex mutex_;
  MorselIndex next_morsel_ = 0;
  size_t next_run_ = 0;
};

class RunOperator final : public Operator {
 public:
  RunOperator(std::shared_ptr<const RangeSetup> setup, std::shared_ptr<const KeyHistory> history,
              MakeRunJoiner joiner)
      : setup_(std::move(setup)), history_(std::move(history)), make_joiner_(std::move(joiner)) {}

  std::unique_ptr<OperatorState> open() override { return std::make_unique<State>(*this); }

 private:
  class State final : public OperatorState {
   public:
    explicit State(const RunOperator& owner)
        : owner_(owner), run_(owner.setup_->context.memory()), joiner_(owner.make_joiner_()) {}

    void push(Batch batch) override {
      fill_run_from(std::move(batch), owner_.setup_->shape, run_);
      joiner_->start(run_);
      joiner_->meet(owner_.history_, true);
      is_joining_ = true;
    }
    std::optional<Batch> next() override {
      std::optional<Batch> joined = is_joining_ ? joiner_->next() : std::nullopt;
      is_joining_ = joined.has_value();
      return joined;
    }

   private:
    const RunOperator& owner_;
    LeftRun run_;
    std::unique_ptr<RunJoiner> joiner_;
    bool is_joining_ = false;
  };

  std::shared_ptr<const RangeSetup> setup_;
  std::shared_ptr<const KeyHistory> history_;
  MakeRunJoiner make_joiner_;
};

}  // namespace

std::vector<uint32_t> numbers_covered(const LeftRun& run, Rows firsts, Rows lasts) {
  // Neighbouring rows mostly cover the same numbers.
  std::vector<std::pair<uint32_t, uint32_t>> ranges;
  for (uint32_t row = 0; row < run.size(); ++row) {
    const std::pair range(firsts[row], lasts[row]);
    if (run.keys[row] == unmatched_left_key || (!ranges.empty() && ranges.back() == range))
      continue;
    ranges.push_back(range);
  }
  std::ranges::sort(ranges);
  std::vector<uint32_t> covered;
  for (const auto& [first, last] : ranges) {
    uint32_t number = covered.empty() ? first : std::max(first, covered.back() + 1);
    while (number <= last) covered.push_back(number++);
  }
  return covered;
}

std::shared_ptr<Source> make_run_source(std::shared_ptr<const RangeSetup> setup,
                                        std::shared_ptr<RunSupply> supply, MakeRunJoiner joiner) {
  return std::make_shared<RunSource>(std::move(setup), std::move(supply), std::move(joiner));
}

std::shared_ptr<Operator> make_run_operator(std::shared_ptr<const RangeSetup> setup,
                                            std::shared_ptr<const KeyHistory> history,
                                            MakeRunJoiner joiner) {
  return std::make_shared<RunOperator>(std::move(setup), std::move(history), std::move(joiner));
}

void fill_run_from(Batch gathered, const RangeShape& shape, LeftRun& run) {
  const Vector keys = gathered.columns[gathered_key_column].flattened();
  gathered.columns.erase(gathered.columns.begin(),
                         gathered.columns.begin() + gathered_payload_column);
  shape.fill_run({keys.values<KeyId>(), keys.size()}, std::move(gathered), run);
}

}  // namespace asofdb
