#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "functions/registry/signature.h"
#include "functions/set_function.h"
#include "server/ddl/chunks.h"

// TimescaleDB's functions for setting a table up. They wait for locks and change the catalog, which
// no function can do on a query's workers, so the session calls them before the query starts.
namespace asofdb {

struct HypertableFunction;

class HypertableCall {
 public:
  HypertableCall(const HypertableFunction& function, std::vector<Value> values)
      : function_(function), values_(std::move(values)) {}

  const HypertableFunction& function() const { return function_; }
  // NULL if it was left out, or the function has no such parameter.
  Value operator[](std::string_view parameter) const;
  // Throws 22004 for NULL.
  Value required(std::string_view parameter) const;

 private:
  const HypertableFunction& function_;
  std::vector<Value> values_;
};

using HypertableRows = std::vector<std::vector<Value>>;

struct HypertableFunction {
  std::string_view name;
  // Those of one name differ in their number of parameters.
  Signature signature;
  std::vector<NamedType> columns;
  Task<HypertableRows> (*run)(Ddl& ddl, const HypertableCall& call);
};

std::span<const HypertableFunction> hypertable_functions();

// The table of a call of show_chunks, which the role may read.
TablePtr table_to_show(const CatalogContext& names, const HypertableCall& call);
// Those of the partitions that end by the call's `older_than` and start from its `newer_than` on.
std::vector<TimeBounds> chunks_chosen_by(const HypertableCall& call,
                                         std::vector<TimeBounds> partitions,
                                         const TableDefinition& table,
                                         const FunctionRegistry& functions,
                                         const FunctionContext& context);

}  // namespace asofdb
