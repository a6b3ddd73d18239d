#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/end_to_end/harness/process.h"

namespace asofdb {

// `asofdb serve` on a new data directory and a free loopback port. The test fails if the server
// does not stop cleanly at the end.
class TestServer {
 public:
  // `launcher` is a command that becomes the server, such as prlimit.
  explicit TestServer(std::vector<std::string> flags = {}, std::vector<std::string> launcher = {});
  ~TestServer();

  // On the same directory and another port. Throws, quoting the log, if it does not come up.
  void start();
  // Sends the signal, and returns the exit status.
  int stop(int signal);

  int port() const { return port_; }
  std::string data_dir() const { return home_.path() + "/data"; }
  Process& process() { return *process_; }
  std::string log() const { return process_->errors(); }
  // The port in the log line that starts with these words, or zero.
  int logged_port(const std::string& words) const;
  // By its name after `asofdb_`. The server must have a metrics port.
  int64_t metric(const std::string& name) const;

 private:
  ScratchDirectory home_;
  std::vector<std::string> flags_;
  std::vector<std::string> launcher_;
  std::optional<Process> process_;
  int port_ = 0;
};

}  // namespace asofdb
