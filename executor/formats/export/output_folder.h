#pragma once

#include <string>

#include "executor/formats/export/replacement.h"

namespace asofdb {

// A folder of partitions that appears whole, on `commit`, or not at all. Every call blocks.
class OutputFolder {
 public:
  // Throws 58P02 if the target holds anything, unless it `may_overwrite` and all of that is
  // partitions. `path` has been resolved by FileAccess.
  OutputFolder(std::string path, bool may_overwrite);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  // Removes what was written or, after `commit`, what that has replaced.
  ~OutputFolder();

  // Makes the subfolder if need be, and returns the path at which to write into it.
  std::string subfolder(const std::string& name) const;
  // Syncs all the files, too.
  void commit();

 private:
  // Whether there is anything to replace.
  bool check_target() const;

  std::string path_;
  bool may_overwrite_;
  Replacement replacement_;
  int descriptor_ = -1;
};

}  // namespace asofdb
