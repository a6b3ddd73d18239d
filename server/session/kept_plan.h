#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "common/memory/memory_pool.h"
#include "planner/binder/binder.h"
#include "server/settings/session_settings.h"

namespace asofdb {

class Catalog;

// Saves binding a prepared INSERT at each execution, if its rows are a plain list. No value can
// make such a plan better, and it is not optimized, since that would fix the value of now().
class KeptPlan {
 public:
  // All that binding depends on. The settings include the role and the search path.
  struct Circumstances {
    const std::shared_ptr<const Catalog>& catalog;
    const SessionValuesPtr& settings;
  };

  // `memory` is charged for the plan.
  explicit KeptPlan(MemoryPool& memory) : memory_(memory) {}

  // The statement as `bind` makes it, with parameters. That is called only if the circumstances
  // have changed. Null for a statement that must be planned with its values.
  std::shared_ptr<const BoundStatement> get(Circumstances now,
                                            const std::function<BoundStatement()>& bind);

 private:
  void keep(std::shared_ptr<const BoundStatement> bound, Circumstances now);

  MemoryPool& memory_;
  bool is_unsuitable_ = false;
  std::shared_ptr<const BoundStatement> bound_;
  std::weak_ptr<const Catalog> catalog_;
  std::weak_ptr<const SessionValues> settings_;
};

// The statement's plan, with a constant for each parameter.
std::shared_ptr<const Plan> plan_with_values(const std::shared_ptr<const BoundStatement>& bound,
                                             std::span<const Value> values);

}  // namespace asofdb
