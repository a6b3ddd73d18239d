#include "catalog/system_functions/routine_text.h"

#include <fmt/ranges.h>

#include <optional>
#include <vector>

#include "catalog/relation_functions/relation_names.h"
#include "catalog/system/procedures.h"
#include "catalog/system_functions/catalog_names.h"
#include "functions/strings/quoting.h"

namespace asofdb {
namespace {

using RoutineText = std::optional<std::string>;

std::string qualified_routine_name(const CatalogContext& context,
                                   const RoutineDefinition& routine) {
  const RelationName name = context.qualified_name(routine);
  return quote_identifier(name.schema) + '.' + quote_identifier(name.name);
}

std::string_view mode_prefix(const RoutineDefinition& routine, ParameterMode mode) {
  switch (mode) {
    case ParameterMode::In: return routine.is_procedure ? "IN " : "";
    case ParameterMode::Out: return "OUT ";
    case ParameterMode::InOut: return "INOUT ";
    case ParameterMode::Variadic: return "VARIADIC ";
    case ParameterMode::Table: break;
  }
  return "";
}

enum class ParameterList : uint8_t { Identity, WithDefaults, TableColumns };

std::string parameters_sql(const CatalogContext& context, const RoutineDefinition& routine,
                           ParameterList list) {
  std::vector<std::string> items;
  for (const RoutineParameter& parameter : routine.parameters) {
    if ((parameter.mode == ParameterMode::Table) != (list == ParameterList::TableColumns)) continue;
    std::string& item = items.emplace_back(mode_prefix(routine, parameter.mode));
    if (!parameter.name.empty()) item += quote_identifier(parameter.name) + ' ';
    item += routine_type_sql(context, parameter.type);
    if (list == ParameterList::WithDefaults && parameter.default_value) {
      item += " DEFAULT " + parameter.default_value->sql;
    }
  }
  return fmt::format("{}", fmt::join(items, ", "));
}

RoutineText arguments_sql(const CatalogContext& context, const RoutineDefinition& routine) {
  return parameters_sql(context, routine, ParameterList::WithDefaults);
}

RoutineText identity_sql(const CatalogContext& context, const RoutineDefinition& routine) {
  return parameters_sql(context, routine, ParameterList::Identity);
}

RoutineText result_sql(const CatalogContext& context, const RoutineDefinition& routine) {
  if (routine.is_procedure) return std::nullopt;
  const std::string columns = parameters_sql(context, routine, ParameterList::TableColumns);
  if (!columns.empty()) return "TABLE(" + columns + ")";
  return (routine.returns_set ? "SETOF " : "") + routine_type_sql(context, routine.result);
}

RoutineText standard_body_sql(const CatalogContext&, const RoutineDefinition& routine) {
  const std::string& sql = routine.body.sql;
  if (routine.form == BodyForm::String) return std::nullopt;
  if (routine.form == BodyForm::Return) return "RETURN" + sql.substr(sql.find(' '));
  return sql.empty() ? "BEGIN ATOMIC\nEND" : fmt::format("BEGIN ATOMIC\n {};\nEND", sql);
}

// Each word has a blank before it.
std::string attributes_sql(const RoutineDefinition& routine) {
  std::string words;
  if (routine.volatility == Volatility::Immutable) words += " IMMUTABLE";
  if (routine.volatility == Volatility::Stable) words += " STABLE";
  if (routine.parallel == 's') words += " PARALLEL SAFE";
  if (routine.parallel == 'r') words += " PARALLEL RESTRICTED";
  if (routine.is_strict) words += " STRICT";
  if (routine.is_security_definer) words += " SECURITY DEFINER";
  if (routine.is_leakproof) words += " LEAKPROOF";
  if (routine.cost != RoutineDefinition::default_cost) {
    words += fmt::format(" COST {:g}", routine.cost);
  }
  if (routine.returns_set && routine.rows != RoutineDefinition::default_set_rows) {
    words += fmt::format(" ROWS {:g}", routine.rows);
  }
  return words;
}

std::string setting_sql(const RoutineDefinition& routine, const std::string& setting) {
  const size_t equals = setting.find('=');
  const std::string name = setting.substr(0, equals);
  std::vector<std::string> values =
      name == "search_path" ? *routine.search_path : std::vector{setting.substr(equals + 1)};
  for (std::string& value : values) value = quote_literal(value);
  return fmt::format(" SET {} TO {}\n", quote_identifier(name), fmt::join(values, ", "));
}

RoutineText definition_sql(const CatalogContext& context, const RoutineDefinition& routine) {
  std::string sql =
      fmt::format("CREATE OR REPLACE {} {}({})\n", routine.is_procedure ? "PROCEDURE" : "FUNCTION",
                  qualified_routine_name(context, routine), *arguments_sql(context, routine));
  if (const RoutineText result = result_sql(context, routine)) sql += " RETURNS " + *result + '\n';
  sql += " LANGUAGE sql\n";
  if (const std::string words = attributes_sql(routine); !words.empty()) sql += words + '\n';
  for (const std::string& setting : routine.settings) sql += setting_sql(routine, setting);
  if (const RoutineText body = standard_body_sql(context, routine)) return sql + *body + '\n';
  std::string quote = fmt::format("${}", routine.noun());
  while (routine.body.sql.find(quote) != std::string::npos) quote += 'x';
  return fmt::format("{0}AS {1}${2}{1}$\n", sql, quote, routine.body.sql);
}

std::string built_in_arguments(const ProcedureEntry& entry) {
  return spell_parameters(*entry.signature, ", ");
}

std::string built_in_result(const ProcedureEntry& entry) {
  return (entry.returns_set ? "SETOF " : "") + type_spelling(entry.signature->result.oid()).value();
}

// `of_built_in` is null if those have no such text.
void add_text_function(FunctionRegistry& registry, std::string_view name,
                       RoutineText (*of_routine)(const CatalogContext&, const RoutineDefinition&),
                       std::string (*of_built_in)(const ProcedureEntry&) = nullptr) {
  const auto text = [&registry, of_routine, of_built_in](const ScalarCall& call, int64_t oid) {
    const CatalogContext& context = *call.context.catalog;
    if (const RoutinePtr routine = find_routine(context, oid)) return of_routine(context, *routine);
    const auto entry = of_built_in ? find_procedure(registry, oid) : std::nullopt;
    return entry ? RoutineText(of_built_in(*entry)) : RoutineText();
  };
  registry.add_scalar(name, {{TypeId::ObjectId}, TypeId::Text}, text).stable();
}

RoutineText parameter_default(const ScalarCall& call, int64_t oid, int32_t number) {
  const RoutinePtr routine = find_routine(*call.context.catalog, oid);
  const size_t position = static_cast<size_t>(number) - 1;
  if (!routine || position >= routine->parameters.size()) return std::nullopt;
  const std::optional<StoredExpression>& value = routine->parameters[position].default_value;
  return value ? RoutineText(value->sql) : std::nullopt;
}

std::optional<bool> is_function_visible(const ScalarCall& call, int64_t oid) {
  if (oid < first_user_oid) return true;
  const RoutinePtr routine = find_routine(*call.context.catalog, oid);
  if (!routine) return std::nullopt;
  return is_routine_visible(*call.context.catalog, *routine);
}

}  // namespace

std::string routine_type_sql(const CatalogContext& context, RoutineType type) {
  return type.relation != 0 ? visible_relation_name(context, type.relation).value()
                            : type_spelling(context, type.oid).value();
}

std::string visible_routine_name(const CatalogContext& context, const RoutineDefinition& routine) {
  return is_routine_visible(context, routine) ? quote_identifier(routine.name)
                                              : qualified_routine_name(context, routine);
}

std::string routine_signature(const CatalogContext& context, const RoutineDefinition& routine) {
  std::vector<std::string> types;
  for (const RoutineType type : routine.input_types()) {
    types.push_back(routine_type_sql(context, type));
  }
  return fmt::format("{}({})", visible_routine_name(context, routine), fmt::join(types, ","));
}

void add_routine_functions(FunctionRegistry& registry) {
  using enum TypeId;
  add_text_function(registry, "pg_get_functiondef", definition_sql);
  add_text_function(registry, "pg_get_function_sqlbody", standard_body_sql);
  add_text_function(registry, "pg_get_function_arguments", arguments_sql, built_in_arguments);
  add_text_function(registry, "pg_get_function_identity_arguments", identity_sql,
                    built_in_arguments);
  add_text_function(registry, "pg_get_function_result", result_sql, built_in_result);
  registry.add_scalar("pg_get_function_arg_default", {{ObjectId, Int4}, Text}, parameter_default)
      .stable();
  registry.add_scalar("pg_function_is_visible", {{ObjectId}, Bool}, is_function_visible).stable();
}

}  // namespace asofdb
