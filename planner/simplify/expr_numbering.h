#pragma once

#include <optional>
#include <unordered_map>

#include "functions/expr/expr.h"

namespace asofdb {

// Numbers expressions from zero, giving structurally equal ones the same number.
class ExprNumbering {
 public:
  size_t number_of(const ExprPtr& expr);
  // False if it already has a number.
  bool add(const ExprPtr& expr);
  std::optional<size_t> find(const Expr& expr) const;

  size_t size() const { return exprs_.size(); }
  const ExprPtr& operator[](size_t number) const { return exprs_[number]; }

 private:
  std::optional<size_t> find(const Expr& expr, uint64_t hash) const;

  ExprList exprs_;
  std::unordered_multimap<uint64_t, size_t> by_hash_;
};

// Which expressions are known to equal which, directly or through others.
class EqualityClasses {
 public:
  // False if that was known.
  bool equate(const ExprPtr& a, const ExprPtr& b);
  // In the order in which their members were first seen.
  std::vector<ExprList> classes() const;

 private:
  size_t root_of(size_t member) const;

  ExprNumbering members_;
  std::vector<size_t> parents_;
};

}  // namespace asofdb
