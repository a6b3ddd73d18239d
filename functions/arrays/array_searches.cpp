#include <algorithm>

#include "common/types/nested/array.h"
#include "functions/arrays/array_groups.h"
#include "functions/check_cancellation.h"
#include "functions/expr/compare.h"
#include "functions/expr/truth.h"
#include "functions/expr/value_set.h"
#include "functions/registry/function_registry.h"
#include "functions/resolve/collation_keys.h"
#include "functions/resolve/expr_collation.h"

// The functions that compare the elements of arrays.
namespace asofdb {
namespace {

std::vector<uint32_t> true_indexes(const Vector& booleans) {
  std::vector<uint32_t> indexes(booleans.size());
  indexes.resize(true_rows(booleans, indexes.data()));
  return indexes;
}

// The indexes of the elements of the first argument for which `element op args[1]` holds.
std::vector<uint32_t> indexes_where(CompareOp op, const ScalarCall& call, uint32_t row) {
  const ArrayReader array(call.args[0], row);
  return true_indexes(
      compare_vectors(op, array.elements(), call.args[1].repeated(row, array.size())));
}

// The functions below give NULL for a NULL array, and find a NULL element like any other.
ScalarKernel search_kernel(void (*set_row)(const ScalarCall&, uint32_t, VectorBuilder&)) {
  return generic_kernel([set_row](const ScalarCall& call, uint32_t row, VectorBuilder& out) {
    call.args[0].is_null(row) ? out.set_null(row) : set_row(call, row, out);
  });
}

void set_first_position(const ScalarCall& call, uint32_t row, VectorBuilder& out) {
  const int32_t lower_bound = ArrayReader(call.args[0], row).lower_bound();
  const bool has_start = call.args.size() > 2;
  if (has_start && call.args[2].is_null(row)) {
    throw SqlError(SqlState::NullValueNotAllowed, "initial position must not be null");
  }
  for (const uint32_t index : indexes_where(CompareOp::NotDistinct, call, row)) {
    const int32_t position = lower_bound + static_cast<int32_t>(index);
    if (!has_start || position >= call.args[2].at<int32_t>(row)) return out.set(row, position);
  }
  out.set_null(row);
}

void set_all_positions(const ScalarCall& call, uint32_t row, VectorBuilder& out) {
  const int32_t lower_bound = ArrayReader(call.args[0], row).lower_bound();
  ArrayWriter writer(TypeId::Int4);
  for (const uint32_t index : indexes_where(CompareOp::NotDistinct, call, row)) {
    writer.add_raw(lower_bound + static_cast<int32_t>(index));
  }
  out.set_string(row, writer.finish());
}

// Removes what it finds, or puts the third argument in its place.
void set_edited_array(const ScalarCall& call, uint32_t row, VectorBuilder& out) {
  const ArrayReader array(call.args[0], row);
  const std::vector<uint32_t> found = indexes_where(CompareOp::NotDistinct, call, row);
  ArrayWriter writer(array.element_type());
  for (uint32_t i = 0; i < array.size(); ++i) {
    if (!std::ranges::binary_search(found, i)) {
      writer.add(array, i);
    } else if (call.args.size() > 2) {
      writer.add(call.args[2], row);
    }
  }
  out.set_string(row, writer.finish(array.lower_bound()));
}

void set_threshold_bucket(const ScalarCall& call, uint32_t row, VectorBuilder& out) {
  const Vector thresholds = ArrayReader(call.args[1], row).elements();
  if (thresholds.may_have_nulls()) {
    throw SqlError(SqlState::NullValueNotAllowed, "thresholds array must not contain NULLs");
  }
  const Vector operand = call.args[0].repeated(row, thresholds.size());
  out.set<int32_t>(row,
                   true_indexes(compare_vectors(CompareOp::LessEqual, thresholds, operand)).size());
}

// Whether all, or any, of the elements of one argument are among those of the other.
Vector test_elements(size_t tested, bool needs_all, const ScalarCall& call) {
  const Vector& sets = call.args[1 - tested];
  VectorBuilder out(TypeId::Bool, call.size);
  std::optional<ValueSet> set;
  for (uint32_t row = 0; row < call.size; ++row) {
    check_cancellation(call.context);
    if (call.args[0].is_null(row) || call.args[1].is_null(row)) {
      out.set_null(row);
      continue;
    }
    if (!set || !sets.is_constant()) set.emplace(ArrayReader(sets, row).elements());
    const Vector elements = ArrayReader(call.args[tested], row).elements();
    const size_t found = true_indexes(set->contains(elements)).size();
    out.set<int8_t>(row, needs_all ? found == elements.size() : found > 0);
  }
  return out.finish();
}

void require_equality(BoundCall& call, ScalarFunction&) {
  if (const Type type = call.args[0]->type; !type.is_orderable()) {
    throw SqlError(SqlState::UndefinedFunction,
                   "could not identify an equality operator for type {}",
                   type.element().sql_name());
  }
}

}  // namespace

void register_array_searches(FunctionRegistry& registry) {
  using enum Pseudo;
  const auto add_search = [&](const char* name, Signature signature, auto set_row) {
    signature.params.insert(signature.params.begin(), {AnyCompatibleArray, AnyCompatible});
    registry.add_kernel(name, std::move(signature), search_kernel(set_row))
        .accepts_nulls()
        .on_bind(require_equality);
  };
  add_search("array_position", {{}, TypeId::Int4}, set_first_position);
  add_search("array_position", {{TypeId::Int4}, TypeId::Int4}, set_first_position);
  add_search("array_positions", {{}, Type(TypeId::Int4).array_of()}, set_all_positions);
  add_search("array_remove", {{}, AnyCompatibleArray}, set_edited_array);
  add_search("array_replace", {{AnyCompatible}, AnyCompatibleArray}, set_edited_array);
  registry
      .add_kernel("width_bucket", {{AnyCompatible, AnyCompatibleArray}, TypeId::Int4},
                  strict_generic_kernel(set_threshold_bucket))
      .on_bind([](BoundCall& call, ScalarFunction& function) {
        require_equality(call, function);
        call.args = as_collated(call.args, common_collation(call.args), call.context);
      });

  const auto add_test = [&](const char* symbol, size_t tested, bool needs_all) {
    registry
        .add_operator_kernel(symbol, {{AnyArray, AnyArray}, TypeId::Bool},
                             std::bind_front(test_elements, tested, needs_all))
        .on_bind(require_equality);
  };
  add_test("@>", 1, true);
  add_test("<@", 0, true);
  add_test("&&", 0, false);
}

}  // namespace asofdb
