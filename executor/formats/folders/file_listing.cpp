#include "executor/formats/folders/file_listing.h"

#include <fnmatch.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <set>

#include "executor/formats/file_names.h"

namespace asofdb {
namespace {

namespace fs = std::filesystem;

bool step_matches(const std::string& step, const std::string& name) {
  if (fnmatch(step.c_str(), name.c_str(), FNM_PERIOD) != 0) return false;
  return (step != "*" && step != "**") || !is_companion(name);
}

// The steps of a pattern lie between its slashes.
std::vector<std::string> steps_of(const std::string& pattern) {
  std::vector<std::string> steps;
  for (const fs::path& step : fs::path(pattern)) {
    if (!step.empty()) steps.push_back(step);
  }
  if (pattern.ends_with('/') && steps.back() != "**") steps.emplace_back("**");
  if (steps.back() == "**") steps.emplace_back("*");
  return steps;
}

class FolderSearch {
 public:
  FolderSearch(const FileAccess& access, std::vector<std::string> steps,
               const Cancellation* cancellation)
      : access_(access), steps_(std::move(steps)), cancellation_(cancellation) {}

  // `start` is empty or ends with a slash, as do the names of all folders here.
  std::vector<std::string> find_below(const std::string& start) {
    pending_.push_back({start, 0});
    while (!pending_.empty()) {
      if (cancellation_ != nullptr) cancellation_->check();
      const Visit visit = std::move(pending_.front());
      pending_.pop_front();
      search(visit);
    }
    std::ranges::sort(found_);
    return std::move(found_);
  }

 private:
  struct Visit {
    std::string folder;
    size_t step;
  };

  void search(const Visit& visit) {
    const std::string& step = steps_[visit.step];
    const bool is_last = visit.step + 1 == steps_.size();
    if (step == "." || step == "..") {
      if (!is_last) pending_.push_front({visit.folder + step + '/', visit.step + 1});
      return;
    }
    std::error_code error;
    const fs::path real = fs::canonical(access_.resolve(visit.folder + '.'), error);
    if (error == std::errc::no_such_file_or_directory && visit.step == 0) return;
    // Links may lead to a folder twice, or in a circle.
    if (!error && !visited_.emplace(real, visit.step).second) return;
    fs::directory_iterator entry;
    if (!error) entry = fs::directory_iterator(real, error);
    for (; !error && entry != fs::directory_iterator(); entry.increment(error)) {
      consider(*entry, visit);
    }
    if (error) {
      throw file_error(fmt::format("read folder \"{}\"", visit.folder), error.value());
    }
    if (step == "**") pending_.push_front({visit.folder, visit.step + 1});
  }

  void consider(const fs::directory_entry& entry, const Visit& visit) {
    const std::string& step = steps_[visit.step];
    const std::string name = entry.path().filename();
    if (!step_matches(step, name)) return;
    std::error_code error;
    const bool is_folder = entry.is_directory(error);
    if (visit.step + 1 == steps_.size()) {
      if (!is_folder) found_.push_back(visit.folder + name);
      return;
    }
    if (error && error != std::errc::no_such_file_or_directory) {
      access_.resolve(visit.folder + name);
      throw file_error(fmt::format("read folder \"{}{}\"", visit.folder, name), error.value());
    }
    if (!is_folder) return;
    Visit below{visit.folder + name + '/', step == "**" ? visit.step : visit.step + 1};
    // Links go last, so that a folder is known by its own name if it is reached by both.
    if (entry.is_symlink(error)) {
      pending_.push_back(std::move(below));
    } else {
      pending_.push_front(std::move(below));
    }
  }

  const FileAccess& access_;
  std::vector<std::string> steps_;
  const Cancellation* cancellation_;
  std::deque<Visit> pending_;
  std::set<std::pair<std::string, size_t>> visited_;
  std::vector<std::string> found_;
};

}  // namespace

std::vector<ListedFile> list_files(const FileAccess& access, const std::string& path,
                                   InputFile::Kind kind, const Cancellation* cancellation) {
  const std::string literal = access.resolve(path);
  const size_t wildcard = path.find_first_of("*?[");
  std::error_code error;
  const bool is_folder = !path.empty() && fs::is_directory(literal, error);
  if (!is_folder && (wildcard == std::string::npos || fs::exists(literal, error))) {
    return {{DataFile::kept_open(literal, kind), path, path.size()}};
  }
  const std::string start = !is_folder            ? path.substr(0, path.rfind('/', wildcard) + 1)
                            : path.ends_with('/') ? path
                                                  : path + '/';
  FolderSearch search(access, steps_of(is_folder ? "**" : path.substr(start.size())), cancellation);
  std::vector<ListedFile> files;
  for (std::string& name : search.find_below(start)) {
    if (cancellation != nullptr) cancellation->check();
    DataFile file(access.resolve(name));
    files.push_back({std::move(file), std::move(name), start.size()});
  }
  if (files.empty()) throw SqlError(SqlState::UndefinedFile, "no file matches \"{}\"", path);
  return files;
}

}  // namespace asofdb
