#include "executor/formats/parquet/chunk_reader.h"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "common/vector/layout_dispatch.h"

namespace asofdb::parquet {
namespace {

constexpr uint32_t entries_per_step = 4096;
// As many as the longest array of PostgreSQL has.
constexpr size_t max_entries_per_batch = size_t{1} << 27;

HybridDecoder level_decoder(std::string_view bytes, uint32_t greatest) {
  return greatest == 0 ? HybridDecoder() : HybridDecoder(bytes, std::bit_width(greatest));
}

// From a page of version 1.
HybridDecoder take_levels(std::string_view& bytes, ValueEncoding::type encoding,
                          uint32_t greatest) {
  if (greatest == 0) return {};
  if (encoding != ValueEncoding::Rle) throw unsupported("Parquet's old encoding of NULLs");
  return level_decoder(take_counted_bytes(bytes), greatest);
}

uint32_t count_level(std::span<const uint32_t> levels, uint32_t wanted) {
  uint32_t count = 0;
  for (const uint32_t level : levels) count += level == wanted ? 1 : 0;
  return count;
}

// Moves the values of a flat vector, of which there is at least one, to the rows that have a 1.
Vector spread_to_rows(const Vector& values, std::span<const uint32_t> is_present) {
  const auto count = static_cast<uint32_t>(is_present.size());
  VectorBuilder out(values.type(), count);
  uint64_t* validity = out.validity();
  dispatch_width(values.layout(), [&]<typename T>(T) {
    const T* __restrict from = values.values<T>();
    T* __restrict to = out.values<T>();
    const uint32_t last = values.size() - 1;
    for (uint32_t begin = 0, next = 0; begin < count; begin += 64) {
      uint64_t word = 0;
      for (uint32_t row = begin, end = std::min(count, begin + 64); row < end; ++row) {
        to[row] = from[std::min(next, last)];
        next += is_present[row];
        word |= uint64_t{is_present[row]} << row % 64;
      }
      validity[begin / 64] = word;
    }
  });
  if (values.layout() == Layout::String) out.retain(values.owner());
  return out.finish();
}

}  // namespace

ChunkReader::ChunkReader(const Leaf& leaf, const ChunkMetadata& chunk, const ReadBytes& read_bytes,
                         MemoryPool* pool)
    : leaf_(leaf),
      pool_(pool),
      pages_(chunk, read_bytes, pool),
      entries_in_later_pages_(chunk.value_count) {}

void ChunkReader::read_page() {
  values_.reset();
  codes_.reset();
  page_.reset();
  const Page page = pages_.next();
  if (page.header.kind == PageKind::Dictionary) return read_dictionary(page);
  page_ = page.buffer;
  value_bytes_ = page.bytes;
  const Levels greatest = leaf_.greatest;
  if (page.header.kind == PageKind::Data) {
    const DataPageHeader& header = page.header.data;
    repetitions_ = take_levels(value_bytes_, header.repetition_encoding, greatest.repetition);
    definitions_ = take_levels(value_bytes_, header.definition_encoding, greatest.definition);
    start_page(header.value_count, header.encoding);
  } else if (page.header.kind == PageKind::DataV2) {
    const DataPageHeaderV2& header = page.header.data_v2;
    repetitions_ =
        level_decoder(take_bytes(value_bytes_, header.repetition_bytes), greatest.repetition);
    definitions_ =
        level_decoder(take_bytes(value_bytes_, header.definition_bytes), greatest.definition);
    start_page(header.value_count, header.encoding);
  }
}

void ChunkReader::start_page(int32_t entries, ValueEncoding::type encoding) {
  expect_valid(entries >= 0 && entries <= entries_in_later_pages_, "a page has too many rows");
  entries_in_later_pages_ -= entries;
  left_in_page_ = entries;
  encoding_ = encoding;
}

void ChunkReader::read_dictionary(const Page& page) {
  const int32_t size = page.header.dictionary.value_count;
  expect_valid(size >= 0 && size / 8 <= std::ssize(page.bytes) && !dictionary_,
               "a dictionary is damaged");
  ValueDecoder decoder(leaf_.type.layout(), ValueEncoding::Plain, page.bytes, page.buffer, pool_);
  const PhysicalValues values = decoder.read(size);
  VectorBuilder out(leaf_.type.type(), values.count + 1, pool_);
  leaf_.type.convert(values, out);
  out.set_null(values.count);
  const Vector all = out.finish();
  nullable_dictionary_ = std::make_shared<Vector>(all);
  dictionary_ = std::make_shared<Vector>(
      Vector::flat(all.type(), values.count, all.values<void>(), nullptr, all.owner()));
}

// Strings stay a dictionary. Other values are no larger than their codes, or not by much.
Vector ChunkReader::read_coded_values(uint32_t count) {
  if (!codes_) {
    const auto bit_width = static_cast<uint8_t>(take_bytes(value_bytes_, 1)[0]);
    codes_.emplace(value_bytes_, bit_width);
  }
  auto buffer = std::make_shared<Buffer>(count * sizeof(uint32_t));
  const std::span codes(buffer->as<uint32_t>(), count);
  codes_->read(codes);
  uint32_t greatest = 0;
  for (const uint32_t code : codes) greatest = std::max(greatest, code);
  expect_valid(dictionary_ && greatest < nullable_dictionary_->size() - 1,
               "a code is not in its dictionary");
  if (dictionary_->layout() != Layout::String) return dictionary_->take(codes);
  return Vector::dictionary(dictionary_, count, codes.data(), std::move(buffer));
}

Vector ChunkReader::read_values(uint32_t count) {
  if (encoding_ == ValueEncoding::RleDictionary || encoding_ == ValueEncoding::PlainDictionary) {
    return read_coded_values(count);
  }
  if (!values_) values_.emplace(leaf_.type.layout(), encoding_, value_bytes_, page_, pool_);
  const PhysicalValues values = values_->read(count);
  VectorBuilder out(leaf_.type.type(), count);
  leaf_.type.convert(values, out);
  return out.finish();
}

Vector ChunkReader::with_nulls(const Vector& values, std::span<const uint32_t> definitions) {
  if (values.is_flat()) return spread_to_rows(values, definitions);
  // Later batches keep to this one, because operators remember what they work out for a dictionary.
  dictionary_ = nullable_dictionary_;
  auto buffer = std::make_shared<Buffer>(definitions.size_bytes());
  auto* codes = buffer->as<uint32_t>();
  const uint32_t* present = values.codes();
  const uint32_t last = values.size() - 1;
  const uint32_t null_code = dictionary_->size() - 1;
  for (uint32_t row = 0, next = 0; row < definitions.size(); next += definitions[row++]) {
    const uint32_t code = present[std::min(next, last)];
    codes[row] = definitions[row] == 1 ? code : null_code;
  }
  return Vector::dictionary(dictionary_, definitions.size(), codes, std::move(buffer));
}

Vector ChunkReader::read_rows_of_page(uint32_t count) {
  left_in_page_ -= count;
  if (definitions_.skip_run(leaf_.greatest.definition, count)) return read_values(count);
  const PodArray<uint32_t> definitions(nullptr, count);
  definitions_.read(definitions);
  const uint32_t present = count_level(definitions, 1);
  if (present == 0) return Vector::constant(Value::null(leaf_.type.type()), count);
  const Vector values = read_values(present);
  return present == count ? values : with_nulls(values, definitions);
}

Vector ChunkReader::read_rows(uint32_t count) {
  std::vector<Vector> parts;
  for (uint32_t left = count; left > 0; left -= parts.back().size()) {
    while (left_in_page_ == 0) read_page();
    Vector part = read_rows_of_page(std::min(left, left_in_page_));
    if (part.size() == count) return part;
    parts.push_back(std::move(part));
  }
  return concatenate(leaf_.type.type(), parts);
}

// False at the end of the chunk.
bool ChunkReader::look_ahead() {
  if (!repetitions_ahead_.empty()) return true;
  while (left_in_page_ == 0) {
    if (entries_in_later_pages_ == 0) return false;
    read_page();
  }
  repetition_buffer_.resize(std::min(left_in_page_, entries_per_step));
  repetitions_.read(repetition_buffer_);
  repetitions_ahead_ = repetition_buffer_;
  left_in_page_ -= repetitions_ahead_.size();
  return true;
}

LeafEntries ChunkReader::read_entries(uint32_t rows) {
  LeafEntries entries{PodArray<uint32_t>(pool_), PodArray<uint32_t>(pool_)};
  std::vector<Vector> parts;
  uint32_t rows_started = 0;
  while (rows_started <= rows && look_ahead()) {
    size_t count = 0;
    for (; count < repetitions_ahead_.size(); ++count) {
      rows_started += repetitions_ahead_[count] == 0 ? 1 : 0;
      if (rows_started > rows) break;
    }
    if (entries.repetitions.size() + count > max_entries_per_batch) {
      throw SqlError(SqlState::ProgramLimitExceeded,
                     "lists have more than {} elements within one batch of rows",
                     max_entries_per_batch);
    }
    entries.repetitions.append(repetitions_ahead_.first(count));
    repetitions_ahead_ = repetitions_ahead_.subspan(count);
    const std::span definitions(entries.definitions.extend(count), count);
    definitions_.read(definitions);
    const uint32_t present = count_level(definitions, leaf_.greatest.definition);
    if (present > 0) parts.push_back(read_values(present));
  }
  expect_valid(rows_started >= rows && entries.repetitions[0] == 0,
               "a column does not fit its row group");
  entries.values = concatenate(leaf_.type.type(), parts);
  return entries;
}

}  // namespace asofdb::parquet
