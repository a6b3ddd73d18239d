#pragma once

namespace asofdb {

class FunctionRegistry;

// Advisory locks, pg_blocking_pids, notifications and pg_export_snapshot.
void add_lock_functions(FunctionRegistry& registry);

}  // namespace asofdb
