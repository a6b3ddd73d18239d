#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "planner/binder/binder.h"
#include "server/session/cursor.h"

namespace asofdb {

class PlanCache;

// A statement to describe or run. What it refers to outlasts that.
struct Invocation {
  SessionContext& session;
  const Statement& statement;
  const BindParameters& parameters;
  PlanCache* plan_cache = nullptr;  // of a prepared statement
};

struct Description {
  std::optional<std::vector<Field>> fields;  // nothing if the statement gives no rows
  std::vector<Type> parameter_types;
};

// What is left to do once a statement has started: to read its rows, if any, and report its tag.
struct Outcome {
  std::string tag;
  std::shared_ptr<Cursor> rows;
  // Whether the number of rows read is appended to the tag.
  bool counts_rows = false;
  // The rows are those of a write, which is done in full however few are read.
  bool writes = false;

  // For FETCH, which reads part of another portal's rows.
  bool borrows_rows = false;
  uint64_t row_limit = all_rows;
  bool prefers_binary = false;

  std::string tag_for(uint64_t count) const {
    return counts_rows ? fmt::format("{} {}", tag, count) : tag;
  }
};

// How one kind of statement is carried out.
struct Command {
  Task<Outcome> (*run)(Invocation call) = nullptr;
  // Resolves names and infers parameters, but changes nothing. Null if there is neither a result
  // nor anything to infer.
  Description (*describe)(Invocation call) = nullptr;

  // Changes nothing, and takes its snapshot at Bind.
  bool is_query = false;
  // Its result is that of the cursor or prepared statement that it names at the time.
  bool has_borrowed_result = false;
  bool ends_failed_transaction = false;
};

// Throws 0A000 for a kind that is not supported.
Command command_for(const Statement& statement);

}  // namespace asofdb
