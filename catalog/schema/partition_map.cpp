#include "catalog/schema/partition_map.h"

#include <algorithm>
#include <mutex>

#include "catalog/schema/partition_hash.h"
#include "catalog/schema/partition_tree.h"
#include "common/types/comparable.h"
#include "common/vector/layout_dispatch.h"
#include "functions/resolve/collation_keys.h"

namespace asofdb {
namespace {

std::vector<const Collator*> collators_of_key(const Catalog& catalog,
                                              const TableDefinition& table) {
  const PartitionScheme& scheme = *table.partition_scheme;
  const auto database = catalog.find<DatabaseDefinition>(catalog.find(table.parent)->parent);
  std::vector<const Collator*> collators;
  for (const PartitionKeyPart& part : scheme.key) {
    const bool is_default = part.collation == Collation::Default;
    const Locale locale = is_default ? database->locale() : locale_of(part.collation);
    const bool orders_text =
        scheme.strategy == PartitionStrategy::Range && is_collatable(part.type);
    collators.push_back(orders_text ? locale.collator() : nullptr);
  }
  return collators;
}

}  // namespace

std::shared_ptr<const PartitionMap> PartitionMap::of(const Catalog& catalog, Oid table) {
  PartitionMemo& memo = catalog.partition_memo();
  const std::lock_guard lock(memo.mutex);
  std::shared_ptr<const PartitionMap>& map = memo.maps[table];
  if (!map) {
    const TablePtr parent = catalog.find<TableDefinition>(table);
    map = std::make_shared<const PartitionMap>(parent->partition_scheme->strategy,
                                               collators_of_key(catalog, *parent),
                                               partitions_of(catalog, *parent));
  }
  return map;
}

PartitionMap::PartitionMap(PartitionStrategy strategy, std::vector<const Collator*> collators,
                           std::vector<TablePtr> partitions)
    : is_hash_(strategy == PartitionStrategy::Hash),
      is_list_(strategy == PartitionStrategy::List),
      width_(collators.size()),
      collators_(std::move(collators)),
      partitions_(std::move(partitions)) {
  for (int32_t place = 0; std::cmp_less(place, partitions_.size()); ++place) {
    add_spans(*partitions_[place]->partition_of, place);
  }
  std::ranges::sort(spans_, [&](const Span& a, const Span& b) {
    return compare(a.lower.data(), b.lower.data(), width_) < 0;
  });
  number_in_order();
}

void PartitionMap::add_spans(const PartitionBound& bound, int32_t place) {
  if (bound.is_default()) default_ = place;
  if (bound.modulus != 0) remainders_[bound.modulus][bound.remainder] = place;
  if (!bound.lower.empty()) {
    spans_.push_back({point_of(bound.lower, strings_), point_of(bound.upper, strings_), place});
  }
  for (const Value& value : bound.values) {
    if (value.is_null()) {
      null_ = place;
      continue;
    }
    const Point point = {cell_of(value, strings_)};
    spans_.push_back({point, point, place});
  }
}

void PartitionMap::number_in_order() {
  const std::vector<TablePtr> unordered = std::exchange(partitions_, {});
  std::vector<int32_t> places(unordered.size(), none);
  const auto renumber = [&](int32_t& place) {
    if (place == none) return;
    if (places[place] == none) {
      places[place] = static_cast<int32_t>(partitions_.size());
      partitions_.push_back(unordered[place]);
    }
    place = places[place];
  };
  for (Span& span : spans_) renumber(span.place);
  for (auto& [modulus, places_by_remainder] : remainders_) {
    for (auto& [remainder, place] : places_by_remainder) renumber(place);
  }
  renumber(null_);
  renumber(default_);
}

int32_t PartitionMap::place_of(Oid partition) const {
  const auto found = std::ranges::find(partitions_, partition, &CatalogObject::oid);
  return found == partitions_.end() ? none : static_cast<int32_t>(found - partitions_.begin());
}

Value PartitionMap::ordered(const Value& value, size_t part) const {
  if (!collators_[part]) return value;
  return collation_keys(Vector::constant(value, 1), *collators_[part]).value_at(0);
}

PartitionMap::Cell PartitionMap::cell_of(const Value& value, std::deque<std::string>& strings) {
  const Value comparable = to_comparable(value);
  if (comparable.type().layout() != Layout::String) return {comparable.as_integer()};
  return {.bytes = strings.emplace_back(comparable.bytes())};
}

PartitionMap::Point PartitionMap::point_of(const std::vector<RangeLimit>& limits,
                                           std::deque<std::string>& strings) const {
  Point point;
  for (const auto& [kind, value] : limits) {
    point.push_back(kind == RangeLimit::Kind::Finite
                        ? cell_of(ordered(value, point.size()), strings)
                        : Cell{.kind = kind});
  }
  return point;
}

void PartitionMap::read_cells(const Vector& values, size_t width, Cell* cells) {
  if (values.layout() == Layout::String) {
    for (uint32_t row = 0; row < values.size(); ++row) {
      cells[row * width].bytes = values.string_at(row);
    }
    return;
  }
  dispatch_integer(values.layout(), [&]<typename T>(T) {
    for (uint32_t row = 0; row < values.size(); ++row)
      cells[row * width].number = values.at<T>(row);
  });
}

int PartitionMap::compare(const Cell* a, const Cell* b, size_t width) {
  for (; width > 0; --width, ++a, ++b) {
    if (a->kind != b->kind) return a->kind < b->kind ? -1 : 1;
    if (a->number != b->number) return a->number < b->number ? -1 : 1;
    if (a->bytes != b->bytes) return a->bytes.compare(b->bytes);
  }
  return 0;
}

bool PartitionMap::ends_before(const Span& span, const Cell* point) const {
  return compare(span.upper.data(), point, width_) < (is_list_ ? 0 : 1);
}

const PartitionMap::Span* PartitionMap::seek(const Cell* point) const {
  return std::to_address(std::ranges::partition_point(
      spans_, [&](const Span& span) { return ends_before(span, point); }));
}

bool PartitionMap::holds(const Span* span, const Cell* point) const {
  return span != std::to_address(spans_.end()) && compare(span->lower.data(), point, width_) <= 0 &&
         !ends_before(*span, point);
}

int32_t PartitionMap::place_of_hash(uint64_t hash) const {
  for (const auto& [modulus, places] : remainders_) {
    if (const auto found = places.find(hash % modulus); found != places.end()) return found->second;
  }
  return none;
}

void PartitionMap::locate(std::span<const Vector> key, uint32_t rows, int32_t* places) const {
  if (is_hash_) {
    std::ranges::transform(partition_hashes(key, rows), places,
                           [&](uint64_t hash) { return place_of_hash(hash); });
    return;
  }
  std::vector<Vector> comparable;
  comparable.reserve(width_);
  std::vector<Cell> cells(rows * width_);
  for (size_t i = 0; i < width_; ++i) {
    const Vector values = collators_[i] ? collation_keys(key[i], *collators_[i]) : key[i];
    read_cells(comparable.emplace_back(to_comparable(values)), width_, cells.data() + i);
  }
  // Most rows go where the one before them did.
  const Span* span = spans_.data();
  for (uint32_t row = 0; row < rows; ++row) {
    const Cell* point = &cells[row * width_];
    const bool is_held = holds(span, point) || holds(span = seek(point), point);
    places[row] = is_held ? span->place : default_;
  }
  for (const Vector& values : key) {
    for (uint32_t row = 0; values.may_have_nulls() && row < rows; ++row) {
      if (values.is_null(row)) places[row] = null_ != none ? null_ : default_;
    }
  }
}

void PartitionMap::add_all(std::vector<int32_t>& places) const {
  for (int32_t place = 0; std::cmp_less(place, partitions_.size()); ++place)
    places.push_back(place);
}

void PartitionMap::add_by_hash(const Value& first, std::vector<int32_t>& places) const {
  if (width_ > 1) return add_all(places);
  const Vector key = Vector::constant(first, 1);
  const int32_t place = place_of_hash(partition_hashes({&key, 1}, 1)[0]);
  if (place != none) places.push_back(place);
}

void PartitionMap::add_for_null(Type type, std::vector<int32_t>& places) const {
  if (is_hash_) return add_by_hash(Value::null(type), places);
  if (null_ != none || default_ != none) places.push_back(null_ != none ? null_ : default_);
}

void PartitionMap::add_between(const std::optional<Value>& least,
                               const std::optional<Value>& greatest, bool includes_greatest,
                               std::vector<int32_t>& places) const {
  if (is_hash_) {
    return least && least == greatest ? add_by_hash(*least, places) : add_all(places);
  }
  std::deque<std::string> strings;
  Point first(width_, {.kind = RangeLimit::Kind::Min});
  Point last(width_, {.kind = RangeLimit::Kind::Max});
  if (least) first[0] = cell_of(ordered(*least, 0), strings);
  if (greatest) last[0] = cell_of(ordered(*greatest, 0), strings);
  const int beyond = includes_greatest || !greatest ? 1 : 0;
  // Whether the spans leave no gap for the default partition. Later columns may always be NULL.
  bool is_covered = width_ == 1;
  const Cell* reached = first.data();
  for (const Span* span = seek(reached); span != std::to_address(spans_.end()); ++span) {
    if (compare(span->lower.data(), last.data(), 1) >= beyond) break;
    places.push_back(span->place);
    is_covered = is_covered && compare(span->lower.data(), reached, 1) <= 0;
    reached = span->upper.data();
  }
  is_covered = is_covered && reached != first.data() &&
               compare(reached, last.data(), 1) >= (is_list_ ? 0 : beyond);
  if (!is_covered && default_ != none) places.push_back(default_);
}

int32_t PartitionMap::overlapping(const PartitionBound& bound) const {
  for (const auto& [modulus, places] : remainders_) {
    const uint32_t common = std::min(modulus, bound.modulus);
    for (const auto& [remainder, place] : places) {
      if (remainder % common == bound.remainder % common) return place;
    }
  }
  std::deque<std::string> strings;
  for (const Value& value : bound.values) {
    if (value.is_null()) {
      if (null_ != none) return null_;
      continue;
    }
    const Cell cell = cell_of(value, strings);
    if (const Span* span = seek(&cell); holds(span, &cell)) return span->place;
  }
  if (bound.lower.empty()) return none;
  const Span* span = seek(point_of(bound.lower, strings).data());
  const bool overlaps =
      span != std::to_address(spans_.end()) &&
      compare(span->lower.data(), point_of(bound.upper, strings).data(), width_) < 0;
  return overlaps ? span->place : none;
}

bool PartitionMap::is_empty_range(const PartitionBound& bound) const {
  for (size_t i = 0; i < bound.lower.size(); ++i) {
    const RangeLimit& lower = bound.lower[i];
    const RangeLimit& upper = bound.upper[i];
    if (lower.kind != upper.kind) return lower.kind > upper.kind;
    if (lower.kind != RangeLimit::Kind::Finite) break;
    const auto order = compare_values(ordered(lower.value, i), ordered(upper.value, i));
    if (order != 0) return order > 0;
  }
  return !bound.lower.empty();
}

}  // namespace asofdb
