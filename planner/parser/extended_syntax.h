#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "planner/parser/parser.h"
#include "planner/parser/text_edits.h"
#include "planner/parser/tokens.h"

namespace asofdb {

using AsofClauses = std::map<const pg_query::JoinExpr*, AsofClause>;

// False only if the text is certain to have none of our extensions. Needs no tokens.
bool may_have_extensions(std::string_view sql);
// Whether the token is the ASOF of a join, rather than a name.
bool is_asof_keyword(const TokenList& tokens, size_t index);
// Some clients parse `trades ASOF JOIN quotes` as a table with an alias, and print it back with AS.
// Whether the token is such an AS, which means nothing. It is dropped from text that is stored,
// where AS always begins an alias.
bool is_as_before_asof(const TokenList& tokens, size_t index, SqlOrigin origin);

// PostgreSQL's grammar has no ASOF join, so the text is edited into ordinary joins whose conditions
// hold markers. Once that is parsed the markers come out again, and nothing else sees them. IGNORE
// NULLS and RESPECT NULLS are cut from the text, and put back into the tree.
class ExtendedSyntax {
 public:
  // Throws for the forms of ASOF join that are refused.
  ExtendedSyntax(const TokenList& tokens, SqlOrigin origin);

  bool has_edits() const { return !edits_.empty(); }
  std::string edit(std::string_view sql) const;
  // An offset into the edited text as one into the user's.
  SourceOffset original_offset(SourceOffset edited) const;
  // An error in the edited text as one in the user's.
  SqlError original_error(const SqlError& error, std::string_view sql) const;
  // Removes the markers from the edited text's tree, and moves its locations to the user's text.
  AsofClauses restore(pg_query::ParseResult& tree) const;

 private:
  struct MarkedJoin {
    AsofClause clause;
    bool has_using = false;
    bool has_match_condition = false;
    SourceOffset tolerance_offset = no_offset;
  };
  struct NullTreatment {
    int option;
    SourceOffset offset;
  };
  // The joins between one pair of parentheses.
  struct Level {
    // For each JOIN that still awaits its condition, the offset of its ASOF if it has one.
    std::vector<SourceOffset> waiting;
    SourceOffset next_asof = no_offset;
    MarkedJoin* open_condition = nullptr;
    // The token after a MATCH_CONDITION, and its join.
    size_t after_match = 0;
    MarkedJoin* matched_join = nullptr;
  };

  void read_token(const TokenList& tokens, size_t index, Level& level);
  void read_condition(const TokenList& tokens, size_t index, Level& level);
  void read_match_condition(const TokenList& tokens, size_t index, Level& level);
  void read_keys(const TokenList& tokens, size_t index, MarkedJoin& join);
  void read_null_treatment(const TokenList& tokens, size_t index);
  void replace(const SqlToken& replaced, std::string replacement);
  const MarkedJoin* marked_join(const pg_query::Node& condition) const;
  AsofClause unmark(pg_query::JoinExpr& join, const MarkedJoin& marked) const;

  SqlOrigin origin_;
  size_t keyword_count_ = 0;
  std::vector<TextEdit> edits_;
  std::vector<SourceOffset> edited_begins_;                // of each replacement
  std::map<SourceOffset, MarkedJoin> joins_;               // by their `condition_offset`
  std::map<SourceOffset, NullTreatment> null_treatments_;  // by the offset of what follows OVER
};

}  // namespace asofdb
