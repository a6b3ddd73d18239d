#include <numeric>

#include "common/vector/vector_builder.h"
#include "executor/operators/basic_operators.h"
#include "executor/operators/input_columns.h"
#include "executor/pipeline/transform.h"

namespace asofdb {
namespace {

// An id is a morsel's number followed by the row's place in that morsel.
class UniqueIdState final : public TransformState {
 public:
  void begin_morsel(MorselIndex morsel) override {
    morsel_ = morsel;
    row_ = 0;
  }

 private:
  static constexpr int row_bits = 36;

  Batch transform(Batch batch) override {
    if ((row_ + batch.size) >> row_bits != 0 || morsel_ >> (63 - row_bits) != 0) {
      throw SqlError(SqlState::ProgramLimitExceeded, "too many rows to number");
    }
    VectorBuilder ids(TypeId::Int8, batch.size);
    std::iota(ids.values<uint64_t>(), ids.values<uint64_t>() + batch.size,
              morsel_ << row_bits | row_);
    row_ += batch.size;
    batch.columns.push_back(ids.finish());
    return batch;
  }

  MorselIndex morsel_ = 0;
  uint64_t row_ = 0;
};

class UniqueIdOperator final : public Operator {
 public:
  std::unique_ptr<OperatorState> open() override { return std::make_unique<UniqueIdState>(); }
};

}  // namespace

void append_unique_ids(Stream& stream, ColumnId column, OperatorStats* stats) {
  ColumnList output = stream.columns;
  output.push_back(column);
  stream.append(std::make_shared<UniqueIdOperator>(), std::move(output), stats);
}

Task<Stream> open_assign_unique_id(const AssignUniqueId& assign, OpenContext context) {
  OpenContext input = context.for_input(context.needed);
  input.needed.remove(assign.column);
  input.filters = filters_on(context.filters, input.needed);
  Stream stream = co_await open_stream(assign.input(), std::move(input));
  append_unique_ids(stream, assign.column, &context.query.stats.of(assign));
  co_return stream;
}

}  // namespace asofdb
