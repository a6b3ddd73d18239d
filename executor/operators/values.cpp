#include "common/vector/vector_builder.h"
#include "executor/operators/basic_operators.h"
#include "executor/pipeline/range_source.h"
#include "executor/pipeline/transform.h"
#include "functions/expr/evaluator.h"
#include "planner/plan/plan_effects.h"

namespace asofdb {
namespace {

struct ValuesSpec {
  const Values& values;
  const QueryContext& query;

  // Row by row.
  Batch evaluate(size_t begin, uint32_t count) const {
    std::vector<VectorBuilder> builders;
    builders.reserve(values.columns.size());
    for (const ColumnId column : values.columns) {
      builders.emplace_back(query.columns[column].type, count);
    }
    for (uint32_t row = 0; row < count; ++row) {
      for (size_t column = 0; column < builders.size(); ++column) {
        const ExprPtr& cell = values.rows[begin + row][column];
        if (cell->is(ExprKind::Constant)) {
          builders[column].set_value(row, cell->value);
        } else {
          builders[column].set_value(row, evaluate_constant(cell, query.functions));
        }
      }
    }
    Batch batch{{}, count};
    for (VectorBuilder& builder : builders) batch.columns.push_back(builder.finish());
    return batch;
  }
};

class ValuesSource final : public RangeSource {
 public:
  // Without `evaluates`, it yields only the rows' positions.
  ValuesSource(ValuesSpec spec, bool evaluates)
      : RangeSource(spec.query), spec_(spec), evaluates_(evaluates) {}

  size_t max_workers() const override { return 1; }

 private:
  size_t size() const override { return spec_.values.rows.size(); }
  Batch read(size_t begin, uint32_t count) const override {
    if (evaluates_) return spec_.evaluate(begin, count);
    VectorBuilder positions(TypeId::Int8, count);
    for (uint32_t i = 0; i < count; ++i) positions.set(i, static_cast<int64_t>(begin + i));
    return {{positions.finish()}, count};
  }

  const ValuesSpec spec_;
  const bool evaluates_;
};

// Turns consecutive positions into their rows.
class ValuesState final : public TransformState {
 public:
  explicit ValuesState(const ValuesSpec& spec) : spec_(spec) {}

 private:
  Batch transform(Batch batch) override {
    return spec_.evaluate(batch.columns[0].at<int64_t>(0), batch.size);
  }

  const ValuesSpec& spec_;
};

}  // namespace

Task<Stream> open_values(const Values& values, OpenContext context) {
  const ValuesSpec spec{values, context.query};
  OperatorStats* stats = &context.query.stats.of(values);
  SideEffects effects = effects_of_node(values);
  if (effects.empty()) {
    co_return Stream::from(std::make_shared<ValuesSource>(spec, true), values.columns, stats);
  }
  // A source runs ahead of its reader. Rows with side effects are therefore evaluated in an
  // operator, which can be limited to the rows that are really read.
  effects.ignore_own_order();
  Stream stream = Stream::from(std::make_shared<ValuesSource>(spec, false), {}, nullptr);
  stream.append(make_operator<ValuesState>(spec, std::move(effects)), values.columns, stats);
  co_return stream;
}

}  // namespace asofdb
