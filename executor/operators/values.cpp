#include "common/vector/vector_builder.h"
#include "executor/operators/basic_operators.h"
#include "executor/pipeline/range_source.h"
#include "functions/expr/evaluator.h"

namespace asofdb {
namespace {

class ValuesSource final : public RangeSource {
 public:
  ValuesSource(const Values& values, const QueryContext& query)
      : RangeSource(query), values_(values), query_(query) {}

  // The rows may call nextval.
  size_t max_workers() const override { return 1; }

 private:
  size_t size() const override { return values_.rows.size(); }

  Batch read(size_t begin, uint32_t count) const override {
    std::vector<VectorBuilder> builders;
    builders.reserve(values_.columns.size());
    for (const ColumnId column : values_.columns) {
      builders.emplace_back(query_.columns[column].type, count);
    }
    for (uint32_t row = 0; row < count; ++row) {
      for (size_t column = 0; column < builders.size(); ++column) {
        const ExprPtr& cell = values_.rows[begin + row][column];
        if (cell->is(ExprKind::Constant)) {
          builders[column].set_value(row, cell->value);
        } else {
          builders[column].set_value(row, evaluate_constant(cell, query_.functions));
        }
      }
    }
    Batch batch{{}, count};
    for (VectorBuilder& builder : builders) batch.columns.push_back(builder.finish());
    return batch;
  }

  const Values& values_;
  const QueryContext& query_;
};

}  // namespace

Task<Stream> open_values(const Values& values, OpenContext context) {
  co_return Stream::from(std::make_shared<ValuesSource>(values, context.query), values.columns,
                         &context.query.stats.of(values));
}

}  // namespace asofdb
