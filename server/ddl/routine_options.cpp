#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "common/types/ascii.h"
#include "common/types/text_form.h"
#include "functions/strings/quoting.h"
#include "planner/binder/routines.h"
#include "server/ddl/routine_statements.h"

namespace asofdb {
namespace {

// Settings that change no result, so that a routine may do without them.
bool is_tuning_setting(std::string_view name) {
  constexpr std::string_view starts[] = {"enable_", "jit", "max_parallel_", "parallel_", "log_"};
  constexpr std::string_view ends[] = {"_cost", "_mem", "_limit", "_messages", "_cache_mode"};
  return std::ranges::any_of(starts, [&](std::string_view s) { return name.starts_with(s); }) ||
         std::ranges::any_of(ends, [&](std::string_view s) { return name.ends_with(s); }) ||
         name == "statement_timeout";
}

void apply_setting(const Ddl& ddl, const pg::VariableSetStmt& set, RoutineDefinition& routine) {
  const std::string name = ascii::lowered(set.name());
  const bool resets_all = set.kind() == pg::VAR_RESET_ALL;
  std::erase_if(routine.settings, [&](const std::string& setting) {
    return resets_all || setting.starts_with(name + '=');
  });
  if (resets_all || name == "search_path") routine.search_path.reset();
  if (resets_all || set.kind() == pg::VAR_RESET || set.kind() == pg::VAR_SET_DEFAULT) return;

  std::vector<std::string> values;
  for (const pg::Node& arg : set.args()) values.push_back(scalar_node_text(arg).value_or(""));
  if (name == "search_path") {
    if (set.kind() == pg::VAR_SET_CURRENT) values = ddl.names().scope().search_path;
    if (values.empty()) values.emplace_back();
    routine.search_path = values;
    for (std::string& schema : values) schema = quote_identifier(schema);
  } else if (!is_tuning_setting(name) || values.empty()) {
    throw unsupported(fmt::format("SET {} in the definition of a {}", name, routine.noun()))
        .with_hint("Only search_path has an effect there.");
  }
  routine.settings.push_back(fmt::format("{}={}", name, fmt::join(values, ", ")));
}

float positive_number(const pg::DefElem& option) {
  const auto number = parse_value(option_text(option), TypeId::Float4, Settings()).as<float>();
  if (number > 0) return number;
  throw SqlError(SqlState::InvalidParameterValue, "{} must be positive",
                 ascii::uppered(option.defname()));
}

void apply_function_attribute(const Ddl& ddl, const pg::DefElem& option,
                              RoutineDefinition& routine) {
  const std::string& name = option.defname();
  const std::string& word = string_of(option.arg());
  if (name == "volatility") {
    routine.volatility = word == "immutable" ? Volatility::Immutable
                         : word == "stable"  ? Volatility::Stable
                                             : Volatility::Volatile;
  } else if (name == "strict") {
    routine.is_strict = option.arg().boolean().boolval();
  } else if (name == "leakproof") {
    routine.is_leakproof = option.arg().boolean().boolval();
    if (routine.is_leakproof) {
      require_superuser(ddl.catalog(), ddl.role(), "define a leakproof function");
    }
  } else if (name == "parallel") {
    if (word != "safe" && word != "restricted" && word != "unsafe") {
      throw SqlError(SqlState::SyntaxError,
                     "parameter \"parallel\" must be SAFE, RESTRICTED, or UNSAFE");
    }
    routine.parallel = word[0];
  } else if (name == "cost") {
    routine.cost = positive_number(option);
  } else if (name == "rows") {
    routine.rows = positive_number(option);
    if (!routine.returns_set) {
      throw SqlError(SqlState::InvalidParameterValue,
                     "ROWS is not applicable when function does not return a set");
    }
  } else {
    throw unsupported(fmt::format("the function attribute {}", ascii::uppered(name)));
  }
}

}  // namespace

void apply_routine_options(const Ddl& ddl, const NodeList& options, RoutineDefinition& routine) {
  std::set<std::string> seen;
  for (const pg::Node& node : options) {
    const pg::DefElem& option = node.def_elem();
    const std::string& name = option.defname();
    if (name == "set") {
      apply_setting(ddl, option.arg().variable_set_stmt(), routine);
    } else if (!seen.insert(name).second) {
      throw SqlError(SqlState::SyntaxError, "conflicting or redundant options")
          .at(option.location());
    } else if (name == "security") {
      routine.is_security_definer = option.arg().boolean().boolval();
    } else if (name == "as" || name == "language") {
      continue;
    } else if (routine.is_procedure) {
      throw SqlError(invalid_function_definition, "invalid attribute in procedure definition")
          .at(option.location());
    } else {
      apply_function_attribute(ddl, option, routine);
    }
  }
}

}  // namespace asofdb
