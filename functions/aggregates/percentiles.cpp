#include "functions/aggregates/percentiles.h"

#include "common/types/datetime/arithmetic.h"
#include "functions/registry/function_registry.h"

namespace asofdb {

void throw_bad_fraction(double fraction) {
  throw SqlError(SqlState::NumericValueOutOfRange, "percentile value {:g} is not between 0 and 1",
                 fraction);
}

Value interpolate_percentile(const Value& low, const Value& high, double weight) {
  if (low.type().is(TypeId::Float8)) {
    return Value::float8(interpolate_percentile(low.as<double>(), high.as<double>(), weight));
  }
  const auto start = low.as<Interval>();
  return dispatch_precision(low.type(), [&]<typename P>(P) {
    return Value::of(P::interval,
                     start + multiply_interval<P>(high.as<Interval>() - start, weight));
  });
}

void put_fraction_first(BoundCall& call) {
  std::swap(call.args[0], call.args[1]);
  if (const Value* fraction = call.constant(0)) checked_fraction(fraction->as<double>());
}

}  // namespace asofdb
