#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/error.h"
#include "common/types/nested/json_path.h"
#include "common/types/nested/jsonb.h"
#include "functions/function_context.h"

namespace asofdb {

// An error that a predicate turns into unknown, and that `silent` suppresses.
struct PathFailure : SqlError {
  explicit PathFailure(SqlError error) : SqlError(std::move(error)) {}
};

// Evaluates one path on one document. Items are views of the document, the path, the variables or
// the walker, all of which must outlive them.
class PathWalker {
 public:
  // Takes each item in turn, and returns whether it wants more.
  using Sink = std::function<bool(Jsonb)>;

  // Without `variables`, each is null.
  PathWalker(const JsonPath& path, Jsonb document, std::optional<Jsonb> variables,
             const FunctionContext& context);

  void run(const Sink& sink) { evaluate(path_.root, sink); }
  bool finds_any() { return yields_any(path_.root); }

 private:
  using Steps = std::span<const PathNode>;
  using Truth = std::optional<bool>;  // absent for unknown
  using Items = std::vector<Jsonb>;

  // These return false once the sink has had enough.
  bool evaluate(const PathNode& node, const Sink& sink);
  // In lax mode, most steps apply to the elements of an array, unless it was such an element.
  bool follow(Steps steps, Jsonb item, const Sink& sink, bool may_unwrap = true);
  bool follow_children(Steps steps, Jsonb container, const Sink& sink, bool may_unwrap = true);
  bool follow_subscripts(Steps steps, Jsonb item, const Sink& sink);
  bool follow_descendants(Steps steps, Jsonb item, uint32_t level, const Sink& sink);
  bool follow_method(Steps steps, Jsonb item, const Sink& sink);
  // Where the document lacks the shape that a step expects. Only strict mode fails.
  bool mismatch(const char* state, std::string message) const;

  bool yields_any(const PathNode& node);
  // With arrays unwrapped in lax mode.
  Items operand_items(const PathNode& node);
  Jsonb variable(const std::string& name) const;
  Jsonb compute(const PathNode& arithmetic);
  int64_t subscript(const PathNode& node);

  Truth test(const PathNode& predicate);
  Truth test_items(const PathNode& predicate);
  Truth test_pair(const PathNode& predicate, Jsonb left, Jsonb right) const;
  bool passes(const PathNode& filter, Jsonb item);

  Jsonb keep(std::string bytes) { return Jsonb(made_.emplace_back(std::move(bytes))); }

  const JsonPath& path_;
  const Jsonb document_;
  const std::optional<Jsonb> variables_;
  const FunctionContext& context_;
  Jsonb current_;
  int64_t last_subscript_ = 0;
  bool forgives_shape_;
  std::deque<std::string> made_;
};

}  // namespace asofdb
