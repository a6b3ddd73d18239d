#include <algorithm>
#include <cmath>

#include "common/types/ascii.h"
#include "common/types/datetime/arithmetic.h"
#include "common/types/numeric/numeric.h"
#include "functions/math/math_errors.h"
#include "functions/pending_sleep.h"
#include "functions/registry/builtins.h"
#include "functions/registry/function_registry.h"

// The functions that belong to no type: counts of NULLs, sizes and sleeping.
namespace asofdb {
namespace {

constexpr std::string_view size_units[] = {"bytes", "kB", "MB", "GB", "TB", "PB"};

void set_null_count(bool counts_nulls, const ScalarCall& call, uint32_t row, VectorBuilder& out) {
  out.set<int32_t>(row, std::ranges::count_if(call.args, [&](const Vector& arg) {
                     return arg.is_null(row) == counts_nulls;
                   }));
}

// In the smallest unit that needs less than 10240 of itself.
void set_pretty_size(const ScalarCall& call, uint32_t row, VectorBuilder& out) {
  const Numeric bytes = numeric_at(call.args[0], row);
  const Numeric limit = Numeric::of(10'240);
  Numeric size = bytes;
  size_t unit = 0;
  while (unit + 1 < std::size(size_units) && (size >= limit || size <= -limit)) {
    size = divide(bytes, Numeric::of(Int128{1} << 10 * ++unit), 0, Rounding::HalfAwayFromZero);
  }
  out.set_string(row, fmt::format("{} {}", size.to_string(), size_units[unit]));
}

int64_t parse_size(std::string_view text) {
  const auto invalid = [&] {
    return SqlError(SqlState::InvalidParameterValue, "invalid size: \"{}\"", text);
  };
  const std::string_view trimmed = ascii::trimmed(text);
  const size_t number_end = trimmed.find_last_of("0123456789.") + 1;
  const std::string_view unit_name = ascii::trimmed(trimmed.substr(number_end));
  const auto* unit = std::ranges::find_if(size_units, [&](std::string_view name) {
    return unit_name.empty() || ascii::equal_ignoring_case(name, unit_name);
  });
  Numeric size;
  try {
    size = Numeric::parse(trimmed.substr(0, number_end));
  } catch (const SqlError&) {
    throw invalid();
  }
  if (unit == std::end(size_units)) {
    throw invalid()
        .with_detail(fmt::format("Invalid size unit: \"{}\".", unit_name))
        .with_hint(R"(Valid units are "bytes", "kB", "MB", "GB", "TB", and "PB".)");
  }
  const std::optional<int64_t> bytes =
      (size * Numeric::of(Int128{1} << 10 * (unit - size_units))).to_int64();
  if (!bytes) throw_integer_overflow(sizeof(int64_t));
  return *bytes;
}

// Returns the value of void.
int8_t sleep_seconds(const ScalarCall& call, double seconds) {
  sleep_for_seconds(call.context, seconds);
  return 0;
}

Vector type_of_argument(const ScalarCall& call) {
  return Vector::constant(Value::of<int64_t>(TypeId::RegType, call.args[0].type().oid()),
                          call.size);
}

}  // namespace

void register_utility_functions(FunctionRegistry& registry) {
  using enum TypeId;
  for (const bool counts_nulls : {true, false}) {
    registry
        .add_kernel(counts_nulls ? "num_nulls" : "num_nonnulls", {{Pseudo::Any}, Int4},
                    generic_kernel(std::bind_front(set_null_count, counts_nulls)))
        .variadic()
        .accepts_nulls()
        .never_fails();
  }
  for (const ParamType type : {ParamType(Pseudo::Any), ParamType(Unknown)}) {
    registry.add_kernel("pg_typeof", {{type}, RegType}, type_of_argument)
        .stable()
        .accepts_nulls()
        .never_fails();
  }
  for (const TypeId type : {Int8, Numeric}) {
    registry.add_kernel("pg_size_pretty", {{type}, Text}, strict_generic_kernel(set_pretty_size));
  }
  registry.add_scalar("pg_size_bytes", parse_size);
  registry.add_scalar("pg_sleep", {{Float8}, Void}, sleep_seconds).changes(SharedState::Clock);
  registry
      .add_scalar("pg_sleep_for", {{Interval}, Void},
                  [](const ScalarCall& call, asofdb::Interval time) {
                    return sleep_seconds(call, static_cast<double>(interval_span(time)) / 1e6);
                  })
      .changes(SharedState::Clock);
}

}  // namespace asofdb
