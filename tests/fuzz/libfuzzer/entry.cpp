// FUZZ_TARGET names the parser, and its seeds are written to the folder that is the last argument.
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "tests/fuzz/targets.hpp"

namespace {

const codims::testing::FuzzTarget& chosen_target() {
  const char* name = std::getenv("FUZZ_TARGET");
  static const auto target = codims::testing::fuzz_targets().at(name == nullptr ? "sql" : name);
  return target;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-non-const-parameter): libFuzzer's own.
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  const std::filesystem::path corpus = (*arguments)[*count - 1];
  int number = 0;
  for (const std::string& seed : chosen_target().seeds) {
    std::ofstream(corpus / ("seed" + std::to_string(++number)), std::ios::binary) << seed;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  chosen_target().reads({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming,readability-non-const-parameter)
