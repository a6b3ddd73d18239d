#pragma once

#include "server/engine/engine.h"
#include "server/system/session_functions.h"
#include "server/system/system_views.h"

namespace asofdb {

inline constexpr SessionBuiltins session_builtins{add_session_functions, add_system_views};

}  // namespace asofdb
