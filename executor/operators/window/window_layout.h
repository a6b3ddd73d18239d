#pragma once

#include <optional>
#include <vector>

#include "executor/operators/window/placed_window_call.h"

namespace asofdb {

// A Window node, in positions of the stored rows.
struct WindowLayout {
  std::vector<Type> types;
  Positions partition_keys;
  std::optional<Positions> peer_keys;  // if any call needs peer groups
  std::vector<PlacedWindowCall> calls;
  // The result is these, and then the calls.
  Positions output;
};

}  // namespace asofdb
