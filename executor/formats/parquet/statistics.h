#pragma once

#include "executor/formats/parquet/file_column.h"
#include "storage/encoding/column_data.h"

namespace asofdb::parquet {

// Which of a file's statistics can be believed. Many writers have got some of them wrong, and a
// wrong one would lose rows without a word.
class TrustedStatistics {
 public:
  // The footer must outlive it.
  explicit TrustedStatistics(const Footer& footer);

  // False if statistics show that no row of the group passes.
  bool may_match(const RowGroup& group, const FileColumn& column, const ColumnFilter& filter) const;

 private:
  bool trusts_bounds(const Leaf& leaf, const Statistics& stored) const;

  const Footer& footer_;
  bool has_proven_writer_;
};

}  // namespace asofdb::parquet
