#include "server/config/config_file.h"

#include <toml++/toml.h>

#include <filesystem>

#include "common/error.h"

namespace asofdb {

namespace {

std::string scalar_text(const toml::node& node, std::string_view key, std::string_view path) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* number = node.as_integer()) return std::to_string(number->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
  if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
  throw SqlError(SqlState::ConfigFileError, "\"{}\" in {} must be a string, a number or a boolean",
                 key, path);
}

// To TOML, `app.tenant = 1` is a table `app`. This gives it its dotted name back.
void add_values(const toml::node& node, const std::string& key, std::string_view path,
                std::map<std::string, std::string>& values) {
  const toml::table* table = node.as_table();
  if (table == nullptr) {
    values.emplace(key, scalar_text(node, key, path));
    return;
  }
  for (const auto& [name, value] : *table) {
    add_values(value, fmt::format("{}.{}", key, name.str()), path, values);
  }
}

toml::table parse_toml(const std::string& path) {
  // The library would read it as an empty file. Docker makes one in place of a missing mount.
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    throw SqlError(SqlState::ConfigFileError, "could not read {}: it is a directory", path);
  }
  try {
    return toml::parse_file(path);
  } catch (const toml::parse_error& error) {
    const auto line = error.source().begin.line;
    throw SqlError(SqlState::ConfigFileError, "could not read {}{}: {}", path,
                   line == 0 ? "" : fmt::format(", line {}", line), error.description())
        .with_hint(
            line == 0 ? "" : "The file must be TOML in UTF-8. Sizes, times and text need quotes.");
  }
}

}  // namespace

ConfigFile read_config_file(const std::string& path) {
  ConfigFile file;
  for (const auto& [key, node] : parse_toml(path)) {
    if (node.is_table() && key.str() != "settings") {
      throw SqlError(SqlState::ConfigFileError, "unknown table \"{}\" in {}", key.str(), path)
          .with_hint("The only table is [settings]. Other keys go above it.");
    }
    if (!node.is_table()) {
      file.keys.emplace(key.str(), scalar_text(node, key.str(), path));
      continue;
    }
    for (const auto& [name, value] : *node.as_table()) {
      add_values(value, std::string(name.str()), path, file.settings);
    }
  }
  return file;
}

}  // namespace asofdb
