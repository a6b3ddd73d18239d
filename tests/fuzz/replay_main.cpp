// Stands in for libFuzzer in ordinary builds: runs a target on its seeds and on the named files.

#include <fstream>

#include "tests/fuzz/harness/fuzz_target.h"

int main(int argc, char** argv) {
  using namespace asofdb::fuzz;
  std::vector<std::string> inputs = seeds();
  require(!inputs.empty(), "the target has seeds");
  for (int i = 1; i < argc; ++i) {
    std::ifstream file(argv[i], std::ios::binary);
    require(file.is_open(), fmt::format("{} can be read", argv[i]));
    inputs.emplace_back(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
  }
  for (const std::string& input : inputs) run(input);
  fmt::print("ran {} inputs\n", inputs.size());
}
