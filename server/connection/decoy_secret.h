#pragma once

#include <string>

namespace asofdb {

// The secret from which unknown users' salts are made. It is kept in the data directory, since a
// salt that changed at a restart would give them away. A new one is made if it is missing.
std::string load_decoy_secret(const std::string& data_dir);

}  // namespace asofdb
