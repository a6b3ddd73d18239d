#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "catalog/schema/virtual_table.h"

// Who holds and awaits which locks, in terms of process ids.
namespace asofdb {

class Engine;

// pg_locks.
void add_lock_views(VirtualTableRegistry& registry);

// For each session that waits for a lock, the kind of that lock, as pg_locks names it.
std::map<int32_t, std::string_view> awaited_lock_types(Engine& engine);
// The sessions that this one is waiting for.
std::vector<int32_t> blocking_processes(Engine& engine, int32_t process_id);

}  // namespace asofdb
