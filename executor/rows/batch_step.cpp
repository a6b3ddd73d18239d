#include "executor/rows/batch_step.h"

#include "executor/pipeline/transform.h"

namespace asofdb {
namespace {

class BatchStepState final : public TransformState {
 public:
  explicit BatchStepState(const BatchStep& step) : step_(step) {}

 private:
  Batch transform(Batch batch) override { return step_(std::move(batch)); }

  const BatchStep& step_;
};

}  // namespace

void append_step(Stream& stream, BatchStep step, bool is_serial) {
  stream.append(make_operator<BatchStepState>(std::move(step), {}, is_serial), stream.columns,
                nullptr);
}

}  // namespace asofdb
