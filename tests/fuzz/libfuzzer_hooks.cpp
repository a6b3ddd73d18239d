// What libFuzzer calls. With ASOFDB_FUZZ_CORPUS set, the seeds are first written to that folder.

#include <cstdlib>
#include <fstream>

#include "tests/fuzz/harness/fuzz_target.h"

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  const char* corpus = std::getenv("ASOFDB_FUZZ_CORPUS");
  if (!corpus) return 0;
  size_t number = 0;
  for (const std::string& seed : asofdb::fuzz::seeds()) {
    std::ofstream file(fmt::format("{}/seed-{}", corpus, ++number), std::ios::binary);
    ASOFDB_CHECK(file << seed << std::flush);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  asofdb::fuzz::run({reinterpret_cast<const char*>(data), size});
  return 0;
}
