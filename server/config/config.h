#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace asofdb {

// How the operator set the server up. docs/operations.md describes each key.
struct Config {
  std::string data_dir;
  std::string listen = "127.0.0.1";
  int64_t port = 5433;
  int64_t threads = 0;       // zero for one for each core
  int64_t memory_limit = 0;  // zero for a share of the machine's
  std::string spill_dir;
  int64_t spill_limit = int64_t{100} << 30;
  std::string file_dir;
  int64_t max_connections = 2000;
  int64_t superuser_reserved_connections = 3;
  int64_t login_timeout = 60'000;
  std::string tls_certificate;
  std::string tls_key;
  bool require_tls = false;
  std::string log_level = "info";
  std::string log_format = "text";
  int64_t slow_query_time = 0;
  int64_t metrics_port = -1;
  int64_t debug_block_rows = 0;
  // The defaults of session settings.
  std::map<std::string, std::string> settings;
};

struct ConfigOption {
  enum class Kind : uint8_t { Text, Path, Switch, Count, Bytes, Duration };

  std::string_view name;
  Kind kind;
  std::variant<std::string Config::*, int64_t Config::*, bool Config::*> field;
  std::string_view help;  // empty for a key that is only for tests
  int64_t min = 0;
  int64_t max = INT64_MAX;
  std::string_view choices;  // separated by '|'

  std::string flag() const;      // --data-dir
  std::string variable() const;  // ASOFDB_DATA_DIR
};

std::span<const ConfigOption> config_keys();

// Where a configuration comes from, apart from the environment.
struct ConfigSources {
  std::string file;
  std::map<std::string, std::string> flags;  // by key
};

// Reads the file, then ASOFDB_* variables, then the flags; later ones win. Fills in the defaults
// that depend on the machine. Throws F0000, naming an unknown key or a bad value and its source.
Config load_config(const ConfigSources& sources);

// The names of the keys, and of the session settings, whose values differ.
std::vector<std::string> changed_keys(const Config& before, const Config& after);

}  // namespace asofdb
