#pragma once

#include <map>
#include <string>

namespace asofdb {

// A TOML file's values, as the text that a flag or SET would give.
struct ConfigFile {
  std::map<std::string, std::string> keys;
  std::map<std::string, std::string> settings;  // the table [settings]
};

// Throws F0000 if the file cannot be read, is not TOML or has a value that is no scalar.
ConfigFile read_config_file(const std::string& path);

}  // namespace asofdb
