#pragma once

#include <cstdint>
#include <string>

#include "common/type.h"

namespace asofdb {

enum class ValueFormat : uint8_t { Text, Binary };

// One column of a result, as a client is told of it.
struct Field {
  std::string name;
  Type type;
  // Where it comes from, if straight from a table or view.
  Oid table = 0;
  int16_t attribute_number = 0;
};

enum class Severity : uint8_t { Debug, Log, Notice, Warning, Error, Fatal };

enum class TransactionStatus : char { Idle = 'I', InBlock = 'T', Failed = 'E' };

// What a client must quote to cancel a session's statement.
struct CancelKey {
  int32_t process_id = 0;
  uint32_t secret = 0;
};

}  // namespace asofdb
