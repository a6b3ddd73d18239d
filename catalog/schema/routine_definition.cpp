#include "catalog/schema/routine_definition.h"

#include <algorithm>
#include <iterator>

namespace asofdb {
namespace {

constexpr std::pair<std::string_view, Pseudo> polymorphic_types[] = {
    {"anyelement", Pseudo::AnyElement},
    {"anynonarray", Pseudo::AnyNonArray},
    {"anyenum", Pseudo::AnyEnum},
    {"anyarray", Pseudo::AnyArray},
    {"anycompatible", Pseudo::AnyCompatible},
    {"anycompatiblearray", Pseudo::AnyCompatibleArray}};

std::vector<const RoutineParameter*> parameters_that(const RoutineDefinition& routine,
                                                     bool (RoutineParameter::*test)() const) {
  std::vector<const RoutineParameter*> found;
  for (const RoutineParameter& parameter : routine.parameters) {
    if ((parameter.*test)()) found.push_back(&parameter);
  }
  return found;
}

}  // namespace

Pseudo RoutineType::pseudo() const {
  for (const auto& [name, kind] : polymorphic_types) {
    if (ParamType(kind).oid() == oid) return kind;
  }
  return Pseudo::None;
}

std::vector<const RoutineParameter*> RoutineDefinition::inputs() const {
  return parameters_that(*this, &RoutineParameter::is_input);
}

std::vector<const RoutineParameter*> RoutineDefinition::outputs() const {
  return parameters_that(*this, &RoutineParameter::is_output);
}

std::vector<RoutineType> RoutineDefinition::input_types() const {
  std::vector<RoutineType> types;
  for (const RoutineParameter* parameter : inputs()) types.push_back(parameter->type);
  return types;
}

std::vector<Dependency> RoutineDefinition::dependencies() const {
  std::vector<Dependency> all = body.dependencies;
  std::ranges::copy(type_dependencies, std::back_inserter(all));
  for (const RoutineParameter& parameter : parameters) {
    if (!parameter.default_value) continue;
    std::ranges::copy(parameter.default_value->dependencies, std::back_inserter(all));
  }
  return all;
}

bool RoutineDefinition::is_polymorphic() const {
  return std::ranges::any_of(input_types(),
                             [](RoutineType type) { return type.pseudo() != Pseudo::None; });
}

bool RoutineDefinition::computes_like(const RoutineDefinition& other) const {
  const auto default_text = [](const RoutineParameter& parameter) {
    return parameter.default_value ? parameter.default_value->sql : "";
  };
  return body.sql == other.body.sql && is_strict == other.is_strict &&
         volatility == other.volatility && search_path == other.search_path &&
         is_security_definer == other.is_security_definer &&
         std::ranges::equal(parameters, other.parameters, {}, default_text, default_text);
}

std::optional<Oid> polymorphic_type_named(std::string_view name) {
  for (const auto& [known, kind] : polymorphic_types) {
    if (known == name) return ParamType(kind).oid();
  }
  return std::nullopt;
}

}  // namespace asofdb
