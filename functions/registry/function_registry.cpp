#include "functions/registry/function_registry.h"

#include <algorithm>

namespace asofdb {
namespace {

bool same_params(const Signature& a, const Signature& b) {
  return std::ranges::equal(a.params, b.params, [](const ParamType& x, const ParamType& y) {
    return x.type == y.type &&
           (x.pseudo == y.pseudo || !(x.is_polymorphic() || y.is_polymorphic()));
  });
}

template <typename Definition>
Definition& add_overload(FunctionRegistry::Overloads<Definition>& overloads, std::string_view name,
                         Definition definition) {
  std::vector<Definition>& list = overloads[std::string(name)];
  for (Definition& earlier : list) {
    if (same_params(earlier.signature, definition.signature)) {
      return earlier = std::move(definition);
    }
  }
  return list.emplace_back(std::move(definition));
}

class EmptyCursor final : public SetCursor {
 public:
  Batch next(uint32_t /*max_rows*/) override { return {}; }
};

}  // namespace

Oid ParamType::oid() const {
  switch (pseudo) {
    case Pseudo::Any: return 2276;
    case Pseudo::AnyArray: return 2277;
    case Pseudo::AnyElement: return 2283;
    case Pseudo::AnyNonArray: return 2776;
    case Pseudo::AnyEnum: return 3500;
    case Pseudo::AnyCompatible: return 5077;
    case Pseudo::AnyCompatibleArray: return 5078;
    default: return type.oid();
  }
}

ScalarDefinition& ScalarDefinition::stable() {
  function.volatility = Volatility::Stable;
  return *this;
}

ScalarDefinition& ScalarDefinition::volatile_per_row() {
  function.volatility = Volatility::Volatile;
  return *this;
}

ScalarDefinition& ScalarDefinition::reads(SharedState state) {
  function.state = state;
  return *this;
}

ScalarDefinition& ScalarDefinition::changes(SharedState state) {
  function.state = state;
  function.changes_state = true;
  return volatile_per_row();
}

ScalarDefinition& ScalarDefinition::never_fails() {
  function.can_fail = false;
  return *this;
}

ScalarDefinition& ScalarDefinition::accepts_nulls() {
  function.is_strict = false;
  return *this;
}

ScalarDefinition& ScalarDefinition::variadic() {
  signature.is_variadic = true;
  return *this;
}

ScalarDefinition& ScalarDefinition::with_names(std::vector<std::string> names) {
  signature.names = std::move(names);
  return *this;
}

ScalarDefinition& ScalarDefinition::with_defaults(std::vector<Value> defaults) {
  signature.defaults = std::move(defaults);
  return *this;
}

ScalarDefinition& ScalarDefinition::on_bind(BindHook hook) {
  bind = std::move(hook);
  return *this;
}

ScalarDefinition& FunctionRegistry::add_kernel(std::string_view name, Signature signature,
                                               ScalarKernel kernel) {
  return add_overload(
      scalars_, name,
      {std::move(signature), {.name = std::string(name), .kernel = std::move(kernel)}});
}

ScalarDefinition& FunctionRegistry::add_operator_kernel(std::string_view symbol,
                                                        Signature signature, ScalarKernel kernel) {
  return add_overload(
      operators_, symbol,
      {std::move(signature),
       {.name = std::string(symbol), .is_operator = true, .kernel = std::move(kernel)}});
}

void FunctionRegistry::add_alias(std::string_view alias, std::string_view name) {
  for (ScalarDefinition definition : scalars_.at(std::string(name))) {
    definition.function.name = alias;
    add_overload(scalars_, alias, std::move(definition));
  }
}

void FunctionRegistry::add_aggregate(std::string_view name, AggregateDefinition definition) {
  add_overload(aggregates_, name, std::move(definition));
}

void FunctionRegistry::add_ordered_set_aggregate(std::string_view name,
                                                 OrderedSetDefinition definition) {
  add_overload(ordered_sets_, name, std::move(definition));
}

void FunctionRegistry::add_set_function(std::string_view name, SetDefinition definition) {
  add_overload(set_functions_, name, std::move(definition));
}

void FunctionRegistry::add_cast(TypeId from, TypeId to, CastDefinition definition) {
  casts_.insert_or_assign({from, to}, std::move(definition));
}

void FunctionRegistry::add_cast(TypeId from, TypeId to, Coercion coercion, ScalarKernel kernel,
                                bool can_fail, Volatility volatility) {
  add_cast(from, to,
           {coercion, [=, kernel = std::move(kernel)](Type, Type, Coercion, ScalarFunction& cast) {
              cast.kernel = kernel;
              cast.can_fail = can_fail;
              cast.volatility = volatility;
            }});
}

const CastDefinition* FunctionRegistry::find_cast(TypeId from, TypeId to) const {
  const auto found = casts_.find({from, to});
  return found == casts_.end() ? nullptr : &found->second;
}

std::unique_ptr<SetCursor> empty_cursor() {
  return std::make_unique<EmptyCursor>();
}

}  // namespace asofdb
