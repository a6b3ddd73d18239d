#include <algorithm>
#include <optional>
#include <set>

#include "server/ddl/statements.h"
#include "server/settings/setting_text.h"

namespace asofdb {
namespace {

std::vector<ColumnDefinition> view_columns(const StoredQuery& query, const NodeList& aliases) {
  if (std::cmp_greater(aliases.size(), query.columns.size())) {
    throw SqlError(SqlState::SyntaxError, "CREATE VIEW specifies more column names than columns");
  }
  std::vector<ColumnDefinition> columns;
  for (int i = 0; std::cmp_less(i, query.columns.size()); ++i) {
    const std::string& name = i < aliases.size() ? string_of(aliases[i]) : query.columns[i].name;
    if (std::ranges::count(columns, name, &ColumnDefinition::name) > 0) {
      throw SqlError(SqlState::DuplicateColumn, "column \"{}\" specified more than once", name);
    }
    columns.push_back({name, query.columns[i].type, static_cast<AttributeNumber>(i + 1)});
    columns.back().collation = query.columns[i].collation;
    columns.back().domain = query.columns[i].domain;
  }
  return columns;
}

// Whatever reads the view must go on finding its columns.
void carry_over_columns(const ViewDefinition& view, std::vector<ColumnDefinition>& columns) {
  if (columns.size() < view.columns.size()) {
    throw SqlError(SqlState::InvalidTableDefinition, "cannot drop columns from view");
  }
  for (size_t i = 0; i < view.columns.size(); ++i) {
    const ColumnDefinition& old = view.columns[i];
    if (columns[i].name != old.name) {
      throw SqlError(SqlState::InvalidTableDefinition,
                     "cannot change name of view column \"{}\" to \"{}\"", old.name,
                     columns[i].name);
    }
    if (columns[i].type.declaration() != old.type.declaration() ||
        columns[i].declared_type().oid() != old.declared_type().oid()) {
      throw SqlError(SqlState::InvalidTableDefinition,
                     "cannot change data type of view column \"{}\" from {} to {}", old.name,
                     old.type.declaration(), columns[i].type.declaration());
    }
    if (columns[i].collation != old.collation) {
      throw SqlError(SqlState::InvalidTableDefinition,
                     "cannot change collation of view column \"{}\" from \"{}\" to \"{}\"",
                     old.name, collation_info(old.collation).name,
                     collation_info(columns[i].collation).name);
    }
    columns[i].comment = old.comment;
    columns[i].acl = old.acl;
  }
}

bool truth_of_view_option(const pg::DefElem& option) {
  if (!option.has_arg()) return true;
  // The grammar takes a bare word that is not reserved, such as `off`, for a type.
  const pg::Node& arg = option.arg();
  const std::string text = arg.has_type_name() ? dotted_name(arg.type_name().names())
                                               : scalar_node_text(arg).value_or("");
  if (const std::optional<bool> truth = parse_setting_bool(text)) return *truth;
  throw SqlError(SqlState::InvalidParameterValue, "invalid value for boolean option \"{}\": {}",
                 option.defname(), text);
}

// Null for a name that is no option.
std::optional<bool>* view_option(ViewDefinition& view, const std::string& name) {
  if (name == "security_barrier") return &view.security_barrier;
  return name == "security_invoker" ? &view.security_invoker : nullptr;
}

void set_view_options(ViewDefinition& view, const NodeList& options) {
  std::set<std::string> seen;
  for (const pg::Node& node : options) {
    const std::string& name = node.def_elem().defname();
    if (name == "check_option") throw unsupported("view option \"check_option\"");
    std::optional<bool>* value = view_option(view, name);
    if (!value) {
      throw SqlError(SqlState::InvalidParameterValue, "unrecognized parameter \"{}\"", name);
    }
    if (!seen.insert(name).second) {
      throw SqlError(SqlState::InvalidParameterValue, "parameter \"{}\" specified more than once",
                     name);
    }
    *value = truth_of_view_option(node.def_elem());
  }
}

}  // namespace

Task<StoredQuery> bind_and_lock_query(Ddl& ddl, const pg::Node& tree) {
  while (true) {
    StoredQuery query = store_view_query(ddl.part(tree), ddl.host().bind_context());
    if (co_await ddl.lock_unchanged(query.dependencies)) co_return query;
  }
}

bool reads_temporary_objects(const Catalog& catalog, const StoredQuery& query) {
  return std::ranges::any_of(query.dependencies, [&](Dependency used) {
    const ObjectPtr object = catalog.find(used.object);
    return object && object->is_temporary;
  });
}

void set_defining_query(RelationDefinition& view, StoredQuery query) {
  *defining_query(view) = {std::move(query.sql), std::move(query.dependencies)};
  if (!std::ranges::equal(view.columns, query.columns, {}, &ColumnDefinition::name,
                          &NamedType::name)) {
    name_view_results(view);
  }
}

void change_view_options(Ddl& ddl, Oid oid, const pg::AlterTableCmd& command) {
  const auto view = ddl.copy_of<ViewDefinition>(oid);
  const NodeList& options = command.def().list().items();
  if (command.subtype() == pg::AT_SetRelOptions) {
    set_view_options(*view, options);
  } else {
    for (const pg::Node& option : options) {
      if (auto* value = view_option(*view, option.def_elem().defname())) value->reset();
    }
  }
  ddl.put(view);
}

void name_view_results(RelationDefinition& view) {
  std::string names;
  for (const ColumnDefinition& column : view.columns) {
    names += (names.empty() ? "" : ", ") + sql_identifier(column.name);
  }
  std::string& sql = defining_query(view)->sql;
  // The query may end in a comment, hence the line break.
  sql = fmt::format("SELECT {0} FROM (\n{1}\n) AS named ({0})", names, sql);
}

Task<void> create_view(Ddl& ddl, const pg::ViewStmt& statement) {
  if (statement.with_check_option() != pg::NO_CHECK_OPTION) throw unsupported("WITH CHECK OPTION");

  StoredQuery query = co_await bind_and_lock_query(ddl, statement.query());
  std::vector<ColumnDefinition> columns = view_columns(query, statement.aliases());
  const std::string& name = statement.view().relname();
  const bool reads_temporary = reads_temporary_objects(ddl.catalog(), query);
  if (reads_temporary && statement.view().relpersistence() != "t") {
    ddl.notice(fmt::format("view \"{}\" will be a temporary view", name));
  }
  const Oid schema = co_await ddl.schema_for(statement.view(), reads_temporary);

  auto view = std::make_shared<ViewDefinition>();
  const RelationName qualified{ddl.catalog().find(schema)->name, name};
  const RelationPtr replaced =
      statement.replace() ? co_await ddl.find_and_lock_owned(qualified) : nullptr;
  if (replaced) {
    require_kind(*replaced, ObjectKind::View);
    *view = *replaced->as<ViewDefinition>();
    carry_over_columns(*view, columns);
  } else {
    co_await ddl.claim_free_name(schema, name);
    ddl.place(*view, schema, name);
  }
  view->columns = std::move(columns);
  view->security_barrier = view->security_invoker = std::nullopt;
  set_view_options(*view, statement.options());
  set_defining_query(*view, std::move(query));
  ddl.put(view);
}

}  // namespace asofdb
