#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/settings.h"
#include "common/vector/value.h"

// Folders named key=value, which give a column one value for all the files below them.
namespace asofdb {

struct FolderKey {
  std::string name;
  // Nothing for NULL.
  std::optional<std::string> text;
};

// Those of the folders in `path`, outermost first. Of two with one name, the inner counts.
std::vector<FolderKey> folder_keys(std::string_view path);
// The folder's name, with whatever could be misread in it escaped.
std::string folder_name(const FolderKey& key);

// The type that holds all of a key's values unchanged: text, if no other does.
Type folder_key_type(std::string_view name, std::span<const std::string> texts);
// Throws if the text is no value of the type.
Value folder_key_value(const std::optional<std::string>& text, Type type, const Settings& settings);

}  // namespace asofdb
