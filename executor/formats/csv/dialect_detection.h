#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "executor/formats/csv/row_shapes.h"

namespace asofdb {

struct DialectSample {
  Dialect dialect;
  SampleRows rows;
};

// The dialect in which the text makes the best table. The rows refer to the text.
DialectSample detect_dialect(const std::string& path, std::string_view text, uint64_t first_line,
                             const CsvOptions& options);

}  // namespace asofdb
