#include <algorithm>

#include "catalog/access/privileges.h"
#include "catalog/context/type_lookup.h"
#include "catalog/relation_functions/relation_names.h"
#include "catalog/schema/ctid.h"
#include "catalog/schema/predefined_roles.h"
#include "catalog/system/database_objects.h"
#include "catalog/system/system_table.h"
#include "catalog/system_functions/catalog_names.h"
#include "catalog/system_functions/system_functions.h"
#include "common/types/ascii.h"
#include "common/types/nested/array.h"
#include "functions/arrays/array_rows.h"
#include "functions/strings/keywords.h"

// Comments, visibility, sizes and the other small facts that clients ask of the catalog.
namespace asofdb {
namespace {

using CommentText = std::optional<std::string>;

constexpr int32_t utf8_encoding = 6;
constexpr Oid default_tablespace_oid = 1663;

CommentText object_comment(const ScalarCall& call, int64_t oid, std::string_view catalog_name) {
  if (is_in_other_database(*call.context.catalog, oid)) return std::nullopt;
  const CatalogContext& context = *call.context.catalog;
  const auto is_in = [&](std::string_view name) {
    return catalog_name.empty() || catalog_name == name;
  };
  if (const ObjectPtr object = context.catalog().find(oid)) {
    const bool fits = object->kind == ObjectKind::Schema    ? is_in("pg_namespace")
                      : object->kind == ObjectKind::Routine ? is_in("pg_proc")
                      : object->kind == ObjectKind::Type    ? is_in("pg_type")
                      : object->kind == ObjectKind::Extension
                          ? is_in("pg_extension")
                          : object->as<RelationDefinition>() && is_in("pg_class");
    return fits ? object->comment : std::nullopt;
  }
  if (const auto found = context.catalog().find_index(oid); found && is_in("pg_class")) {
    return found->index->comment;
  }
  if (const TablePtr table = context.catalog().find_table_with(oid); table && is_in("pg_policy")) {
    const std::vector<Policy>& policies = table->row_security.policies;
    const auto policy = std::ranges::find(policies, oid, &Policy::oid);
    if (policy != policies.end() && !is_in_other_database(context, table->oid))
      return policy->comment;
  }
  if (const CheckConstraint* check = find_domain_constraint(context, oid);
      check && is_in("pg_constraint"))
    return check->comment;
  const auto constraint =
      is_in("pg_constraint") ? find_table_constraint(context, oid) : std::nullopt;
  return constraint ? *constraint->comment : std::nullopt;
}

CommentText shared_object_comment(const ScalarCall& call, int64_t oid,
                                  std::string_view catalog_name) {
  const ObjectPtr object = call.context.catalog->catalog().find(oid);
  const bool fits =
      object && ((object->kind == ObjectKind::Role && catalog_name == "pg_authid") ||
                 (object->kind == ObjectKind::Database && catalog_name == "pg_database"));
  return fits ? object->comment : std::nullopt;
}

CommentText column_comment(const ScalarCall& call, int64_t oid, int32_t number) {
  if (is_in_other_database(*call.context.catalog, oid)) return std::nullopt;
  const RelationPtr relation = call.context.catalog->catalog().find<RelationDefinition>(oid);
  if (!relation) return std::nullopt;
  if (number == 0) return relation->comment;
  const auto column = std::ranges::find(relation->columns, number, &ColumnDefinition::number);
  return column == relation->columns.end() ? std::nullopt : column->comment;
}

void add_comment_functions(FunctionRegistry& registry) {
  using enum TypeId;
  registry.add_scalar("obj_description", {{ObjectId, Name}, Text}, object_comment)
      .stable()
      .with_defaults({Value::of_bytes(Name, "")});
  registry.add_scalar("shobj_description", {{ObjectId, Name}, Text}, shared_object_comment)
      .stable();
  registry.add_scalar("col_description", {{ObjectId, Int4}, Text}, column_comment).stable();
}

std::optional<bool> is_relation_visible(const ScalarCall& call, int64_t oid) {
  if (is_in_other_database(*call.context.catalog, oid)) return std::nullopt;
  const CatalogContext& context = *call.context.catalog;
  const std::optional<FoundIndex> index = context.catalog().find_index(oid);
  const RelationPtr relation = context.catalog().find<RelationDefinition>(oid);
  if (!index && !relation) return std::nullopt;
  return find_relation_oid(context, {"", index ? index->index->name : relation->name}) == oid;
}

std::optional<bool> is_named_type_visible(const ScalarCall& call, int64_t oid) {
  const CatalogContext& context = *call.context.catalog;
  if (oid < first_user_oid) return true;
  const TypePtr type = find_user_type(context.catalog(), oid);
  if (!type || is_in_other_database(context, type->oid)) return std::nullopt;
  return is_type_visible(context, *type);
}

Oid own_temporary_schema(const CatalogContext& context) {
  const Oid schema = context.scope().temporary_schema;
  return context.catalog().find(schema) ? schema : 0;
}

bool is_other_temporary_schema(const ScalarCall& call, int64_t oid) {
  const auto schema = call.context.catalog->catalog().find<SchemaDefinition>(oid);
  return schema && schema->is_temporary && oid != own_temporary_schema(*call.context.catalog);
}

void add_visibility_functions(FunctionRegistry& registry) {
  const Signature tests_oid{{TypeId::ObjectId}, TypeId::Bool};
  registry.add_scalar("pg_table_is_visible", tests_oid, is_relation_visible).stable();
  registry.add_scalar("pg_type_is_visible", tests_oid, is_named_type_visible).stable();
  // Objects of these kinds exist only in pg_catalog, which is always searched.
  for (const char* kind : {"operator", "opclass", "opfamily", "collation", "conversion",
                           "statistics_obj", "ts_config", "ts_dict", "ts_parser", "ts_template"}) {
    registry
        .add_scalar(fmt::format("pg_{}_is_visible", kind), tests_oid, [](int64_t) { return true; })
        .stable();
  }
  registry.add_scalar("pg_is_other_temp_schema", tests_oid, is_other_temporary_schema).stable();
  registry
      .add_scalar("pg_my_temp_schema", {{}, TypeId::ObjectId},
                  [](const ScalarCall& call) -> int64_t {
                    return own_temporary_schema(*call.context.catalog);
                  })
      .stable();
}

std::string role_name_or_oid(const ScalarCall& call, int64_t oid) {
  const auto role = call.context.catalog->catalog().find<RoleDefinition>(oid);
  return role ? role->name : fmt::format("unknown (OID={})", oid);
}

int64_t bytes_in_database(const CatalogContext& context, Oid database) {
  int64_t bytes = 0;
  for (const RelationPtr& relation : context.catalog().relations(database)) {
    if (const auto* table = relation->as<TableDefinition>()) {
      bytes += context.table_size(*table).bytes + context.index_bytes(*table);
    }
  }
  return bytes;
}

std::optional<int64_t> database_size(const ScalarCall& call, int64_t oid) {
  const CatalogContext& context = *call.context.catalog;
  const auto database = context.catalog().find<DatabaseDefinition>(oid);
  if (!database) return std::nullopt;
  if (!has_rights_of(context.catalog(), context.role(), predefined_role::read_all_stats)) {
    require_privilege(context.catalog(), context.role(), *database, Privilege::Connect);
  }
  return bytes_in_database(context, oid);
}

std::optional<int64_t> tablespace_size(const ScalarCall& call, int64_t oid) {
  if (oid != default_tablespace_oid) return std::nullopt;
  int64_t bytes = 0;
  for (const auto& database : call.context.catalog->catalog().databases()) {
    bytes += bytes_in_database(*call.context.catalog, database->oid);
  }
  return bytes;
}

std::optional<int64_t> named_tablespace_size(const ScalarCall& call, std::string_view name) {
  if (name == "pg_default") return tablespace_size(call, default_tablespace_oid);
  throw SqlError(SqlState::UndefinedObject, "tablespace \"{}\" does not exist", name);
}

std::optional<int64_t> named_database_size(const ScalarCall& call, std::string_view name) {
  const auto database = call.context.catalog->catalog().find_database(name);
  if (!database)
    throw SqlError(SqlState::InvalidCatalogName, "database \"{}\" does not exist", name);
  return database_size(call, database->oid);
}

std::optional<int64_t> sequence_last_value(const ScalarCall& call, int64_t oid) {
  if (is_in_other_database(*call.context.catalog, oid)) return std::nullopt;
  const CatalogContext& context = *call.context.catalog;
  const auto sequence = context.catalog().find<SequenceDefinition>(oid);
  if (!sequence) throw SqlError(SqlState::WrongObjectType, "relation {} is not a sequence", oid);
  if (!has_privilege(context.catalog(), context.role(), *sequence, Privilege::Usage)) {
    require_privilege(context.catalog(), context.role(), *sequence, Privilege::Select);
  }
  const SequencePosition position = context.position(*sequence);
  return position.is_called ? std::optional(position.last_value) : std::nullopt;
}

void add_object_facts(FunctionRegistry& registry) {
  using enum TypeId;
  registry.add_scalar(ctid_function, {{Int8}, Tid}, [](int64_t id) { return ctid_of(id); })
      .never_fails();
  registry.add_scalar("pg_get_userbyid", {{ObjectId}, Name}, role_name_or_oid).stable();
  registry.add_scalar("pg_database_size", {{ObjectId}, Int8}, database_size).stable();
  registry.add_scalar("pg_database_size", {{Name}, Int8}, named_database_size).stable();
  registry.add_scalar("pg_tablespace_size", {{ObjectId}, Int8}, tablespace_size).stable();
  registry.add_scalar("pg_tablespace_size", {{Name}, Int8}, named_tablespace_size).stable();
  registry.add_scalar("pg_sequence_last_value", {{RegClass}, Int8}, sequence_last_value)
      .volatile_per_row()
      .reads(SharedState::Sequences);
  // There are no publications, extensions or other tablespaces, and scans are not
  // counted.
  registry.add_scalar("pg_relation_is_publishable", {{RegClass}, Bool},
                      [](int64_t) { return false; });
  registry.add_scalar("pg_tablespace_location", {{ObjectId}, Text},
                      [](int64_t) { return std::string(); });
  registry.add_scalar("pg_stat_get_numscans", {{ObjectId}, Int8},
                      [](int64_t) { return int64_t{0}; });
  const auto no_rows = [](const ScalarCall&) { return Batch(); };
  registry.add_set_function(
      "pg_available_extensions",
      {{{}, Record},
       computed_rows(no_rows, {{"name", Name}, {"default_version", Text}, {"comment", Text}})});
}

void add_encoding_functions(FunctionRegistry& registry) {
  using enum TypeId;
  registry.add_scalar("pg_encoding_to_char", {{Int4}, Name}, [](int32_t number) {
    return std::string_view(number == utf8_encoding ? "UTF8" : "");
  });
  registry.add_scalar("pg_char_to_encoding", {{Name}, Int4}, [](std::string_view name) {
    return ascii::equal_ignoring_case(name, "UTF8") ? utf8_encoding : -1;
  });
  for (const char* name : {"getdatabaseencoding", "pg_client_encoding"}) {
    registry.add_scalar(name, {{}, Name}, [] { return std::string_view("UTF8"); }).stable();
  }
}

Batch keyword_rows(const ScalarCall&) {
  RowCollector rows({TypeId::Text, TypeId::Char, TypeId::Bool, TypeId::Text, TypeId::Text});
  for (const SqlKeyword& keyword : sql_keywords()) {
    rows.add({keyword.word, letter_cell(keyword.category), keyword.is_bare_label,
              keyword.description, keyword.is_bare_label ? "can be bare label" : "requires AS"});
  }
  return rows.batch();
}

Batch option_rows(const ScalarCall& call) {
  RowCollector rows({TypeId::Text, TypeId::Text});
  const ArrayReader options(call.args[0], 0);
  for (uint32_t i = 0; i < options.size(); ++i) {
    std::string_view rest = options.string_at(i);
    const std::string_view name = ascii::take_while(rest, [](char c) { return c != '='; });
    const bool has_value = ascii::take(rest, '=');
    rows.add({name, cell_if(has_value, rest)});
  }
  return rows.batch();
}

}  // namespace

void add_information_functions(FunctionRegistry& registry) {
  using enum TypeId;
  add_comment_functions(registry);
  add_visibility_functions(registry);
  add_object_facts(registry);
  add_encoding_functions(registry);
  registry.add_set_function("pg_get_keywords", {{{}, Record},
                                                computed_rows(keyword_rows, {{"word", Text},
                                                                             {"catcode", Char},
                                                                             {"barelabel", Bool},
                                                                             {"catdesc", Text},
                                                                             {"baredesc", Text}})});
  registry.add_set_function(
      "pg_options_to_table",
      {{{Type(Text).array_of()}, Record},
       computed_rows(option_rows, {{"option_name", Text}, {"option_value", Text}})});
}

}  // namespace asofdb
