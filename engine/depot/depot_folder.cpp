#include "engine/depot/depot_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <codims/buffer.hpp>
#include <codims/error.hpp>
#include <codims/text.hpp>
#include <cstring>
#include <filesystem>

#include "engine/grid/private_files.hpp"

namespace codims {
namespace {

constexpr std::string_view format_heading = "codims depot ";
constexpr std::int64_t depot_version = 1;

void require_format(const std::string& folder) {
  const BlockFile file = read_block_file(folder + "/format");
  const std::string_view text = file.bytes.view;
  const std::optional<std::int64_t> version =
      text.starts_with(format_heading) ? parse_integer(trim(text.substr(format_heading.size())))
                                       : std::nullopt;
  if (!version) throw Error(ErrorKind::data, "there is no depot in that folder");
  if (*version != depot_version) {
    throw Error(ErrorKind::data,
                fmt::format("the depot in \"{}\" has version {}, and this program reads version {}",
                            folder, *version, depot_version));
  }
}

}  // namespace

DepotFolder DepotFolder::create(const std::string& path) {
  make_private_folder(path);
  const std::string format = path + "/format";
  // The format file is made first, so processes that race here never refuse each other's files.
  for (const char* name : {"key", "sets", "cache", "drafts", "address", "members"}) {
    if (file_exists(path + "/" + name) && !file_exists(format)) {
      throw Error(ErrorKind::usage,
                  fmt::format("\"{}\" is not a depot, and already has a \"{}\"", path, name),
                  "give the depot a folder of its own");
    }
  }
  if (!file_exists(format)) {
    save_private_file(format, fmt::format("{}{}\n", format_heading, depot_version),
                      IfPresent::keep);
  }
  require_format(path);
  DepotFolder folder(path, KeyPair::load_or_create(path + "/key"));
  make_private_folder(folder.sets_path(Keep::durable));
  make_private_folder(folder.sets_path(Keep::cache));
  make_private_folder(folder.drafts_path());
  return folder;
}

DepotFolder DepotFolder::open(const std::string& path) {
  require_format(path);
  const std::string key = path + "/key";
  const std::optional<KeyPair> identity = block_file_size(key) ? KeyPair::load(key) : std::nullopt;
  if (!identity) throw Error(ErrorKind::data, "the depot in that folder has no key");
  return {path, *identity};
}

std::string DepotFolder::sets_path(Keep keep) const {
  return path_ + (keep == Keep::durable ? "/sets" : "/cache");
}

std::string DepotFolder::set_path(const DataSetAccess& set, Keep keep) const {
  return sets_path(keep) + "/" + data_set_name(set);
}

std::string DepotFolder::block_path(const DataSetAccess& set, const BlockHash& hash,
                                    Keep keep) const {
  return set_path(set, keep) + "/" + hash.hex();
}

std::string data_set_name(const DataSetAccess& set) {
  return hash_block(set.owner.hex() + set.token.hex()).hex();
}

BlockFile read_block_file(const std::string& path) {
  const std::optional<std::uint64_t> size = block_file_size(path);
  if (!size) return {};
  if (*size > most_block_bytes) return {BlockState::corrupt};
  const FileHandle file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  if (file.number() < 0) {
    if (errno == ENOENT) return {};
    throw Error(ErrorKind::resource, fmt::format("cannot open a file: {}", std::strerror(errno)));
  }
  const Buffer<char> bytes(*size);
  for (std::size_t filled = 0; filled < bytes.size();) {
    const ssize_t count = read(file.number(), bytes.data() + filled, bytes.size() - filled);
    if (count <= 0) return {BlockState::corrupt};
    filled += static_cast<std::size_t>(count);
  }
  return {BlockState::good, {bytes.owner(), {bytes.data(), bytes.size()}}};
}

std::optional<std::uint64_t> block_file_size(const std::string& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return status.st_size;
}

std::vector<std::string> hash_named_entries(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(folder, missing)) {
    if (from_hex(entry.path().filename().native())) paths.push_back(entry.path());
  }
  if (missing && missing != std::errc::no_such_file_or_directory) {
    errno = missing.value();
    throw_file_error("list", folder);
  }
  return paths;
}

}  // namespace codims
