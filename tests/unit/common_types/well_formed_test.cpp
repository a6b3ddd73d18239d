#include "common/types/nested/well_formed.h"

#include <gtest/gtest.h>

#include "common/types/nested/jsonb.h"
#include "common/types/text_form.h"
#include "tests/unit/common_types/random_values.h"

namespace asofdb {
namespace {

TEST(WellFormed, AcceptsEveryValue) {
  std::mt19937_64 random(1);
  for (const Type type : sample_types()) {
    std::vector<Value> values = {Value::null(type)};
    while (values.size() < 200) values.push_back(random_value(type, random));
    EXPECT_TRUE(is_well_formed(vector_of(type, values))) << type.name();
  }
  const std::string deepest = std::string(max_json_depth, '[') + std::string(max_json_depth, ']');
  EXPECT_TRUE(is_well_formed(parse_jsonb(deepest), TypeId::Jsonb));
}

TEST(WellFormed, RefusesALongNumericThatIsNotDigitsInRange) {
  const std::string bytes = parse_value("1e131071", TypeId::Numeric, Settings()).bytes();
  EXPECT_TRUE(is_well_formed(bytes, TypeId::Numeric));
  EXPECT_FALSE(is_well_formed(bytes + '0', TypeId::Numeric));
  EXPECT_FALSE(is_well_formed(bytes.substr(0, 100) + 'x', TypeId::Numeric));
}

TEST(WellFormed, RefusesAValueOfAnotherLength) {
  const std::pair<const char*, const char*> cases[] = {
      {"numeric", "1.5"},       {"jsonb", R"({"a": [true, "b"]})"}, {"_int4", "{1,NULL}"},
      {"_text", "{ab,NULL,c}"}, {"_jsonb", "{true,[1]}"},           {"int2vector", "1 2"},
  };
  for (const auto& [name, text] : cases) {
    const Type type = Type::from_name(name).value();
    const std::string bytes = parse_value(text, type, Settings()).bytes();
    EXPECT_FALSE(is_well_formed(bytes + 'x', type)) << text;
    for (size_t size = 1; size < bytes.size(); ++size) {
      EXPECT_FALSE(is_well_formed(bytes.substr(0, size), type)) << text << " cut to " << size;
    }
  }
}

}  // namespace
}  // namespace asofdb
