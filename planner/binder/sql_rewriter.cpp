#include "planner/binder/sql_rewriter.h"

#include <algorithm>
#include <set>

#include "catalog/context/catalog_context.h"
#include "common/types/text_form.h"
#include "planner/binder/time_literals.h"
#include "planner/parser/extended_syntax.h"
#include "planner/parser/text_edits.h"
#include "planner/parser/tree_walk.h"

namespace asofdb {
namespace {

int bracket_step(pg::Token kind) {
  if (kind == token::open_paren || kind == token::open_bracket) return 1;
  return kind == token::close_paren || kind == token::close_bracket ? -1 : 0;
}

bool parses_as(const std::string& text, const pg::Node& expression) {
  try {
    const std::vector<Statement> parsed = parse_statements("SELECT " + text);
    const NodeList& targets = parsed[0].tree().select_stmt().target_list();
    return targets.size() == 1 && same_tree(targets[0].res_target().val(), expression);
  } catch (const SqlError&) {
    return false;
  }
}

// A column's definition takes only some expressions bare: not `a AT TIME ZONE b` or `a IS NULL`.
bool can_follow_default(const std::string& text) {
  try {
    parse_statements(fmt::format("CREATE TABLE t (c int DEFAULT {})", text));
    return true;
  } catch (const SqlError&) {
    return false;
  }
}

std::string string_literal(std::string_view text) {
  std::string literal = "'";
  for (const char c : text) literal.append(c == '\'' ? 2 : 1, c);
  return literal + '\'';
}

void add_to_list(std::string& list, const std::string& item) {
  list += (list.empty() ? "" : ", ") + item;
}

// A name of n parts has a dot between each two.
size_t last_token_of_name(size_t first, int parts) {
  return first + 2 * (parts - 1);
}

std::set<SourceOffset> offsets_of_cast_literals(pg::Node expression) {
  std::set<SourceOffset> offsets;
  visit_tree(expression, [&](TreeNode& node) {
    const auto* cast = dynamic_cast<const pg::TypeCast*>(&node);
    if (cast && cast->arg().has_a_const()) offsets.insert(cast->arg().a_const().location());
  });
  return offsets;
}

}  // namespace

SqlRewriter::SqlRewriter(const Statement& part, const SqlNotes& notes,
                         const CatalogContext& catalog, const Settings& settings,
                         const Renaming* renaming)
    : part_(part),
      notes_(notes),
      catalog_(catalog),
      settings_(settings),
      renaming_(renaming),
      source_(part.source()),
      base_(part.source_offset()),
      tokens_(source_) {}

std::string SqlRewriter::text_of(Span span) const {
  return apply_edits(source_, tokens_[span.first].begin, tokens_[span.last].end, {});
}

// The tree says where its parts start but not where they end, so the text is extended token by
// token until it parses to the same tree.
SqlRewriter::Span SqlRewriter::span_of_expression(const pg::Node& expression,
                                                  SourceOffset start) const {
  const auto [least, greatest] = location_bounds(expression);
  Span span{.first = token_at(start == no_offset ? least : start)};
  int depth = 0;
  for (span.last = span.first; span.last < tokens_.size(); ++span.last) {
    depth += bracket_step(tokens_.kind(span.last));
    if (depth < 0) {
      if (tokens_.kind(--span.first) != token::open_paren) break;
      depth = 0;
    }
    if (depth == 0 && span.last >= token_at(greatest) && parses_as(text_of(span), expression)) {
      return span;
    }
  }
  throw unsupported("storing an expression of this form").at(least);
}

SqlRewriter::Span SqlRewriter::span_of_query() const {
  Span span{0, tokens_.size() - 1};
  if (tokens_.kind(0) != pg::CREATE) return span;
  for (; tokens_.kind(span.first) != pg::AS; ++span.first) {
    ASOFDB_CHECK(span.first < span.last);
    if (tokens_.kind(span.first) == pg::RECURSIVE && tokens_.kind(span.first + 1) == pg::VIEW) {
      throw unsupported("CREATE RECURSIVE VIEW")
          .with_hint("Use WITH RECURSIVE in the view's query.");
    }
  }
  ++span.first;
  if (tokens_.kind(span.last) == pg::OPTION && tokens_.kind(span.last - 1) == pg::CHECK) {
    throw unsupported("WITH CHECK OPTION");
  }
  if (tokens_.kind(span.last) == pg::DATA_P) {
    const size_t with = span.last - (tokens_.kind(span.last - 1) == pg::NO ? 2 : 1);
    if (tokens_.kind(with) == pg::WITH) span.last = with - 1;
  }
  return span;
}

void SqlRewriter::replace(Span span, std::string text) {
  const SourceOffset begin = tokens_[span.first].begin;
  const SourceOffset end = tokens_[span.last].end;
  // A star or a quoted name may touch the words beside it, which a plain name must not.
  if (span.first > 0 && tokens_[span.first - 1].end == begin &&
      tokens_[span.first - 1].keyword != pg::NO_KEYWORD) {
    text.insert(0, " ");
  }
  const size_t next = span.last + 1;
  if (next < tokens_.size() && tokens_[next].begin == end &&
      (tokens_[next].keyword != pg::NO_KEYWORD || tokens_.is_name(next))) {
    text += ' ';
  }
  edits_[{begin, end}] = std::move(text);
}

void SqlRewriter::append(size_t token, const std::string& text) {
  const SourceOffset end = tokens_[token].end;
  const bool touches_next = token + 1 < tokens_.size() && tokens_[token + 1].begin == end;
  edits_[{end, end}] =
      touches_next && tokens_[token + 1].keyword != pg::NO_KEYWORD ? text + ' ' : text;
}

std::string SqlRewriter::edited(Span span) const {
  std::vector<TextEdit> edits;
  edits.reserve(edits_.size());
  for (const auto& [range, text] : edits_) edits.push_back({range.first, range.second, text});
  return apply_edits(source_, tokens_[span.first].begin, tokens_[span.last].end, edits);
}

bool SqlRewriter::is_renamed(const SqlNotes::Column& column) const {
  return renaming_ && renaming_->target.column != 0 && renaming_->target == column.source &&
         !column.is_aliased;
}

std::string SqlRewriter::column_text(const SqlNotes::Column& column, bool is_qualified) const {
  if (column.is_of_own_row && column.source.object == 0) return "VALUE";  // of a domain
  std::string name = sql_identifier(is_renamed(column) ? renaming_->name : column.name);
  if (!is_qualified || column.qualifier.empty()) return name;
  if (column.is_of_own_row && !column.is_in_subquery) return name;
  const bool is_table_renamed =
      column.is_of_own_row && renaming_ && renaming_->target == Dependency{column.source.object};
  return sql_identifier(is_table_renamed ? renaming_->name : column.qualifier) + '.' + name;
}

std::string SqlRewriter::qualified_text(const CatalogObject& object) const {
  RelationName name = catalog_.qualified_name(object);
  if (renaming_ && renaming_->target == Dependency{object.oid}) {
    name.name = renaming_->name;
    if (!renaming_->schema.empty()) name.schema = renaming_->schema;
  }
  if (renaming_ && renaming_->target.object == object.parent) name.schema = renaming_->name;
  return sql_identifier(name.schema) + '.' + sql_identifier(name.name);
}

void SqlRewriter::edit_relation(const SqlNotes::Relation& note) {
  const pg::RangeVar& name = *note.name;
  const RelationDefinition& relation = *note.relation;
  const size_t first = token_at(name.location());
  size_t last = last_token_of_name(
      first, 1 + (name.schemaname().empty() ? 0 : 1) + (name.catalogname().empty() ? 0 : 1));
  replace({first, last}, qualified_text(relation));

  // ONLY name, ONLY (name) and name * all mean the table itself.
  size_t before = first - 1;
  if (tokens_.kind(before) == token::open_paren && tokens_.kind(before - 1) == pg::ONLY) {
    --before;
    ++last;
  }
  if (tokens_.kind(before) == pg::ONLY) --before;
  if (tokens_.kind(last + 1) == token::star) ++last;
  if (renaming_ && renaming_->target == Dependency{relation.oid} && !name.has_alias() &&
      renaming_->name != relation.name) {
    append(last, ' ' + sql_identifier(relation.name));
  }
  if (tokens_.kind(before) == pg::TABLE) {
    std::string list;
    for (const ColumnDefinition& column : relation.columns) {
      add_to_list(list, sql_identifier(relation.name) + '.' + sql_identifier(column.name));
    }
    replace({before, before}, fmt::format("SELECT {} FROM", list));
  }
}

void SqlRewriter::edit_star(const SqlNotes::Star& note, bool is_qualified) {
  if (note.reference->location() == no_offset) return;  // TABLE name
  std::string list;
  for (const SqlNotes::Column& column : note.columns) {
    add_to_list(list, column_text(column, is_qualified));
  }
  const size_t first = token_at(note.reference->location());
  replace({first, last_token_of_name(first, note.reference->fields_size())}, std::move(list));
}

void SqlRewriter::edit_columns(bool are_qualified) {
  for (const SqlNotes::ColumnUse& use : notes_.columns) {
    const size_t first = token_at(use.reference->location());
    const size_t last = last_token_of_name(first, use.reference->fields_size());
    const bool keeps_prefix = are_qualified && use.column.qualifier.empty();
    replace({keeps_prefix ? last : first, last}, column_text(use.column, are_qualified));
  }
  for (const SqlNotes::Star& star : notes_.stars) edit_star(star, are_qualified);
  for (const SqlNotes::Column& column : notes_.using_columns) {
    if (!is_renamed(column)) continue;
    throw unsupported("renaming a column that a view reads through USING or a whole row")
        .with_hint("Drop the view, and create it again afterwards.");
  }
}

void SqlRewriter::edit_natural_join(const SqlNotes::NaturalJoin& note) {
  size_t index = token_at(location_bounds(note.join->rarg()).first);
  while (tokens_.kind(index) != pg::NATURAL) {
    if (index-- == 0) throw unsupported("storing a NATURAL JOIN of this form");
  }
  replace({index, index}, "");
  while (tokens_.kind(index) != pg::JOIN) ++index;
  int depth = 0;
  do {
    depth += bracket_step(tokens_.kind(++index));
  } while (depth > 0 ||
           !(tokens_.ends_from_item(index + 1) || is_asof_keyword(tokens_, index + 1) ||
             is_as_before_asof(tokens_, index + 1, part_.origin())));
  std::string list;
  for (const std::string& name : note.columns) add_to_list(list, sql_identifier(name));
  append(index, list.empty() ? " ON true" : fmt::format(" USING ({})", list));
}

void SqlRewriter::edit_relation_literals() {
  for (const SqlNotes::RelationLiteral& literal : notes_.relation_literals) {
    const auto relation = catalog_.catalog().find<RelationDefinition>(literal.relation);
    const size_t index = token_at(literal.offset);
    if (relation && tokens_.kind(index) == pg::SCONST) {
      replace({index, index}, string_literal(qualified_text(*relation)));
    }
  }
}

void SqlRewriter::edit_schema_calls() {
  for (const SqlNotes::SchemaCall& note : notes_.schema_calls) {
    const NodeList& written = note.call->funcname();
    const ObjectPtr provider = catalog_.catalog().find(note.provider);
    RelationName name{
        provider->is_temporary ? "pg_temp" : catalog_.catalog().find(note.schema)->name,
        string_of(*written.rbegin())};
    if (renaming_ && renaming_->target.object == note.schema) name.schema = renaming_->name;
    if (renaming_ && renaming_->target.object == note.provider) {
      name.name = renaming_->name;
      if (!renaming_->schema.empty()) name.schema = renaming_->schema;
    }
    const size_t first = token_at(note.call->location());
    replace({first, last_token_of_name(first, written.size())},
            sql_identifier(name.schema) + '.' + sql_identifier(name.name));
  }
}

void SqlRewriter::edit_types(bool shows_types) {
  for (const SqlNotes::TypeUse& use : notes_.type_names) {
    const ObjectPtr type = catalog_.catalog().find(use.type);
    const bool is_array_name = string_of(*use.name->names().rbegin()) != type->name;
    const size_t first = token_at(use.name->location());
    replace({first, last_token_of_name(first, use.name->names_size())},
            qualified_text(*type) + (is_array_name ? "[]" : ""));
  }
  const bool adds_casts = shows_types && !renaming_ && !notes_.enum_literals.empty();
  const auto already_cast =
      adds_casts ? offsets_of_cast_literals(part_.tree()) : std::set<SourceOffset>();
  for (const auto& [offset, value] : notes_.enum_literals) {
    const Type type = value.type();
    const bool is_relabeled =
        renaming_ && renaming_->relabeled && renaming_->target.object == type.enum_oid;
    std::string text = string_literal(print_value(
        value, {.enums = is_relabeled ? renaming_->relabeled : catalog_.catalog().enums()}));
    if (adds_casts && !already_cast.contains(offset)) {
      text += "::" + qualified_text(*catalog_.catalog().find(type.enum_oid)) +
              (type.is_array ? "[]" : "");
    }
    const size_t first = token_at(offset);
    replace({first, tokens_.kind(first + 1) == pg::UESCAPE ? first + 2 : first}, std::move(text));
  }
}

// A literal that shows its type keeps it when the column beside it is altered to another type.
void SqlRewriter::fix_time_literals(bool shows_types) {
  if (renaming_) return;  // the session that renames has no say in what stored literals mean
  std::set<SourceOffset> already_cast;
  if (shows_types) already_cast = offsets_of_cast_literals(part_.tree());
  for (const auto& [offset, literal] : notes_.time_literals) {
    std::string text =
        string_literal(fixed_time_literal(literal.written, literal.values, settings_));
    const Type type = literal.values[0].type();
    // An interval's text may be meant for its column's modifier, as '1' is for interval year.
    if (shows_types && literal.values.size() == 1 && !type.element().is_interval() &&
        !already_cast.contains(offset)) {
      text += "::" + type.sql_name();
    }
    const size_t first = token_at(offset);
    replace({first, tokens_.kind(first + 1) == pg::UESCAPE ? first + 2 : first}, std::move(text));
  }
}

// A result that was named after the renamed column, type or function keeps that name, which outer
// queries use.
void SqlRewriter::keep_result_names() {
  const auto use = std::ranges::find_if(
      notes_.columns, [&](const SqlNotes::ColumnUse& other) { return is_renamed(other.column); });
  const ObjectPtr target = renaming_ ? catalog_.catalog().find(renaming_->target.object) : nullptr;
  const bool is_of_object =
      target && (target->kind == ObjectKind::Type || target->kind == ObjectKind::Routine) &&
      target->name != renaming_->name;
  if (use == notes_.columns.end() && !is_of_object) return;
  for (const SqlNotes::UnnamedTarget& unnamed : notes_.unnamed_targets) {
    if (unnamed.name != (is_of_object ? target->name : use->column.name)) continue;
    append(span_of_expression(unnamed.target->val(), unnamed.target->location()).last,
           " AS " + sql_identifier(unnamed.name));
  }
}

// Likewise for a function in FROM that has no alias.
void SqlRewriter::keep_function_alias(const SqlNotes::UnnamedFunction& note) {
  const ObjectPtr routine = catalog_.catalog().find(note.routine);
  if (!renaming_ || renaming_->target.object != note.routine || renaming_->name == routine->name) {
    return;
  }
  size_t last = token_at(note.call->location());
  while (tokens_.kind(last) != token::open_paren) ++last;
  for (int depth = 1; depth > 0;) depth += bracket_step(tokens_.kind(++last));
  if (tokens_.kind(last + 2) == pg::ORDINALITY) last += 2;
  append(last, ' ' + sql_identifier(routine->name));
}

void SqlRewriter::edit_queries(Span span) {
  for (const auto& function : notes_.unnamed_functions) keep_function_alias(function);
  for (const SqlNotes::Relation& relation : notes_.relations) edit_relation(relation);
  for (const SqlNotes::NaturalJoin& join : notes_.natural_joins) edit_natural_join(join);
  for (size_t i = span.first; i < span.last; ++i) {
    if (is_as_before_asof(tokens_, i, part_.origin())) replace({i, i}, "");
  }
  // A column that a table gains later would take precedence over the label.
  for (const auto& [offset, position] : notes_.grouping_labels) {
    const size_t label = token_at(offset);
    replace({label, label}, std::to_string(position));
  }
  edit_columns(true);
  edit_relation_literals();
  edit_schema_calls();
  keep_result_names();
}

std::string SqlRewriter::query() {
  const Span span = span_of_query();
  edit_queries(span);
  fix_time_literals(false);
  edit_types(false);
  return edited(span);
}

// In parentheses where PostgreSQL's catalogs show them.
std::string SqlRewriter::condition() {
  const pg::Node& tree = part_.tree();
  const Span span = span_of_expression(tree, no_offset);
  edit_queries(span);
  edit_types(true);
  fix_time_literals(true);
  const bool is_operation =
      tree.has_a_expr() || tree.has_bool_expr() || tree.has_null_test() ||
      tree.has_boolean_test() ||
      (tree.has_sub_link() && tree.sub_link().sub_link_type() != pg::EXPR_SUBLINK);
  return is_operation ? '(' + edited(span) + ')' : edited(span);
}

// Stored text is in parentheses only if it is a default that needs them.
bool SqlRewriter::is_column_default(Span span) const {
  size_t before = span.first - 1;
  if (renaming_) return tokens_.kind(before) == token::open_paren;
  while (tokens_.kind(before) == token::open_paren) --before;
  return tokens_.kind(before) == pg::DEFAULT;
}

std::string SqlRewriter::expression() {
  edit_columns(false);
  edit_relation_literals();
  edit_schema_calls();
  edit_types(true);
  fix_time_literals(true);
  const Span span = span_of_expression(part_.tree(), no_offset);
  const std::string text = edited(span);
  return is_column_default(span) && !can_follow_default(text) ? '(' + text + ')' : text;
}

}  // namespace asofdb
