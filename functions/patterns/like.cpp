#include <optional>

#include "functions/check_cancellation.h"
#include "functions/patterns/like_pattern.h"
#include "functions/patterns/pattern_groups.h"
#include "functions/registry/function_registry.h"
#include "functions/resolve/expr_collation.h"
#include "functions/strings/character_classes.h"
#include "functions/strings/characters.h"

namespace asofdb {
namespace {

struct LikeOperator {
  const char* symbol;
  bool ignores_case;
  bool is_negated;
};

Vector match_like(LikeOperator like, const ScalarCall& call) {
  const Vector& texts = call.args[0];
  const Vector& patterns = call.args[1];
  const bool is_text = !texts.type().is(TypeId::Bytea);
  VectorBuilder out(TypeId::Bool, call.size);
  out.zero_slots();
  out.add_nulls_of(texts);
  out.add_nulls_of(patterns);
  std::optional<LikePattern> pattern;
  uint32_t pattern_slot = 0;
  std::string buffer;
  const auto read = [&](const Vector& values, uint32_t row) {
    const std::string_view text = values.string_at(row);
    return like.ignores_case ? in_lower_case(text, call.context.ctype, buffer) : text;
  };
  for (uint32_t row = 0; row < call.size; ++row) {
    check_cancellation(call.context);
    if (texts.is_null(row) || patterns.is_null(row)) continue;
    if (!pattern || patterns.slot(row) != pattern_slot) {
      pattern.emplace(read(patterns, row), is_text);
      pattern_slot = patterns.slot(row);
    }
    out.set<int8_t>(row, pattern->matches(read(texts, row), call.context) != like.is_negated);
  }
  return out.finish();
}

// Rewrites a pattern so that its escape is the backslash.
std::string_view with_backslash_escapes(std::string_view pattern, std::string_view escape) {
  if (escape == "\\") return pattern;
  std::string& result = result_buffer();
  bool is_escaped = false;
  while (!pattern.empty()) {
    const bool is_escape = !is_escaped && !escape.empty() && pattern.starts_with(escape);
    if (is_escape || (!is_escaped && pattern[0] == '\\')) result += '\\';
    if (!is_escape) result += pattern[0];
    pattern.remove_prefix(is_escape ? escape.size() : 1);
    is_escaped = is_escape;
  }
  return result;
}

std::string_view like_escape(std::string_view pattern, std::string_view escape) {
  check_escape_string(escape);
  return with_backslash_escapes(pattern, escape);
}

}  // namespace

void register_like(FunctionRegistry& registry) {
  using enum TypeId;
  constexpr LikeOperator operators[] = {
      {"~~", false, false}, {"!~~", false, true}, {"~~*", true, false}, {"!~~*", true, true}};
  for (const LikeOperator& like : operators) {
    for (const TypeId type : {Text, Bpchar, Bytea}) {
      if (type == Bytea && like.ignores_case) continue;
      registry
          .add_operator_kernel(like.symbol, {{type, type == Bytea ? Bytea : Text}, Bool},
                               std::bind_front(match_like, like))
          .on_bind([like](BoundCall& call, ScalarFunction& function) {
            if (like.ignores_case) use_collation(call, function);
            function.can_fail =
                !call.constant(1) || LikePattern::ends_in_escape(call.constant(1)->bytes());
          });
    }
  }
  registry.add_scalar("like_escape", like_escape);
  registry.add_scalar("like_escape", {{Bytea, Bytea}, Bytea}, like_escape);
}

}  // namespace asofdb
