#include "server/connection/decoy_secret.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include "protocol/scram.h"

namespace asofdb {

std::string load_decoy_secret(const std::string& data_dir) {
  constexpr ssize_t secret_bytes = 32;
  std::string secret = random_bytes(secret_bytes);
  if (data_dir.empty()) return secret;
  const std::string path = data_dir + "/login.secret";
  const int file = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  const bool is_kept = pread(file, secret.data(), secret_bytes, 0) == secret_bytes ||
                       pwrite(file, secret.data(), secret_bytes, 0) == secret_bytes;
  if (!is_kept) spdlog::warn("could not keep the login secret in the data directory");
  if (file >= 0) close(file);
  return secret;
}

}  // namespace asofdb
