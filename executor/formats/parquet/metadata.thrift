// The parts of Parquet's footer and page headers that we read or write. The field numbers and
// enumerators are fixed by the Apache Parquet format; Thrift skips the fields left out here.
// Each Widest is ours: it lets the generated C++ enumeration hold whatever number a file has.
namespace cpp asofdb.parquet

enum PhysicalType {
  Boolean = 0, Int32 = 1, Int64 = 2, Int96 = 3, Float = 4, Double = 5, ByteArray = 6,
  FixedByteArray = 7, Widest = -2147483647
}

// The older form of LogicalType.
enum ConvertedType {
  Utf8 = 0, Map = 1, MapKeyValue = 2, List = 3, Enum = 4, Decimal = 5, Date = 6, TimeMillis = 7,
  TimeMicros = 8, TimestampMillis = 9, TimestampMicros = 10, UInt8 = 11, UInt16 = 12, UInt32 = 13,
  UInt64 = 14, Int8 = 15, Int16 = 16, Int32 = 17, Int64 = 18, Json = 19, Interval = 21,
  Widest = -2147483647
}

enum Repetition {
  Required = 0, Optional = 1, Repeated = 2, Widest = -2147483647
}

enum ValueEncoding {
  Plain = 0, PlainDictionary = 2, Rle = 3, BitPacked = 4, DeltaBinaryPacked = 5,
  DeltaLengthByteArray = 6, DeltaByteArray = 7, RleDictionary = 8, ByteStreamSplit = 9,
  Widest = -2147483647
}

enum Codec {
  None = 0, Snappy = 1, Gzip = 2, Lzo = 3, Brotli = 4, Lz4 = 5, Zstd = 6, Lz4Raw = 7,
  Widest = -2147483647
}

enum PageKind {
  Data = 0, Index = 1, Dictionary = 2, DataV2 = 3, Widest = -2147483647
}

struct Marker {}

union Resolution {
  1: Marker millis
  2: Marker micros
  3: Marker nanos
}

struct ClockType {
  1: required bool is_utc
  2: required Resolution unit
}

struct DecimalType {
  1: required i32 scale
  2: required i32 precision
}

struct IntegerType {
  1: required i8 bits
  2: required bool is_signed
}

union LogicalType {
  1: Marker text
  2: Marker map_group
  3: Marker list_group
  4: Marker enumeration
  5: DecimalType decimal
  6: Marker date
  7: ClockType time
  8: ClockType timestamp
  10: IntegerType integer
  11: Marker always_null
  12: Marker json
  14: Marker uuid
  15: Marker half_float
  16: Marker variant
}

struct SchemaElement {
  1: optional PhysicalType type
  2: optional i32 type_length
  3: optional Repetition repetition
  4: required string name
  5: optional i32 child_count
  6: optional ConvertedType converted_type
  7: optional i32 scale
  8: optional i32 precision
  10: optional LogicalType logical_type
}

struct Statistics {
  3: optional i64 null_count
  5: optional binary max_value
  6: optional binary min_value
  7: optional bool is_max_exact = true
  8: optional bool is_min_exact = true
}

struct ChunkMetadata {
  1: required PhysicalType type
  2: required list<ValueEncoding> encodings
  3: required list<string> path
  4: required Codec codec
  5: required i64 value_count
  6: required i64 uncompressed_size
  7: required i64 compressed_size
  9: required i64 data_offset
  11: optional i64 dictionary_offset
  12: optional Statistics statistics
}

struct ColumnChunk {
  1: optional string other_file
  2: required i64 file_offset
  3: optional ChunkMetadata metadata
}

struct RowGroup {
  1: required list<ColumnChunk> columns
  2: required i64 byte_size
  3: required i64 row_count
}

union ColumnOrder {
  1: Marker by_type
}

struct KeyValue {
  1: required string key
  2: optional string value
}

struct Footer {
  1: required i32 version
  2: required list<SchemaElement> schema
  3: required i64 row_count
  4: required list<RowGroup> row_groups
  5: optional list<KeyValue> key_values
  6: optional string created_by
  7: optional list<ColumnOrder> column_orders
}

struct DataPageHeader {
  1: required i32 value_count
  2: required ValueEncoding encoding
  3: required ValueEncoding definition_encoding
  4: required ValueEncoding repetition_encoding
}

struct DictionaryPageHeader {
  1: required i32 value_count
  2: required ValueEncoding encoding
}

struct DataPageHeaderV2 {
  1: required i32 value_count
  4: required ValueEncoding encoding
  5: required i32 definition_bytes
  6: required i32 repetition_bytes
  7: optional bool is_compressed = true
}

struct PageHeader {
  1: required PageKind kind
  2: required i32 uncompressed_size
  3: required i32 compressed_size
  4: optional i32 crc
  5: optional DataPageHeader data
  7: optional DictionaryPageHeader dictionary
  8: optional DataPageHeaderV2 data_v2
}
