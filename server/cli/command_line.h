#pragma once

namespace asofdb {

// The whole program. Returns its exit status: 0, 1 for a failure, or 2 for bad usage.
int run_command_line(int argc, const char* const* argv);

}  // namespace asofdb
