#include "tests/end_to_end/harness/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace asofdb {

namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size());
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  return pointers;
}

}  // namespace

ScratchDirectory::ScratchDirectory()
    : path_(std::filesystem::temp_directory_path() / "asofdb-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("could not create " + path_);
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ScratchDirectory::write(const std::string& name, const std::string& content) const {
  std::string file = path_ + "/" + name;
  std::ofstream(file) << content;
  return file;
}

std::string ScratchDirectory::read(const std::string& name) const {
  std::ostringstream content;
  content << std::ifstream(path_ + "/" + name).rdbuf();
  return content.str();
}

Process::Process(const std::vector<std::string>& command, const std::string& input,
                 const std::vector<std::string>& environment) {
  std::vector<char*> arguments = pointers_to(command);
  arguments.push_back(nullptr);
  std::vector<char*> variables = pointers_to(environment);
  for (char** variable = environ; *variable != nullptr; ++variable) variables.push_back(*variable);
  variables.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 0, streams_.write("in", input).c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, 1, streams_.write("out", "").c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, 2, streams_.write("err", "").c_str(), O_WRONLY, 0);
  const int error =
      posix_spawnp(&id_, arguments[0], &actions, nullptr, arguments.data(), variables.data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("could not run " + command[0]);
}

Process::~Process() {
  signal(SIGKILL);
  wait();
}

void Process::signal(int number) const {
  if (status_ < 0) kill(id_, number);
}

bool Process::is_running() {
  reap(WNOHANG);
  return status_ < 0;
}

int Process::wait() {
  reap(0);
  return status_;
}

void Process::reap(int options) {
  int status = 0;
  if (status_ >= 0 || waitpid(id_, &status, options) != id_) return;
  status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::string asofdb_binary() {
  const char* path = std::getenv("ASOFDB_BINARY");
  if (path == nullptr) throw std::runtime_error("set ASOFDB_BINARY to the program to test");
  return path;
}

Finished run_asofdb(std::vector<std::string> arguments, const std::string& input,
                    const std::vector<std::string>& environment) {
  arguments.insert(arguments.begin(), asofdb_binary());
  Process process(arguments, input, environment);
  if (!eventually([&] { return !process.is_running(); })) process.signal(SIGKILL);
  return {process.wait(), process.output(), process.errors()};
}

bool eventually(const std::function<bool()>& condition) {
  for (int attempt = 0; attempt < 12'000; ++attempt) {
    if (condition()) return true;
    usleep(5000);
  }
  return false;
}

}  // namespace asofdb
