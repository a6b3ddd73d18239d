#pragma once

#include <optional>
#include <vector>

#include "executor/operators/join/join_layout.h"

namespace asofdb {

// Passes the rows in which some columns are not NULL, and another is true.
struct RowTest {
  // These fail only rows that can match no row of the other side.
  static RowTest of_probe(const JoinMatch& match);
  static RowTest of_build(const JoinMatch& match);

  bool passes(const Batch& batch, uint32_t row) const;
  uint32_t count_passing(const Batch& batch) const { return rows_of(batch, true).size(); }
  // These keep the rows whose outcome is `wanted`.
  Batch filter(Batch batch, bool wanted) const;
  Stream filter(Stream stream, bool wanted) const;

  Positions not_null;
  std::optional<uint32_t> is_true;

 private:
  std::vector<uint32_t> rows_of(const Batch& batch, bool wanted) const;
};

}  // namespace asofdb
