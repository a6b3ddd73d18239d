#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "common/memory/memory_pool.h"
#include "planner/plan/plan_node.h"

// What a session's statements take. The parser and the planner cannot be charged as they go, so
// these are estimates, fitted to long lists, which take the most for their length.
namespace asofdb {

// Shorter texts are not charged for, so that they run however full memory is.
constexpr size_t long_sql_bytes = 4096;

struct SqlMemory {
  explicit SqlMemory(std::string_view sql);

  size_t peak_bytes;  // while it is parsed and planned
  size_t kept_bytes;  // the text and its tree
};

// A copy of a long text, with a charge to `pool` that lasts as long as it does. Whatever keeps the
// tree keeps the text too.
std::shared_ptr<const std::string> charged_text(std::string_view sql, MemoryPool& pool);
// These do nothing to any other text, and throw 53200.
void resize_text_charge(const std::shared_ptr<const std::string>& text, size_t bytes);
void move_text_charge(const std::shared_ptr<const std::string>& text, MemoryPool& pool);

size_t expr_bytes(const Expr& expr);
size_t plan_bytes(const Plan& plan);

// The same object, with a charge that lasts as long as any copy of the result.
template <typename T>
std::shared_ptr<T> with_charge(std::shared_ptr<T> object, std::shared_ptr<MemoryCharge> charge) {
  T* address = object.get();
  return {std::make_shared<std::pair<std::shared_ptr<MemoryCharge>, std::shared_ptr<T>>>(
              std::move(charge), std::move(object)),
          address};
}

}  // namespace asofdb
