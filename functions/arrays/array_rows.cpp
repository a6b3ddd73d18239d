#include "functions/arrays/array_rows.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "common/types/nested/array.h"
#include "functions/arrays/array_groups.h"
#include "functions/registry/streamed_rows.h"

namespace asofdb {
namespace {

// Rows numbered from 0 to `size`, which `read(begin, count)` makes a stretch at a time.
template <typename Read>
NextRows rows_by_index(uint32_t size, Read read) {
  return [size, read = std::move(read), next = uint32_t{0}](uint32_t max_rows) mutable {
    const uint32_t count = std::min(max_rows, size - next);
    return count == 0 ? Batch() : Batch{read(std::exchange(next, next + count), count), count};
  };
}

NextRows elements_of(const Vector& array) {
  const ArrayReader reader(array, 0);
  // The vector is captured to keep the reader's bytes alive.
  return rows_by_index(array.is_null(0) ? 0 : reader.size(),
                       [array, reader](uint32_t begin, uint32_t count) {
                         return std::vector{reader.elements(begin, count)};
                       });
}

NextRows subscripts_of(const ScalarCall& call) {
  const ArrayReader array(call.args[0], 0);
  const uint32_t size = call.args[1].at<int32_t>(0) == 1 ? array.size() : 0;
  const bool is_reversed = call.args[2].at<int8_t>(0) != 0;
  return rows_by_index(size, [=](uint32_t begin, uint32_t count) {
    VectorBuilder out(TypeId::Int4, count);
    for (uint32_t i = begin; i < begin + count; ++i) {
      out.set<int32_t>(i - begin, array.lower_bound() + (is_reversed ? size - 1 - i : i));
    }
    return std::vector{out.finish()};
  });
}

NextRows numbered_elements(const ScalarCall& call) {
  const ArrayReader array(call.args[0], 0);
  return rows_by_index(array.size(), [array](uint32_t begin, uint32_t count) {
    VectorBuilder numbers(TypeId::Int4, count);
    std::iota(numbers.values<int32_t>(), numbers.values<int32_t>() + count, begin + 1);
    return std::vector{array.elements(begin, count), numbers.finish()};
  });
}

// information_schema's helper, which JDBC calls.
void bind_expand_array(BoundCall& call, SetFunction& function) {
  const Type element = array_element_type(call.args[0]->type).without_typmod();
  streamed_rows(numbered_elements, {{"x", element}, {"n", TypeId::Int4}})(call, function);
}

double estimate_elements(std::span<const Value* const> args) {
  constexpr double unknown_length = 10;
  if (!args[0]) return unknown_length;
  return ArrayReader(args[0]->bytes(), array_element_type(args[0]->type())).size();
}

}  // namespace

decltype(SetDefinition::bind) computed_rows(ComputeRows compute, std::vector<NamedType> columns) {
  const auto open = [compute = std::move(compute)](const ScalarCall& call) {
    const Batch rows = compute(call);
    return rows_by_index(rows.size, [rows](uint32_t begin, uint32_t count) {
      return rows.slice(begin, count).columns;
    });
  };
  return streamed_rows(open, std::move(columns));
}

void add_unnested_form(FunctionRegistry& registry, std::string_view name,
                       std::string_view array_function) {
  for (const ScalarDefinition& scalar : registry.scalars().find(array_function)->second) {
    Signature signature = scalar.signature;
    signature.result = signature.result.type.element();
    const auto bind = [scalar](BoundCall& call, SetFunction& set) {
      ScalarFunction function = scalar.function;
      if (scalar.bind) scalar.bind(call, function);
      set.open = open_streamed(
          [kernel = function.kernel](const ScalarCall& one) { return elements_of(kernel(one)); },
          scalar.signature.result.type, function.is_strict);
    };
    registry.add_set_function(name, {std::move(signature), bind});
  }
}

void register_array_rows(FunctionRegistry& registry) {
  using enum TypeId;
  registry.add_set_function(
      "unnest",
      {{{Pseudo::AnyArray}, Pseudo::AnyElement}, [](BoundCall& call, SetFunction& function) {
         function.open = open_streamed(
             [](const ScalarCall& one) { return elements_of(one.args[0]); }, call.result, true);
         function.estimate_rows = estimate_elements;
       }});
  registry.add_set_function("_pg_expandarray", {{{Pseudo::AnyArray}, Record}, bind_expand_array});
  registry.add_set_function("generate_subscripts", {{.params = {Pseudo::AnyArray, Int4, Bool},
                                                     .result = Int4,
                                                     .defaults = {Value::boolean(false)}},
                                                    streamed_rows(subscripts_of)});
}

}  // namespace asofdb
