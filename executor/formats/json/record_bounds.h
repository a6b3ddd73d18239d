#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "executor/formats/records/byte_finder.h"
#include "executor/formats/records/chunker.h"

// A record is a top-level object. Finding its end takes only its quotes and brackets, so a file is
// cut into chunks far faster than it is parsed, however its lines run.
namespace asofdb {

// It refers to the text. Not thread-safe.
class RecordBounds {
 public:
  RecordBounds(std::string_view text, MemoryPool* pool);

  // Just past the record whose brace is at `begin`, or nothing if the text ends first. Throws 22P02
  // where the record is plainly broken, so that it cannot swallow the rest of the file, and 54001
  // past max_json_depth.
  std::optional<size_t> end_of(size_t begin) const;

 private:
  void check_what_follows(size_t position) const;

  std::string_view text_;
  ByteFinder closing_quotes_;
  // Those outside strings.
  ByteFinder brackets_;
};

// Checks all that lies between records, which a reader of its chunks may therefore pass over.
std::unique_ptr<RecordScanner> make_json_scanner(std::string path, MemoryPool* pool);

SqlError invalid_json(std::string detail);

}  // namespace asofdb
