#include <algorithm>

#include "functions/numeric/numeric_groups.h"
#include "functions/numeric/numeric_kernels.h"

namespace asofdb {
namespace {

class NumericSeries final : public SetCursor {
 public:
  NumericSeries(Numeric start, Numeric stop, Numeric step)
      : next_(start), stop_(stop), step_(step) {}

  Batch next(uint32_t max_rows) override {
    VectorBuilder out(TypeId::Numeric, max_rows);
    uint32_t count = 0;
    for (; count < max_rows && (step_.sign() > 0 ? next_ <= stop_ : next_ >= stop_); ++count) {
      set_numeric(out, count, next_);
      const Numeric following = next_ + step_;
      // A step that rounding swallows would never end.
      if (following == next_) throw_numeric_overflow();
      next_ = following;
    }
    return {{out.finish(count)}, count};
  }

 private:
  Numeric next_;
  Numeric stop_;
  Numeric step_;
};

std::unique_ptr<SetCursor> open_numeric_series(std::span<const Vector> args, uint32_t row,
                                               const FunctionContext&) {
  if (std::ranges::any_of(args, [row](const Vector& arg) { return arg.is_null(row); })) {
    return batch_cursor({});
  }
  const auto finite = [&](size_t arg, std::string_view role) {
    const Numeric value = numeric_at(args[arg], row);
    if (value.is_finite()) return value;
    throw SqlError(SqlState::InvalidParameterValue, "{} cannot be {}", role,
                   value.is_nan() ? "NaN" : "infinity");
  };
  const Numeric start = finite(0, "start value");
  const Numeric stop = finite(1, "stop value");
  const Numeric step = finite(2, "step size");
  if (step.is_zero())
    throw SqlError(SqlState::InvalidParameterValue, "step size cannot equal zero");
  return std::make_unique<NumericSeries>(start, stop, step);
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
