#include "executor/formats/parquet/chunk_reader.h"

#include <algorithm>

#include "executor/formats/parquet/compression.h"

namespace asofdb::parquet {
namespace {

// Turns definition levels into the slot of each row.
template <typename SlotOf>
void levels_to_slots(std::span<uint32_t> levels, uint32_t null_slot, SlotOf slot_of) {
  uint32_t next = 0;
  for (uint32_t& level : levels) level = level == 1 ? slot_of(next++) : null_slot;
}

}  // namespace

ChunkReader::ChunkReader(const FileColumn& column, const ChunkMetadata& metadata,
                         PodArray<char> pages, MemoryPool* pool)
    : column_(column),
      codec_(metadata.codec),
      rows_left_(metadata.value_count),
      pool_(pool),
      pages_(std::move(pages)),
      unread_(pages_.data(), pages_.size()),
      scratch_(pool) {}

uint32_t ChunkReader::ready_rows() {
  while (taken_ == page_.size()) read_page();
  return page_.size() - taken_;
}

Vector ChunkReader::take(uint32_t count) {
  const Vector rows = page_.slice(taken_, count);
  taken_ += count;
  return rows.is_dictionary() && rows.layout() != Layout::String ? rows.flattened() : rows;
}

std::string_view ChunkReader::decompressed(std::string_view bytes, int64_t size) {
  if (codec_ == Codec::None) return bytes;
  expect_valid(size >= 0, "a page has a bad size");
  scratch_.clear();
  scratch_.resize(size);
  decompress_page(codec_, bytes, scratch_);
  return {scratch_.data(), scratch_.size()};
}

void ChunkReader::read_page() {
  PageHeader header;
  take_metadata(unread_, header);
  std::string_view bytes = take_bytes(unread_, header.compressed_size);
  expect_valid(!header.__isset.crc || header.crc == page_checksum(bytes),
               "a page fails its checksum");
  if (header.kind == PageKind::Dictionary) {
    read_dictionary(header.dictionary, decompressed(bytes, header.uncompressed_size));
  } else if (header.kind == PageKind::Data) {
    const DataPageHeader& page = header.data;
    bytes = decompressed(bytes, header.uncompressed_size);
    if (column_.is_optional() && page.definition_encoding != ValueEncoding::Rle) {
      throw unsupported("Parquet's old encoding of NULLs");
    }
    const std::string_view levels = column_.is_optional() ? take_counted_bytes(bytes) : "";
    read_rows(page.value_count, levels, page.encoding, bytes);
  } else if (header.kind == PageKind::DataV2) {
    const DataPageHeaderV2& page = header.data_v2;
    take_bytes(bytes, page.repetition_bytes);
    const std::string_view levels = take_bytes(bytes, page.definition_bytes);
    const int64_t size =
        int64_t{header.uncompressed_size} - page.repetition_bytes - page.definition_bytes;
    read_rows(page.value_count, levels, page.encoding,
              page.is_compressed ? decompressed(bytes, size) : bytes);
  }
}

Vector ChunkReader::read_values(ValueEncoding::type encoding, std::string_view bytes,
                                uint32_t count, bool add_null) const {
  const PhysicalValues values(column_.layout(), encoding, bytes, count, pool_);
  VectorBuilder out(column_.type(), count + (add_null ? 1 : 0), pool_);
  column_.convert(values, out);
  if (add_null) out.set_null(count);
  return out.finish();
}

void ChunkReader::read_dictionary(const DictionaryPageHeader& header, std::string_view bytes) {
  expect_valid(header.value_count >= 0 && !dictionary_, "a dictionary is damaged");
  dictionary_size_ = header.value_count;
  dictionary_ = std::make_shared<Vector>(
      read_values(ValueEncoding::Plain, bytes, dictionary_size_, column_.is_optional()));
}

PodArray<uint32_t> ChunkReader::read_codes(std::string_view bytes, uint32_t count) const {
  PodArray<uint32_t> codes(pool_, count);
  if (count == 0) return codes;
  const auto bit_width = static_cast<uint8_t>(take_bytes(bytes, 1)[0]);
  decode_hybrid(bytes, bit_width, codes);
  uint32_t greatest = 0;
  for (const uint32_t code : codes) greatest = std::max(greatest, code);
  expect_valid(greatest < dictionary_size_, "a code is not in its dictionary");
  return codes;
}

void ChunkReader::read_rows(int32_t count, std::string_view levels, ValueEncoding::type encoding,
                            std::string_view bytes) {
  expect_valid(count >= 0 && count <= rows_left_, "a page has too many rows");
  rows_left_ -= count;
  const auto slots = std::make_shared<PodArray<uint32_t>>(pool_);
  auto present = static_cast<uint32_t>(count);
  if (column_.is_optional()) {
    slots->resize(count);
    decode_hybrid(levels, 1, *slots);
    present = std::ranges::count(*slots, 1U);
  }
  const bool has_nulls = present < static_cast<uint32_t>(count);
  taken_ = 0;
  if (encoding != ValueEncoding::RleDictionary && encoding != ValueEncoding::PlainDictionary) {
    page_ = read_values(encoding, bytes, present, has_nulls);
    if (!has_nulls) return;
    levels_to_slots(*slots, present, [](uint32_t index) { return index; });
    page_ = page_.take(*slots);
    return;
  }
  if (!dictionary_) read_dictionary({}, {});
  PodArray<uint32_t> codes = read_codes(bytes, present);
  if (has_nulls) {
    levels_to_slots(*slots, dictionary_size_, [&](uint32_t index) { return codes[index]; });
  } else {
    *slots = std::move(codes);
  }
  page_ = Vector::dictionary(dictionary_, count, slots->data(), slots);
}

}  // namespace asofdb::parquet
