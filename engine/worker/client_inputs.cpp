#include "engine/worker/client_inputs.hpp"

#include <algorithm>
#include <cstring>

#include "engine/grid/keys.hpp"
#include "metadata/file_stamp.hpp"

namespace codims::jobs {
namespace {

constexpr std::size_t pieces_ahead = 4;

// To say that something is unchanged the client reads it again, which pays only up to a point.
constexpr std::uint64_t most_bytes_to_check = std::uint64_t{1} << 30;

std::string stamp_of(const std::string& path) { return metadata::FileStamp::of(path).text; }

}  // namespace

NodeLink::Question ClientInputs::ask_client(const Ask& ask) {
  return link_.ask(Frame::Kind::ask, {encode(ask)});
}

const Input* ClientInputs::find(const std::string& path) const {
  const auto found = std::find_if(inputs_.begin(), inputs_.end(),
                                  [&](const Input& input) { return input.path == path; });
  return found == inputs_.end() ? nullptr : &*found;
}

bool ClientInputs::is_here(const Input& input) {
  const auto holds = [&](const std::string& folder) {
    return input.real_path.starts_with(folder.ends_with('/') ? folder : folder + '/');
  };
  if (std::none_of(listed_folders_.begin(), listed_folders_.end(), holds) || input.stamp.empty() ||
      stamp_of(input.real_path) != input.stamp) {
    return false;
  }
  const std::lock_guard lock(mutex_);
  real_paths_[input.path] = input.real_path;
  stamps_[input.real_path] = input.stamp;
  return true;
}

bool ClientInputs::unchanged() {
  if (bytes_fetched_ > most_bytes_to_check) return false;
  for (const auto& [path, real_path] : real_paths_) {
    const Input* input = find(path);
    if (input == nullptr || input->real_path != real_path || input->stamp != stamps_[real_path]) {
      return false;
    }
  }
  for (const auto& [path, stamp] : stamps_) {
    if (stamp_of(path) != stamp) return false;
  }
  for (const auto& [ask, hash] : manifests_) {
    if (find(ask.path) == nullptr) return false;
    try {
      if (hash_block(link_.await(ask_client(ask)).view) != hash) return false;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::cancelled) throw;
      return false;  // such as a snapshot that is no longer there
    }
  }
  return true;
}

void ClientInputs::forget() {
  manifests_.clear();
  bytes_fetched_ = 0;
  real_paths_.clear();
  stamps_.clear();
}

Parcel ClientInputs::fetch(const Ask& ask) {
  const Bytes listing = link_.await(ask_client(ask));
  const auto manifest = decode<Manifest>(listing.view);
  Parcel parcel{manifest.head};
  std::deque<std::pair<NodeLink::Question, std::span<char>>> coming;
  const auto receive = [&] {
    const Bytes piece = link_.await(coming.front().first);
    const std::span<char> place = coming.front().second;
    if (piece.size() != place.size()) WireReader::refuse("has a piece of the wrong size");
    std::memcpy(place.data(), piece.view.data(), place.size());
    coming.pop_front();
  };
  Ask for_piece = ask;
  std::uint64_t bytes = 0;
  for (const Manifest::Bulk& bulk : manifest.bulks) {
    const Buffer<char> whole(bulk.size);
    parcel.bulks.push_back({whole.owner(), {whole.data(), whole.size()}});
    bytes += bulk.size;
    std::span<char> rest = whole.span().subspan(bulk.bytes.copy(whole.data(), whole.size()));
    for (const BlockHash& hash : bulk.pieces) {
      ++for_piece.piece;
      for_piece.hash = hash;
      coming.emplace_back(ask_client(for_piece), rest.first(std::min(piece_bytes, rest.size())));
      rest = rest.subspan(coming.back().second.size());
      if (coming.size() == pieces_ahead) receive();
    }
    if (!rest.empty()) WireReader::refuse("lacks a piece");
  }
  while (!coming.empty()) receive();
  if (ask.kind != Ask::Kind::offer) {
    const std::lock_guard lock(mutex_);
    if (manifests_.insert_or_assign(ask, hash_block(listing.view)).second) bytes_fetched_ += bytes;
  }
  return parcel;
}

InputFile ClientInputs::open_file(const std::string& path) {
  const Input* input = find(path);
  if (input != nullptr && !is_here(*input)) {
    const Bytes bytes = fetch({Ask::Kind::file, path}).bulks.at(0);
    return {{bytes.owner, reinterpret_cast<const std::byte*>(bytes.view.data())}, bytes.size()};
  }
  // A data set that is read in place may name more files. The sandbox decides which can be opened.
  const std::string& here = input != nullptr ? input->real_path : path;
  std::string stamp = stamp_of(here);
  InputFile file = InputFile::open_here(here);
  const std::lock_guard lock(mutex_);
  stamps_[here] = std::move(stamp);
  return file;
}

}  // namespace codims::jobs
