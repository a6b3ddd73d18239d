#include <algorithm>

#include "functions/datetime/datetime_groups.h"
#include "functions/datetime/zones.h"

namespace asofdb {
namespace {

template <typename P>
class TimestampSeries final : public SetCursor {
 public:
  TimestampSeries(TypeId type, int64_t start, int64_t stop, Interval step, const TimeZone* zone)
      : type_(type), next_(start), stop_(stop), step_(step), zone_(zone) {}

  Batch next(uint32_t max_rows) override {
    const bool ascends = interval_span<P>(step_) > 0;
    const bool is_plain = step_.months == 0 && step_.days == 0;
    VectorBuilder out(type_, max_rows);
    uint32_t count = 0;
    for (; count < max_rows && (ascends ? next_ <= stop_ : next_ >= stop_); ++count) {
      out.set(count, next_);
      const int64_t following = is_plain ? checked_timestamp<P>(Int128{next_} + step_.ticks)
                                         : add_interval<P>(next_, step_, zone_);
      if (following == next_) {
        throw SqlError(SqlState::InvalidParameterValue, "step size does not advance the series");
      }
      next_ = following;
    }
    return {{out.finish(count)}, count};
  }

 private:
  TypeId type_;
  int64_t next_;
  int64_t stop_;
  Interval step_;
  const TimeZone* zone_;
};

template <typename P>
std::unique_ptr<SetCursor> open_timestamp_series(std::span<const Vector> args, uint32_t row,
                                                 const FunctionContext& context) {
  if (std::ranges::any_of(args, [row](const Vector& arg) { return arg.is_null(row); })) {
    return empty_cursor();
  }
  const auto step = args[2].at<Interval>(row);
  if (interval_span<P>(step) == 0) {
    throw SqlError(SqlState::InvalidParameterValue, "step size cannot equal zero");
  }
  const TypeId type = args[0].type().id;
  return std::make_unique<TimestampSeries<P>>(
      type, args[0].at<int64_t>(row), args[1].at<int64_t>(row), step,
      type == P::timestamptz ? context.settings.time_zone.get() : nullptr);
}

template <typename P>
double estimate_timestamp_series(std::span<const Value* const> args) {
  constexpr double unknown_length = 1000;
  if (std::ranges::any_of(args, [](const Value* arg) { return !arg || arg->is_null(); })) {
    return unknown_length;
  }
  const auto step = static_cast<double>(interval_span<P>(args[2]->as<Interval>()));
  if (step == 0) return 0;
  return std::max(static_cast<double>(args[1]->as_integer() - args[0]->as_integer()) / step + 1,
                  0.0);
}

}  // namespace

void register_timestamp_series(FunctionRegistry& registry) {
  for_each_precision([&]<typename P>(P) {
    for (const TypeId type : {P::timestamp, P::timestamptz}) {
      const auto bind = [type](BoundCall&, SetFunction& function) {
        function.open = open_timestamp_series<P>;
        function.estimate_rows = estimate_timestamp_series<P>;
        function.volatility = volatility_of(type);
      };
      registry.add_set_function("generate_series", {{{type, type, P::interval}, type}, bind});
    }
  });
}

}  // namespace asofdb
