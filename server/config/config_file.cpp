#include "server/config/config_file.h"

#include <toml++/toml.h>

#include "common/error.h"

namespace asofdb {

namespace {

std::string scalar_text(const toml::node& node, std::string_view key, std::string_view path) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* number = node.as_integer()) return std::to_string(number->get());
  if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
  throw SqlError(SqlState::ConfigFileError,
                 "\"{}\" in {} must be a string, an integer or a boolean", key, path);
}

toml::table parse_toml(const std::string& path) {
  try {
    return toml::parse_file(path);
  } catch (const toml::parse_error& error) {
    const auto line = error.source().begin.line;
    throw SqlError(SqlState::ConfigFileError, "could not read {}{}: {}", path,
                   line == 0 ? "" : fmt::format(", line {}", line), error.description());
  }
}

}  // namespace

ConfigFile read_config_file(const std::string& path) {
  ConfigFile file;
  for (const auto& [key, node] : parse_toml(path)) {
    if (key.str() != "settings" || !node.is_table()) {
      file.keys.emplace(key.str(), scalar_text(node, key.str(), path));
      continue;
    }
    for (const auto& [name, value] : *node.as_table()) {
      file.settings.emplace(name.str(), scalar_text(value, name.str(), path));
    }
  }
  return file;
}

}  // namespace asofdb
