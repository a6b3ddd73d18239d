#include "executor/formats/parquet/metadata.h"

#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/transport/TBufferTransports.h>

#include <algorithm>
#include <memory>

namespace asofdb::parquet {
namespace {

using apache::thrift::transport::TMemoryBuffer;
using Protocol = apache::thrift::protocol::TCompactProtocolT<TMemoryBuffer>;

// Thrift allocates a list before it reads it.
constexpr size_t max_list_size = 200'000;
constexpr size_t max_metadata_bytes = 100'000'000;

}  // namespace

void take_metadata(std::string_view& bytes, apache::thrift::TBase& metadata) {
  const size_t size = std::min(bytes.size(), max_metadata_bytes);
  expect_valid(size > 0, "data ends too soon");
  auto* start = reinterpret_cast<uint8_t*>(const_cast<char*>(bytes.data()));
  const auto buffer = std::make_shared<TMemoryBuffer>(start, size);
  Protocol protocol(buffer, static_cast<int32_t>(size),
                    static_cast<int32_t>(std::min(size, max_list_size)));
  try {
    metadata.read(&protocol);
  } catch (const apache::thrift::TException&) {
    expect_valid(false, "its metadata is damaged");
  }
  bytes.remove_prefix(size - buffer->available_read());
}

void append_metadata(const apache::thrift::TBase& metadata, std::string& out) {
  const auto buffer = std::make_shared<TMemoryBuffer>();
  Protocol protocol(buffer);
  metadata.write(&protocol);
  buffer->appendBufferToString(out);
}

}  // namespace asofdb::parquet
