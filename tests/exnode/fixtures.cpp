#include "tests/exnode/fixtures.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>

#include "wrappers/exnode/exnode_file.hpp"

namespace codims::testing {

std::string random_bytes(std::size_t size, unsigned seed) {
  std::mt19937_64 random(seed);
  std::string bytes(size + sizeof(std::uint64_t), 0);
  for (std::size_t at = 0; at < size; at += sizeof(std::uint64_t)) {
    const std::uint64_t word = random();
    std::memcpy(&bytes[at], &word, sizeof word);
  }
  bytes.resize(size);
  return bytes;
}

std::string ball_values(Index3 size, double centre) {
  std::string bytes;
  for (std::size_t i = 0; i < size[0] * size[1] * size[2]; ++i) {
    const Index3 point = {i % size[0], i / size[0] % size[1], i / size[0] / size[1]};
    const auto off = [&](std::size_t axis) { return (point[axis] + 0.5) / size[axis] - centre; };
    const auto value =
        static_cast<float>(std::max(0.0, 1 - 4 * std::hypot(off(0), off(1), off(2))));
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  return bytes;
}

std::string nrrd_text(std::string_view type, Index3 size, std::string_view values) {
  return fmt::format(
      "NRRD0004\ntype: {}\ndimension: 3\nsizes: {}\nspacings: 0.5 1 1.25\nendian: little\n"
      "encoding: raw\n\n{}",
      type, fmt::join(size, " "), values);
}

Launch User::launch(std::vector<std::string> arguments) const {
  return {.arguments = std::move(arguments),
          .environment = {{"CODIMS_HOME", home.path()}},
          .folder = folder.path()};
}

Finished User::run(std::vector<std::string> arguments) const {
  return run_process(launch(std::move(arguments)));
}

std::string User::ok(std::vector<std::string> arguments) const {
  const Finished done = run(std::move(arguments));
  REQUIRE_MESSAGE(done.status == 0, done.err);
  return done.out;
}

std::string User::fails(std::vector<std::string> arguments, int status) const {
  const Finished done = run(std::move(arguments));
  REQUIRE_MESSAGE(done.status == status, done.err);
  return done.err;
}

bool User::exists(std::string_view name) const {
  return std::filesystem::exists(folder.path(name));
}

exnode::ExNode User::exnode(std::string_view name) const {
  return exnode::read_exnode(folder.path(name));
}

std::multimap<BlockHash, std::string> block_files(const std::string& folder) {
  std::multimap<BlockHash, std::string> files;
  // A running node adds and renames files meanwhile.
  std::error_code changed;
  for (std::filesystem::recursive_directory_iterator entry(folder, changed), end;
       !changed && entry != end; entry.increment(changed)) {
    if (entry->path().filename() == "drafts") entry.disable_recursion_pending();
    const auto hash = BlockHash::parse(entry->path().filename().string());
    if (std::error_code gone; hash && entry->is_regular_file(gone)) {
      files.emplace(*hash, entry->path());
    }
  }
  return files;
}

void flip_a_byte(const std::string& path) {
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  const auto middle = static_cast<std::streamoff>(std::filesystem::file_size(path) / 2);
  const int byte = file.seekg(middle).get();
  file.seekp(middle).put(static_cast<char>(byte + 1));
  REQUIRE(file.good());
}

}  // namespace codims::testing
