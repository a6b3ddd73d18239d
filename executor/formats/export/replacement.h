#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <optional>
#include <string>

#include "common/error.h"

namespace asofdb {

// Where an export goes. It is written under a hidden name beside its target, which no wildcard
// matches, and then renamed, so that readers and crashes find the old contents or the new. Every
// call blocks.
class Replacement {
 public:
  // Follows symbolic links, so that they stay and their target is replaced.
  explicit Replacement(std::string path);

  const std::filesystem::path& target() const { return target_; }
  std::filesystem::path folder() const { return target_.parent_path(); }
  const std::filesystem::path& hidden() const { return hidden_; }
  // Of what is there now.
  const std::optional<struct stat>& old() const { return old_; }
  // As /dev/stdout does: its holder would not see a file that was renamed into place.
  bool names_a_descriptor() const { return names_a_descriptor_; }

  // Gives the new file or folder the old one's owner, mode and access control list.
  void pass_on_permissions(int descriptor) const;
  // Makes the rename durable.
  void sync_folder() const;
  // From errno, as: could not <action> "<path>": <the system's words>.
  SqlError error(const char* action) const;

 private:
  std::string path_;
  std::filesystem::path target_;
  std::filesystem::path hidden_;
  std::optional<struct stat> old_;
  bool names_a_descriptor_ = false;
};

}  // namespace asofdb
