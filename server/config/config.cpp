#include "server/config/config.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "common/error.h"
#include "common/memory/memory_budget.h"
#include "common/types/ascii.h"
#include "server/config/config_file.h"
#include "server/config/machine.h"
#include "server/settings/setting_text.h"

namespace asofdb {

namespace {

using Kind = ConfigOption::Kind;

constexpr ConfigOption keys[] = {
    {"data_dir", Kind::Path, &Config::data_dir, "The data directory, created if needed"},
    {"listen", Kind::Text, &Config::listen, "The address to listen on (127.0.0.1)"},
    {"port", Kind::Count, &Config::port, "The port (5433); 0 picks a free one", 0, 65535},
    {"threads", Kind::Count, &Config::threads, "Threads that run queries (one per core)", 1, 1024},
    {"memory_limit", Kind::Bytes, &Config::memory_limit,
     "Memory for queries and cache, such as 2GB (80% of the machine's)", 16 << 20},
    {"spill_dir", Kind::Path, &Config::spill_dir, "Where queries spill (the data directory)"},
    {"spill_limit", Kind::Bytes, &Config::spill_limit, "Disk space for spill files (100GB)"},
    {"file_dir", Kind::Path, &Config::file_dir, "The one directory whose files SQL may name"},
    {"max_connections", Kind::Count, &Config::max_connections, "The most sessions at once (2000)",
     1, 100'000},
    {"superuser_reserved_connections", Kind::Count, &Config::superuser_reserved_connections,
     "How many of those only superusers get (3)", 0, 100'000},
    {"login_timeout", Kind::Duration, &Config::login_timeout, "Time allowed to log in (60s)", 1,
     INT32_MAX},
    {"tls_certificate", Kind::Path, &Config::tls_certificate, "A PEM certificate chain"},
    {"tls_key", Kind::Path, &Config::tls_key, "Its PEM private key"},
    {"require_tls", Kind::Switch, &Config::require_tls, "Refuse logins without TLS"},
    {"log_level", Kind::Text, &Config::log_level, "The least severe message logged (info)", 0, 0,
     "debug|info|warning|error"},
    {"log_format", Kind::Text, &Config::log_format, "How the log is written (text)", 0, 0,
     "text|json"},
    {"slow_query_time", Kind::Duration, &Config::slow_query_time,
     "Log statements that take this long, such as 500ms", 0, INT32_MAX},
    {"metrics_port", Kind::Count, &Config::metrics_port,
     "Serve /metrics and /healthz on this port; 0 picks a free one", 0, 65535},
    {"debug_block_rows", Kind::Count, &Config::debug_block_rows, "", 1, 65536},
};

SqlError bad_config_value(const ConfigOption& key, std::string_view text, std::string_view source,
                          std::string_view expected) {
  return {SqlState::ConfigFileError,
          "invalid value \"{}\" for {} in {}: expected {}",
          text,
          key.name,
          source,
          expected};
}

int64_t config_number(const ConfigOption& key, std::string_view text, std::string_view source) {
  const SettingUnit unit = key.kind == Kind::Bytes      ? SettingUnit::Bytes
                           : key.kind == Kind::Duration ? SettingUnit::Milliseconds
                                                        : SettingUnit::None;
  const std::optional<int64_t> number = parse_quantity(text, unit);
  const bool has_fraction = key.kind == Kind::Count && text.find('.') != std::string_view::npos;
  if (number && *number >= key.min && *number <= key.max && !has_fraction) return *number;
  const std::string min = print_quantity(key.min, unit);
  throw bad_config_value(
      key, text, source,
      key.kind == Kind::Bytes      ? fmt::format("a size of at least {}, in kB, MB, GB or TB", min)
      : key.kind == Kind::Duration ? fmt::format("a time of at least {}, in ms, s, min or h", min)
                                   : fmt::format("an integer from {} to {}", min, key.max));
}

std::string config_choice(const ConfigOption& key, std::string_view text, std::string_view source) {
  std::string choice = ascii::lowered(text);
  if (choice.find('|') != std::string::npos ||
      fmt::format("|{}|", key.choices).find("|" + choice + "|") == std::string::npos) {
    throw bad_config_value(key, text, source, key.choices);
  }
  return choice;
}

// Taken literally, either mistake would put the data where nobody looks for it.
void check_path(const ConfigOption& key, std::string_view text, std::string_view source) {
  if (text.starts_with('~')) {
    throw bad_config_value(key, text, source, "a path that does not start with ~")
        .with_hint(
            "Only a shell expands ~. Write the full path, or ./~ for a folder of that name.");
  }
  if (key.name == "data_dir" && text.find_first_not_of(" \t\r\n") == std::string_view::npos) {
    throw bad_config_value(key, text, source, "the path of a directory")
        .with_hint("For asofdb query to work in memory, leave it unset.");
  }
}

void assign_key(Config& config, const ConfigOption& key, const std::string& text,
                std::string_view source) {
  if (key.kind == Kind::Path) check_path(key, text, source);
  if (key.kind == Kind::Text || key.kind == Kind::Path) {
    config.*std::get<std::string Config::*>(key.field) =
        key.choices.empty() ? text : config_choice(key, text, source);
  } else if (key.kind == Kind::Switch) {
    const std::optional<bool> truth = parse_setting_bool(text);
    if (!truth) throw bad_config_value(key, text, source, "true or false");
    config.*std::get<bool Config::*>(key.field) = *truth;
  } else {
    config.*std::get<int64_t Config::*>(key.field) = config_number(key, text, source);
  }
}

void assign_keys(Config& config, const std::map<std::string, std::string>& values,
                 std::string_view source) {
  for (const auto& [name, text] : values) {
    const auto* key = std::find_if(std::begin(keys), std::end(keys),
                                   [&](const ConfigOption& known) { return known.name == name; });
    if (key == std::end(keys)) {
      throw SqlError(SqlState::ConfigFileError, "unknown key \"{}\" in {}", name, source);
    }
    assign_key(config, *key, text, source);
  }
}

void check_tls_keys(const Config& config) {
  if (config.tls_certificate.empty() != config.tls_key.empty()) {
    throw SqlError(SqlState::ConfigFileError, "tls_certificate and tls_key must be set together");
  }
  if (config.require_tls && config.tls_key.empty()) {
    throw SqlError(SqlState::ConfigFileError, "require_tls needs tls_certificate and tls_key");
  }
}

}  // namespace

std::string ConfigOption::flag() const {
  std::string spelled(name);
  std::replace(spelled.begin(), spelled.end(), '_', '-');
  return "--" + spelled;
}

std::string ConfigOption::variable() const {
  std::string spelled = "ASOFDB_";
  for (const char c : name) spelled += static_cast<char>(std::toupper(c));
  return spelled;
}

std::span<const ConfigOption> config_keys() {
  return keys;
}

Config load_config(const ConfigSources& sources) {
  Config config;
  if (!sources.file.empty()) {
    ConfigFile file = read_config_file(sources.file);
    assign_keys(config, file.keys, sources.file);
    config.settings = std::move(file.settings);
  }
  for (const ConfigOption& key : keys) {
    const std::string variable = key.variable();
    if (const char* text = std::getenv(variable.c_str())) assign_key(config, key, text, variable);
  }
  assign_keys(config, sources.flags, "the command line");
  check_tls_keys(config);
  if (config.threads == 0) config.threads = usable_cores();
  if (config.memory_limit == 0) {
    config.memory_limit =
        static_cast<int64_t>(budget::default_limit.of(usable_memory()) >> 20 << 20);
  }
  return config;
}

std::vector<std::string> changed_keys(const Config& before, const Config& after) {
  std::vector<std::string> names;
  for (const ConfigOption& key : keys) {
    const auto differs = [&](auto field) { return before.*field != after.*field; };
    if (std::visit(differs, key.field)) names.emplace_back(key.name);
  }
  for (const auto& [name, text] : after.settings) {
    const auto found = before.settings.find(name);
    if (found == before.settings.end() || found->second != text) names.push_back(name);
  }
  for (const auto& [name, text] : before.settings) {
    if (!after.settings.contains(name)) names.push_back(name);
  }
  return names;
}

}  // namespace asofdb
