#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/vector/vector.h"
#include "functions/domain_use.h"
#include "functions/locale/collation.h"
#include "functions/scalar_function.h"

namespace asofdb {

struct NamedType {
  std::string name;
  Type type;
  Collation collation = Collation::Default;
  DomainUse domain;
};

// The rows of one call of a set-returning function.
class SetCursor {
 public:
  virtual ~SetCursor() = default;
  // At most `max_rows` more rows; an empty batch at the end.
  virtual Batch next(uint32_t max_rows) = 0;
};

// A set-returning function such as generate_series or unnest, resolved for its argument types.
struct SetFunction {
  std::string name;
  std::vector<NamedType> columns;
  Volatility volatility = Volatility::Immutable;
  // Thread-safe. Calls the function on one row of `args`, any of which may be NULL. The cursor
  // keeps what it needs of them, and may refer to the context.
  std::function<std::unique_ptr<SetCursor>(std::span<const Vector> args, uint32_t row,
                                           const FunctionContext&)>
      open;
  // Rows for each call, given the arguments that are constants (the others are null pointers).
  std::function<double(std::span<const Value* const> args)> estimate_rows;
};

using SetFunctionPtr = std::shared_ptr<const SetFunction>;

}  // namespace asofdb
