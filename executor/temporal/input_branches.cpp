#include "executor/temporal/input_branches.h"

#include <algorithm>
#include <atomic>
#include <optional>

#include "executor/rows/batch_list.h"
#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"

namespace asofdb {
namespace {

// Each worker has a reader for each branch.
constexpr size_t max_branches = 256;

void add_union_branches(const InputChain& input, const ColumnTable& columns,
                        std::vector<InputChain>& branches) {
  const auto* all = input.base().as<UnionAll>();
  if (all == nullptr) return branches.push_back(input);
  for (size_t i = 0; i < all->inputs.size(); ++i) {
    Substitution renamed;
    for (size_t column = 0; column < all->columns.size(); ++column) {
      renamed[all->columns[column]] = columns.ref(all->input_columns[i][column]);
    }
    add_union_branches(input.continued(*all->inputs[i], renamed, {}), columns, branches);
  }
}

// The side of a cross join that is likely to be a short list, if the other is a table.
std::optional<size_t> list_side(const Join& join) {
  if (join.type != JoinType::Inner || join.keeps_left_order || is_volatile_plan(join) ||
      std::ranges::any_of(join.conjuncts, [](const ExprPtr& each) { return can_fail(*each); })) {
    return std::nullopt;
  }
  const size_t list = join.left().estimated_rows < join.right().estimated_rows ? 0 : 1;
  const auto is_key = [](const ExprPtr& each) {
    return each->is(ExprKind::Compare) &&
           (each->op == CompareOp::Equal || each->op == CompareOp::NotDistinct);
  };
  if (std::ranges::any_of(join.conjuncts, is_key) ||
      InputChain(*join.inputs[1 - list]).base().kind != PlanKind::Scan ||
      join.inputs[list]->estimated_rows > 4 * max_branches) {
    return std::nullopt;
  }
  return list;
}

// Keeps the first rows of a stream, and one more than the most that are of use.
class ListSink final : public Sink {
 public:
  explicit ListSink(ColumnList columns) : columns_(std::move(columns)) {}

  std::unique_ptr<SinkState> open() override { return std::make_unique<State>(*this); }
  bool is_satisfied() const override { return count_ > max_branches; }
  Task<void> finish(std::vector<std::unique_ptr<SinkState>> states) override {
    for (const auto& state : states) {
      const std::vector<Row>& own = static_cast<State&>(*state).rows;
      rows.insert(rows.end(), own.begin(), own.end());
    }
    std::ranges::stable_sort(rows, {}, &Row::morsel);
    co_return;
  }

  struct Row {
    MorselIndex morsel;
    Substitution values;
  };
  std::vector<Row> rows;

 private:
  struct State final : SinkState {
    explicit State(ListSink& owner) : sink(owner) {}

    void consume(Batch batch, MorselIndex morsel) override {
      for (uint32_t row = 0; row < batch.size && sink.count_++ <= max_branches; ++row) {
        Substitution& values = rows.emplace_back(morsel).values;
        for (size_t i = 0; i < batch.columns.size(); ++i) {
          values[sink.columns_[i]] = make_constant(batch.columns[i].value_at(row));
        }
      }
    }

    ListSink& sink;
    std::vector<Row> rows;
  };

  ColumnList columns_;
  std::atomic<size_t> count_ = 0;
};

}  // namespace

Task<std::vector<InputChain>> input_branches(InputChain input, bool may_reorder,
                                             OpenContext context) {
  std::vector<InputChain> branches;
  const auto* join = input.base().as<Join>();
  if (const auto side = join != nullptr && may_reorder ? list_side(*join) : std::nullopt) {
    const PlanNode& list = *join->inputs[*side];
    Stream stream = co_await open_stream(list, context.for_input(output_set(list)));
    ListSink sink(stream.columns);
    co_await drain(std::move(stream), sink, context.query);
    for (const ListSink::Row& row : sink.rows) {
      branches.push_back(input.continued(*join->inputs[1 - *side], row.values, join->conjuncts));
    }
  } else {
    add_union_branches(input, context.query.columns, branches);
  }
  if (branches.empty() || branches.size() > max_branches) branches = {input};
  co_return branches;
}

}  // namespace asofdb
