#include "catalog/relation_functions/relation_names.h"

#include <algorithm>

#include "catalog/access/privileges.h"
#include "catalog/context/type_lookup.h"
#include "common/types/ascii.h"
#include "functions/strings/quoting.h"

namespace asofdb {
namespace {

constexpr std::string_view name_blanks = " \t\n\r\f";

void skip_name_blanks(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(name_blanks), text.size()));
}

SqlError invalid_name() {
  return {SqlState::InvalidName, "invalid name syntax"};
}

std::string take_quoted_name(std::string_view& text) {
  std::string name;
  while (true) {
    const size_t close = text.find('"', 1);
    if (close == std::string_view::npos) throw invalid_name();
    name += text.substr(1, close - 1);
    text.remove_prefix(close + 1);
    if (!text.starts_with('"')) return name;
    name += '"';
  }
}

std::string take_bare_name(std::string_view& text) {
  std::string name(text.substr(0, std::min(text.find('.'), text.find_first_of(name_blanks))));
  text.remove_prefix(name.size());
  for (char& c : name) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return name;
}

// The string that is all that the SQL passes to nextval.
std::optional<std::string> nextval_argument(std::string_view sql) {
  constexpr std::string_view call = "nextval('";
  if (!sql.starts_with(call)) return std::nullopt;
  std::string argument;
  for (sql.remove_prefix(call.size()); !sql.empty(); sql.remove_prefix(1)) {
    if (sql == "')" || sql == "'::regclass)") return argument;
    if (ascii::take(sql, '\'') && !sql.starts_with('\'')) break;
    argument += sql[0];
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> split_dotted_name(std::string_view text) {
  std::vector<std::string> parts;
  while (true) {
    skip_name_blanks(text);
    std::string name = text.starts_with('"') ? take_quoted_name(text) : take_bare_name(text);
    if (name.empty()) throw invalid_name();
    size_t size = std::min(name.size(), max_name_bytes);
    while ((name[size] & 0xc0) == 0x80) --size;
    parts.push_back(name.substr(0, size));
    skip_name_blanks(text);
    if (text.empty()) return parts;
    if (text.front() != '.') throw invalid_name();
    text.remove_prefix(1);
  }
}

RelationName parse_relation_name(const CatalogContext& context, std::string_view text) {
  const std::vector<std::string> parts = split_dotted_name(text);
  if (parts.size() > 3) {
    throw SqlError(SqlState::SyntaxError, "improper relation name (too many dotted names): {}",
                   text);
  }
  if (parts.size() == 3 && parts[0] != context.catalog().find(context.database())->name) {
    throw SqlError(SqlState::FeatureNotSupported,
                   "cross-database references are not implemented: \"{}\"", text);
  }
  RelationName name{parts.size() > 1 ? parts[parts.size() - 2] : "", parts.back()};
  if (const ObjectPtr schema = context.find_schema(name.schema)) {
    require_privilege(context.catalog(), context.role(), *schema, Privilege::Usage);
  }
  return name;
}

std::optional<Oid> find_relation_oid(const CatalogContext& context, const RelationName& name) {
  if (const RelationPtr relation = context.find_relation(name)) return relation->oid;
  if (const auto found = context.find_index(name)) return found->index->oid;
  return std::nullopt;
}

std::optional<std::string> visible_relation_name(const CatalogContext& context, Oid oid) {
  const std::optional<FoundIndex> index = context.catalog().find_index(oid);
  const RelationPtr relation =
      index ? index->table : context.catalog().find<RelationDefinition>(oid);
  if (!relation) return std::nullopt;
  const std::string& name = index ? index->index->name : relation->name;
  if (find_relation_oid(context, {"", name}) == oid) return quote_identifier(name);
  return quote_identifier(context.qualified_name(*relation).schema) + "." + quote_identifier(name);
}

std::string shown_default(const CatalogContext& context, std::string_view sql) {
  // A literal that is cast to an enum or a domain, whose schema goes unsaid if it is visible.
  static const std::string_view cast_mark = "'::";
  if (const size_t cast = sql.rfind(cast_mark);
      sql.starts_with('\'') && cast != std::string_view::npos) {
    const size_t name_start = cast + cast_mark.size();
    const std::string_view name = sql.substr(name_start);
    const size_t dot = name.find('.');
    const TypePtr type = dot == std::string_view::npos
                             ? nullptr
                             : find_named_type(context, {std::string(name.substr(0, dot)),
                                                         std::string(name.substr(dot + 1))});
    if (type) return std::string(sql.substr(0, name_start)) + visible_type_name(context, *type);
  }
  const std::optional<std::string> argument = nextval_argument(sql);
  if (!argument) return std::string(sql);
  const std::vector<std::string> parts = split_dotted_name(*argument);
  const auto schema = parts.size() == 2 ? context.find_schema(parts[0]) : nullptr;
  const RelationPtr sequence =
      schema ? context.catalog().find_relation(schema->oid, parts[1]) : nullptr;
  if (!sequence) return std::string(sql);
  return fmt::format("nextval({}::regclass)",
                     quote_literal(visible_relation_name(context, sequence->oid).value()));
}

}  // namespace asofdb
