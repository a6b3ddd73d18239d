#include "common/types/nested/jsonb.h"
#include "common/types/numeric/numeric.h"
#include "common/types/text_form.h"
#include "functions/casts/cast_groups.h"

namespace asofdb {
namespace {

// To a boolean or any number.
void set_from_jsonb(const ScalarCall& call, uint32_t row, VectorBuilder& out) {
  const Jsonb value(call.args[0].string_at(row));
  const Type to = call.result;
  if (!value.is(to.is(TypeId::Bool) ? JsonKind::Boolean : JsonKind::Number)) {
    throw SqlError(SqlState::InvalidParameterValue, "cannot cast jsonb {} to type {}",
                   value.is(JsonKind::Number) ? "numeric" : json_kind_name(value.kind()),
                   to.sql_name());
  }
  if (to.is(TypeId::Bool)) return out.set<int8_t>(row, value.boolean() ? 1 : 0);
  const std::string whole =
      to.is_integer() ? Numeric::parse(value.text()).rounded(0).to_string() : "";
  text_parser(to)(to.is_integer() ? whole : value.text(), call.context.settings, out, row);
}

}  // namespace

void register_json_casts(FunctionRegistry& registry) {
  registry.add_cast(TypeId::Json, TypeId::Jsonb, Coercion::Assignment, row_kernel(parse_jsonb));
  registry.add_cast(TypeId::Jsonb, TypeId::Json, Coercion::Assignment,
                    row_kernel([](std::string_view bytes) {
                      std::string text;
                      Jsonb(bytes).print(text);
                      return text;
                    }));
  for (const TypeId to : {TypeId::Bool, TypeId::Int2, TypeId::Int4, TypeId::Int8, TypeId::Float4,
                          TypeId::Float8, TypeId::Numeric}) {
    registry.add_cast(TypeId::Jsonb, to, Coercion::Explicit, strict_generic_kernel(set_from_jsonb));
  }
}

}  // namespace asofdb
