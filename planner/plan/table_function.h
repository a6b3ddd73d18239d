#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "functions/expr/expr.h"
#include "functions/set_function.h"

namespace asofdb {

class Source;
struct QueryContext;
struct FunctionScan;

// Rows that come from outside storage: a file, a client's COPY data or a virtual table. The
// planner needs only their shape; the executor defines what opening them gives.
class TableFunction {
 public:
  virtual ~TableFunction() = default;

  virtual const std::vector<NamedType>& columns() const = 0;
  virtual double estimated_rows() const = 0;
  // A source of the scan's columns, in the scan's order. `hints` are conjuncts over those columns
  // that the caller applies anyway, which the source may use to skip rows.
  virtual std::shared_ptr<Source> open(const FunctionScan& scan, const ExprList& hints,
                                       QueryContext& query) const = 0;
};

struct TableFunctionArgument {
  std::string name;  // empty for a positional one
  Value value;
};

// Returns null if `name` is no table function. May read a file to learn its columns.
using TableFunctionBinder = std::function<std::shared_ptr<const TableFunction>(
    std::string_view name, std::span<const TableFunctionArgument> args)>;

}  // namespace asofdb
