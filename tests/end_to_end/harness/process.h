#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

namespace asofdb {

// A new directory, removed with its contents on destruction.
class ScratchDirectory {
 public:
  ScratchDirectory();
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory();

  const std::string& path() const { return path_; }
  // Returns the file's path.
  std::string write(const std::string& name, const std::string& content) const;
  // Empty if there is no such file.
  std::string read(const std::string& name) const;

 private:
  std::string path_;
};

// A child process whose standard streams are files. Killed on destruction if it still runs.
class Process {
 public:
  // The program is looked up on the PATH. `environment` holds additional NAME=value entries.
  explicit Process(const std::vector<std::string>& command, const std::string& input = {},
                   const std::vector<std::string>& environment = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t id() const { return id_; }
  void signal(int number) const;
  bool is_running();
  // The exit status, or 128 plus the signal that ended it.
  int wait();

  std::string output() const { return streams_.read("out"); }
  std::string errors() const { return streams_.read("err"); }

 private:
  void reap(int options);

  ScratchDirectory streams_;
  pid_t id_ = 0;
  int status_ = -1;
};

struct Finished {
  int status;
  std::string output;
  std::string errors;
};

// The path in ASOFDB_BINARY.
std::string asofdb_binary();
Finished run_asofdb(std::vector<std::string> arguments, const std::string& input = {},
                    const std::vector<std::string>& environment = {});

// Polls for up to a minute. Returns whether the condition came true.
bool eventually(const std::function<bool()>& condition);

}  // namespace asofdb
