#include <algorithm>
#include <limits>

#include "common/types/nested/array.h"
#include "functions/arrays/array_groups.h"
#include "functions/check_cancellation.h"
#include "functions/registry/function_registry.h"

// The bounds of arrays, and the functions that lengthen and shorten them.
namespace asofdb {
namespace {

using Bound = std::optional<int32_t>;

ArrayReader first_array(const ScalarCall& call, std::string_view bytes) {
  return {bytes, array_element_type(call.args[0].type())};
}

int32_t upper_bound_of(const ArrayReader& array) {
  return array.lower_bound() + (static_cast<int32_t>(array.size()) - 1);
}

void add_dimension_function(FunctionRegistry& registry, std::string_view name,
                            int32_t (*measure)(const ArrayReader&)) {
  registry
      .add_scalar(name, {{Pseudo::AnyArray, TypeId::Int4}, TypeId::Int4},
                  [measure](const ScalarCall& call, std::string_view bytes, int32_t dimension) {
                    const ArrayReader array = first_array(call, bytes);
                    return dimension == 1 && array.size() > 0 ? Bound(measure(array)) : Bound();
                  })
      .never_fails();
}

void check_upper_bound(int64_t lower_bound, int64_t size) {
  if (lower_bound + size <= std::numeric_limits<int32_t>::max()) return;
  throw SqlError(SqlState::ProgramLimitExceeded, "array lower bound is too large: {}", lower_bound);
}

// Each argument is an array or an element. A NULL array counts as empty, unless both are.
Vector join_arrays(const ScalarCall& call) {
  ArrayWriter writer(call.result.element());
  VectorBuilder out(call.result, call.size);
  for (uint32_t row = 0; row < call.size; ++row) {
    check_cancellation(call.context);
    Bound lower_bound;
    bool is_null = true;
    for (const Vector& arg : call.args) {
      if (!arg.type().is_array) {
        writer.add(arg, row);
      } else if (arg.is_null(row)) {
        continue;
      } else if (const ArrayReader array(arg, row); array.size() > 0) {
        lower_bound = lower_bound.value_or(array.lower_bound());
        for (uint32_t i = 0; i < array.size(); ++i) writer.add(array, i);
      }
      is_null = false;
    }
    check_upper_bound(lower_bound.value_or(1), writer.size());
    is_null ? out.set_null(row) : out.set_string(row, writer.finish(lower_bound.value_or(1)));
  }
  return out.finish();
}

std::string trim_array(const ScalarCall& call, std::string_view bytes, int32_t count) {
  const ArrayReader array = first_array(call, bytes);
  if (count < 0 || std::cmp_greater(count, array.size())) {
    throw SqlError(SqlState::ArraySubscriptError,
                   "number of elements to trim must be between 0 and {}", array.size());
  }
  ArrayWriter writer(array.element_type());
  for (uint32_t i = 0; i < array.size() - count; ++i) writer.add(array, i);
  return std::string(writer.finish());
}

int32_t only_dimension(const Vector& dimensions, uint32_t row, int32_t if_empty) {
  if (dimensions.is_null(row)) {
    throw SqlError(SqlState::NullValueNotAllowed,
                   "dimension array or low bound array cannot be null");
  }
  const ArrayReader array(dimensions, row);
  if (array.size() > 1) throw unsupported("a multidimensional array");
  if (array.size() == 0) return if_empty;
  if (array.is_null(0))
    throw SqlError(SqlState::NullValueNotAllowed, "dimension values cannot be null");
  return array.at<int32_t>(0);
}

void set_filled_array(const ScalarCall& call, uint32_t row, VectorBuilder& out) {
  constexpr int32_t max_elements = max_value_bytes / sizeof(int64_t) - 1;
  const int32_t size = only_dimension(call.args[1], row, 0);
  const int32_t lower_bound = call.args.size() > 2 ? only_dimension(call.args[2], row, 1) : 1;
  if (size < 0 || size > max_elements) {
    throw SqlError(SqlState::ProgramLimitExceeded, "array size exceeds the maximum allowed ({})",
                   max_elements);
  }
  check_upper_bound(lower_bound, size);
  ArrayWriter writer(call.result.element());
  for (int32_t i = 0; i < size; ++i) writer.add(call.args[0], row);
  out.set_string(row, writer.finish(lower_bound));
}

void add_measures(FunctionRegistry& registry) {
  const Signature counts{{Pseudo::AnyArray}, TypeId::Int4};
  add_dimension_function(registry, "array_length",
                         [](const ArrayReader& a) -> int32_t { return a.size(); });
  add_dimension_function(registry, "array_lower",
                         [](const ArrayReader& a) { return a.lower_bound(); });
  add_dimension_function(registry, "array_upper", upper_bound_of);
  registry
      .add_scalar("cardinality", counts,
                  [](const ScalarCall& call, std::string_view bytes) -> int32_t {
                    return first_array(call, bytes).size();
                  })
      .never_fails();
  registry
      .add_scalar("array_ndims", counts,
                  [](const ScalarCall& call, std::string_view bytes) {
                    return first_array(call, bytes).size() > 0 ? Bound(1) : Bound();
                  })
      .never_fails();
  registry
      .add_scalar("array_dims", {{Pseudo::AnyArray}, TypeId::Text},
                  [](const ScalarCall& call, std::string_view bytes) -> std::optional<std::string> {
                    const ArrayReader array = first_array(call, bytes);
                    if (array.size() == 0) return std::nullopt;
                    return fmt::format("[{}:{}]", array.lower_bound(), upper_bound_of(array));
                  })
      .never_fails();
}

}  // namespace

void register_array_shapes(FunctionRegistry& registry) {
  using enum Pseudo;
  add_measures(registry);
  const std::pair<const char*, Signature> joins[] = {
      {"array_cat", {{AnyCompatibleArray, AnyCompatibleArray}, AnyCompatibleArray}},
      {"array_append", {{AnyCompatibleArray, AnyCompatible}, AnyCompatibleArray}},
      {"array_prepend", {{AnyCompatible, AnyCompatibleArray}, AnyCompatibleArray}}};
  for (const auto& [name, signature] : joins) {
    registry.add_kernel(name, signature, join_arrays).accepts_nulls();
    registry.add_operator_kernel("||", signature, join_arrays).accepts_nulls();
  }
  registry.add_scalar("trim_array", {{AnyArray, TypeId::Int4}, AnyArray}, trim_array);
  const Type bounds = Type(TypeId::Int4).array_of();
  const ScalarKernel fill = generic_kernel(set_filled_array);
  registry.add_kernel("array_fill", {{AnyElement, bounds}, AnyArray}, fill).accepts_nulls();
  registry.add_kernel("array_fill", {{AnyElement, bounds, bounds}, AnyArray}, fill).accepts_nulls();
}

}  // namespace asofdb
