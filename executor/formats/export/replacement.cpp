#include "executor/formats/export/replacement.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <random>

#include "executor/formats/input_file.h"

namespace asofdb {
namespace {

constexpr int max_links_followed = 40;

bool is_in_proc(const std::filesystem::path& folder) {
  struct statfs system{};
  return statfs(folder.c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

}  // namespace

Replacement::Replacement(std::string path)
    : path_(std::move(path)), target_(std::filesystem::path(".") / path_) {
  // The kernel's own look-up comes first, for it refuses circles and links that it distrusts.
  if (struct stat status{}; stat(path_.c_str(), &status) == 0) {
    old_ = status;
  } else if (errno != ENOENT) {
    throw error("write to");
  }
  for (int links = 0; links < max_links_followed && !names_a_descriptor_; ++links) {
    std::error_code is_no_link;
    const std::filesystem::path next = std::filesystem::read_symlink(target_, is_no_link);
    if (is_no_link) break;
    names_a_descriptor_ = is_in_proc(folder());
    if (!names_a_descriptor_) target_ = folder() / next;
  }
  std::random_device random;
  hidden_ = folder() / fmt::format(".asofdb-{:08x}{:08x}.partial", random(), random());
}

void Replacement::pass_on_permissions(int descriptor) const {
  if (!old_) return;
  struct stat made{};
  const bool has_owner =
      fstat(descriptor, &made) == 0 && made.st_uid == old_->st_uid && made.st_gid == old_->st_gid;
  if (!has_owner && fchown(descriptor, old_->st_uid, old_->st_gid) != 0) {
    throw error("keep the owner of").with_hint("Remove it first, or choose another name.");
  }
  std::string list(XATTR_SIZE_MAX, '\0');
  for (const char* name : {"system.posix_acl_access", "system.posix_acl_default"}) {
    const ssize_t size = getxattr(target_.c_str(), name, list.data(), list.size());
    if (size <= 0) {
      fremovexattr(descriptor, name);  // it may have inherited one
    } else if (fsetxattr(descriptor, name, list.data(), size, 0) != 0) {
      throw error("keep the permissions of");
    }
  }
  if (fchmod(descriptor, old_->st_mode & ALLPERMS) != 0) throw error("keep the permissions of");
}

void Replacement::sync_folder() const {
  const int descriptor = open(folder().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  // A drop box may be written but not opened.
  if (descriptor < 0 && errno == EACCES) return sync();
  const int code = descriptor >= 0 && fsync(descriptor) == 0 ? 0 : errno;
  if (descriptor >= 0) close(descriptor);
  if (code != 0) throw file_error(fmt::format("sync the folder of \"{}\"", path_), code);
}

SqlError Replacement::error(const char* action) const {
  const int code = errno;
  return file_error(fmt::format("{} \"{}\"", action, path_), code);
}

}  // namespace asofdb
