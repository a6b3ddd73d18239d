#include "functions/resolve/overloads.h"

#include <algorithm>
#include <optional>

#include "common/types/nested/array.h"
#include "functions/resolve/coercion.h"

namespace asofdb {
namespace {

using Types = std::vector<Type>;

// A signature as it lines up with one call's arguments.
struct Candidate {
  size_t index;
  const Signature* signature;
  std::vector<size_t> positions;  // each argument's parameter

  const ParamType& param(size_t arg) const { return signature->params[positions[arg]]; }
};
using Candidates = std::vector<Candidate>;

// What a call's arguments make of the pseudo-types. Unknown where they do not tell.
struct Substitution {
  Type element;
  Type compatible = TypeId::Text;
};

bool is_unknown(Type type) {
  return type.is(TypeId::Unknown);
}

std::optional<std::vector<size_t>> line_up(const Signature& signature, const CallSyntax& syntax) {
  const size_t param_count = signature.params.size();
  const size_t positional = syntax.args.size() - syntax.arg_names.size();
  if (syntax.args.size() > param_count && !signature.is_variadic) return std::nullopt;
  std::vector<size_t> positions;
  for (size_t i = 0; i < positional; ++i) positions.push_back(std::min(i, param_count - 1));
  for (const std::string& name : syntax.arg_names) {
    const size_t position = std::ranges::find(signature.names, name) - signature.names.begin();
    if (position == signature.names.size() || std::ranges::count(positions, position) > 0) {
      return std::nullopt;
    }
    positions.push_back(position);
  }
  for (size_t param = positional; param + signature.defaults.size() < param_count; ++param) {
    if (std::ranges::count(positions, param) == 0) return std::nullopt;
  }
  return positions;
}

std::optional<Substitution> substitute(const Candidate& candidate, const Types& types) {
  Substitution substitution;
  Types compatible;
  for (size_t i = 0; i < types.size(); ++i) {
    const Pseudo pseudo = candidate.param(i).pseudo;
    Type type = types[i];
    if (!candidate.param(i).is_polymorphic() || pseudo == Pseudo::Any || is_unknown(type)) continue;
    if (pseudo == Pseudo::AnyEnum && !type.is(TypeId::Enum)) return std::nullopt;
    if (pseudo == Pseudo::AnyNonArray && has_array_form(type)) return std::nullopt;
    if (pseudo == Pseudo::AnyArray || pseudo == Pseudo::AnyCompatibleArray) {
      if (!has_array_form(type)) return std::nullopt;
      type = base_type(array_element_type(type));
    }
    if (pseudo == Pseudo::AnyCompatible || pseudo == Pseudo::AnyCompatibleArray) {
      compatible.push_back(type);
    } else if (is_unknown(substitution.element)) {
      substitution.element = type;
    } else if (substitution.element != type) {
      return std::nullopt;
    }
  }
  const auto takes_enum = [](const ParamType& param) { return param.pseudo == Pseudo::AnyEnum; };
  if (is_unknown(substitution.element) &&
      std::ranges::any_of(candidate.signature->params, takes_enum)) {
    return std::nullopt;
  }
  const std::optional<Type> leader = leading_type(compatible);
  if (!leader || !std::ranges::all_of(compatible, [&](Type type) {
        return can_coerce(type, *leader, Coercion::Implicit);
      })) {
    return std::nullopt;
  }
  substitution.compatible = *leader;
  return substitution;
}

bool accepts(const Candidate& candidate, const Types& types, const FunctionRegistry& functions) {
  for (size_t i = 0; i < types.size(); ++i) {
    const ParamType& param = candidate.param(i);
    if (!param.is_polymorphic() &&
        !can_coerce(functions, types[i], param.type, Coercion::Implicit)) {
      return false;
    }
  }
  return substitute(candidate, types).has_value();
}

bool is_exactly(const ParamType& param, Type type) {
  return !param.is_polymorphic() && base_type(param.type) == type;
}

char param_category(const ParamType& param) {
  return param.is_polymorphic() ? 'P' : type_category(param.type);
}

bool is_preferred_param(const ParamType& param) {
  return !param.is_polymorphic() && is_preferred_type(param.type);
}

// Keeps the candidates for which `test` holds at the most arguments of known type.
void keep_best(Candidates& candidates, const Types& types, bool (*test)(const ParamType&, Type)) {
  const auto score = [&](const Candidate& candidate) {
    int count = 0;
    for (size_t i = 0; i < types.size(); ++i) {
      count += !is_unknown(types[i]) && test(candidate.param(i), types[i]);
    }
    return count;
  };
  int best = 0;
  for (const Candidate& candidate : candidates) best = std::max(best, score(candidate));
  std::erase_if(candidates, [&](const Candidate& candidate) { return score(candidate) < best; });
}

// An unknown argument is a string if any candidate allows, or of the one category that all want.
void narrow_by_unknowns(Candidates& candidates, const Types& types) {
  Candidates kept = candidates;
  for (size_t i = 0; i < types.size(); ++i) {
    if (!is_unknown(types[i])) continue;
    char category = param_category(candidates[0].param(i));
    const auto in_category = [&](const Candidate& candidate) {
      return param_category(candidate.param(i)) == category;
    };
    if (!std::ranges::all_of(candidates, in_category)) category = 'S';
    if (std::ranges::none_of(candidates, in_category)) return;
    const bool has_preferred = std::ranges::any_of(candidates, [&](const Candidate& candidate) {
      return in_category(candidate) && is_preferred_param(candidate.param(i));
    });
    std::erase_if(kept, [&](const Candidate& candidate) {
      return !in_category(candidate) || (has_preferred && !is_preferred_param(candidate.param(i)));
    });
  }
  if (!kept.empty()) candidates = std::move(kept);
}

// The types, if the unknown ones were of the one type that all the others have.
std::optional<Types> assume_alike(const Types& types) {
  const auto known = std::ranges::find_if_not(types, is_unknown);
  if (known == types.end()) return std::nullopt;
  if (!std::ranges::all_of(types, [&](Type type) { return is_unknown(type) || type == *known; })) {
    return std::nullopt;
  }
  return Types(types.size(), *known);
}

std::string describe_call(const CallSyntax& syntax) {
  const ExprList& args = syntax.args;
  if (syntax.is_operator) {
    const std::string left = args.size() == 2 ? args[0]->type.sql_name() + " " : "";
    return fmt::format("{}{} {}", left, syntax.name, args.back()->type.sql_name());
  }
  const size_t positional = args.size() - syntax.arg_names.size();
  std::string text = std::string(syntax.name) + "(";
  for (size_t i = 0; i < args.size(); ++i) {
    if (i > 0) text += ", ";
    if (i >= positional) text += syntax.arg_names[i - positional] + " => ";
    text += args[i]->type.sql_name();
  }
  return text + ")";
}

SqlError ambiguous_overload(const CallSyntax& syntax) {
  const std::string call = describe_call(syntax);
  return SqlError(SqlState::AmbiguousFunction, syntax.is_operator
                                                   ? "operator is not unique: " + call
                                                   : "function " + call + " is not unique")
      .with_hint(fmt::format(
          "Could not choose a best candidate {}. You might need to add explicit type casts.",
          syntax.is_operator ? "operator" : "function"));
}

Candidate best_candidate(Candidates candidates, const Types& types, const CallSyntax& syntax,
                         const FunctionRegistry& functions) {
  const std::optional<Types> alike = assume_alike(types);
  const Types& exact = syntax.is_operator && alike ? *alike : types;
  for (const Candidate& candidate : candidates) {
    size_t matched = 0;
    while (matched < exact.size() && is_exactly(candidate.param(matched), exact[matched]))
      ++matched;
    if (matched == exact.size()) return candidate;
  }
  std::erase_if(candidates, [&](const Candidate& c) { return !accepts(c, types, functions); });
  if (candidates.empty()) throw no_such_overload(syntax);
  keep_best(candidates, types, is_exactly);
  keep_best(candidates, types, [](const ParamType& param, Type type) {
    return is_exactly(param, type) ||
           (is_preferred_param(param) && param_category(param) == type_category(type));
  });
  if (candidates.size() > 1) narrow_by_unknowns(candidates, types);
  if (candidates.size() > 1 && alike) {
    std::erase_if(candidates, [&](const Candidate& c) { return !accepts(c, *alike, functions); });
  }
  if (candidates.size() != 1) throw ambiguous_overload(syntax);
  return candidates[0];
}

bool would_drop_nanoseconds(const Candidate& candidate, const ExprList& args) {
  for (size_t i = 0; i < args.size(); ++i) {
    const ParamType& param = candidate.param(i);
    if (param.is_polymorphic()) continue;
    if (args[i]->type.has_nanoseconds() || type_for_literal(*args[i], param.type) != param.type) {
      return true;
    }
  }
  return false;
}

// The overload that differs from the candidate only in counting nanoseconds.
Candidate in_nanoseconds(Candidate candidate, std::span<const Signature* const> signatures,
                         const CallSyntax& syntax) {
  const auto is_counterpart = [](const ParamType& nano, const ParamType& micro) {
    return nano.pseudo == micro.pseudo && nano.type.in_microseconds() == micro.type;
  };
  for (size_t i = 0; i < signatures.size(); ++i) {
    if (signatures[i]->takes_nanoseconds() &&
        std::ranges::equal(signatures[i]->params, candidate.signature->params, is_counterpart)) {
      return {i, signatures[i], std::move(candidate.positions)};
    }
  }
  throw unsupported(fmt::format("{} with nanoseconds", describe_call(syntax)))
      .with_hint("Round the argument to microseconds with a cast, such as ::interval(6).");
}

Type array_type_of(Type element) {
  if (element.is_array) throw unsupported("a multidimensional array");
  if (type_info(element.id).array_oid == 0) {
    throw SqlError(SqlState::UndefinedObject, "could not find array type for data type {}",
                   element.sql_name());
  }
  return base_type(element).array_of();
}

Type concrete_type(const ParamType& param, const Substitution& substitution) {
  switch (param.pseudo) {
    case Pseudo::None:
    case Pseudo::AnyNumeric: return param.type;
    case Pseudo::Any: return TypeId::Text;
    case Pseudo::AnyCompatible: return substitution.compatible;
    case Pseudo::AnyCompatibleArray: return array_type_of(substitution.compatible);
    default: break;
  }
  if (is_unknown(substitution.element)) {
    throw SqlError(SqlState::DatatypeMismatch,
                   "could not determine polymorphic type because input has type unknown");
  }
  return param.pseudo == Pseudo::AnyArray ? array_type_of(substitution.element)
                                          : substitution.element;
}

// A numeric stays fixed where it is the only argument that stands for the element type.
void keep_fixed_numeric(const Candidate& candidate, const ExprList& args, Type& element) {
  if (!element.is(TypeId::Numeric)) return;
  Types uses;
  for (size_t i = 0; i < args.size(); ++i) {
    const ParamType& param = candidate.param(i);
    if (param.is_polymorphic() && param.pseudo != Pseudo::Any) uses.push_back(args[i]->type);
  }
  if (uses.size() == 1 && uses[0].is_fixed_numeric()) element = uses[0].without_typmod();
}

ExprPtr bind_argument(ExprPtr arg, const ParamType& param, const Substitution& substitution,
                      const ResolveContext& context) {
  if (param.pseudo == Pseudo::Any && !is_unknown(arg->type)) return arg;
  if (param.pseudo != Pseudo::AnyNumeric) {
    return coerce_argument(std::move(arg), concrete_type(param, substitution), context);
  }
  if (is_unknown(arg->type)) arg = coerce_argument(std::move(arg), TypeId::Numeric, context);
  const Type type = numeric_type_for(*arg);
  return coerce_argument(std::move(arg), type, context);
}

}  // namespace

ChosenOverload choose_overload(std::span<const Signature* const> signatures,
                               const CallSyntax& syntax, const ResolveContext& context) {
  Candidates candidates;
  for (size_t i = 0; i < signatures.size(); ++i) {
    if (signatures[i]->takes_nanoseconds()) continue;
    if (auto positions = line_up(*signatures[i], syntax)) {
      candidates.push_back({i, signatures[i], *std::move(positions)});
    }
  }
  Types types;
  for (const ExprPtr& arg : syntax.args) types.push_back(base_type(arg->type).in_microseconds());
  Candidate chosen = best_candidate(std::move(candidates), types, syntax, context.functions);
  if (would_drop_nanoseconds(chosen, syntax.args)) {
    chosen = in_nanoseconds(std::move(chosen), signatures, syntax);
  }
  for (size_t i = 0; i < types.size(); ++i) types[i] = base_type(syntax.args[i]->type);
  const Signature& signature = *chosen.signature;
  const std::optional<Substitution> found = substitute(chosen, types);
  if (!found) throw no_such_overload(syntax);
  Substitution substitution = *found;
  keep_fixed_numeric(chosen, syntax.args, substitution.element);

  ExprList args(std::max(signature.params.size(), syntax.args.size()));
  for (size_t i = 0; i < syntax.args.size(); ++i) {
    args[signature.is_variadic ? i : chosen.positions[i]] =
        bind_argument(syntax.args[i], chosen.param(i), substitution, context);
  }
  const size_t first_default = signature.params.size() - signature.defaults.size();
  for (size_t i = first_default; i < signature.params.size(); ++i) {
    if (!args[i]) args[i] = make_constant(signature.defaults[i - first_default]);
  }
  return {chosen.index, {std::move(args), concrete_type(signature.result, substitution), context}};
}

SqlError no_such_overload(const CallSyntax& syntax) {
  const std::string call = describe_call(syntax);
  const bool is_prefix = syntax.is_operator && syntax.args.size() == 1;
  return SqlError(SqlState::UndefinedFunction, syntax.is_operator
                                                   ? "operator does not exist: " + call
                                                   : "function " + call + " does not exist")
      .with_hint(
          fmt::format("No {} matches the given name and argument {}. You might need to add {}.",
                      syntax.is_operator ? "operator" : "function", is_prefix ? "type" : "types",
                      is_prefix ? "an explicit type cast" : "explicit type casts"));
}

}  // namespace asofdb
