#include "common/async/cancellation.h"

namespace asofdb {

Cancellation::Listener::Listener(Cancellation& cancellation, std::function<void()> wake)
    : cancellation_(cancellation) {
  const std::lock_guard lock(cancellation_.mutex_);
  position_ = cancellation_.listeners_.insert(cancellation_.listeners_.end(), std::move(wake));
  if (cancellation_.is_cancelled()) (*position_)();
}

Cancellation::Listener::~Listener() {
  const std::lock_guard lock(cancellation_.mutex_);
  cancellation_.listeners_.erase(position_);
}

void Cancellation::cancel(SqlError reason) {
  const std::lock_guard lock(mutex_);
  if (is_cancelled()) return;
  reason_ = std::move(reason);
  cancelled_.store(true, std::memory_order_release);
  for (const auto& wake : listeners_) wake();
}

}  // namespace asofdb
