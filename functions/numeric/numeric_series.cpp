#include <algorithm>
#include <utility>

#include "functions/numeric/numeric_groups.h"
#include "functions/numeric/numeric_kernels.h"

namespace asofdb {
namespace {

class NumericSeries final : public SetCursor {
 public:
  NumericSeries(Numeric start, Numeric stop, Numeric step, const FunctionContext& context)
      : next_(std::move(start)),
        stop_(std::move(stop)),
        step_(std::move(step)),
        context_(context) {}

  Batch next(uint32_t max_rows) override {
    VectorBuilder out(TypeId::Numeric, max_rows);
    uint32_t count = 0;
    for (; count < max_rows && has_next(); ++count) {
      if (next_.is_long()) check_cancellation(context_);
      set_numeric(out, count, next_);
      next_ = next_ + step_;
    }
    return {{out.finish(count)}, count};
  }

 private:
  bool has_next() const { return step_.sign() > 0 ? next_ <= stop_ : next_ >= stop_; }

  Numeric next_;
  Numeric stop_;
  Numeric step_;
  const FunctionContext& context_;
};

std::unique_ptr<SetCursor> open_numeric_series(std::span<const Vector> args, uint32_t row,
                                               const FunctionContext& context) {
  if (std::ranges::any_of(args, [row](const Vector& arg) { return arg.is_null(row); })) {
    return empty_cursor();
  }
  const auto finite = [&](size_t arg, std::string_view role) {
    Numeric value = numeric_at(args[arg], row);
    if (value.is_finite()) return value;
    throw SqlError(SqlState::InvalidParameterValue, "{} cannot be {}", role,
                   value.is_nan() ? "NaN" : "infinity");
  };
  const Numeric start = finite(0, "start value");
  const Numeric stop = finite(1, "stop value");
  const Numeric step = finite(2, "step size");
  if (step.is_zero())
    throw SqlError(SqlState::InvalidParameterValue, "step size cannot equal zero");
  return std::make_unique<NumericSeries>(start, stop, step, context);
}

}  // namespace

void register_numeric_series(FunctionRegistry& registry) {
  constexpr TypeId type = TypeId::Numeric;
  registry.add_set_function(
      "generate_series",
      {{.params = {type, type, type}, .result = type, .defaults = {numeric_value(Numeric::of(1))}},
       [](BoundCall&, SetFunction& function) { function.open = open_numeric_series; }});
}

}  // namespace asofdb
