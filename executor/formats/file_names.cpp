#include "executor/formats/file_names.h"

#include <algorithm>
#include <filesystem>

#include "common/types/ascii.h"
#include "executor/formats/compression/codecs.h"

namespace asofdb {

bool is_companion(const std::string& name) {
  if (name.find('=') != std::string::npos) return name.ends_with("_$folder$");
  const std::string lowered = ascii::lowered(name);
  constexpr std::string_view endings[] = {".md", ".crc", ".md5", ".sha1", ".sha256", "_$folder$"};
  return name.starts_with('_') || std::filesystem::path(lowered).stem() == "readme" ||
         std::ranges::any_of(endings, [&](std::string_view it) { return lowered.ends_with(it); });
}

bool has_extension(std::string_view path, std::string_view extension) {
  return ascii::lowered(uncompressed_path(path)).ends_with(extension);
}

}  // namespace asofdb
