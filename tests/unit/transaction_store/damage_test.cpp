#include <gtest/gtest.h>
#include <spdlog/spdlog.h>

#include "storage/file/file_format.h"
#include "storage/log/log_file.h"
#include "storage/records/commit_codec.h"
#include "storage/records/records.pb.h"
#include "tests/unit/transaction_store/faulty_file_system.h"
#include "tests/unit/transaction_store/test_store.h"

namespace asofdb {
namespace {

// A directory whose process died with a manifest, blocks and a log of three commits.
class DamagedDirectory : public testing::Test {
 protected:
  DamagedDirectory() {
    spdlog::set_level(spdlog::level::off);
    std::optional<TestStore> store(test_options(disk));
    in_transaction(*store, [](TestTransaction& t) {
      t.create("a");
      t.insert("a", numbered_rows(0, 16));
    });
    store->checkpoint();
    for (int64_t k = 16; k < 19; ++k) {
      last_record_start = read_whole_file(*disk, log).find_last_not_of('\0') + 1;
      in_transaction(*store, [&](TestTransaction& t) { t.insert("a", numbered_rows(k, 1)); });
    }
    disk->fail_at(0, Fault::Crash);
    store.reset();
    disk->fail_at(0, Fault::None);
  }

  // A copy of the directory in which one file has other contents, or is missing.
  StoreOptions with(const std::string& changed, const std::optional<std::string>& contents) const {
    const auto copy = make_memory_file_system();
    for (const std::string& path : {manifest, log, block}) {
      create_directories(*copy, parent_directory(path));
      if (path == changed && !contents) continue;
      copy->open(path, OpenMode::Replace)
          ->write(0, path == changed ? *contents : read_whole_file(*disk, path));
    }
    return test_options(copy);
  }

  StoreOptions with_flipped_bit(const std::string& path, size_t offset) const {
    std::string contents = read_whole_file(*disk, path);
    contents[offset] ^= 1 << offset % 8;
    return with(path, contents);
  }

  static void expect_named(const StoreOptions& options, const std::string& path) {
    const CheckReport report = check_data_directory(options);
    ASSERT_EQ(report.problems.size(), 1U);
    EXPECT_NE(report.problems[0].find(path), std::string::npos) << report.problems[0];
    const std::string state = state_of([&] { TestStore(options).tables(); });
    EXPECT_TRUE(state == "XX001" || state == "0A000") << state;
  }

  const std::string manifest = "/data/manifest";
  const std::string log = "/data/log/000000000002.log";
  const std::string block = "/data/blocks/000000000001.block";
  std::shared_ptr<FaultyFileSystem> disk = std::make_shared<FaultyFileSystem>(1);
  size_t last_record_start = 0;
};

TEST_F(DamagedDirectory, PassesTheCheckUntouched) {
  const CheckReport report = check_data_directory(test_options(disk));
  EXPECT_TRUE(report.problems.empty());
  EXPECT_EQ(std::tuple(report.tables, report.blocks, report.rows), std::tuple(1U, 1U, 19U));
}

TEST_F(DamagedDirectory, AFlippedBitAnywhereNamesItsFile) {
  for (const std::string& path : {manifest, log, block}) {
    const size_t end = path == log ? last_record_start : read_whole_file(*disk, path).size();
    for (size_t offset = 0; offset < end && !HasFailure(); offset += offset < 300 ? 1 : 37) {
      SCOPED_TRACE(fmt::format("{} at {}", path, offset));
      expect_named(with_flipped_bit(path, offset), path);
    }
  }
}

TEST_F(DamagedDirectory, AMissingOrShortFileIsNamed) {
  for (const std::string& path : {manifest, log, block}) {
    SCOPED_TRACE(path);
    expect_named(with(path, std::nullopt), path);
    expect_named(with(path, ""), path);
    expect_named(with(path, read_whole_file(*disk, path).substr(0, 20)), path);
  }
}

TEST_F(DamagedDirectory, ATornLastRecordIsDropped) {
  const StoreOptions options =
      with(log, read_whole_file(*disk, log).substr(0, last_record_start + 40));
  // With no end mark, nothing shows that the record was never acknowledged.
  EXPECT_EQ(check_data_directory(options).problems.size(), 1U);
  EXPECT_EQ(TestStore(options).tables()["a"], numbered_rows(0, 18));
}

TEST_F(DamagedDirectory, ATornGroupPastTheEndMarkIsNoDamage) {
  const size_t end = read_whole_file(*disk, log).find_last_not_of('\0') + 9;
  disk->open(log, OpenMode::Update)->write(end, "torn");
  EXPECT_TRUE(check_data_directory(test_options(disk)).problems.empty());
  EXPECT_EQ(TestStore(test_options(disk)).tables()["a"], numbered_rows(0, 19));
}

TEST_F(DamagedDirectory, ALogCutShortIsNamedUntilTheLossIsAccepted) {
  for (size_t size = read_whole_file(*disk, log).find_last_not_of('\0'); size >= log_header_bytes;
       --size) {
    disk->open(log, OpenMode::Update)->truncate(size);
    expect_named(test_options(disk), log);
  }
  disk->remove("/data/log.end");
  EXPECT_EQ(TestStore(test_options(disk)).tables()["a"], numbered_rows(0, 16));
}

TEST_F(DamagedDirectory, AMissingLastLogFileIsNamed) {
  DataDirectory directory(disk, "/data");
  LogWriter writer(directory, read_log(directory, 2, [](std::string_view) {}));
  writer.start_next_file();
  writer.append(std::vector<std::string_view>{"a commit"});
  const std::string last_log = directory.path_of(FileKind::Log, writer.end().file);
  disk->remove(last_log);
  expect_named(test_options(disk), last_log);
}

TEST_F(DamagedDirectory, AFailedBackupIsNeverTakenForANewDirectory) {
  TestStore store(test_options(disk));
  for (uint64_t call = 0;; ++call) {
    StoreOptions restored = test_options(disk);
    restored.directory = fmt::format("/backup{}", call);
    disk->fail_at(call, Fault::Error);
    const std::string state =
        state_of([&] { sync_wait(store.instance().backup(restored.directory)); });
    disk->fail_at(0, Fault::None);
    if (state == "00000") break;
    if (!disk->exists(restored.directory) || disk->list(restored.directory).empty()) continue;
    if (disk->exists(restored.directory + "/manifest")) {
      EXPECT_EQ(TestStore(restored).tables(), store.tables());
    } else {
      expect_named(restored, restored.directory + "/manifest");
    }
  }
}

TEST_F(DamagedDirectory, AfterACleanStopTheLogHasNothingToLose) {
  const StoreOptions options = with(log, read_whole_file(*disk, log));
  {
    TestStore store(options);
    in_transaction(store, [](TestTransaction& t) { t.insert("a", numbered_rows(19, 1)); });
  }
  const std::string last_log = "/data/log/000000000003.log";
  options.file_system->open(last_log, OpenMode::Update)->truncate(log_header_bytes);
  EXPECT_EQ(TestStore(options).tables()["a"], numbered_rows(0, 20));
  options.file_system->open(last_log, OpenMode::Update)->truncate(log_header_bytes - 1);
  expect_named(options, last_log);
}

TEST_F(DamagedDirectory, ANewerFormatIsRefusedByName) {
  std::string contents = read_whole_file(*disk, manifest);
  contents[file_header_bytes - sizeof(uint32_t)] = storage_format_version + 1;
  EXPECT_EQ(state_of([&] { const TestStore store(with(manifest, contents)); }), "0A000");
  const std::string version = "format version " + std::to_string(storage_format_version + 1);
  EXPECT_NE(check_data_directory(with(manifest, contents)).problems.at(0).find(version),
            std::string::npos);
}

TEST_F(DamagedDirectory, ARequiredFeatureThatIsUnknownIsRefusedByName) {
  DataDirectory directory(disk, "/data");
  stored::Commit commit;
  commit.add_required_features("time travel");
  const std::string record = encode_stamp({}) + commit.SerializeAsString();
  LogWriter(directory, read_log(directory, 2, [](std::string_view) {}))
      .append(std::vector<std::string_view>{record});
  const std::string contents = read_whole_file(*disk, log);
  EXPECT_EQ(state_of([&] { const TestStore store(test_options(disk)); }), "0A000");
  EXPECT_NE(check_data_directory(test_options(disk)).problems.at(0).find("\"time travel\""),
            std::string::npos);
  EXPECT_EQ(read_whole_file(*disk, log), contents);
}

TEST_F(DamagedDirectory, AFullDiskFailsOnlyItsCommit) {
  TestStore store(test_options(disk));
  const auto insert = [&] {
    in_transaction(store, [](TestTransaction& t) { t.insert("a", numbered_rows(19, 1)); });
  };
  disk->fail_at(0, Fault::Error);
  EXPECT_EQ(state_of(insert), "53100");
  EXPECT_EQ(state_of(insert), "00000");
  EXPECT_EQ(store.tables()["a"], numbered_rows(0, 20));
}

TEST_F(DamagedDirectory, AFailedSyncStopsWritesButNotReadsOrBackups) {
  TestStore store(test_options(disk));
  const auto insert = [&](int64_t k) {
    return state_of([&] {
      in_transaction(store, [&](TestTransaction& t) { t.insert("a", numbered_rows(k, 1)); });
    });
  };
  EXPECT_EQ(insert(19), "00000");
  disk->fail_at(1, Fault::Error);
  EXPECT_EQ(insert(20), "58030");
  EXPECT_EQ(insert(21), "58030");
  EXPECT_TRUE(store.instance().metrics().is_stopped);
  EXPECT_EQ(store.tables()["a"], numbered_rows(0, 20));

  sync_wait(store.instance().backup("/backups/one"));
  EXPECT_EQ(state_of([&] { sync_wait(store.instance().backup("/backups/one")); }), "58P02");
  StoreOptions restored = test_options(disk);
  restored.directory = "/backups/one";
  EXPECT_EQ(TestStore(restored).tables(), store.tables());
}

TEST_F(DamagedDirectory, OneProcessHoldsIt) {
  const TestStore store(test_options(disk));
  EXPECT_EQ(state_of([&] { const TestStore second(test_options(disk)); }), "F0001");
}

}  // namespace
}  // namespace asofdb
