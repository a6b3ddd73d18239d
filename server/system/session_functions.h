#pragma once

namespace asofdb {

class FunctionRegistry;

// The functions that read or act on the session and the server, such as current_setting and
// pg_cancel_backend.
void add_session_functions(FunctionRegistry& registry);

}  // namespace asofdb
