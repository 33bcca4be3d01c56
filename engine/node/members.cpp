#include "engine/node/members.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <codims/files.hpp>
#include <codims/text.hpp>

#include "engine/grid/keys.hpp"
#include "engine/grid/private_files.hpp"
#include "engine/grid/unmarked_text.hpp"

namespace codims {
namespace {

std::string member_list_text(const std::string& path) {
  return unmarked_text(path, InputFile::open(path == "-" ? "/dev/stdin" : path));
}

}  // namespace

std::vector<PublicKey> read_member_keys(const std::string& path) {
  const std::string text = member_list_text(path);
  const std::string name = path == "-" ? "standard input" : '"' + path + '"';
  std::vector<PublicKey> keys;
  std::size_t number = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(line.size());
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest.size(), 1));
    ++number;
    const std::string_view key = trim(line.substr(0, line.find('#')));
    if (key.empty()) continue;
    keys.push_back(parse_public_key(key, fmt::format("line {} of {}", number, name)));
  }
  return keys;
}

Members::Members(const std::string& folder) : path_(folder + "/members") {
  if (!file_exists(path_)) return;
  const std::vector<PublicKey> keys = read_member_keys(path_);
  keys_.insert(keys.begin(), keys.end());
}

bool Members::contains(const PublicKey& key) const {
  const std::lock_guard lock(keys_mutex_);
  return keys_.contains(key);
}

bool Members::empty() const {
  const std::lock_guard lock(keys_mutex_);
  return keys_.empty();
}

std::vector<PublicKey> Members::add(std::span<const PublicKey> keys) {
  const std::lock_guard one_writer(file_mutex_);
  std::set<PublicKey> added(keys.begin(), keys.end());
  std::erase_if(added, [this](const PublicKey& key) { return contains(key); });
  if (added.empty()) return {};
  // The owner's comments and edits stay.
  std::string text = file_exists(path_) ? member_list_text(path_) : "";
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  for (const PublicKey& key : added) text += key.hex() + "\n";
  save_private_file(path_, text, IfPresent::replace);
  const std::lock_guard lock(keys_mutex_);
  keys_.insert(added.begin(), added.end());
  return {added.begin(), added.end()};
}

}  // namespace codims
