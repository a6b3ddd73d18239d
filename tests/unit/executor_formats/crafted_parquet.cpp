#include "tests/unit/executor_formats/crafted_parquet.h"

#include <algorithm>

#include "common/types/bytes.h"

namespace asofdb::formats_test {

using namespace parquet;

SchemaElement crafted_leaf(std::string name, Repetition::type repetition) {
  SchemaElement leaf = crafted_group(std::move(name), repetition, 0);
  leaf.__set_type(PhysicalType::Int32);
  return leaf;
}

SchemaElement crafted_group(std::string name, Repetition::type repetition, int children,
                            std::optional<ConvertedType::type> mark) {
  SchemaElement group;
  group.name = std::move(name);
  group.__set_repetition(repetition);
  group.__set_child_count(children);
  if (mark) group.__set_converted_type(*mark);
  return group;
}

CraftedFile::CraftedFile(int64_t rows, const std::vector<SchemaElement>& column) {
  footer.schema = {crafted_group("schema", Repetition::Required, 1)};
  footer.schema.insert(footer.schema.end(), column.begin(), column.end());
  footer.row_groups.emplace_back().row_count = footer.row_count = rows;
}

void CraftedFile::add_chunk(const Numbers& repetitions, const Numbers& definitions,
                            const Numbers& values) {
  footer.row_groups[0].columns.emplace_back().__isset.metadata = true;
  chunk(pages.size()).type = PhysicalType::Int32;
  pages.emplace_back();
  add_page(repetitions, definitions, values);
}

void CraftedFile::add_page(const Numbers& repetitions, const Numbers& definitions,
                           const Numbers& values) {
  auto& [header, bytes] = pages.back().emplace_back();
  for (const Numbers& levels : {repetitions, definitions}) {
    if (!levels.empty()) unaligned::append<uint32_t>(bytes, 2 * levels.size());
    // Each is a run of one.
    for (const int32_t level : levels) bytes += {2, static_cast<char>(level)};
  }
  for (const int32_t value : values) unaligned::append(bytes, value);
  header.uncompressed_size = static_cast<int32_t>(bytes.size());
  header.__isset.data = true;
  header.data.value_count = static_cast<int32_t>(std::max(definitions.size(), values.size()));
  header.data.definition_encoding = header.data.repetition_encoding = ValueEncoding::Rle;
  chunk(pages.size() - 1).value_count += header.data.value_count;
}

std::string CraftedFile::bytes() const {
  Footer placed = footer;
  std::string file(magic);
  for (size_t leaf = 0; leaf < pages.size(); ++leaf) {
    ChunkMetadata& metadata = placed.row_groups[0].columns[leaf].metadata;
    metadata.data_offset = std::ssize(file);
    for (auto [header, stored] : pages[leaf]) {
      header.compressed_size = static_cast<int32_t>(stored.size());
      append_metadata(header, file);
      file += stored;
    }
    metadata.compressed_size = std::ssize(file) - metadata.data_offset;
  }
  const size_t footer_start = file.size();
  append_metadata(placed, file);
  unaligned::append<uint32_t>(file, file.size() - footer_start);
  return file.append(magic);
}

std::vector<std::pair<CraftedFile, std::string>> legacy_nested_files() {
  const auto required = [](const char* name) { return crafted_leaf(name, Repetition::Required); };
  const auto optional = [](const char* name) { return crafted_leaf(name, Repetition::Optional); };
  const auto repeated = [](const char* name) { return crafted_leaf(name, Repetition::Repeated); };
  const auto repeated_group = [](const char* name, int children,
                                 std::optional<ConvertedType::type> mark = {}) {
    return crafted_group(name, Repetition::Repeated, children, mark);
  };
  const auto outer = [](ConvertedType::type mark) {
    return crafted_group("v", Repetition::Optional, 1, mark);
  };
  const SchemaElement list = outer(ConvertedType::List);

  std::vector<std::pair<CraftedFile, std::string>> files;
  // Every leaf has these levels, and the values 1 and 2.
  const auto add = [&](const std::vector<SchemaElement>& schema,
                       const CraftedFile::Numbers& repetitions,
                       const CraftedFile::Numbers& definitions, const std::string& rows) {
    CraftedFile file(std::ranges::count(repetitions, 0), schema);
    for (const SchemaElement& element : schema) {
      if (element.__isset.type) file.add_chunk(repetitions, definitions, {1, 2});
    }
    files.emplace_back(std::move(file), rows);
  };
  add({repeated("v")}, {0, 1, 0}, {1, 1, 0}, "{1,2}\n{}\n");
  add({repeated_group("v", 1), required("a")}, {0, 1, 0}, {1, 1, 0},
      "[{\"a\": 1}, {\"a\": 2}]\n[]\n");
  add({list, repeated("element")}, {0, 1, 0, 0}, {2, 2, 1, 0}, "{1,2}\n{}\n~\n");
  add({list, repeated_group("element", 2), required("a"), required("b")}, {0, 1}, {2, 2},
      "[{\"a\": 1, \"b\": 1}, {\"a\": 2, \"b\": 2}]\n");
  add({list, repeated_group("array", 1, ConvertedType::List), repeated("array")}, {0, 2, 1, 0},
      {3, 3, 2, 0}, "[[1, 2], []]\n~\n");
  add({list, repeated_group("inner", 1), repeated("a")}, {0, 2}, {3, 3}, "[{\"a\": [1, 2]}]\n");
  for (const char* name : {"array", "v_tuple"}) {
    add({list, repeated_group(name, 1), required("a")}, {0, 0}, {2, 2},
        "[{\"a\": 1}]\n[{\"a\": 2}]\n");
  }
  add({list, repeated_group("bag", 1), optional("array_element")}, {0, 1, 1}, {3, 2, 3},
      "{1,NULL,2}\n");
  for (const auto mark : {ConvertedType::Map, ConvertedType::MapKeyValue}) {
    add({outer(mark), repeated_group("map", 2, ConvertedType::MapKeyValue), required("k"),
         required("n")},
        {0, 1, 0, 0}, {2, 2, 1, 0}, "{\"1\": 1, \"2\": 2}\n{}\n~\n");
  }
  add({outer(ConvertedType::Map), repeated_group("key_value", 1), required("key")}, {0, 1}, {2, 2},
      "{\"1\": null, \"2\": null}\n");
  return files;
}

}  // namespace asofdb::formats_test
