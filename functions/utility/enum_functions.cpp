#include "common/types/nested/array.h"
#include "common/types/scalars/enum_text.h"
#include "functions/registry/builtins.h"
#include "functions/registry/function_registry.h"

namespace asofdb {
namespace {

Vector enum_end(bool is_last, const ScalarCall& call) {
  const Settings& settings = call.context.settings;
  const std::vector<EnumLabel>& labels = enum_labels(call.result, settings).in_order();
  if (labels.empty()) {
    throw SqlError(SqlState::ObjectNotInPrerequisiteState, "enum {} contains no values",
                   settings.enums->find_enum(call.result.enum_oid).name);
  }
  const EnumLabel& label = is_last ? labels.back() : labels.front();
  return Vector::constant(Value::of_bytes(call.result, label.key), call.size);
}

// A lone argument only tells the type, and a NULL leaves its end open.
void set_enum_range(const ScalarCall& call, uint32_t row, VectorBuilder& out) {
  const Type type = call.result.element();
  const auto is_given = [&](size_t arg) {
    return call.args.size() == 2 && !call.args[arg].is_null(row);
  };
  ArrayWriter writer(type);
  for (const EnumLabel& label : enum_labels(type, call.context.settings).in_order()) {
    if (is_given(1) && label.key > call.args[1].string_at(row)) break;
    if (!is_given(0) || label.key >= call.args[0].string_at(row)) writer.add_string(label.key);
  }
  out.set_string(row, writer.finish());
}

}  // namespace

void register_enum_functions(FunctionRegistry& registry) {
  using enum Pseudo;
  const auto add = [&](std::string_view name, Signature signature, ScalarKernel kernel) {
    registry.add_kernel(name, std::move(signature), std::move(kernel)).stable().accepts_nulls();
  };
  add("enum_first", {{AnyEnum}, AnyEnum}, std::bind_front(enum_end, false));
  add("enum_last", {{AnyEnum}, AnyEnum}, std::bind_front(enum_end, true));
  add("enum_range", {{AnyEnum}, AnyArray}, generic_kernel(set_enum_range));
  add("enum_range", {{AnyEnum, AnyEnum}, AnyArray}, generic_kernel(set_enum_range));
}

}  // namespace asofdb
