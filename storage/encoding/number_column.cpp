#include "storage/encoding/number_column.h"

#include <array>
#include <cmath>

#include "common/types/comparable.h"
#include "common/vector/layout_dispatch.h"
#include "common/vector/vector_builder.h"
#include "storage/encoding/integer_kernels.h"
#include "storage/encoding/integer_stream.h"
#include "storage/encoding/masks.h"

namespace asofdb::encoding {
namespace {

constexpr std::array<double, 16> decimal_divisors = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                     1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

bool is_float_layout(Layout layout) {
  return layout == Layout::F32 || layout == Layout::F64;
}

bool has_integer_order(Type type) {
  return type.layout() != Layout::String && type.is_orderable() && is_own_comparable(type);
}

// Stores `convert(value, integer)` for each row, and returns the first row for which that fails, or
// else the number of rows. A NULL repeats a neighbour, which widens no range and breaks no run.
template <typename T, typename Convert>
uint32_t convert_rows(const Vector& column, int64_t* out, Convert convert) {
  const T* values = column.values<T>();
  const uint64_t* validity = column.validity();
  const uint32_t size = column.size();
  uint32_t source = 0;
  while (source < size && column.is_null(source)) ++source;
  if (source == size) {
    std::fill_n(out, size, 0);
    return size;
  }
  for (uint32_t row = 0; row < size; ++row) {
    if (!validity || bits::get(validity, row)) source = row;
    if (!convert(values[source], out[row])) return source;
  }
  return size;
}

template <typename Float>
Float from_decimal(int64_t integer, double divisor) {
  return static_cast<Float>(static_cast<double>(integer) / divisor);
}

template <typename Float>
bool to_decimal(Float value, double divisor, int64_t& integer) {
  const double scaled = std::nearbyint(value * divisor);
  if (!(std::abs(scaled) <= static_cast<double>(max_decimal_integer))) return false;
  integer = static_cast<int64_t>(scaled);
  const auto decoded = from_decimal<Float>(integer, divisor);
  return decoded == value && std::signbit(decoded) == std::signbit(value);
}

// The fewest digits after the point that spell every value exactly.
template <typename Float>
std::optional<uint8_t> to_decimals(const Vector& column, int64_t* out) {
  for (size_t digits = 0; digits < decimal_divisors.size();) {
    const uint32_t failed = convert_rows<Float>(
        column, out, [divisor = decimal_divisors[digits]](Float value, int64_t& integer) {
          return to_decimal(value, divisor, integer);
        });
    if (failed == column.size()) return static_cast<uint8_t>(digits);
    int64_t ignored = 0;
    while (digits < decimal_divisors.size() &&
           !to_decimal(column.at<Float>(failed), decimal_divisors[digits], ignored)) {
      ++digits;
    }
  }
  return std::nullopt;
}

bool to_integers(const Vector& column, int64_t* out) {
  return dispatch_integer(column.layout(), [&]<typename T>(T) {
    return column.size() == convert_rows<T>(column, out, [](T value, int64_t& integer) {
             integer = static_cast<int64_t>(value);
             return integer == value;
           });
  });
}

class NumberColumn final : public ColumnData {
 public:
  NumberColumn(ByteReader& in, const ColumnHeader& header, double divisor)
      : owner_(in.owner()),
        type_(header.type),
        layout_(type_.layout()),
        validity_(header.validity),
        divisor_(divisor),
        integers_(open_integers(in, header.rows)) {}

  Vector read(uint32_t begin, uint32_t count) const override {
    VectorBuilder out(type_, count);
    decode(out, [&](auto* integers) { integers_->read(begin, count, integers); });
    if (validity_ && count > 0) bits::extract(validity_, begin, count, out.validity());
    return out.finish();
  }

  bool try_read_into(uint32_t begin, uint32_t count, void* out) const override {
    if (validity_ || (layout_ != Layout::I64 && layout_ != Layout::F64)) return false;
    auto* slots = static_cast<uint64_t*>(out);
    integers_->read(begin, count, slots);
    if (layout_ == Layout::F64) divide_in_place(slots, count, divisor_);
    return true;
  }

  Vector gather(Rows rows) const override {
    VectorBuilder out(type_, rows.size());
    decode(out, [&](auto* integers) { integers_->gather(rows, integers); });
    if (validity_ && !rows.empty()) {
      uint64_t* validity = out.validity();
      clear_mask(validity, rows.size());
      mark_where(rows.size(), validity, [&](size_t i) { return bits::get(validity_, rows[i]); });
    }
    return out.finish();
  }

  void filter(const ColumnFilter& filter, uint32_t begin, uint32_t count,
              uint64_t* mask) const override {
    if (filter_nulls(filter, validity_, begin, count, mask)) {
      integers_->filter(matching(filter), begin, count, mask);
    }
  }

  bool may_match(const ColumnFilter& filter) const override {
    return filter.kind != ColumnFilter::Kind::IsNull || validity_;
  }

 private:
  // `fetch` writes the rows' integers, 32 or 64 bits wide.
  template <typename Fetch>
  void decode(VectorBuilder& out, Fetch fetch) const {
    const uint32_t count = out.capacity();
    if (layout_ == Layout::I32) return fetch(out.values<uint32_t>());
    const bool is_wide = layout_ == Layout::I64 || layout_ == Layout::F64;
    const PodArray<uint64_t> scratch(nullptr, is_wide ? 0 : count);
    uint64_t* wide = is_wide ? out.values<uint64_t>() : scratch.data();
    fetch(wide);
    if (is_float_layout(layout_)) divide_in_place(wide, count, divisor_);
    if (layout_ == Layout::F32) {
      std::copy_n(reinterpret_cast<const double*>(wide), count, out.values<float>());
    } else if (!is_wide) {
      dispatch_integer(layout_, [&]<typename T>(T) {
        std::copy_n(reinterpret_cast<const int64_t*>(wide), count, out.values<T>());
      });
    }
  }

  IntegerSet matching(const ColumnFilter& filter) const {
    if (layout_ == Layout::F32) return matching_decimals<float>(filter);
    if (layout_ == Layout::F64) return matching_decimals<double>(filter);
    return {filter, integers_->domain()};
  }

  template <typename Float>
  IntegerSet matching_decimals(const ColumnFilter& filter) const {
    const IntegerRange domain = integers_->domain();
    return {filter, domain, [&](const Value& value, bool after) {
              const auto bound = value.as<Float>();
              // Negated, so that every number is before NaN.
              return first_not_before(domain, [&](int64_t integer) {
                const auto decoded = from_decimal<Float>(integer, divisor_);
                return after ? !(decoded > bound) : !(decoded >= bound);
              });
            }};
  }

  std::shared_ptr<const void> owner_;
  Type type_;
  Layout layout_;
  const uint64_t* validity_;
  double divisor_;
  std::unique_ptr<IntegerStream> integers_;
};

}  // namespace

std::optional<Candidate> encode_numbers(const ColumnInput& input) {
  const Vector& values = input.values;
  const bool is_float = is_float_layout(values.layout());
  if (!is_float && !has_integer_order(values.type())) return std::nullopt;
  const PodArray<int64_t> integers(nullptr, values.size());
  if (!is_float) {
    if (!to_integers(values, integers.data())) return std::nullopt;
    // The header names the stream's encoding, so it is written second.
    ByteWriter stream(input.pool);
    Candidate column = Candidate::start(write_integers(integers, input.forced, stream), input);
    column.bytes.put_array(stream.data(), stream.size(), 16);
    return column;
  }
  const std::optional<uint8_t> digits = values.layout() == Layout::F32
                                            ? to_decimals<float>(values, integers.data())
                                            : to_decimals<double>(values, integers.data());
  if (!digits) return std::nullopt;
  Candidate column = Candidate::start(Encoding::Decimal, input);
  column.bytes.put(*digits);
  write_integers(integers, input.forced, column.bytes);
  return column;
}

std::shared_ptr<const ColumnData> open_numbers(ByteReader& in, const ColumnHeader& header) {
  if (header.encoding != Encoding::Decimal) {
    expect_intact(has_integer_order(header.type), "its encoding does not suit its type");
    in.align(16);
    return std::make_shared<NumberColumn>(in, header, 1);
  }
  const auto digits = in.get<uint8_t>();
  expect_intact(is_float_layout(header.type.layout()) && digits < decimal_divisors.size(),
                "its encoding does not suit its type");
  return std::make_shared<NumberColumn>(in, header, decimal_divisors[digits]);
}

}  // namespace asofdb::encoding
