#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/async/cancellation.h"
#include "executor/formats/copy_options.h"
#include "executor/formats/input_file.h"

namespace asofdb {

// Blocks. A UTF-16 byte-order mark decides; then the `stated` encoding; then the first bytes that
// are not ASCII, within `sample_bytes`. Throws 22P04 for a kind of file that is not text.
TextEncoding detect_encoding(const DataFile& file, std::optional<TextEncoding> stated,
                             uint64_t sample_bytes, const Cancellation* cancellation);

}  // namespace asofdb
