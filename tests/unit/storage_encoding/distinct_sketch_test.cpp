#include "storage/sketch/distinct_sketch.h"

#include <gtest/gtest.h>

#include <numeric>

#include "common/error.h"
#include "common/vector/vector_builder.h"

namespace asofdb {
namespace {

DistinctSketch sketch_of_range(int64_t first, uint32_t count) {
  VectorBuilder values(TypeId::Int8, count);
  std::iota(values.values<int64_t>(), values.values<int64_t>() + count, first);
  DistinctSketch sketch;
  sketch.add(values.finish());
  return sketch;
}

TEST(DistinctSketch, EstimatesWithinATenth) {
  for (const uint32_t count : {0, 1, 7, 300, 2500, 40000, 500000}) {
    EXPECT_NEAR(sketch_of_range(1000, count).estimate(), count, count * 0.1);
  }
}

TEST(DistinctSketch, MergingGivesTheSketchOfTheUnion) {
  DistinctSketch merged = DistinctSketch::deserialize(sketch_of_range(0, 6000).serialize());
  merged.merge(sketch_of_range(4000, 6000));
  EXPECT_EQ(merged.serialize(), sketch_of_range(0, 10000).serialize());
}

TEST(DistinctSketch, CountsEqualValuesOnceAndNoNulls) {
  const Value values[] = {Value::float8(0.0), Value::float8(-0.0), Value::null(TypeId::Float8)};
  DistinctSketch sketch;
  sketch.add(vector_of(TypeId::Float8, values));
  sketch.add(Vector::constant(Value::float8(2), 1000));
  EXPECT_NEAR(sketch.estimate(), 2, 0.1);
}

TEST(DistinctSketch, RefusesDamagedBytes) {
  EXPECT_THROW(DistinctSketch::deserialize("short"), SqlError);
  EXPECT_THROW(DistinctSketch::deserialize(std::string(1024, 'z')), SqlError);
}

}  // namespace
}  // namespace asofdb
