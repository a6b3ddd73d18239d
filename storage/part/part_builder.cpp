#include "storage/part/part_builder.h"

#include "storage/part/part_codec.h"

namespace asofdb {

PartBuilder::PartBuilder(PartFiles& files, Run run, StoredColumnsPtr columns)
    : files_(files),
      claim_(files.allocate()),
      part_{.shape = {.id = claim_->number(),
                      .run = run,
                      .columns = std::move(columns),
                      .stored_bytes = file_header_bytes}} {}

void PartBuilder::write(uint32_t number, EncodedBlock block) {
  files_.directory().require_writable();
  if (files_.directory().is_full()) files_.remove_discarded();
  BlockExtents extents{block.row_count};
  for (EncodedColumn& column : block.columns) {
    const std::string_view bytes(column.bytes.as<char>(), column.bytes.size());
    extents.columns.push_back(
        {0, bytes.size(), file_checksum(bytes), std::move(column.stats), column.encoding});
  }
  {
    const std::lock_guard lock(mutex_);
    if (!file_) {
      file_ = files_.directory().files().open(claim_->path(), OpenMode::Replace);
      file_->write(0, file_header(FileKind::Block));
    }
    for (size_t i = 0; i < block.columns.size(); ++i) {
      ColumnExtent& extent = extents.columns[i];
      if (extent.size == 0) continue;
      extent.offset = part_.shape.stored_bytes;
      file_->write(extent.offset, {block.columns[i].bytes.as<char>(), extent.size});
      part_.shape.stored_bytes += extent.size;
    }
    part_.shape.raw_bytes += block.raw_bytes;
    footer_.resize(std::max<size_t>(footer_.size(), number + 1));
    footer_[number] = std::move(extents);
  }
  ++files_.blocks_written;
  offer_to_cache(number, std::move(block));
}

// New rows are likely to be read soon, but a load should not push out what is being read now, nor
// spend time unpacking text.
void PartBuilder::offer_to_cache(uint32_t number, EncodedBlock block) const {
  BlockCache& cache = files_.cache();
  if (cache.usage().bytes > cache.capacity() / 2) return;
  for (size_t i = 0; i < block.columns.size(); ++i) {
    auto& [bytes, stats, encoding] = block.columns[i];
    if (bytes.size() == 0 || encoding == Encoding::Lz4 || encoding == Encoding::Zstd) continue;
    const StoredColumn& column = (*part_.shape.columns)[i];
    OpenedColumn opened = open_column(std::move(bytes), column.type, block.row_count);
    cache.offer(StoredPart::cache_key(claim_->number(), number, column.id), std::move(opened.data),
                opened.memory_bytes);
  }
}

StoredPartPtr PartBuilder::finish(bool is_temporary) {
  const std::string bytes = encode_footer(footer_, *part_.shape.columns);
  part_.footer_offset = part_.shape.stored_bytes;
  part_.footer_checksum = file_checksum(bytes);
  part_.shape.stored_bytes += bytes.size();
  part_.summarize(footer_);
  file_->write(part_.footer_offset, bytes);
  if (!is_temporary) files_.directory().sync(*file_);
  file_.reset();
  const auto part = std::make_shared<StoredPart>(claim_, std::move(part_));
  part->offer_to_cache(std::make_shared<const Footer>(std::move(footer_)));
  return part;
}

}  // namespace asofdb
