#pragma once

#include <string>

#include "common/vector/value.h"

namespace asofdb {

class FunctionRegistry;

// The functions that read or act on the session and the server, such as current_setting and
// pg_cancel_backend.
void add_session_functions(FunctionRegistry& registry);

// One end of a connection as an inet. NULL for the empty host of a session that has none.
Value address_value(const std::string& host);

}  // namespace asofdb
