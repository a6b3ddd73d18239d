#include "storage/index/index_file.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "common/hash.h"

namespace asofdb {
namespace {

// Takes a number and the dot that follows it.
template <typename T>
bool take_name_field(std::string_view& rest, T& number) {
  const auto [end, error] = std::from_chars(rest.begin(), rest.end(), number);
  if (error != std::errc() || end == rest.end() || *end != '.') return false;
  rest = {end + 1, rest.end()};
  return true;
}

std::optional<IndexFileName> parse_index_file_name(std::string_view text) {
  IndexFileName name;
  std::string_view rest = text;
  const bool has_numbers = take_name_field(rest, name.part) && take_name_field(rest, name.index) &&
                           take_name_field(rest, name.serial);
  if (!has_numbers || name.text() != text) return std::nullopt;
  return name;
}

}  // namespace

std::string IndexFileName::text() const {
  return fmt::format("{:012}.{}.{}.index", part, index, serial);
}

uint64_t IndexFileName::seed(uint64_t offset) const {
  return hash_combine(hash_combine(hash_combine(part, index), serial), offset);
}

IndexFile::~IndexFile() {
  owner_.cache().erase_file(cache_id());
  owner_.discard(path());
}

std::string IndexFile::path() const {
  return owner_.directory().folder_of(FileKind::Index) + "/" + name_.text();
}

std::unique_ptr<File> IndexFile::open() const {
  std::unique_ptr<File> file;
  try {
    file = owner_.directory().files().open(path(), OpenMode::Read);
  } catch (const SqlError& error) {
    if (error.state() == SqlState::UndefinedFile) throw damaged_file(path(), "It is missing.");
    throw;
  }
  std::array<char, file_header_bytes> header{};
  const size_t size = file->read(0, std::as_writable_bytes(std::span(header)));
  if (std::string_view(header.data(), size) != file_header(FileKind::Index)) {
    throw damaged_file(path(), "It does not start with the expected magic number and version.");
  }
  return file;
}

uint64_t IndexFile::stored_bytes() const {
  FileSystem& files = owner_.directory().files();
  if (stored_bytes_ == 0 && files.exists(path())) {
    stored_bytes_ = files.open(path(), OpenMode::Read)->size();
  }
  return stored_bytes_;
}

IndexFilePtr IndexFiles::name_new_file(uint64_t part, uint32_t index) {
  return std::make_shared<IndexFile>(*this, IndexFileName{part, index, next_serial_++});
}

std::vector<IndexFilePtr> IndexFiles::list() {
  std::vector<IndexFilePtr> found;
  const std::string folder = directory_.folder_of(FileKind::Index);
  if (!directory_.files().exists(folder)) return found;
  for (const std::string& text : directory_.files().list(folder)) {
    if (const std::optional<IndexFileName> name = parse_index_file_name(text)) {
      found.push_back(std::make_shared<IndexFile>(*this, *name));
      next_serial_ = std::max<uint64_t>(next_serial_, name->serial + 1);
    }
  }
  std::ranges::sort(found, {}, [](const IndexFilePtr& file) { return file->name().serial; });
  return found;
}

void IndexFiles::discard(std::string path) {
  const std::lock_guard lock(mutex_);
  discarded_.push_back(std::move(path));
}

// If one cannot be removed, the next start removes it and the rest.
void IndexFiles::remove_discarded() {
  std::vector<std::string> paths;
  {
    const std::lock_guard lock(mutex_);
    paths.swap(discarded_);
  }
  for (const std::string& path : paths) directory_.files().remove(path);
}

}  // namespace asofdb
