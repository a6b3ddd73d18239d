#include "executor/rows/stored_rows.h"

#include <algorithm>
#include <atomic>
#include <map>

#include "common/vector/layout_dispatch.h"
#include "common/vector/vector_builder.h"
#include "executor/rows/key_table.h"

namespace asofdb {
namespace {

constexpr size_t max_shared_entries = 65536;

// The parts of one column, and how they are divided among tasks.
struct ColumnParts {
  ColumnParts(Type column_type, std::vector<Vector> vectors, size_t task_rows)
      : type(column_type), parts(std::move(vectors)) {
    for (size_t i = 0; i < parts.size(); ++i) {
      if (i == 0 || rows - starts[task_starts.back()] >= task_rows) task_starts.push_back(i);
      starts.push_back(std::exchange(rows, rows + parts[i].size()));
    }
    task_starts.push_back(parts.size());
  }

  size_t task_count() const { return task_starts.size() - 1; }

  Type type;
  std::vector<Vector> parts;
  std::vector<size_t> starts;       // the first row of each part
  std::vector<size_t> task_starts;  // the first part of each task, and then the end
  size_t rows = 0;
};

struct FlatStorage {
  Buffer values;
  Buffer validity;
  std::vector<Arena> strings;  // one for each task
};

template <typename T>
void copy_part_values(const Vector& part, T* to) {
  if (part.is_flat()) {
    std::memcpy(static_cast<void*>(to), part.values<T>(), part.size() * sizeof(T));
  } else {
    for (uint32_t row = 0; row < part.size(); ++row) to[row] = part.at<T>(row);
  }
}

// Neighbouring parts share a word, and may be another thread's.
void clear_bits_of_nulls(const Vector& part, size_t start, uint64_t* validity) {
  uint64_t nulls = 0;
  for (uint32_t row = 0; row < part.size(); ++row) {
    const size_t bit = start + row;
    nulls |= static_cast<uint64_t>(part.is_null(row)) << bit % 64;
    if (bit % 64 == 63 || row + 1 == part.size()) {
      std::atomic_ref(validity[bit / 64]).fetch_and(~std::exchange(nulls, 0));
    }
  }
}

void copy_part(const Vector& part, size_t start, FlatStorage& storage, Arena& strings) {
  if (part.may_have_nulls()) clear_bits_of_nulls(part, start, storage.validity.as<uint64_t>());
  if (part.layout() != Layout::String) {
    return dispatch_width(part.layout(), [&]<typename T>(T) {
      copy_part_values(part, storage.values.as<T>() + start);
    });
  }
  StringRef* to = storage.values.as<StringRef>() + start;
  copy_part_values(part, to);
  for (StringRef& text : std::span(to, part.size())) {
    if (!text.is_inline()) text = strings.copy(text.view());
  }
}

Task<Vector> join_flat(const ColumnParts& column, MemoryCharge& charge, OperatorContext context) {
  auto storage = std::make_shared<FlatStorage>();
  charge.add(column.rows * column.type.width());
  storage->values = Buffer(column.rows * column.type.width());
  if (std::ranges::any_of(column.parts, &Vector::may_have_nulls)) {
    storage->validity = Buffer(bits::word_count(column.rows) * sizeof(uint64_t));
    charge.add(storage->validity.size());
    std::memset(storage->validity.data(), 0xff, storage->validity.size());
  }
  storage->strings.resize(column.task_count());
  std::mutex charge_mutex;
  co_await context.for_each(column.task_count(), [&](size_t task) {
    for (size_t i = column.task_starts[task]; i < column.task_starts[task + 1]; ++i) {
      copy_part(column.parts[i], column.starts[i], *storage, storage->strings[task]);
    }
    const std::lock_guard lock(charge_mutex);
    charge.add(storage->strings[task].allocated_bytes());
  });
  co_return Vector::flat(column.type, column.rows, storage->values.data(),
                         storage->validity.as<uint64_t>(), storage);
}

// One dictionary for the strings of many parts.
class SharedDictionary {
 public:
  SharedDictionary(const ColumnParts& column, MemoryPool& pool)
      : column_(column), pool_(pool), table_({&column.type, 1}, pool) {}

  // False if that would take too much work or too many entries.
  bool build() {
    size_t slots = 0;
    for (const Vector& part : column_.parts) {
      if (codes_.try_emplace(identity_of(part), &pool_).second) slots += slots_of(part).size();
    }
    if (slots > column_.rows / 4) return false;
    for (const Vector& part : column_.parts) {
      PodArray<uint32_t>& codes = codes_.at(identity_of(part));
      if (!codes.empty()) continue;
      const Vector values = slots_of(part);
      codes.resize(values.size());
      table_.add({&values, 1}, values.size(), codes.data());
      if (table_.size() > max_shared_entries) return false;
    }
    return true;
  }

  Vector entries() const { return table_.read(0, table_.size())[0]; }

  void translate(const Vector& part, uint32_t* to) const {
    const uint32_t* codes = codes_.at(identity_of(part)).data();
    const uint32_t count = part.size();
    if (const uint32_t* slots = part.is_dictionary() ? part.codes() : nullptr) {
      for (uint32_t row = 0; row < count; ++row) to[row] = codes[slots[row]];
    } else {
      for (uint32_t row = 0; row < count; ++row) to[row] = codes[part.slot(row)];
    }
  }

 private:
  static const Vector* identity_of(const Vector& part) {
    return part.is_dictionary() ? part.entries().get() : &part;
  }
  static Vector slots_of(const Vector& part) {
    return part.is_constant() ? part.slice(0, 1) : *identity_of(part);
  }

  const ColumnParts& column_;
  MemoryPool& pool_;
  KeyTable table_;
  // For the slots of each distinct dictionary or other part.
  std::map<const Vector*, PodArray<uint32_t>> codes_;
};

Task<Vector> join_parts(const ColumnParts& column, MemoryCharge& charge, OperatorContext context) {
  if (column.type.layout() != Layout::String || column.rows == 0) {
    co_return co_await join_flat(column, charge, context);
  }
  SharedDictionary dictionary(column, context.memory());
  if (!dictionary.build()) co_return co_await join_flat(column, charge, context);
  auto entries = std::make_shared<const Vector>(dictionary.entries());
  charge.add(column.rows * sizeof(uint32_t) + entries->byte_size());
  auto codes = std::make_shared<Buffer>(column.rows * sizeof(uint32_t));
  co_await context.for_each(column.task_count(), [&](size_t task) {
    for (size_t i = column.task_starts[task]; i < column.task_starts[task + 1]; ++i) {
      dictionary.translate(column.parts[i], codes->as<uint32_t>() + column.starts[i]);
    }
  });
  co_return Vector::dictionary(std::move(entries), column.rows, codes->as<uint32_t>(), codes);
}

}  // namespace

Task<StoredRows> store_rows(BatchList list, std::vector<Type> types, OperatorContext context) {
  if (list.rows() > max_stored_rows) {
    throw SqlError(SqlState::ProgramLimitExceeded,
                   "an operator cannot hold more than {} rows in memory", max_stored_rows);
  }
  StoredRows stored{{{}, static_cast<uint32_t>(list.rows())}, {}};
  for (size_t position = 0; position < types.size(); ++position) {
    BatchList::Column column = list.take_column(position);
    if (column.parts.size() == 1) {
      const Vector& only = column.parts[0];
      stored.batch.columns.push_back(only.is_constant() ? only.flattened() : only);
      stored.charges.push_back(std::move(column.charge));
      continue;
    }
    const ColumnParts parts(types[position], std::move(column.parts), context.task_rows());
    MemoryCharge& charge = stored.charges.emplace_back(context.memory());
    stored.batch.columns.push_back(co_await join_parts(parts, charge, context));
  }
  co_return stored;
}

}  // namespace asofdb
