#include "storage/part/stored_part.h"

#include <algorithm>
#include <array>

#include "storage/encoding/vector_column.h"
#include "storage/part/merged_stats.h"
#include "storage/part/part_codec.h"

namespace asofdb {
namespace {

constexpr uint32_t blocks_read_ahead = 4;

BlockCache::Key footer_key(PartId part) {
  return StoredPart::cache_key(part, max_part_blocks, 0);
}

std::string_view bytes_in(const Buffer& buffer) {
  return {buffer.as<char>(), buffer.size()};
}

Part::Shape with_id_bounds(const StoredPart::Description& part) {
  Part::Shape shape = part.shape;
  const ColumnStats& ids = part.stats[part.stats.size() - hidden_column_count];
  shape.first_id = ids.min.as<RowId>();
  shape.last_id = ids.max.as<RowId>();
  return shape;
}

ColumnDataPtr implied_column(const BlockExtents& block, size_t position) {
  const Value& first = block.columns[position].stats.min;
  if (position == block.columns.size() - hidden_column_count) {
    return consecutive_column(first.as<RowId>());
  }
  return wrap_vector(Vector::constant(first, block.row_count));
}

std::vector<uint32_t> live_blocks(const Footer& footer, const PartMarks& deleted) {
  std::vector<uint32_t> blocks;
  for (uint32_t block = 0; block < footer.size(); ++block) {
    if (deleted.of(block).count() < footer[block].row_count) blocks.push_back(block);
  }
  return blocks;
}

std::optional<SqlError> damage_from(const std::function<void()>& read) {
  try {
    read();
    return std::nullopt;
  } catch (const SqlError& error) {
    if (error.state() != SqlState::DataCorrupted) throw;
    return error;
  }
}

}  // namespace

void StoredPart::Description::summarize(const Footer& blocks) {
  shape.block_count = blocks.size();
  stats.clear();
  for (size_t position = 0; position < shape.columns->size(); ++position) {
    MergedStats all;
    for (const BlockExtents& block : blocks)
      all.add(block.columns[position].stats, block.row_count);
    stats.push_back(std::move(all.stats));
    shape.row_count = all.row_count;
  }
}

StoredPart::StoredPart(PartFilePtr file, Description description)
    : Part(with_id_bounds(description)),
      file_(std::move(file)),
      description_(std::move(description)) {}

bool StoredPart::may_hold_columns_beyond(const StoredColumns& columns) const {
  return description_.may_hold_dropped_columns ||
         std::ranges::any_of(*this->columns(), [&](const StoredColumn& own) {
           return !find_column(columns, own.id);
         });
}

StoredPartPtr StoredPart::committed(uint64_t id_shift) const {
  Description shifted = description_;
  shifted.id_shift = id_shift;
  ColumnStats& ids = shifted.stats[shifted.stats.size() - hidden_column_count];
  ids = committed_stats(ids, id_shift);
  return std::make_shared<StoredPart>(file_, std::move(shifted));
}

StoredPartPtr StoredPart::placed(const PartPlace& place) const {
  Description moved = description_;
  moved.shape.run = place.run;
  moved.shape.times = place.times;
  moved.shape.partition = place.partition;
  return std::make_shared<StoredPart>(file_, std::move(moved));
}

template <typename Read>
auto StoredPart::reading(const DamagedPlace& place, Read read) const {
  try {
    return read();
  } catch (const SqlError& error) {
    if (error.state() != SqlState::DataCorrupted) throw;
    throw file_->owner().explain_damage(error, place);
  }
}

std::unique_ptr<File> StoredPart::open_file() const {
  const std::string path = file_->path();
  return reading({*this}, [&] {
    try {
      auto file = file_->owner().directory().files().open(path, OpenMode::Read);
      std::array<char, file_header_bytes> header{};
      const size_t size = file->read(0, std::as_writable_bytes(std::span(header)));
      check_file_header(FileKind::Block, {header.data(), size}, path);
      return file;
    } catch (const SqlError& error) {
      if (error.state() == SqlState::UndefinedFile) throw damaged_file(path, "It is missing.");
      if (error.state() != SqlState::FeatureNotSupported) throw;
      throw damaged_file(path, "Its format version is newer than the manifest's.");
    }
  });
}

Buffer StoredPart::read_extent(File& file, const ColumnExtent& extent, std::string_view what,
                               MemoryPool* pool) const {
  // Checked before anything is allocated on the strength of it.
  const uint64_t file_size = file.size();
  const bool is_within = extent.offset <= file_size && extent.size <= file_size - extent.offset;
  Buffer bytes(is_within ? extent.size : 0, pool);
  if (!is_within || file.read(extent.offset, {bytes.data(), bytes.size()}) != extent.size) {
    throw damaged_file(file_->path(), "It is cut short.");
  }
  if (file_checksum(bytes_in(bytes)) != extent.checksum) {
    throw damaged_file(file_->path(), fmt::format("The checksum of {} does not match.", what));
  }
  return bytes;
}

ColumnExtent StoredPart::footer_extent() const {
  return {description_.footer_offset, shape().stored_bytes - description_.footer_offset,
          description_.footer_checksum};
}

FooterPtr StoredPart::read_footer_from(File& file) const {
  if (description_.footer) return description_.footer;
  return reading({*this}, [&] {
    const Buffer bytes = read_extent(file, footer_extent(), "its footer", nullptr);
    try {
      return std::make_shared<const Footer>(decode_footer(bytes_in(bytes), shape()));
    } catch (const SqlError& error) {
      throw damaged_file(file_->path(), fmt::format("Its footer is wrong: {}.", error.message()));
    }
  });
}

FooterPtr StoredPart::cached_footer() const {
  if (description_.footer) return description_.footer;
  return file_->owner().cache().find<Footer>(footer_key(id()));
}

FooterPtr StoredPart::read_footer() const {
  FooterPtr footer = cached_footer();
  if (!footer) offer_to_cache(footer = read_footer_from(*open_file()));
  return footer;
}

void StoredPart::offer_to_cache(FooterPtr footer) const {
  size_t bytes = 0;
  for (const BlockExtents& block : *footer) {
    for (const ColumnExtent& extent : block.columns) {
      const ColumnStats& stats = extent.stats;
      bytes += sizeof(extent) + stats.spans.size() * sizeof(ComparableSpan) +
               (stats.near_order ? stats.near_order->byte_size() : 0);
    }
  }
  file_->owner().cache().offer(footer_key(id()), std::move(footer), bytes);
}

OpenedColumn StoredPart::open_extent(File& file, const BlockExtents& block, size_t position,
                                     MemoryPool* pool) const {
  const StoredColumn& column = (*columns())[position];
  Buffer bytes =
      read_extent(file, block.columns[position], fmt::format("column {}", column.id), pool);
  ++file_->owner().columns_read;
  try {
    return open_column(std::move(bytes), column.type, block.row_count, pool);
  } catch (const SqlError& error) {
    if (error.state() != SqlState::DataCorrupted) throw;
    throw damaged_file(file_->path(),
                       fmt::format("Column {} cannot be decoded: {}.", column.id, error.message()));
  }
}

ColumnDataPtr StoredPart::as_committed(ColumnDataPtr data, size_t position) const {
  if (!data || description_.id_shift == 0 || (*columns())[position].id != row_id_column)
    return data;
  return committed_column(std::move(data), description_.id_shift);
}

ColumnDataPtr StoredPart::cached_column(const Footer& footer, uint32_t block,
                                        size_t position) const {
  if (footer[block].columns[position].size == 0) {
    return as_committed(implied_column(footer[block], position), position);
  }
  const BlockCache::Key key = cache_key(id(), block, (*columns())[position].id);
  return as_committed(file_->owner().cache().find<ColumnData>(key), position);
}

ColumnDataPtr StoredPart::read_column(const Footer& footer, uint32_t block, size_t position,
                                      MemoryPool* own_memory) const {
  if (ColumnDataPtr data = cached_column(footer, block, position)) return data;
  BlockCache& cache = file_->owner().cache();
  const std::unique_ptr<File> file = open_file();
  read_ahead(*file, footer, block, position);
  OpenedColumn column = reading({*this, &footer, block}, [&] {
    return open_extent(*file, footer[block], position, own_memory ? own_memory : &cache.pool());
  });
  if (!own_memory) {
    column.data = cache.insert(cache_key(id(), block, (*columns())[position].id),
                               std::move(column.data), column.memory_bytes);
  }
  return as_committed(std::move(column.data), position);
}

// Prefetches the same column of the next blocks. The kernel's read-ahead is sequential, whereas a
// scan jumps from one block's column to the next block's.
void StoredPart::read_ahead(File& file, const Footer& footer, uint32_t block,
                            size_t position) const {
  const size_t end = std::min<size_t>(footer.size(), block + 1 + blocks_read_ahead);
  const bool is_scanned = block == 0 || cached_column(footer, block - 1, position) != nullptr;
  for (size_t next = block + 1; is_scanned && next < end; ++next) {
    const ColumnExtent& extent = footer[next].columns[position];
    if (extent.size > 0) file.expect_read(extent.offset, extent.size);
  }
}

std::vector<StoredPart::Damage> StoredPart::verify(const PartMarks& deleted) const {
  std::vector<Damage> found;
  std::unique_ptr<File> file;
  FooterPtr footer;
  if (auto error = damage_from([&] { footer = read_footer_from(*(file = open_file())); })) {
    return {{*std::move(error)}};
  }
  for (const uint32_t block : live_blocks(*footer, deleted)) {
    const BlockExtents& extents = (*footer)[block];
    const std::optional<SqlError> error = damage_from([&] {
      for (size_t position = 0; position < extents.columns.size(); ++position) {
        if (extents.columns[position].size > 0) open_extent(*file, extents, position, nullptr);
      }
    });
    if (!error) continue;
    RowMarks live;
    live.add(deleted.of(block).other_rows(extents.row_count));
    found.push_back({file_->owner().explain_damage(*error, {*this, footer.get(), block})});
    found.back().rows.add(block, live);
  }
  return found;
}

void StoredPart::copy(const PartMarks& deleted,
                      const std::function<void(uint64_t, std::string_view)>& write) const {
  const std::unique_ptr<File> file = open_file();
  const auto copy_extent = [&](const ColumnExtent& extent, std::string_view what,
                               const DamagedPlace& place) {
    if (extent.size == 0) return;
    const Buffer bytes = reading(place, [&] { return read_extent(*file, extent, what, nullptr); });
    write(extent.offset, bytes_in(bytes));
  };
  write(0, file_header(FileKind::Block));
  const FooterPtr footer = read_footer_from(*file);
  for (const uint32_t block : live_blocks(*footer, deleted)) {
    for (size_t position = 0; position < columns()->size(); ++position) {
      copy_extent((*footer)[block].columns[position],
                  fmt::format("column {}", (*columns())[position].id),
                  {*this, footer.get(), block});
    }
  }
  if (!description_.footer) copy_extent(footer_extent(), "its footer", {*this});
}

}  // namespace asofdb
