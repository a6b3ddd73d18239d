#include "storage/table/block_file.h"

#include <algorithm>
#include <array>

#include "common/memory/memory_budget.h"

namespace asofdb {
namespace {

std::string_view bytes_of(const Buffer& buffer) {
  return {buffer.as<char>(), buffer.size()};
}

// Before anything is allocated or read on the strength of it.
void check_extent(const ColumnExtent& extent, uint64_t file_size, const std::string& path) {
  if (extent.offset > file_size || extent.size > file_size - extent.offset) {
    throw damaged_file(path, "It is cut short.");
  }
}

}  // namespace

StoredBlock::StoredBlock(BlockFiles& owner, uint64_t number, StoredColumnsPtr columns,
                         uint32_t row_count, uint64_t raw_bytes, std::vector<ColumnExtent> extents)
    : RowSource(std::move(columns), row_count, raw_bytes),
      owner_(owner),
      number_(number),
      extents_(std::move(extents)) {
  const std::lock_guard lock(owner_.mutex_);
  if (!owner_.in_use_.insert(number).second) {
    throw SqlError(SqlState::DataCorrupted, "block {} is named twice", number);
  }
  owner_.next_number_ = std::max(owner_.next_number_, number + 1);
}

StoredBlock::~StoredBlock() {
  owner_.cache_.erase_block(number_);
  const std::lock_guard lock(owner_.mutex_);
  owner_.in_use_.erase(number_);
  owner_.discarded_.push_back(number_);
}

std::string StoredBlock::path() const {
  return owner_.directory_.path_of(FileKind::Block, number_);
}

uint64_t StoredBlock::stored_bytes() const {
  return extents_.empty() ? file_header_bytes : extents_.back().offset + extents_.back().size;
}

std::unique_ptr<File> StoredBlock::open_file() const {
  std::unique_ptr<File> file;
  try {
    file = owner_.directory_.files().open(path(), OpenMode::Read);
  } catch (const SqlError& error) {
    if (error.state() == SqlState::UndefinedFile) throw damaged_file(path(), "It is missing.");
    throw;
  }
  std::array<char, file_header_bytes> header{};
  const size_t size = file->read(0, std::as_writable_bytes(std::span(header)));
  check_file_header(FileKind::Block, {header.data(), size}, path());
  return file;
}

void StoredBlock::check_column(size_t column, std::string_view bytes) const {
  if (bytes.size() != extents_[column].size) throw damaged_file(path(), "It is cut short.");
  if (file_checksum(bytes) != extents_[column].checksum) {
    throw damaged_file(
        path(), fmt::format("The checksum of column {} does not match.", (*columns())[column].id));
  }
}

OpenedColumn StoredBlock::read_column(File& file, size_t column) const {
  MemoryPool& pool = owner_.cache_.pool();
  check_extent(extents_[column], file.size(), path());
  Buffer bytes(extents_[column].size, &pool);
  const size_t size = file.read(extents_[column].offset, {bytes.data(), bytes.size()});
  check_column(column, bytes_of(bytes).substr(0, size));
  ++owner_.columns_read_;
  try {
    return open_column(std::move(bytes), (*columns())[column].type, row_count(), &pool);
  } catch (const SqlError& error) {
    if (error.state() != SqlState::DataCorrupted) throw;
    throw damaged_file(path(), fmt::format("Column {} cannot be decoded: {}.",
                                           (*columns())[column].id, error.message()));
  }
}

void StoredBlock::verify() const {
  const auto file = open_file();
  for (size_t column = 0; column < extents_.size(); ++column) read_column(*file, column);
}

std::string StoredBlock::verified_contents() const {
  const auto file = open_file();
  std::string bytes(std::min(stored_bytes(), file->size()), '\0');
  if (file->read(0, std::as_writable_bytes(std::span(bytes))) != bytes.size()) {
    throw damaged_file(path(), "It is cut short.");
  }
  for (size_t column = 0; column < extents_.size(); ++column) {
    const ColumnExtent& extent = extents_[column];
    check_extent(extent, bytes.size(), path());
    check_column(column, std::string_view(bytes).substr(extent.offset, extent.size));
  }
  return bytes;
}

std::shared_ptr<const ColumnData> StoredBlock::cached(size_t column) const {
  return owner_.cache_.find(cache_key(column));
}

std::shared_ptr<const ColumnData> StoredBlock::read(size_t column) const {
  if (auto data = cached(column)) return data;
  return owner_.cache_.insert(cache_key(column), read_column(*open_file(), column));
}

Task<std::shared_ptr<const ColumnData>> StoredBlock::load(size_t column) const {
  std::shared_ptr<const ColumnData> data = cached(column);
  if (!data) co_await run_blocking(owner_.scheduler(), [&] { data = read(column); });
  co_return data;
}

BlockFiles::BlockFiles(DataDirectory& directory, Scheduler* scheduler, MemoryPool& memory,
                       size_t cache_bytes, uint32_t block_rows)
    : directory_(directory),
      scheduler_(scheduler),
      cache_(memory, cache_bytes),
      cache_bytes_(cache_bytes),
      limits_{block_rows, std::min(max_block_raw_bytes, budget::one_block.of(memory.limit()))} {}

StoredBlockPtr BlockFiles::write(EncodedBlock block, bool is_temporary) {
  directory_.require_writable();
  std::vector<ColumnExtent> extents;
  uint64_t offset = file_header_bytes;
  for (EncodedColumn& column : block.values) {
    const std::string_view bytes = bytes_of(column.bytes);
    extents.push_back(
        {offset, bytes.size(), file_checksum(bytes), std::move(column.stats), column.encoding});
    offset += bytes.size();
  }
  const uint64_t number = [&] {
    const std::lock_guard lock(mutex_);
    return next_number_++;
  }();
  // Made first, so that a half-written file is discarded too.
  auto stored = std::make_shared<StoredBlock>(*this, number, block.columns, block.row_count,
                                              block.raw_bytes, std::move(extents));
  const auto file =
      directory_.files().open(directory_.path_of(FileKind::Block, number), OpenMode::Replace);
  file->write(0, file_header(FileKind::Block));
  for (size_t column = 0; column < block.values.size(); ++column) {
    file->write(stored->extent(column).offset, bytes_of(block.values[column].bytes));
  }
  if (!is_temporary) directory_.sync(*file);
  ++blocks_written_;
  offer_to_cache(number, std::move(block));
  return stored;
}

// New rows are likely to be read soon, but a load should not push out what is being read now, nor
// spend time unpacking text.
void BlockFiles::offer_to_cache(uint64_t number, EncodedBlock block) {
  if (cache_.usage().bytes > cache_bytes_ / 2) return;
  for (size_t i = 0; i < block.values.size(); ++i) {
    EncodedColumn& column = block.values[i];
    if (column.encoding == Encoding::Lz4 || column.encoding == Encoding::Zstd) continue;
    const StoredColumn& stored = (*block.columns)[i];
    cache_.insert({number, stored.id}, open_column(std::move(column.bytes), stored.type,
                                                   block.row_count, &cache_.pool()));
  }
}

void BlockFiles::remove_discarded() {
  std::vector<uint64_t> numbers;
  {
    const std::lock_guard lock(mutex_);
    numbers.swap(discarded_);
  }
  // If one cannot be removed, the next start removes it and the rest.
  for (const uint64_t number : numbers) {
    directory_.files().remove(directory_.path_of(FileKind::Block, number));
  }
}

void BlockFiles::remove_unknown() {
  const std::vector<uint64_t> numbers = directory_.numbers_of(FileKind::Block);
  {
    const std::lock_guard lock(mutex_);
    for (const uint64_t number : numbers) {
      if (!in_use_.contains(number)) discarded_.push_back(number);
      next_number_ = std::max(next_number_, number + 1);
    }
  }
  remove_discarded();
}

}  // namespace asofdb
