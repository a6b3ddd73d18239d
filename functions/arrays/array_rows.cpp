#include "functions/arrays/array_rows.h"

#include <numeric>

#include "common/types/nested/array.h"
#include "functions/arrays/array_groups.h"

namespace asofdb {
namespace {

decltype(SetFunction::open) open_computed(ComputeRows compute, Type result, bool is_strict) {
  return [=, compute = std::move(compute)](std::span<const Vector> args, uint32_t row,
                                           const FunctionContext& context) {
    std::vector<Vector> one_row;
    for (const Vector& arg : args) {
      if (is_strict && arg.is_null(row)) return batch_cursor({});
      one_row.push_back(arg.repeated(row, 1));
    }
    return batch_cursor(compute({one_row, 1, result, context}));
  };
}

Batch elements_of(const Vector& array) {
  if (array.is_null(0)) return {};
  const Vector elements = ArrayReader(array, 0).elements();
  return {{elements}, elements.size()};
}

Batch subscripts_of(const ScalarCall& call) {
  if (call.args[1].at<int32_t>(0) != 1) return {};
  const ArrayReader array(call.args[0], 0);
  const bool is_reversed = call.args[2].at<int8_t>(0) != 0;
  VectorBuilder out(TypeId::Int4, array.size());
  for (uint32_t i = 0; i < array.size(); ++i) {
    out.set<int32_t>(is_reversed ? array.size() - 1 - i : i, array.lower_bound() + i);
  }
  return {{out.finish()}, array.size()};
}

Batch numbered_elements(const ScalarCall& call) {
  Batch rows = elements_of(call.args[0]);
  VectorBuilder numbers(TypeId::Int4, rows.size);
  std::iota(numbers.values<int32_t>(), numbers.values<int32_t>() + rows.size, 1);
  rows.columns.push_back(numbers.finish());
  return rows;
}

// information_schema's helper, which JDBC calls.
void bind_expand_array(BoundCall& call, SetFunction& function) {
  const Type element = array_element_type(call.args[0]->type).without_typmod();
  computed_rows(numbered_elements, {{"x", element}, {"n", TypeId::Int4}})(call, function);
}

double estimate_elements(std::span<const Value* const> args) {
  constexpr double unknown_length = 10;
  if (!args[0]) return unknown_length;
  return ArrayReader(args[0]->bytes(), array_element_type(args[0]->type())).size();
}

}  // namespace

decltype(SetDefinition::bind) computed_rows(ComputeRows compute, std::vector<NamedType> columns) {
  return [compute = std::move(compute), columns = std::move(columns)](BoundCall& call,
                                                                      SetFunction& function) {
    if (!columns.empty()) function.columns = columns;
    function.open = open_computed(compute, call.result, true);
  };
}

void add_unnested_form(FunctionRegistry& registry, std::string_view name,
                       std::string_view array_function) {
  for (const ScalarDefinition& scalar : registry.scalars().find(array_function)->second) {
    Signature signature = scalar.signature;
    signature.result = signature.result.type.element();
    const auto bind = [scalar](BoundCall& call, SetFunction& set) {
      ScalarFunction function = scalar.function;
      if (scalar.bind) scalar.bind(call, function);
      set.open = open_computed(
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
         function.open = open_computed(
             [](const ScalarCall& one) { return elements_of(one.args[0]); }, call.result, true);
         function.estimate_rows = estimate_elements;
       }});
  registry.add_set_function("_pg_expandarray", {{{Pseudo::AnyArray}, Record}, bind_expand_array});
  registry.add_set_function("generate_subscripts", {{.params = {Pseudo::AnyArray, Int4, Bool},
                                                     .result = Int4,
                                                     .defaults = {Value::boolean(false)}},
                                                    computed_rows(subscripts_of)});
}

}  // namespace asofdb
