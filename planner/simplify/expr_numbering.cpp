#include "planner/simplify/expr_numbering.h"

#include <algorithm>

#include "functions/expr/expr_analysis.h"

namespace asofdb {

size_t ExprNumbering::number_of(const ExprPtr& expr) {
  const uint64_t hash = hash_expr(*expr);
  if (const auto known = find(*expr, hash)) return *known;
  by_hash_.emplace(hash, exprs_.size());
  exprs_.push_back(expr);
  return exprs_.size() - 1;
}

bool ExprNumbering::add(const ExprPtr& expr) {
  const size_t before = size();
  return number_of(expr) == before;
}

std::optional<size_t> ExprNumbering::find(const Expr& expr) const {
  return find(expr, hash_expr(expr));
}

std::optional<size_t> ExprNumbering::find(const Expr& expr, uint64_t hash) const {
  for (auto [entry, end] = by_hash_.equal_range(hash); entry != end; ++entry) {
    if (same_expr(*exprs_[entry->second], expr)) return entry->second;
  }
  return std::nullopt;
}

bool EqualityClasses::equate(const ExprPtr& a, const ExprPtr& b) {
  const size_t first = members_.number_of(a);
  const size_t second = members_.number_of(b);
  while (parents_.size() < members_.size()) parents_.push_back(parents_.size());
  const auto [low, high] = std::minmax({root_of(first), root_of(second)});
  parents_[high] = low;
  return low != high;
}

std::vector<ExprList> EqualityClasses::classes() const {
  std::vector<ExprList> by_root(parents_.size());
  for (size_t i = 0; i < parents_.size(); ++i) by_root[root_of(i)].push_back(members_[i]);
  std::erase_if(by_root, [](const ExprList& members) { return members.empty(); });
  return by_root;
}

size_t EqualityClasses::root_of(size_t member) const {
  while (parents_[member] != member) member = parents_[member];
  return member;
}

}  // namespace asofdb
