#pragma once

#include <optional>

#include "common/async/cancellation.h"

namespace asofdb {

// While it lives, cancelling `outer`, which may be null, cancels `inner`.
class CancelRelay {
 public:
  CancelRelay(Cancellation* outer, Cancellation& inner) {
    if (outer == nullptr) return;
    listener_.emplace(*outer, [outer, &inner] {
      try {
        outer->check();
      } catch (const SqlError& reason) {
        inner.cancel(reason);
      }
    });
  }

 private:
  std::optional<Cancellation::Listener> listener_;
};

}  // namespace asofdb
