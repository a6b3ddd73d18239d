// [AS] ASOF JOIN   =>  LEFT JOIN
// ON c             =>  ON 0 OR c
// USING (k, t)     =>  ON m (k, t)
// TOLERANCE x      =>  OR 0 OR x
// MATCH_CONDITION (c) [ON d | USING (k)]  =>  ON 0 OR (c) [OR 0 OR d | OR m (k)]
// f(x) IGNORE NULLS OVER, f(x IGNORE NULLS) OVER  =>  f(x) OVER
// A marker is known by its offset, which lies inside a replacement, so no user's text can pass for
// one.
#include "planner/parser/extended_syntax.h"

#include <algorithm>

#include "planner/parser/tree_walk.h"

namespace asofdb {
namespace {

bool closes_operator_syntax(const TokenList& tokens, size_t close) {
  // OPERATOR(+) or OPERATOR(schema.+)
  return tokens.kind(close - 3) == pg_query::OPERATOR ||
         (tokens.kind(close - 5) == pg_query::OPERATOR && tokens.kind(close - 2) == token::dot);
}

// Whether a table reference or an expression can end with this token.
bool completes_operand(const TokenList& tokens, size_t index) {
  using enum pg_query::Token;
  switch (tokens.kind(index)) {
    case token::close_paren: return !closes_operator_syntax(tokens, index);
    case BETWEEN:
    case ESCAPE: return !completes_operand(tokens, index - 1);
    case ZONE: return tokens.kind(index - 2) != AT;
    case token::close_bracket:
    case ICONST:
    case FCONST:
    case SCONST:
    case USCONST:
    case BCONST:
    case XCONST:
    case PARAM:
    case END_P:
    case TRUE_P:
    case FALSE_P:
    case NULL_P:
    case ISNULL:
    case NOTNULL:
    case CURRENT_CATALOG:
    case CURRENT_DATE:
    case CURRENT_ROLE:
    case CURRENT_SCHEMA:
    case CURRENT_TIME:
    case CURRENT_TIMESTAMP:
    case CURRENT_USER:
    case LOCALTIME:
    case LOCALTIMESTAMP:
    case SESSION_USER:
    case USER: return true;
    default: return tokens.is_name(index);
  }
}

bool is_join_type(pg_query::Token kind) {
  return kind == pg_query::LEFT || kind == pg_query::RIGHT || kind == pg_query::FULL ||
         kind == pg_query::INNER_P || kind == pg_query::OUTER_P;
}

bool is_asof_before_join(const TokenList& tokens, size_t index) {
  if (!tokens.is_word(index, "asof")) return false;
  size_t next = index + 1;
  if (tokens.kind(next) == pg_query::NATURAL) ++next;
  while (is_join_type(tokens.kind(next))) ++next;
  return tokens.kind(next) == pg_query::JOIN;
}

bool takes_condition(const TokenList& tokens, size_t join) {
  size_t before = join - 1;
  while (is_join_type(tokens.kind(before))) --before;
  return tokens.kind(before) != pg_query::NATURAL && tokens.kind(before) != pg_query::CROSS;
}

void check_asof_join_type(const TokenList& tokens, size_t asof) {
  const pg_query::Token next = tokens.kind(asof + 1);
  if (next == pg_query::NATURAL || tokens.kind(asof - 1) == pg_query::NATURAL) {
    throw unsupported("NATURAL ASOF JOIN")
        .with_hint("Name the keys and then the time in a USING clause.")
        .at(tokens[asof].begin);
  }
  if (next == pg_query::RIGHT || next == pg_query::FULL) {
    throw unsupported(next == pg_query::RIGHT ? "ASOF RIGHT JOIN" : "ASOF FULL JOIN")
        .with_hint("An ASOF join finds one right row for each left row. Use LEFT or INNER.")
        .at(tokens[asof].begin);
  }
}

SqlError syntax_error_near(std::string_view text, SourceOffset offset) {
  return SqlError(SqlState::SyntaxError, "syntax error at or near \"{}\"", text).at(offset);
}

// The marker would let any expression through, and anything follow the list.
void check_using_list(const TokenList& tokens, size_t using_index) {
  size_t index = using_index + 1;
  const auto expect = [&](bool is_right) {
    if (index == tokens.size()) {
      throw SqlError(SqlState::SyntaxError, "syntax error at end of input")
          .at(tokens[index - 1].end);
    }
    if (!is_right) throw syntax_error_near(tokens.text(index), tokens[index].begin);
    ++index;
  };
  expect(tokens.kind(index) == token::open_paren);
  expect(tokens.is_name(index));
  while (tokens.kind(index) == token::comma) {
    ++index;
    expect(tokens.is_name(index));
  }
  expect(tokens.kind(index) == token::close_paren);
  if (tokens.kind(index) == pg_query::AS) {
    throw unsupported("an alias for the USING clause of an ASOF join").at(tokens[index].begin);
  }
  if (tokens.ends_from_item(index) || tokens.kind(index) == pg_query::WITH) return;
  expect(tokens.is_word(index, "tolerance") || is_asof_keyword(tokens, index));
}

// Whether the token is a join's MATCH_CONDITION, rather than a function or an alias.
bool is_match_condition(const TokenList& tokens, size_t index) {
  return tokens.is_word(index, "match_condition") && tokens.kind(index + 1) == token::open_paren &&
         completes_operand(tokens, index - 1);
}

size_t after_parentheses(const TokenList& tokens, size_t open) {
  size_t index = open + 1;
  for (int depth = 1; depth > 0 && index < tokens.size(); ++index) {
    if (tokens.kind(index) == token::open_paren) ++depth;
    if (tokens.kind(index) == token::close_paren) --depth;
  }
  return index;
}

// The OR of operands [begin, end), taken out of `list`.
pg_query::Node* take_disjunction(pg_query::BoolExpr& list, int begin, int end) {
  auto* result = google::protobuf::Arena::CreateMessage<pg_query::Node>(list.GetArena());
  if (end - begin == 1) {
    result->Swap(list.mutable_args(begin));
    return result;
  }
  pg_query::BoolExpr& disjunction = *result->mutable_bool_expr();
  disjunction.set_boolop(pg_query::OR_EXPR);
  disjunction.set_location(list.location());
  for (int i = begin; i < end; ++i) disjunction.add_args()->Swap(list.mutable_args(i));
  return result;
}

// Whether the token is the IGNORE or RESPECT of a window call. The standard has it after the
// parenthesis, and DuckDB and BigQuery before.
bool is_null_treatment(const TokenList& tokens, size_t index) {
  if (tokens.kind(index + 1) != pg_query::NULLS_P) return false;
  if (!tokens.is_word(index, "ignore") && !tokens.is_word(index, "respect")) return false;
  if (tokens.kind(index + 2) == pg_query::OVER) return tokens.kind(index - 1) == token::close_paren;
  return tokens.kind(index + 2) == token::close_paren && tokens.kind(index + 3) == pg_query::OVER &&
         completes_operand(tokens, index - 1);
}

}  // namespace

bool may_have_extensions(std::string_view sql) {
  const auto has_word = [&](std::string_view word) {
    const auto same_letter = [](char c, char lower) { return (c | 0x20) == lower; };
    return std::search(sql.begin(), sql.end(), word.begin(), word.end(), same_letter) != sql.end();
  };
  return has_word("asof") || (has_word("nulls") && (has_word("ignore") || has_word("respect")));
}

bool is_asof_keyword(const TokenList& tokens, size_t index) {
  return is_asof_before_join(tokens, index) &&
         (completes_operand(tokens, index - 1) || tokens.kind(index - 1) == pg_query::NATURAL);
}

bool is_as_before_asof(const TokenList& tokens, size_t index, SqlOrigin origin) {
  return origin == SqlOrigin::Client && tokens.kind(index) == pg_query::AS &&
         is_asof_before_join(tokens, index + 1);
}

ExtendedSyntax::ExtendedSyntax(const TokenList& tokens, SqlOrigin origin) : origin_(origin) {
  std::vector<Level> levels(1);
  for (size_t i = 0; i < tokens.size(); ++i) {
    switch (tokens.kind(i)) {
      case token::open_paren:
      case token::open_bracket: levels.emplace_back(); break;
      case token::close_paren:
      case token::close_bracket:
        if (levels.size() > 1) levels.pop_back();
        break;
      case token::semicolon: levels.assign(1, {}); break;
      default: read_token(tokens, i, levels.back());
    }
  }
}

void ExtendedSyntax::read_token(const TokenList& tokens, size_t index, Level& level) {
  const pg_query::Token kind = tokens.kind(index);
  if (level.matched_join && index == level.after_match &&
      (kind == pg_query::ON || kind == pg_query::USING) &&
      tokens.kind(index + 1) != pg_query::CONFLICT) {
    return read_keys(tokens, index, *level.matched_join);
  }
  if (tokens.ends_from_item(index)) level.open_condition = nullptr;
  if (is_as_before_asof(tokens, index, origin_)) {
    replace(tokens[index], " ");
  } else if (is_asof_keyword(tokens, index) || is_as_before_asof(tokens, index - 1, origin_)) {
    check_asof_join_type(tokens, index);
    replace(tokens[index], tokens.kind(index + 1) == pg_query::JOIN ? " LEFT " : " ");
    level.next_asof = tokens[index].begin;
    ++keyword_count_;
  } else if (kind == pg_query::JOIN) {
    const SourceOffset asof = std::exchange(level.next_asof, no_offset);
    if (takes_condition(tokens, index)) level.waiting.push_back(asof);
  } else if ((kind == pg_query::ON || kind == pg_query::USING) && !level.waiting.empty()) {
    read_condition(tokens, index, level);
  } else if (!level.waiting.empty() && level.waiting.back() != no_offset &&
             is_match_condition(tokens, index)) {
    read_match_condition(tokens, index, level);
  } else if (level.open_condition && tokens.is_word(index, "tolerance") &&
             completes_operand(tokens, index - 1)) {
    std::exchange(level.open_condition, nullptr)->tolerance_offset = tokens[index].begin;
    replace(tokens[index], " OR 0 OR ");
  } else if (is_null_treatment(tokens, index)) {
    read_null_treatment(tokens, index);
  }
}

void ExtendedSyntax::read_null_treatment(const TokenList& tokens, size_t index) {
  const size_t window = index + (tokens.kind(index + 2) == pg_query::OVER ? 3 : 4);
  if (window == tokens.size()) return;
  const int option = tokens.is_word(index, "ignore") ? ignore_nulls_option : respect_nulls_option;
  null_treatments_[tokens[window].begin] = {option, tokens[index].begin};
  replace(tokens[index], " ");
  replace(tokens[index + 1], " ");
}

void ExtendedSyntax::read_condition(const TokenList& tokens, size_t index, Level& level) {
  const SourceOffset asof = level.waiting.back();
  level.waiting.pop_back();
  if (asof == no_offset) return;
  MarkedJoin& join = joins_[tokens[index].begin];
  join.clause = {.offset = asof, .condition_offset = tokens[index].begin};
  join.has_using = tokens.kind(index) == pg_query::USING;
  if (join.has_using) check_using_list(tokens, index);
  replace(tokens[index], join.has_using ? " ON m " : " ON 0 OR ");
  level.open_condition = &join;
}

void ExtendedSyntax::read_match_condition(const TokenList& tokens, size_t index, Level& level) {
  read_condition(tokens, index, level);
  level.matched_join = level.open_condition;
  level.matched_join->has_match_condition = true;
  const size_t next = level.after_match = after_parentheses(tokens, index + 1);
  // The marker would let the expression go on after its parentheses.
  if (!tokens.ends_from_item(next) && tokens.kind(next) != pg_query::WITH &&
      !tokens.is_word(next, "tolerance") && !is_asof_keyword(tokens, next)) {
    throw syntax_error_near(tokens.text(next), tokens[next].begin);
  }
}

void ExtendedSyntax::read_keys(const TokenList& tokens, size_t index, MarkedJoin& join) {
  join.has_using = tokens.kind(index) == pg_query::USING;
  if (join.has_using) check_using_list(tokens, index);
  replace(tokens[index], join.has_using ? " OR m " : " OR 0 OR ");
}

void ExtendedSyntax::replace(const SqlToken& replaced, std::string replacement) {
  SourceOffset begin = replaced.begin;
  if (!edits_.empty()) {
    const TextEdit& last = edits_.back();
    begin += edited_begins_.back() + static_cast<SourceOffset>(last.replacement.size()) - last.end;
  }
  edited_begins_.push_back(begin);
  edits_.push_back({replaced.begin, replaced.end, std::move(replacement)});
}

std::string ExtendedSyntax::edit(std::string_view sql) const {
  return apply_edits(sql, 0, static_cast<SourceOffset>(sql.size()), edits_);
}

SourceOffset ExtendedSyntax::original_offset(SourceOffset edited) const {
  const size_t count = std::ranges::upper_bound(edited_begins_, edited) - edited_begins_.begin();
  if (count == 0) return edited;
  const TextEdit& last = edits_[count - 1];
  const SourceOffset past =
      edited - edited_begins_[count - 1] - static_cast<SourceOffset>(last.replacement.size());
  return past < 0 ? last.begin : last.end + past;
}

SqlError ExtendedSyntax::original_error(const SqlError& error, std::string_view sql) const {
  if (error.offset() == no_offset) return error;
  const SourceOffset offset = original_offset(error.offset());
  const auto edit = std::ranges::find(edits_, offset, &TextEdit::begin);
  if (edit == edits_.end()) return SqlError(error.state(), error.message()).at(offset);
  return syntax_error_near(sql.substr(offset, edit->end - offset), offset);
}

const ExtendedSyntax::MarkedJoin* ExtendedSyntax::marked_join(
    const pg_query::Node& condition) const {
  const bool is_list = condition.bool_expr().boolop() == pg_query::OR_EXPR;
  const pg_query::Node& first = is_list ? condition.bool_expr().args(0) : condition;
  if (!first.has_a_const() && !first.has_func_call()) return nullptr;
  const auto found = joins_.find(original_offset(
      first.has_a_const() ? first.a_const().location() : first.func_call().location()));
  return found == joins_.end() ? nullptr : &found->second;
}

AsofClause ExtendedSyntax::unmark(pg_query::JoinExpr& join, const MarkedJoin& marked) const {
  AsofClause clause = marked.clause;
  pg_query::Node& condition = *join.unsafe_arena_release_quals();
  const pg_query::Node* marker = &condition;
  if (condition.has_bool_expr()) {
    pg_query::BoolExpr& list = *condition.mutable_bool_expr();
    marker = &list.args(0);
    const auto is_tolerance_marker = [&](const pg_query::Node& operand) {
      return operand.has_a_const() &&
             original_offset(operand.a_const().location()) == marked.tolerance_offset;
    };
    const int end =
        static_cast<int>(std::find_if(list.args().begin(), list.args().end(), is_tolerance_marker) -
                         list.args().begin());
    if (end < list.args_size()) {
      clause.tolerance = take_disjunction(list, end + 1, list.args_size());
    }
    int keys = 0;
    if (marked.has_match_condition) {
      clause.match_condition = take_disjunction(list, 1, 2);
      keys = 2;
      if (marked.has_using) marker = &list.args(keys);
    }
    if (!marked.has_using && keys < end) {
      join.unsafe_arena_set_allocated_quals(take_disjunction(list, keys + 1, end));
    }
  }
  for (const pg_query::Node& name : marker->func_call().args()) {
    *join.add_using_clause() = name.column_ref().fields(0);
  }
  return clause;
}

AsofClauses ExtendedSyntax::restore(pg_query::ParseResult& tree) const {
  AsofClauses clauses;
  const std::function<SourceOffset(SourceOffset)> map = [&](SourceOffset location) {
    return original_offset(location);
  };
  std::map<SourceOffset, NullTreatment> unplaced = null_treatments_;
  const std::function<void(TreeNode&)> visit = [&](TreeNode& node) {
    map_location(node, map);
    if (node.GetDescriptor() == pg_query::WindowDef::descriptor()) {
      auto& window = static_cast<pg_query::WindowDef&>(node);
      if (const auto found = unplaced.extract(window.location())) {
        window.set_frame_options(window.frame_options() | found.mapped().option);
      }
    }
    if (node.GetDescriptor() != pg_query::JoinExpr::descriptor()) return;
    auto& join = static_cast<pg_query::JoinExpr&>(node);
    const MarkedJoin* marked = marked_join(join.quals());
    if (!marked) return;
    const AsofClause& clause = clauses[&join] = unmark(join, *marked);
    for (const pg_query::Node* part : {clause.match_condition, clause.tolerance}) {
      if (part) visit_tree(const_cast<pg_query::Node&>(*part), visit);
    }
  };
  visit_tree(tree, visit);
  // An ASOF that the grammar took for something else must not be dropped in silence.
  if (clauses.size() != keyword_count_) throw syntax_error_near("ASOF", edits_.front().begin);
  if (!unplaced.empty()) throw syntax_error_near("NULLS", unplaced.begin()->second.offset);
  for (pg_query::RawStmt& statement : *tree.mutable_stmts()) {
    const SourceOffset begin = original_offset(statement.stmt_location());
    if (statement.stmt_len() != 0) {
      statement.set_stmt_len(original_offset(statement.stmt_location() + statement.stmt_len()) -
                             begin);
    }
    statement.set_stmt_location(begin);
  }
  return clauses;
}

}  // namespace asofdb
