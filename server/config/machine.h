#pragma once

#include <cstdint>

// What this process may use: the machine's resources, or its control group's if those are less.
namespace asofdb {

int64_t usable_cores();
int64_t usable_memory();

// Raises the limit on open files as far as the process may.
void raise_open_file_limit();

}  // namespace asofdb
