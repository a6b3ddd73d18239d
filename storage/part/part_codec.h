#pragma once

#include <string>
#include <string_view>

#include "storage/part/stored_part.h"

// Footers, and what the log and the manifest hold of a stored part. The decoders throw XX001.
namespace asofdb {

std::string encode_footer(const Footer& footer, const StoredColumns& columns);
Footer decode_footer(std::string_view bytes, const Part::Shape& part);

std::string encode_place(const PartPlace& place);
PartPlace decode_place(std::string_view bytes);

// `columns` are the table's. What the part has of others is left out.
std::string encode_part(const StoredPart& part, const StoredColumns& columns);
// Reads no file.
StoredPartPtr decode_part(std::string_view bytes, const StoredColumnsPtr& columns,
                          PartFiles& files);

}  // namespace asofdb
