#include "common/types/scalars/character.h"
#include "functions/casts/cast_groups.h"

namespace asofdb {
namespace {

void bind_character_cast(Type from, Type to, Coercion used, ScalarFunction& cast) {
  const bool trims = from.id == TypeId::Bpchar && to.id != TypeId::Bpchar;
  const Overlong overlong = used == Coercion::Explicit ? Overlong::Truncate : Overlong::Fail;
  cast.can_fail = to.typmod != no_typmod && overlong == Overlong::Fail;
  if (!trims && to.typmod == no_typmod && to.id != TypeId::Name) {
    cast.kernel = relabel_kernel();
    return;
  }
  cast.kernel = [trims, overlong](const ScalarCall& call) {
    const Vector& texts = call.args[0];
    VectorBuilder out(call.result, call.size);
    out.add_nulls_of(texts);
    for (uint32_t row = 0; row < call.size; ++row) {
      if (texts.is_null(row)) continue;
      const std::string_view text = texts.string_at(row);
      set_characters(out, row, trims ? without_trailing_blanks(text) : text, overlong);
    }
    return out.finish();
  };
}

}  // namespace

void register_character_casts(FunctionRegistry& registry) {
  const ScalarKernel from_bool =
      row_kernel([](bool value) { return std::string_view(value ? "true" : "false"); });
  const ScalarKernel from_char = row_kernel([](int8_t value) {
    std::string text;
    append_internal_char(value, text);
    return text;
  });
  for (const TypeId type : {TypeId::Text, TypeId::Varchar, TypeId::Bpchar}) {
    for (const TypeId to : {TypeId::Text, TypeId::Varchar, TypeId::Bpchar, TypeId::Name}) {
      registry.add_cast(type, to, {Coercion::Implicit, bind_character_cast});
    }
    const Coercion implicit_to_text =
        type == TypeId::Text ? Coercion::Implicit : Coercion::Assignment;
    registry.add_cast(TypeId::Name, type, {implicit_to_text, bind_character_cast});
    registry.add_cast(TypeId::Char, type, implicit_to_text, from_char, cast_never_fails);
    registry.add_cast(type, TypeId::Char, Coercion::Assignment, row_kernel(parse_internal_char),
                      cast_never_fails);
    registry.add_cast(TypeId::Bool, type, Coercion::Assignment, from_bool, cast_never_fails);
  }
  registry.add_cast(TypeId::PgNodeTree, TypeId::Text, Coercion::Implicit, relabel_kernel(),
                    cast_never_fails);
}

}  // namespace asofdb
