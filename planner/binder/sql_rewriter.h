#pragma once

#include <map>
#include <optional>
#include <string>

#include "planner/binder/sql_notes.h"
#include "planner/binder/stored_sql.h"
#include "planner/binder/syntax.h"
#include "planner/parser/tokens.h"

namespace asofdb {

class CatalogContext;

// Edits the text of a bound query or expression so that its names and literals go on meaning what
// the notes say they mean now, or after `renaming` if that is not null. Comments and layout are
// kept.
class SqlRewriter {
 public:
  SqlRewriter(const Statement& part, const SqlNotes& notes, const CatalogContext& catalog,
              const Settings& settings, const Renaming* renaming);

  // The part is a whole statement, or the query of CREATE VIEW.
  std::string query();
  // The part reads at most one table, whose columns are to be named bare.
  std::string expression();
  // Likewise, but it may have subqueries.
  std::string condition();

 private:
  // Token indexes, both included.
  struct Span {
    size_t first;
    size_t last;
  };

  size_t token_at(SourceOffset location) const { return tokens_.index_at(location - base_); }
  std::string text_of(Span span) const;
  Span span_of_expression(const pg::Node& expression, SourceOffset start) const;
  Span span_of_query() const;
  bool is_column_default(Span span) const;
  void replace(Span span, std::string text);
  void append(size_t token, const std::string& text);
  std::string edited(Span span) const;

  bool is_renamed(const SqlNotes::Column& column) const;
  std::string column_text(const SqlNotes::Column& column, bool is_qualified) const;
  // Of a relation or a type.
  std::string qualified_text(const CatalogObject& object) const;
  void edit_relation(const SqlNotes::Relation& note);
  void edit_columns(bool are_qualified);
  void edit_star(const SqlNotes::Star& note, bool is_qualified);
  void edit_natural_join(const SqlNotes::NaturalJoin& note);
  void edit_relation_literals();
  void edit_schema_calls();
  void edit_types(bool shows_types);
  void edit_queries(Span span);
  void fix_time_literals(bool shows_types);
  void keep_result_names();
  void keep_function_alias(const SqlNotes::UnnamedFunction& note);

  const Statement& part_;
  const SqlNotes& notes_;
  const CatalogContext& catalog_;
  const Settings& settings_;
  const Renaming* renaming_;
  std::string source_;
  SourceOffset base_;
  TokenList tokens_;
  // By the offsets that they replace. The binder may note one name several times.
  std::map<std::pair<SourceOffset, SourceOffset>, std::string> edits_;
};

}  // namespace asofdb
