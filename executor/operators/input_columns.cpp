#include "executor/operators/input_columns.h"

#include <algorithm>

#include "common/types/comparable.h"
#include "executor/operators/bucket_evaluator.h"
#include "executor/pipeline/transform.h"
#include "functions/expr/evaluator.h"
#include "functions/expr/expr_analysis.h"

namespace asofdb {
namespace {

// Converts each dictionary's entries once, so that its batches go on sharing them.
class ComparableConverter {
 public:
  Vector convert(const Vector& values) {
    if (!values.is_dictionary()) return to_comparable(values);
    if (values.entries() != entries_) {
      if (values.entries()->size() > size_t{8} * values.size()) {
        return to_comparable(values.flattened());
      }
      entries_ = values.entries();
      converted_ = std::make_shared<const Vector>(to_comparable(*entries_));
    }
    return values.with_entries(converted_);
  }

 private:
  std::shared_ptr<const Vector> entries_;
  std::shared_ptr<const Vector> converted_;
};

struct BucketPart {
  ExprPtr expr;
  uint32_t position;  // of its column
};

struct ProjectionSpec {
  ExprList exprs;
  std::vector<InputColumns::Output> outputs;
  ColumnList input;
  const FunctionContext& functions;
  // Parts of the expressions that are evaluated first, and then read as further inputs.
  std::vector<BucketPart> buckets;
};

// Looks only near the top, and only at what every row evaluates.
void find_buckets(const ExprPtr& expr, ProjectionSpec& spec, int levels = 6) {
  constexpr size_t max_buckets = 16;
  if (levels == 0 || spec.buckets.size() == max_buckets) return;
  if (!expr->is(ExprKind::Call) && !expr->is(ExprKind::Cast)) return;
  const Expr* column = bucketed_column(*expr, spec.functions.settings);
  if (column == nullptr) {
    for (const ExprPtr& arg : expr->args) find_buckets(arg, spec, levels - 1);
  } else if (std::ranges::none_of(spec.buckets, [&](const BucketPart& known) {
               return same_expr(*known.expr, *expr);
             })) {
    spec.buckets.push_back({expr, positions_of({&column->column, 1}, spec.input)[0]});
  }
}

ProjectionSpec with_buckets_apart(ProjectionSpec spec) {
  for (const ExprPtr& expr : spec.exprs) find_buckets(expr, spec);
  for (const BucketPart& bucket : spec.buckets) {
    const ColumnId id = no_column - spec.input.size();
    spec.input.push_back(id);
    for (ExprPtr& expr : spec.exprs) {
      expr = replace_parts(expr, [&](const ExprPtr& part) {
        return same_expr(*part, *bucket.expr) ? make_column(id, part->type) : nullptr;
      });
    }
  }
  return spec;
}

class ProjectionState final : public TransformState {
 public:
  explicit ProjectionState(const ProjectionSpec& spec)
      : spec_(spec),
        evaluator_(spec.exprs, spec.input, spec.functions),
        converters_(spec.outputs.size()) {
    for (const auto& [expr, position] : spec.buckets) {
      buckets_.emplace_back(expr, spec.input[position], spec.functions);
    }
  }

 private:
  Batch transform(Batch batch) override {
    for (size_t i = 0; i < buckets_.size(); ++i) {
      batch.columns.push_back(buckets_[i].evaluate(batch.columns[spec_.buckets[i].position]));
    }
    const std::vector<Vector> values = evaluator_.evaluate(batch);
    batch.columns.clear();
    for (size_t i = 0; i < spec_.outputs.size(); ++i) {
      const auto [expr, is_converted] = spec_.outputs[i];
      batch.columns.push_back(is_converted ? converters_[i].convert(values[expr]) : values[expr]);
    }
    return batch;
  }

  const ProjectionSpec& spec_;
  std::vector<BucketEvaluator> buckets_;
  Evaluator evaluator_;
  std::vector<ComparableConverter> converters_;
};

class PickState final : public TransformState {
 public:
  explicit PickState(const Positions& positions) : positions_(positions) {}

 private:
  Batch transform(Batch batch) override { return pick(batch, positions_); }

  const Positions& positions_;
};

}  // namespace

uint32_t InputColumns::index_of(const ExprPtr& expr) {
  const auto found = std::ranges::find_if(exprs_, [&](const ExprPtr& known) {
    return known == expr || (same_expr(*known, *expr) && !is_volatile(*expr));
  });
  if (found != exprs_.end()) return found - exprs_.begin();
  exprs_.push_back(expr);
  return exprs_.size() - 1;
}

uint32_t InputColumns::add_output(Output output, Type type) {
  const auto found = std::ranges::find(outputs_, output);
  if (found != outputs_.end()) return found - outputs_.begin();
  outputs_.push_back(output);
  types_.push_back(type);
  return outputs_.size() - 1;
}

uint32_t InputColumns::add_comparable(const ExprPtr& expr) {
  if (is_own_comparable(expr->type)) return add(expr);
  return add_output({index_of(expr), true}, comparable_type(expr->type));
}

Positions InputColumns::add_all(const ExprList& exprs) {
  Positions positions;
  for (const ExprPtr& expr : exprs) positions.push_back(add(expr));
  return positions;
}

Positions InputColumns::add_all(const ColumnList& columns) {
  Positions positions;
  for (const ColumnId column : columns) positions.push_back(add(column));
  return positions;
}

Positions InputColumns::add_all_comparable(const ExprList& exprs) {
  Positions positions;
  for (const ExprPtr& expr : exprs) positions.push_back(add_comparable(expr));
  return positions;
}

void InputColumns::append(const ExprPtr& expr) {
  outputs_.push_back({static_cast<uint32_t>(exprs_.size()), false});
  exprs_.push_back(expr);
  types_.push_back(expr->type);
}

ColumnList InputColumns::ids() const {
  ColumnList ids;
  for (const Output& output : outputs_) {
    const Expr& expr = *exprs_[output.expr];
    ids.push_back(expr.is(ExprKind::Column) && !output.is_converted ? expr.column : no_column);
  }
  return ids;
}

ColumnSet InputColumns::columns_read() const {
  ColumnSet columns;
  for (const ExprPtr& expr : exprs_) add_columns_of(*expr, columns);
  return columns;
}

std::shared_ptr<Operator> InputColumns::make_projection(const ColumnList& input,
                                                        bool is_serial) const {
  const ColumnList plain = ids();
  if (std::ranges::find(plain, no_column) == plain.end()) {
    return make_operator<PickState>(positions_of(plain, input));
  }
  return make_operator<ProjectionState>(
      with_buckets_apart({exprs_, outputs_, input, query_.functions}), SideEffects(exprs_),
      is_serial);
}

Task<Stream> InputColumns::open(const PlanNode& input, OpenContext context,
                                OperatorStats& stats) const {
  context.needed = columns_read();
  Stream stream = co_await open_stream(input, std::move(context));
  apply(stream, stats);
  co_return stream;
}

void InputColumns::apply(Stream& stream, OperatorStats& stats) const {
  ColumnList names = ids();
  if (names != stream.columns || std::ranges::find(names, no_column) != names.end()) {
    const auto projection = make_projection(stream.columns, false);
    stream.append(projection, std::move(names), &stats, false);
  }
}

void InputColumns::apply_in_order(Stream& stream, ColumnList names, OperatorStats* stats) const {
  const bool is_serial =
      std::ranges::any_of(exprs_, [](const ExprPtr& expr) { return is_volatile(*expr); });
  const auto projection = make_projection(stream.columns, is_serial);
  stream.append(projection, std::move(names), stats);
}

ExprPtr only_where(const ExprPtr& guard, const ExprPtr& expr) {
  if (!guard || !can_fail(*expr) || is_volatile(*guard)) return expr;
  return make_case({guard, expr, make_constant(Value::null(expr->type))});
}

void select_columns(Stream& stream, Positions positions, ColumnList names, OperatorStats* stats) {
  stream.append(make_operator<PickState>(std::move(positions)), std::move(names), stats);
}

void forward_filters(const RuntimeFilters& filters, ColumnId column, const Expr& input,
                     RuntimeFilters& forwarded) {
  if (!input.is(ExprKind::Column)) return;
  for (const RuntimeFilter& filter : filters) {
    if (filter.column != column) continue;
    forwarded.push_back({input.column, filter.range_or_list, filter.keys});
  }
}

}  // namespace asofdb
