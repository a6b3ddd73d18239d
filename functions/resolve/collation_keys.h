#pragma once

#include "functions/locale/collator.h"
#include "functions/resolve.h"

// Below the binder, all text is ordered by its bytes. Where a query orders it by a locale, the
// binder orders the text's collation key instead. That is an expression like any other, so no
// bound of a block, index or known order of rows is ever taken for the locale's.
namespace asofdb {

// Whether a collation may bear on the order of the type's values.
constexpr bool holds_text(Type type) {
  return is_collatable(type) || type.id == TypeId::Record;
}

// Null where the order is that of the bytes. Throws 42P22 for a conflict.
const Collator* collator_for(DerivedCollation collation, const ResolveContext& context);

// Text gives bytea, arrays of it bytea[], and a record one whose fields are such keys.
Vector collation_keys(const Vector& values, const Collator& collator);

// Expressions that order among each other as the operands do under `collation`: their keys, or the
// operands themselves where those will do. Throws 42P22 for a conflict.
ExprList as_collated(ExprList operands, DerivedCollation collation, const ResolveContext& context);
// For one operand, under its own collation.
ExprPtr as_collated(const ExprPtr& operand, const ResolveContext& context);

// The operand of `expr` if that is its key under this collator, and otherwise null.
const Expr* keyed_operand(const Expr& expr, const Collator& collator);

// The text, or the array of texts, whose key `keys` is. A char(n) has lost its trailing blanks.
ExprPtr text_of_collation_keys(ExprPtr keys);

}  // namespace asofdb
