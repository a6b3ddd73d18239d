#include "planner/parser/depth_guard.h"

#include <algorithm>
#include <vector>

#include "planner/parser/parser.h"
#include "planner/parser/tokens.h"

namespace asofdb {
namespace {

// A level of the tree can take several keywords, as in IS NOT DISTINCT FROM.
constexpr int max_token_depth = 5 * max_statement_depth;

// An upper bound on the depth of what stands between two brackets, or between CASE and END.
struct Nesting {
  bool is_case = false;
  int links = 0;         // joins and set operations, whose chains run across commas
  int operators = 0;     // in the current item
  int inner = 0;         // the deepest bracket in the current item
  int deepest_item = 0;  // of those before it
  int open_betweens = 0;

  void end_item() {
    deepest_item = std::max(deepest_item, operators + inner);
    operators = inner = 0;
  }
  int depth() const { return links + std::max(deepest_item, operators + inner); }
};

void close_nesting(std::vector<Nesting>& open) {
  if (open.size() == 1) return;
  const int depth = open.back().depth() + 1;
  open.pop_back();
  open.back().inner = std::max(open.back().inner, depth);
}

void count_token(pg_query::Token kind, std::vector<Nesting>& open) {
  using enum pg_query::Token;
  Nesting& current = open.back();
  switch (kind) {
    case token::open_paren:
    case token::open_bracket:
    case CASE: open.push_back({.is_case = kind == CASE}); break;
    case token::close_paren:
    case token::close_bracket: close_nesting(open); break;
    case END_P:
      if (current.is_case) close_nesting(open);
      break;
    case token::semicolon: open.assign(1, {}); break;
    case JOIN:
    case UNION:
    case INTERSECT:
    case EXCEPT:
      ++current.links;
      current.end_item();
      break;
    case BETWEEN:
      ++current.open_betweens;
      ++current.operators;
      break;
    case AND:
      if (current.open_betweens > 0) {
        --current.open_betweens;
        break;
      }
      [[fallthrough]];
    case OR:
    case WHEN:
    case token::comma: current.end_item(); break;
    case token::dot:
    case IDENT:
    case ICONST:
    case FCONST:
    case SCONST:
    case PARAM: break;
    default: ++current.operators;
  }
}

}  // namespace

// The grammar's own stack bounds nesting to the right. Each link of a chain to the left takes an
// operator or a word, and counting those inside strings and comments too only errs upward.
bool may_be_too_deep(std::string_view sql) {
  if (sql.size() <= max_token_depth) return false;
  constexpr std::string_view harmless = "0123456789 \t\r\n,.()'";
  int links = 0;
  bool in_word = false;
  for (const char c : sql) {
    const bool is_letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
    const bool counts = is_letter ? !in_word : harmless.find(c) == std::string_view::npos;
    if (counts && ++links > max_token_depth) return true;
    in_word = is_letter;
  }
  return false;
}

void check_token_depth(const TokenList& tokens) {
  std::vector<Nesting> open(1);
  for (size_t i = 0; i < tokens.size(); ++i) {
    count_token(tokens.kind(i), open);
    if (open.back().depth() + open.size() > max_token_depth) throw too_deep_error();
  }
}

SqlError too_deep_error() {
  return SqlError(SqlState::StatementTooComplex, "statement is nested too deeply")
      .with_detail(fmt::format("Expressions, joins and subqueries may nest {} levels deep.",
                               max_statement_depth))
      .with_hint("Split the statement, or replace a long chain of operators with a list.");
}

}  // namespace asofdb
