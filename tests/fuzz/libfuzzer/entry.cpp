// FUZZ_TARGET names the parser; without it, the names are printed. Its seeds are written to the
// folder that is the last argument, and its dictionary beside that folder.
#include <algorithm>
#include <cctype>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <set>
#include <sstream>

#include "tests/fuzz/targets.hpp"
#include "tests/support/test_files.hpp"

namespace {

namespace fs = std::filesystem;
using codims::testing::FuzzTarget;

const FuzzTarget& chosen_target() {
  static const auto targets = codims::testing::fuzz_targets();
  static const char* const name = std::getenv("FUZZ_TARGET");
  if (name != nullptr && targets.contains(name)) return targets.at(name);
  for (const auto& target : targets) std::cout << target.first << '\n';
  std::exit(name == nullptr ? EXIT_SUCCESS : EXIT_FAILURE);
}

void add_quoted_words(const fs::path& source, std::set<std::string>& words) {
  std::ifstream file(source);
  for (std::string piece; std::getline(file, piece, '"');) {
    const auto is_plain = [](unsigned char c) { return std::isgraph(c) != 0 && c != '/'; };
    if (piece.size() > 1 && piece.size() < 32 && std::all_of(piece.begin(), piece.end(), is_plain))
      words.insert(piece);
  }
}

void write_dictionary(const std::string& path) {
  std::set<std::string> words{"nan", "inf", "1e308", "-1", "2147483648", "9223372036854775807"};
  std::istringstream folders(chosen_target().sources);
  for (std::string folder; folders >> folder;) {
    for (const auto& entry : fs::directory_iterator(codims::testing::source_path(folder))) {
      if (entry.is_regular_file()) add_quoted_words(entry.path(), words);
    }
  }
  std::ofstream dictionary(path);
  for (const std::string& word : words) dictionary << std::quoted(word) << '\n';
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-non-const-parameter): libFuzzer's own.
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  const FuzzTarget& target = chosen_target();
  const fs::path corpus = (*arguments)[*count - 1];
  if (!fs::is_directory(corpus)) return 0;  // one input is being run again
  int number = 0;
  for (const std::string& seed : target.seeds) {
    std::ofstream(corpus / ("seed" + std::to_string(++number)), std::ios::binary) << seed;
  }
  write_dictionary(corpus.string() + ".dict");
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  chosen_target().reads({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming,readability-non-const-parameter)
