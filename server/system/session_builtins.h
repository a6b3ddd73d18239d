#pragma once

#include "server/engine/engine.h"
#include "server/system/hypertables.h"
#include "server/system/incremental_views.h"
#include "server/system/lock_functions.h"
#include "server/system/lock_views.h"
#include "server/system/session_functions.h"
#include "server/system/statistics_views.h"
#include "server/system/system_views.h"

namespace asofdb {

inline constexpr SessionBuiltins session_builtins{[](FunctionRegistry& registry) {
                                                    add_session_functions(registry);
                                                    add_lock_functions(registry);
                                                    add_log_position_functions(registry);
                                                    add_hypertable_functions(registry);
                                                  },
                                                  [](VirtualTableRegistry& registry) {
                                                    add_system_views(registry);
                                                    add_lock_views(registry);
                                                    add_statistics_views(registry);
                                                    add_hypertable_views(registry);
                                                    add_incremental_view_lists(registry);
                                                  }};

}  // namespace asofdb
