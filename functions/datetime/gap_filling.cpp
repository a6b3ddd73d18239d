#include <string>
#include <utility>
#include <vector>

#include "functions/datetime/datetime_groups.h"

// time_bucket_gapfill, locf and interpolate as they are in a query that has no gaps to fill. In one
// that has, the binder replaces their calls.
namespace asofdb {
namespace {

constexpr size_t grid_bound_count = 2;

void call_time_bucket(BoundCall& call, ScalarFunction& function) {
  const size_t shared = call.args.size() - grid_bound_count;
  const ExprPtr bucket = resolve_function(
      "time_bucket", {call.args.begin(), call.args.end() - grid_bound_count}, call.context);
  function.kernel = [bucket, shared](const ScalarCall& given) {
    std::vector<Vector> args(given.args.begin(), given.args.end() - grid_bound_count);
    for (size_t i = shared; i < bucket->args.size(); ++i) {
      args.push_back(Vector::constant(bucket->args[i]->value, given.size));
    }
    return bucket->function->kernel({args, given.size, given.result, given.context});
  };
}

// The bounds come last, and are optional.
void add_gapfill_bucket(FunctionRegistry& registry, TypeId width, TypeId time, bool has_zone) {
  Signature signature{{width, time, time, time}, time};
  std::vector<std::string> names = {"bucket_width", "ts", "start", "finish"};
  if (has_zone) {
    signature.params.insert(signature.params.begin() + 2, TypeId::Text);
    names.insert(names.begin() + 2, "timezone");
  }
  registry.add_kernel("time_bucket_gapfill", std::move(signature))
      .accepts_nulls()
      .with_names(std::move(names))
      .with_defaults({Value::null(time), Value::null(time)})
      .on_bind(call_time_bucket);
}

Vector first_argument(const ScalarCall& call) {
  return call.args[0].retyped(call.result);
}

}  // namespace

void register_gap_filling(FunctionRegistry& registry) {
  using enum TypeId;
  for (const TypeId type : {Int2, Int4, Int8}) add_gapfill_bucket(registry, type, type, false);
  add_gapfill_bucket(registry, Interval, Date, false);
  for_each_precision([&]<typename P>(P) {
    add_gapfill_bucket(registry, P::interval, P::timestamp, false);
    add_gapfill_bucket(registry, P::interval, P::timestamptz, false);
    add_gapfill_bucket(registry, P::interval, P::timestamptz, true);
  });

  constexpr Pseudo any = Pseudo::AnyCompatible;
  registry.add_kernel("locf", {{any, any, Bool}, any}, first_argument)
      .accepts_nulls()
      .never_fails()
      .with_names({"value", "prev", "treat_null_as_missing"})
      .with_defaults({Value::null(Text), Value::boolean(false)});
  for (const TypeId type : {Int2, Int4, Int8, Float4, Float8}) {
    registry.add_kernel("interpolate", {{type, Record, Record}, type}, first_argument)
        .accepts_nulls()
        .never_fails()
        .with_names({"value", "prev", "next"})
        .with_defaults({Value::null(Record), Value::null(Record)});
  }
}

}  // namespace asofdb
