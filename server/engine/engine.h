#pragma once

#include <atomic>
#include <memory>

#include "common/async/memory_queue.h"
#include "common/async/thread_pool.h"
#include "common/memory/memory_budget.h"
#include "executor/formats/file_access.h"
#include "executor/spill/spill_space.h"
#include "server/config/config.h"
#include "server/engine/activity_registry.h"
#include "server/engine/database_counters.h"
#include "server/engine/view_jobs.h"
#include "server/settings/session_values.h"
#include "transaction/instance.h"

namespace asofdb {

class FunctionRegistry;

// Since the start.
struct EngineCounters {
  std::atomic<uint64_t> logins = 0;
  std::atomic<uint64_t> refused_logins = 0;
  std::atomic<uint64_t> statements = 0;
  std::atomic<uint64_t> statement_micros = 0;
  std::atomic<uint64_t> errors = 0;
  std::atomic<uint64_t> reused_plans = 0;
};

// The functions and views that read sessions, which lie above the engine.
struct SessionBuiltins {
  void (*add_functions)(FunctionRegistry& registry);
  void (*add_views)(VirtualTableRegistry& registry);
};

// What all sessions of the process share. Thread-safe. It must outlive them, and is made and
// destroyed on a thread that may block.
class Engine {
 public:
  // Opens the data directory, or works in memory if there is none. `files` is what superusers' SQL
  // may name. Throws SqlError if the directory cannot be used or a default setting is not valid.
  Engine(Config config, FileAccess files, SessionBuiltins builtins, Clock& clock = system_clock());
  ~Engine();

  const Config& config() const { return config_; }
  const FileAccess& files() const { return files_; }
  const SessionValues& default_settings() const { return default_settings_; }
  const FunctionRegistry& functions() const { return *functions_; }
  int64_t start_time() const { return start_time_; }

  MemoryPool& memory() { return memory_; }
  // For all sessions' named statements and portals, which may not crowd out queries.
  MemoryPool& named_object_memory() { return named_object_memory_; }
  MemoryQueue& memory_queue() { return memory_queue_; }
  ThreadPool& scheduler() { return workers_; }
  Clock& clock() const { return workers_.clock(); }
  Instance& instance() { return instance_; }
  ViewJobs& views() { return views_; }
  SpillSpace& spill_space() { return spill_space_; }
  ActivityRegistry& activities() { return activities_; }
  EngineCounters& counters() { return counters_; }
  CountersByDatabase& database_counters() { return database_counters_; }

 private:
  const Config config_;
  const FileAccess files_;
  const SessionValues default_settings_;
  const std::unique_ptr<const FunctionRegistry> functions_;
  const int64_t start_time_;
  EngineCounters counters_;
  CountersByDatabase database_counters_;
  MemoryPool memory_;
  MemoryPool named_object_memory_{memory_, budget::named_objects.of(memory_.limit())};
  MemoryQueue memory_queue_;
  SpillSpace spill_space_;
  ThreadPool workers_;
  Instance instance_;
  ActivityRegistry activities_;
  ViewJobs views_{*this};
};

}  // namespace asofdb
