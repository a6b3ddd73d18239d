#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "storage/part/stored_part.h"

namespace asofdb {

struct EncodedBlock {
  uint32_t row_count = 0;
  uint64_t raw_bytes = 0;
  // A hidden column that its statistics imply has no bytes.
  std::vector<EncodedColumn> columns;
};

// The file of a part that is being written. Blocks may come in any order, from several threads.
// Every call blocks. The file is discarded unless `finish` succeeds.
class PartBuilder {
 public:
  PartBuilder(PartFiles& files, Run run, StoredColumnsPtr columns);

  void write(uint32_t number, EncodedBlock block);
  // Once every block is written. Syncs the file unless it is temporary, but never its folder.
  StoredPartPtr finish(bool is_temporary);

 private:
  void offer_to_cache(uint32_t number, EncodedBlock block) const;

  PartFiles& files_;
  PartFilePtr claim_;
  std::mutex mutex_;
  std::unique_ptr<File> file_;
  StoredPart::Description part_;
  Footer footer_;
};

}  // namespace asofdb
