#include "server/engine/engine.h"

#include <unistd.h>

#include <cstdlib>

#include "catalog/information_schema/information_schema.h"
#include "catalog/relation_functions/relation_functions.h"
#include "catalog/system/system_catalogs.h"
#include "catalog/system_functions/system_functions.h"
#include "common/memory/heap.h"
#include "functions/registry/function_registry.h"
#include "functions/resolve.h"
#include "server/engine/index_binder.h"
#include "server/settings/setting_definition.h"

namespace asofdb {

namespace {

SessionValues configured_settings(const Config& config) {
  SessionValues values;
  assign_setting(values, "listen_addresses", config.listen);
  assign_setting(values, "port", std::to_string(config.port));
  assign_setting(values, "threads", std::to_string(config.threads));
  assign_setting(values, "max_connections", std::to_string(config.max_connections));
  assign_setting(values, "superuser_reserved_connections",
                 std::to_string(config.superuser_reserved_connections));
  assign_setting(values, "ssl", config.tls_key.empty() ? "off" : "on");
  assign_setting(values, "memory_limit", std::to_string(config.memory_limit));
  assign_setting(values, "spill_limit", std::to_string(config.spill_limit));
  for (const auto& [name, text] : config.settings) assign_default_setting(values, name, text);
  return values;
}

std::string spill_directory(const Config& config) {
  if (!config.spill_dir.empty()) {
    if (access(config.spill_dir.c_str(), W_OK | X_OK) == 0) return config.spill_dir;
    throw SqlError(SqlState::ConfigFileError, "spill_dir \"{}\" is not a writable directory",
                   config.spill_dir);
  }
  if (!config.data_dir.empty()) return config.data_dir;
  const char* temporary = std::getenv("TMPDIR");
  return temporary != nullptr ? temporary : "/tmp";
}

StoreOptions store_options(const Config& config) {
  return {.directory = config.data_dir,
          .debug_block_rows = static_cast<uint32_t>(config.debug_block_rows)};
}

std::unique_ptr<const FunctionRegistry> all_functions(SessionBuiltins builtins) {
  auto functions = std::make_unique<FunctionRegistry>(builtin_functions());
  builtins.add_functions(*functions);
  add_relation_functions(*functions);
  add_system_functions(*functions);
  return functions;
}

VirtualTableRegistry all_virtual_tables(const FunctionRegistry& functions,
                                        SessionBuiltins builtins) {
  VirtualTableRegistry tables;
  add_system_catalogs(tables, functions);
  builtins.add_views(tables);
  add_information_schema(tables);
  return tables;
}

}  // namespace

Engine::Engine(Config config, FileAccess files, SessionBuiltins builtins, Clock& clock)
    : config_(std::move(config)),
      files_(std::move(files)),
      default_settings_(configured_settings(config_)),
      functions_(all_functions(builtins)),
      start_time_(clock.time_of_day()),
      memory_(config_.memory_limit),
      memory_queue_(
          memory_, config_.threads, [this] { return instance_.metrics().cached_bytes; }, clock),
      spill_space_(spill_directory(config_), config_.spill_limit),
      workers_(config_.threads, clock),
      instance_(store_options(config_), workers_, memory_,
                all_virtual_tables(*functions_, builtins), make_index_binder(*functions_)),
      activities_(clock) {
  set_process_pool(&memory_);
  instance_.start_view_upkeep(views_);
}

Engine::~Engine() {
  instance_.stop_jobs();
  set_process_pool(nullptr);
}

}  // namespace asofdb
