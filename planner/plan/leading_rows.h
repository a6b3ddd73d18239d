#pragma once

#include <cstdint>
#include <vector>

// Columns are named here by their positions in the table.
namespace asofdb {

struct LeadingOrder {
  uint32_t column = 0;
  bool descending = false;
  bool nulls_first = false;
  // Otherwise any of the rows that tie on the column will do, as for min and max.
  bool keeps_ties = true;
  // The next sort keys, as far as they are columns in the same direction, with NULL as greatest.
  std::vector<uint32_t> then_by;

  bool operator==(const LeadingOrder&) const = default;
};

// The rows of a scan that the operator above it has a use for: in each group of rows that pass the
// filters, the first `count` in any of the orders, and those that tie with the last. The scan may
// yield more, so that operator stays, and still settles every tie.
struct LeadingRows {
  std::vector<uint32_t> groups;
  std::vector<LeadingOrder> orders;
  uint32_t count = 1;

  bool operator==(const LeadingRows&) const = default;
};

}  // namespace asofdb
