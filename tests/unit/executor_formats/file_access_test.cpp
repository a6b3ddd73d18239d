#include <gtest/gtest.h>

#include "common/async/thread_pool.h"
#include "executor/formats/export/output_file.h"
#include "executor/formats/folders/file_listing.h"
#include "tests/unit/executor_formats/harness.h"

namespace asofdb::formats_test {
namespace {

std::vector<std::string> listed_paths(const FileAccess& access, const std::string& path) {
  std::vector<std::string> paths;
  for (const ListedFile& listed : list_files(access, path, InputFile::Kind::Regular, nullptr)) {
    paths.push_back(listed.file.path());
  }
  return paths;
}

TEST(FileAccess, ConfinesPathsToItsDirectory) {
  const TemporaryFolder folder;
  const std::string inside = folder.write("files/sub/in.csv", "");
  const std::string outside = folder.write("files2/out.csv", "");
  std::filesystem::create_symlink(inside, folder.path("files/to_inside"));
  std::filesystem::create_symlink(outside, folder.path("files/to_outside"));
  std::filesystem::create_symlink(folder.path("files2"), folder.path("files/to_folder"));
  std::filesystem::create_symlink(folder.path("files2/new"), folder.path("files/dangling"));
  const FileAccess access = FileAccess::confined_to(folder.path("files"));

  for (const std::string& path : {inside, {"sub/in.csv"}, {"sub/../sub/./in.csv"}, {"to_inside"}}) {
    EXPECT_EQ(access.resolve(path), inside);
  }
  EXPECT_EQ(access.resolve("sub/new.csv"), folder.path("files/sub/new.csv"));
  EXPECT_EQ(listed_paths(access, "s*/*.csv"), std::vector{inside});
  for (const std::string& path : {outside,
                                  {"../files2/out.csv"},
                                  {"../files2/missing"},
                                  {"to_outside"},
                                  {"to_folder/new"},
                                  {"dangling"},
                                  {"missing/../to_outside"},
                                  {"../*/out.csv"},
                                  {"s*/../../files2/*"},
                                  {"to_o*"},
                                  {"to_f*/*"}}) {
    const std::string result = text_or_error([&] { return listed_paths(access, path)[0]; });
    EXPECT_TRUE(result.starts_with("42501")) << path << ": " << result;
  }
  EXPECT_TRUE(
      text_or_error([&] { return FileAccess::none().resolve(inside); }).starts_with("42501"));
}

TEST(FileAccess, ReplacesAFileOnlyWhenItsOutputIsClosed) {
  const TemporaryFolder folder;
  const std::string path = folder.write("out.csv", "old");
  ThreadPool workers(1);
  for (const bool succeeds : {false, true}) {
    {
      const auto output = create_file(path, workers);
      sync_wait(output->write("new"));
      if (succeeds) sync_wait(output->close());
    }
    EXPECT_EQ(read_file(path), succeeds ? "new" : "old");
    EXPECT_EQ(listed_paths(FileAccess::anything(), folder.path("*")), std::vector{path});
  }
}

}  // namespace
}  // namespace asofdb::formats_test
