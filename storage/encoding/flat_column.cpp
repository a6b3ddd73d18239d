#include "storage/encoding/flat_column.h"

#include <algorithm>

#include "common/types/nested/well_formed.h"
#include "common/vector/layout_dispatch.h"
#include "storage/encoding/integer_stream.h"
#include "storage/encoding/raw_values.h"
#include "storage/encoding/text_compression.h"

namespace asofdb::encoding {
namespace {

constexpr size_t plain_alignment = 16;

void write_fixed(const Vector& values, ByteWriter& out) {
  const size_t width = values.type().width();
  std::byte* slots = out.add_array<std::byte>(values.size() * width, plain_alignment);
  std::memcpy(slots, values.values<std::byte>(), values.size() * width);
  if (!values.may_have_nulls()) return;
  // The slot of a NULL may hold any stray memory, which must not reach a file.
  for (uint32_t row = 0; row < values.size(); ++row) {
    if (values.is_null(row)) std::memset(slots + row * width, 0, width);
  }
}

Candidate encode_strings(const ColumnInput& input) {
  const Vector& values = input.values;
  const PodArray<int64_t> lengths(nullptr, values.size());
  size_t total = 0;
  for (uint32_t row = 0; row < values.size(); ++row) {
    lengths[row] = values.is_null(row) ? 0 : values.at<StringRef>(row).size();
    total += lengths[row];
  }
  const Buffer joined(total, input.pool);
  char* next = joined.as<char>();
  for (uint32_t row = 0; row < values.size(); ++row) {
    next = std::copy_n(values.at<StringRef>(row).data(), lengths[row], next);
  }
  const std::string_view text(joined.as<char>(), total);
  Candidate column = Candidate::start(choose_compression(text, input.forced), input);
  write_integers(lengths, input.forced, column.bytes);
  if (column.encoding == Encoding::Plain) {
    column.bytes.put_array(text.data(), text.size());
  } else {
    const PodArray<char> compressed = compress_text(column.encoding, text, input.pool);
    column.bytes.put<uint64_t>(compressed.size());
    column.bytes.put_array(compressed.data(), compressed.size());
  }
  return column;
}

struct UnpackedStrings {
  PodArray<StringRef> views;
  PodArray<uint64_t> validity;
  PodArray<char> text;
  std::shared_ptr<const void> stored_text;
};

Vector open_strings(ByteReader& in, const ColumnHeader& header) {
  const PodArray<uint64_t> lengths = read_integers(in, header.rows);
  size_t total = 0;
  for (const uint64_t length : lengths) {
    expect_intact(length <= max_value_bytes, "a string is too long");
    total += length;
  }
  const auto strings = std::make_shared<UnpackedStrings>();
  const char* next = nullptr;
  if (header.encoding == Encoding::Plain) {
    next = in.array<char>(total);
    strings->stored_text = in.owner();
  } else {
    const auto size = in.get<uint64_t>();
    const std::string_view compressed(in.array<char>(size), size);
    expect_intact(may_decompress_to(header.encoding, compressed, total), "its text has a bad size");
    strings->text = in.allocate<char>(total);
    decompress_text(header.encoding, compressed, strings->text);
    next = strings->text.data();
  }
  strings->views = in.allocate<StringRef>(header.rows);
  for (uint32_t row = 0; row < header.rows; next += lengths[row++]) {
    strings->views[row] = StringRef({next, lengths[row]});
  }
  if (header.validity) {
    strings->validity = in.allocate<uint64_t>(bits::word_count(header.rows));
    std::copy_n(header.validity, strings->validity.size(), strings->validity.data());
  }
  return Vector::flat(header.type, header.rows, strings->views.data(),
                      header.validity ? strings->validity.data() : nullptr, strings);
}

bool is_uniform(const Vector& values) {
  if (values.may_have_nulls()) return bits::count(values.validity(), values.size()) == 0;
  return dispatch_raw(values.layout(), [&]<typename T>(T) {
    const T* slots = values.values<T>();
    return std::all_of(slots, slots + values.size(), [&](const T& it) { return it == slots[0]; });
  });
}

Vector open_constant(ByteReader& in, const ColumnHeader& header) {
  if (header.has_nulls) return Vector::constant(Value::null(header.type), header.rows);
  if (header.type.layout() != Layout::String) {
    return dispatch_width(header.type.layout(), [&]<typename T>(T) {
      return Vector::constant(Value::of(header.type, in.get<T>()), header.rows);
    });
  }
  const auto size = in.get<uint32_t>();
  const auto value = std::make_shared<UnpackedStrings>();
  value->views.push_back(StringRef({in.array<char>(size), size}));
  value->stored_text = in.owner();
  return Vector::flat(header.type, 1, value->views.data(), nullptr, value).repeated(0, header.rows);
}

Vector open_values(ByteReader& in, const ColumnHeader& header) {
  if (header.encoding == Encoding::Constant) return open_constant(in, header);
  const bool is_string = header.type.layout() == Layout::String;
  const bool is_compressed = header.encoding == Encoding::Lz4 || header.encoding == Encoding::Zstd;
  expect_intact(header.encoding == Encoding::Plain || (is_compressed && is_string),
                "its encoding does not suit its type");
  if (is_string) return open_strings(in, header);
  const auto* slots = in.array<std::byte>(header.rows * header.type.width(), plain_alignment);
  return Vector::flat(header.type, header.rows, slots, header.validity, in.owner());
}

}  // namespace

std::optional<Candidate> encode_constant(const ColumnInput& input) {
  const Vector& values = input.values;
  if (!is_uniform(values)) return std::nullopt;
  Candidate column = Candidate::start(Encoding::Constant, input);
  if (values.may_have_nulls()) return column;
  if (values.layout() == Layout::String) {
    const std::string_view text = values.string_at(0);
    column.bytes.put(static_cast<uint32_t>(text.size()));
    column.bytes.put_array(text.data(), text.size());
  } else {
    column.bytes.put_array(values.values<std::byte>(), values.type().width());
  }
  return column;
}

Candidate encode_flat(const ColumnInput& input) {
  if (input.values.layout() == Layout::String) return encode_strings(input);
  Candidate column = Candidate::start(Encoding::Plain, input);
  write_fixed(input.values, column.bytes);
  return column;
}

Vector open_flat(ByteReader& in, const ColumnHeader& header) {
  Vector values = open_values(in, header);
  expect_intact(is_well_formed(values), "a value is malformed");
  return values;
}

}  // namespace asofdb::encoding
