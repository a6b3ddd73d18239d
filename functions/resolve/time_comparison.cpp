#include "functions/resolve/time_comparison.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "functions/datetime/zones.h"
#include "functions/registry/row_kernel.h"
#include "functions/resolve/coercion.h"

namespace asofdb {
namespace {

constexpr int64_t before_all_timestamps = julian_epoch_days * micros_per_day - 1;
constexpr int64_t after_all_timestamps = days_from_civil(294'277, 1, 1) * micros_per_day;
static_assert(!is_timestamp_in_range(after_all_timestamps) &&
              is_timestamp_in_range(after_all_timestamps - 1));

int64_t compared_timestamp(const ScalarCall& call, int64_t local) {
  const TimeZone* zone = zone_for(call.result, call);
  if (!zone || !is_finite_timestamp(local)) return local;
  return std::clamp(zone->to_instant(local), before_all_timestamps, after_all_timestamps);
}

int64_t compared_date(const ScalarCall& call, int32_t date) {
  if (!is_finite_date(date)) return date_to_timestamp(date);
  if (date >= after_all_timestamps / micros_per_day) return after_all_timestamps;
  return compared_timestamp(call, date * micros_per_day);
}

}  // namespace

ExprPtr as_compared_timestamp(ExprPtr expr, TypeId to, const ResolveContext& context) {
  const SourceOffset offset = expr->offset;
  auto cast = std::make_shared<const ScalarFunction>(
      ScalarFunction{.name = Type(to).name(),
                     .volatility = volatility_of(to),
                     .can_fail = false,
                     .kernel = expr->type.is(TypeId::Date) ? row_kernel(compared_date)
                                                           : row_kernel(compared_timestamp),
                     .variant = "compared"});
  ExprPtr result = std::make_shared<const Expr>(Expr{.kind = ExprKind::Cast,
                                                     .type = to,
                                                     .args = {std::move(expr)},
                                                     .function = std::move(cast),
                                                     .offset = offset});
  std::optional<Value> folded = try_fold(result, context);
  return folded ? make_constant(*std::move(folded), offset) : result;
}

}  // namespace asofdb
