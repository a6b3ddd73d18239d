#include "server/config/machine.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

namespace asofdb {

namespace {

// This process's version 2 control group and each one above it, any of which may hold the limit.
std::vector<std::string> control_group_directories() {
  const std::string root = "/sys/fs/cgroup";
  std::vector<std::string> directories = {root};
  std::ifstream memberships("/proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    if (!line.starts_with("0::/")) continue;
    for (std::string path = line.substr(3); path.size() > 1; path.resize(path.rfind('/'))) {
      directories.push_back(root + path);
    }
  }
  return directories;
}

}  // namespace

int64_t usable_cores() {
  cpu_set_t allowed;
  int64_t cores = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                      ? CPU_COUNT(&allowed)
                      : sysconf(_SC_NPROCESSORS_ONLN);
  for (const std::string& directory : control_group_directories()) {
    int64_t quota = 0;
    int64_t period = 0;
    if (std::ifstream(directory + "/cpu.max") >> quota >> period && period > 0) {
      cores = std::min(cores, (quota + period - 1) / period);
    }
  }
  return std::max<int64_t>(cores, 1);
}

int64_t usable_memory() {
  std::vector<std::string> limit_files = {"/sys/fs/cgroup/memory/memory.limit_in_bytes"};
  for (const std::string& directory : control_group_directories()) {
    limit_files.push_back(directory + "/memory.max");
  }
  int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const std::string& file : limit_files) {
    int64_t limit = 0;
    if (std::ifstream(file) >> limit && limit > 0) bytes = std::min(bytes, limit);
  }
  return bytes;
}

void raise_open_file_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace asofdb
