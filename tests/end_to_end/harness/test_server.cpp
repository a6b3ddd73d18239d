#include "tests/end_to_end/harness/test_server.h"

#include <gtest/gtest.h>

#include <csignal>

#include "tests/end_to_end/harness/raw_client.h"

namespace asofdb {

TestServer::TestServer(std::vector<std::string> flags, std::vector<std::string> launcher)
    : flags_(std::move(flags)), launcher_(std::move(launcher)) {
  start();
}

TestServer::~TestServer() {
  if (port_ != 0) EXPECT_EQ(stop(SIGTERM), 0) << log();
}

void TestServer::start() {
  std::vector<std::string> command = {asofdb_binary(), "serve", "--data-dir", data_dir(),
                                      "--port",        "0",     "--threads",  "2"};
  command.insert(command.end(), flags_.begin(), flags_.end());
  command.insert(command.begin(), launcher_.begin(), launcher_.end());
  process_.emplace(command);
  eventually([&] { return (port_ = logged_port("listening on")) != 0 || !process_->is_running(); });
  if (port_ == 0) throw std::runtime_error("the server did not start:\n" + log());
}

int TestServer::stop(int signal) {
  port_ = 0;
  process_->signal(signal);
  if (!eventually([&] { return !process_->is_running(); })) process_->signal(SIGKILL);
  return process_->wait();
}

int TestServer::logged_port(const std::string& words) const {
  const std::string text = log();
  const size_t line_end = text.find('\n', text.find(words));
  return line_end == std::string::npos ? 0 : std::stoi(text.substr(text.rfind(':', line_end) + 1));
}

int64_t TestServer::metric(const std::string& name) const {
  const RawClient client(logged_port("serving metrics on"));
  client.send("GET /metrics HTTP/1.1\r\n\r\n");
  const std::string page = client.receive_bytes(1 << 16);
  const std::string label = "\nasofdb_" + name + " ";
  return std::stoll(page.substr(page.find(label) + label.size()));
}

}  // namespace asofdb
