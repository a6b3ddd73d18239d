#include "catalog/system_functions/catalog_names.h"

#include <algorithm>

#include "catalog/context/type_lookup.h"
#include "catalog/relation_functions/relation_names.h"
#include "catalog/system/database_objects.h"
#include "catalog/system/procedures.h"
#include "catalog/system/pseudo_types.h"
#include "catalog/system/standard_domains.h"
#include "catalog/system_functions/routine_text.h"
#include "catalog/system_functions/system_functions.h"
#include "common/types/ascii.h"
#include "common/types/text_form.h"
#include "functions/strings/quoting.h"

namespace asofdb {
namespace {

constexpr std::pair<std::string_view, TypeId> type_aliases[] = {
    {"int", TypeId::Int4},    {"float", TypeId::Float8}, {"decimal", TypeId::Numeric},
    {"dec", TypeId::Numeric}, {"char", TypeId::Bpchar},  {"char varying", TypeId::Varchar}};

// A type as text spells it, without its modifier and brackets.
struct WrittenType {
  std::string name;  // outside quotes, in lower case and with single blanks
  bool is_array = false;

  explicit WrittenType(std::string_view text) {
    for (bool is_quoted = false; !text.empty() && !is_array;) {
      if (is_quoted || text[0] == '"') {
        is_quoted = is_quoted != (text[0] == '"');
        name += text[0];
        text.remove_prefix(1);
      } else if (ascii::take(text, '(')) {
        ascii::take_while(text, [](char c) { return c != ')'; });
        ascii::take(text, ')');
      } else if (ascii::take(text, '[')) {
        is_array = true;
      } else if (ascii::take_while(text, ascii::is_space).empty()) {
        name += ascii::to_lower(text[0]);
        text.remove_prefix(1);
      } else if (!name.ends_with(' ')) {
        name += ' ';
      }
    }
    name = std::string(ascii::trimmed(name));
  }
};

// The names that the grammar gives types, which take neither quotes nor a schema.
std::optional<Type> type_of_keywords(std::string_view words) {
  for (const TypeInfo& info : all_types()) {
    if (info.sql_name == words) return info.id;
  }
  for (const auto& [alias, id] : type_aliases) {
    if (alias == words) return id;
  }
  return std::nullopt;
}

std::optional<Oid> find_type_oid(const CatalogContext& context, std::string_view text) {
  const WrittenType written(text);
  std::optional<Type> type = type_of_keywords(written.name);
  if (!type) {
    const bool is_bare = written.name.find_first_of("\".") == std::string::npos;
    const std::vector<std::string> parts =
        is_bare ? std::vector{written.name} : split_dotted_name(written.name);
    const std::string schema = parts.size() > 1 ? parts[parts.size() - 2] : "pg_catalog";
    const StandardDomain* domain = find_standard_domain(schema, parts.back());
    if (domain && !written.is_array) return domain->oid;
    if (const auto declared =
            find_declared_type(context, {parts.size() > 1 ? schema : "", parts.back()})) {
      const Oid own = find_user_type(context.catalog(), declared->oid())->oid;
      return written.is_array ? array_oid_of(own) : declared->oid();
    }
    if (schema != "pg_catalog") return std::nullopt;
    const auto* pseudo = std::ranges::find(pseudo_types, parts.back(), &PseudoType::name);
    if (pseudo != std::end(pseudo_types) && !written.is_array) return pseudo->oid;
    type = Type::from_name(parts.back());
  }
  const Oid oid = !type ? 0 : written.is_array ? type->array_of().oid() : type->oid();
  return oid == 0 ? std::nullopt : std::optional(oid);
}

std::string single_name(std::string_view text) {
  const std::vector<std::string> parts = split_dotted_name(text);
  if (parts.size() != 1) throw SqlError(SqlState::InvalidName, "invalid name syntax");
  return parts[0];
}

template <typename Object>
std::optional<Oid> oid_if_found(const std::shared_ptr<Object>& object) {
  return object ? std::optional(object->oid) : std::nullopt;
}

SqlError no_such_object(TypeId type, std::string_view name) {
  const auto error = [&](SqlState state, const char* kind) {
    return SqlError(state, "{} \"{}\" does not exist", kind, name);
  };
  switch (type) {
    case TypeId::RegType: return error(SqlState::UndefinedObject, "type");
    case TypeId::RegRole: return error(SqlState::UndefinedObject, "role");
    case TypeId::RegNamespace: return error(SqlState::InvalidSchemaName, "schema");
    case TypeId::RegProc:
    case TypeId::RegProcedure: return error(SqlState::UndefinedFunction, "function");
    default: return unsupported("looking up an operator by name");
  }
}

void add_name_casts(FunctionRegistry& registry, TypeId type) {
  const auto names = [&registry](const ScalarCall& call) {
    return CatalogNames(*call.context.catalog, registry);
  };
  const ScalarKernel from_text = row_kernel([=](const ScalarCall& call, std::string_view text) {
    return int64_t{names(call).oid_of(type, text)};
  });
  const ScalarKernel to_text = row_kernel(
      [=](const ScalarCall& call, int64_t oid) { return names(call).name_of(type, oid); });
  for (const TypeId text : {TypeId::Text, TypeId::Varchar, TypeId::Name}) {
    const bool is_implicit = type == TypeId::RegClass && text != TypeId::Name;
    registry.add_cast(text, type, is_implicit ? Coercion::Implicit : Coercion::Explicit, from_text,
                      true, Volatility::Stable);
    registry.add_cast(type, text, Coercion::Assignment, to_text, false, Volatility::Stable);
  }
  registry
      .add_scalar("to_" + Type(type).name(), {{TypeId::Text}, type},
                  [=](const ScalarCall& call, std::string_view name) -> std::optional<int64_t> {
                    return names(call).find(type, name);
                  })
      .stable();
}

void set_type_spelling(const ScalarCall& call, uint32_t row, VectorBuilder& out) {
  if (call.args[0].is_null(row)) return out.set_null(row);
  const Oid type = call.args[0].at<int64_t>(row);
  const std::optional<int32_t> typmod =
      call.args[1].is_null(row) ? std::nullopt : std::optional(call.args[1].at<int32_t>(row));
  out.set_string(
      row, type_spelling(*call.context.catalog, type, typmod).value_or(type == 0 ? "-" : "???"));
}

}  // namespace

std::string CatalogNames::name_of(TypeId type, Oid oid) const {
  if (oid == 0) return "-";
  return known_name(type, oid).value_or(std::to_string(oid));
}

std::optional<std::string> CatalogNames::known_name(TypeId type, Oid oid) const {
  if (is_in_other_database(context_, oid)) return std::nullopt;
  if (type == TypeId::RegClass) return visible_relation_name(context_, oid);
  if (type == TypeId::RegType) return type_spelling(context_, oid);
  if (type == TypeId::RegProc || type == TypeId::RegProcedure) {
    if (const RoutinePtr routine = find_routine(context_, oid)) {
      return (type == TypeId::RegProc ? visible_routine_name : routine_signature)(context_,
                                                                                  *routine);
    }
    const std::optional<ProcedureEntry> entry = find_procedure(functions_, oid);
    if (!entry) return std::nullopt;
    const std::string name = quote_identifier(entry->name);
    if (type == TypeId::RegProc) return name;
    return fmt::format("{}({})", name, spell_parameters(*entry->signature, ","));
  }
  const ObjectPtr object = context_.catalog().find(oid);
  const bool fits =
      object && ((type == TypeId::RegRole && object->kind == ObjectKind::Role) ||
                 (type == TypeId::RegNamespace && object->kind == ObjectKind::Schema));
  return fits ? std::optional(quote_identifier(object->name)) : std::nullopt;
}

Oid CatalogNames::oid_of(TypeId type, std::string_view text) const {
  if (text == "-") return 0;
  if (!text.empty() && std::ranges::all_of(text, ascii::is_digit)) {
    return parse_value(text, TypeId::ObjectId, {}).as<int64_t>();
  }
  if (const std::optional<Oid> oid = find(type, text)) return *oid;
  if (type != TypeId::RegClass) throw no_such_object(type, text);
  const RelationName name = parse_relation_name(context_, text);
  if (!name.schema.empty() && !context_.find_schema(name.schema)) {
    throw no_such_object(TypeId::RegNamespace, name.schema);
  }
  return context_.relation(name)->oid;
}

std::optional<Oid> CatalogNames::find(TypeId type, std::string_view name) const {
  switch (type) {
    case TypeId::RegClass: return find_relation_oid(context_, parse_relation_name(context_, name));
    case TypeId::RegType: return find_type_oid(context_, name);
    case TypeId::RegRole: return oid_if_found(context_.catalog().find_role(single_name(name)));
    case TypeId::RegNamespace: return oid_if_found(context_.find_schema(single_name(name)));
    case TypeId::RegProc: return find_function(name, false);
    case TypeId::RegProcedure: return find_function(name, true);
    default: return std::nullopt;
  }
}

std::optional<Oid> CatalogNames::find_function(std::string_view name, bool with_arguments) const {
  const size_t open = with_arguments ? name.find('(') : std::string_view::npos;
  const std::vector<std::string> parts = split_dotted_name(name.substr(0, open));
  const std::string schema = parts.size() > 1 ? parts[parts.size() - 2] : "";
  std::vector<Oid> wanted;
  if (with_arguments) {
    if (open == std::string_view::npos || !name.ends_with(')')) {
      throw SqlError(SqlState::InvalidTextRepresentation, "expected argument types in parentheses");
    }
    std::string_view list = ascii::trimmed(name.substr(open + 1, name.size() - open - 2));
    for (; !list.empty(); ascii::take(list, ',')) {
      wanted.push_back(
          oid_of(TypeId::RegType, ascii::take_while(list, [](char c) { return c != ','; })));
    }
  }
  std::vector<Oid> found;
  for (const ProcedureEntry& entry : list_procedures(functions_)) {
    if (entry.name != parts.back() || (!schema.empty() && schema != "pg_catalog")) continue;
    if (with_arguments && !std::ranges::equal(entry.signature->params, wanted, {}, &ParamType::oid))
      continue;
    found.push_back(entry.oid);
  }
  if (with_arguments && !found.empty()) return found[0];
  for (const RoutinePtr& routine : find_routines(context_, {schema, parts.back()})) {
    if (!with_arguments ||
        std::ranges::equal(routine->input_types(), wanted, {}, &RoutineType::oid)) {
      found.push_back(routine->oid);
    }
  }
  if (found.size() > 1) {
    throw SqlError(SqlState::AmbiguousFunction, "more than one function named \"{}\"", name);
  }
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

std::shared_ptr<const ObjectNames> lasting_catalog_names(std::shared_ptr<const Catalog> catalog,
                                                         NameScope scope,
                                                         const FunctionRegistry& functions) {
  struct Held {
    CatalogContext context;
    std::optional<CatalogNames> names;
  };
  const auto held = std::make_shared<Held>(
      Held{CatalogContext(std::move(catalog), std::move(scope), nullptr, nullptr, true)});
  return {held, &held->names.emplace(held->context, functions)};
}

std::optional<std::string> type_spelling(Oid type, std::optional<int32_t> typmod) {
  if (const std::optional<Type> known = Type::from_oid(type, typmod.value_or(no_typmod))) {
    return typmod ? known->declaration() : known->sql_name();
  }
  for (const PseudoType& pseudo : pseudo_types) {
    if (pseudo.oid == type) return quote_identifier(pseudo.name);
  }
  for (const StandardDomain& domain : standard_domains()) {
    if (domain.oid == type) return fmt::format("information_schema.{}", domain.name);
  }
  return std::nullopt;
}

std::optional<std::string> type_spelling(const CatalogContext& context, Oid type,
                                         std::optional<int32_t> typmod) {
  const TypePtr named = find_user_type(context.catalog(), type);
  if (!named) return type_spelling(type, typmod);
  if (is_in_other_database(context, named->oid)) return std::nullopt;
  return visible_type_name(context, *named) + (named->oid == type ? "" : "[]");
}

std::string spell_parameters(const Signature& signature, std::string_view separator) {
  std::string text;
  for (const ParamType& param : signature.params) {
    if (!text.empty()) text += separator;
    text += type_spelling(param.oid()).value();
  }
  return text;
}

void add_object_name_functions(FunctionRegistry& registry) {
  using enum TypeId;
  for (const TypeId type : {RegClass, RegType, RegRole, RegNamespace, RegProc, RegProcedure}) {
    add_name_casts(registry, type);
  }
  registry.add_kernel("format_type", {{ObjectId, Int4}, Text}, generic_kernel(set_type_spelling))
      .stable()
      .accepts_nulls()
      .never_fails();
}

}  // namespace asofdb
