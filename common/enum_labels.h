#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/memory/thread_bound.h"
#include "common/type.h"

namespace asofdb {

struct EnumLabel {
  std::string text;
  // What vectors and files hold for it. Keys sort as the labels do, and there is room for another
  // between any two, so adding or renaming a label changes no row.
  std::string key;
  // For pg_enum.
  Oid oid = 0;
  float sort_order = 0;
};

// The labels of one enum, whose texts and keys are distinct.
class EnumLabels {
 public:
  EnumLabels() = default;
  explicit EnumLabels(std::vector<EnumLabel> in_order);

  const std::vector<EnumLabel>& in_order() const { return labels_; }
  // These return null if there is none.
  const EnumLabel* with_text(std::string_view text) const;
  const EnumLabel* with_key(std::string_view key) const;
  size_t position_of(const EnumLabel& label) const { return &label - labels_.data(); }

  void insert(size_t position, std::string text, Oid oid);
  void rename(size_t position, std::string text);

 private:
  void index_texts();
  std::vector<uint32_t>::const_iterator first_from(std::string_view text) const;

  std::vector<EnumLabel> labels_;
  std::vector<uint32_t> by_text_;  // positions
};

// The enums of a catalog. What it returns lives as long as it does.
class EnumTypes {
 public:
  struct Found {
    std::string_view name;
    const EnumLabels* labels = nullptr;  // null if there is no such enum
  };

  virtual ~EnumTypes() = default;
  virtual Found find_enum(Oid oid) const = 0;
};

// While one lives, the names that Type gives on this thread are those of these enums. At other
// times each is called "enum".
class EnumNaming {
 public:
  explicit EnumNaming(const EnumTypes* types);
  EnumNaming(const EnumNaming&) = delete;
  EnumNaming& operator=(const EnumNaming&) = delete;
  ~EnumNaming();

  static std::string_view name_of(Oid oid);

 private:
  const EnumTypes* outer_;
  ThreadBound bound_;
};

}  // namespace asofdb
