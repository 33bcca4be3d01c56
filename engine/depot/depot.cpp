#include "engine/depot/depot.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "engine/depot/byte_budget.hpp"
#include "engine/grid/private_files.hpp"
#include "engine/transport/message.hpp"

namespace codims {
namespace {

template <class Action>
std::optional<Error> error_from(Action action) {
  try {
    action();
    return std::nullopt;
  } catch (const std::exception&) {
    return current_error();
  }
}

}  // namespace

// A block on its way in. Until it is placed, dropping it takes back its file and its room.
class Depot::Draft {
 public:
  Draft(Depot& depot, std::uint64_t room, Keep keep)
      : space_(depot.space_),
        path_(depot.folder_.drafts_path() + "/" + random_token().hex()),
        room_(room),
        keep_(keep) {
    space_.reserve(room, keep);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (placed_) return;
    unlink(path_.c_str());
    space_.release(room_);
  }

  void write(std::string_view bytes) {
    file_ = FileHandle::open(path_, O_WRONLY | O_CREAT | O_EXCL);
    flock(file_.number(), LOCK_EX);
    file_.write(bytes, path_);
    // The disk then works on all of a batch before anything waits for it.
    if (keep_ == Keep::durable) sync_file_range(file_.number(), 0, 0, SYNC_FILE_RANGE_WRITE);
  }

  void sync() const {
    if (fdatasync(file_.number()) != 0) throw_file_error("write", path_);
  }

  void place(const std::string& path) {
    space_.place(path_, path, keep_, room_);
    placed_ = true;
  }

 private:
  DepotSpace& space_;
  std::string path_;
  std::uint64_t room_;
  Keep keep_;
  FileHandle file_;
  bool placed_ = false;
};

Depot::Depot(DepotFolder folder, DepotLimits limits)
    : folder_(std::move(folder)), space_(folder_, limits) {}

Depot::~Depot() = default;

std::optional<Bytes> Depot::read(const DataSetAccess& set, const BlockHash& hash) {
  for (const Keep keep : {Keep::durable, Keep::cache}) {
    const std::string path = folder_.block_path(set, hash, keep);
    const BlockFile file = read_block_file(path);
    if (file.state == BlockState::missing) continue;
    const bool good = file.state == BlockState::good && hash_block(file.bytes.view) == hash;
    if (keep == Keep::cache) good ? space_.note_use(path) : space_.erase(path, keep);
    if (good) return file.bytes;
  }
  return std::nullopt;
}

BlockFile Depot::read_unchecked(const DataSetAccess& set, const BlockHash& hash) {
  BlockFile replica = read_block_file(folder_.block_path(set, hash, Keep::durable));
  if (replica.state != BlockState::missing) return replica;
  const std::string cached = folder_.block_path(set, hash, Keep::cache);
  space_.note_use(cached);
  return read_block_file(cached);
}

BlockState Depot::check(const DataSetAccess& set, const BlockHash& hash, CheckDepth depth) {
  const std::string path = folder_.block_path(set, hash, Keep::durable);
  if (depth == CheckDepth::content) {
    const BlockFile file = read_block_file(path);
    if (file.state != BlockState::good) return file.state;
    return hash_block(file.bytes.view) == hash ? BlockState::good : BlockState::corrupt;
  }
  if (block_file_size(path)) return BlockState::good;
  if (depth == CheckDepth::presence) return BlockState::missing;
  const std::string cached = folder_.block_path(set, hash, Keep::cache);
  space_.note_use(cached);
  return block_file_size(cached) ? BlockState::good : BlockState::missing;
}

bool Depot::holds(const DataSetAccess& set) const {
  return file_exists(folder_.set_path(set, Keep::durable));
}

void Depot::put(const DataSetAccess& set, const BlockHash& hash, const Bytes& bytes, Keep keep,
                const Stored& done) {
  const std::string path = folder_.block_path(set, hash, keep);
  std::shared_ptr<Draft> draft;
  const std::optional<Error> error = error_from([&] {
    const BlockFile present = read_block_file(path);
    if (present.state == BlockState::good && present.bytes.view == bytes.view) {
      return space_.note_use(path);
    }
    // A corrupt replica can be replaced even when the quota is full.
    const std::uint64_t growth = bytes.size() - std::min(bytes.size(), present.bytes.size());
    auto written = std::make_shared<Draft>(*this, growth, keep);
    written->write(bytes.view);
    if (keep == Keep::cache) place(set, path, written.get());
    draft = std::move(written);
  });
  if (error || keep == Keep::cache) return done(error);
  // A file that is there already may be one whose name has not reached the disk yet.
  const std::lock_guard lock(mutex_);
  unsynced_.push_back({set, path, std::move(draft), done});
  if (unsynced_.size() == 1) committer_.post([this] { commit_unsynced(); });
}

void Depot::place(const DataSetAccess& set, const std::string& path, Draft* draft) {
  const std::lock_guard lock(removal_mutex_);
  if (std::count(removed_.begin(), removed_.end(), std::pair(set.owner, set.token)) > 0) {
    throw Error(ErrorKind::resource, "the data set has been removed");
  }
  if (draft != nullptr) draft->place(path);
}

// A block gets its name only once its bytes are on the disk, so after a crash every name is of a
// whole block. What arrives during one batch makes the next, and shares the syncs of its folders.
void Depot::commit_unsynced() {
  std::vector<Unsynced> batch;
  {
    const std::lock_guard lock(mutex_);
    batch.swap(unsynced_);
  }
  for (Unsynced& block : batch) {
    if (block.draft) block.error = error_from([&] { block.draft->sync(); });
  }
  for (Unsynced& block : batch) {
    if (!block.error) {
      block.error = error_from([&] { place(block.set, block.path, block.draft.get()); });
    }
    block.draft.reset();
  }
  std::map<std::string, std::optional<Error>> synced;
  for (Unsynced& block : batch) {
    const std::string set = block.path.substr(0, block.path.rfind('/'));
    for (const std::string& folder : {set, folder_.sets_path(Keep::durable)}) {
      if (block.error) break;
      if (!synced.contains(folder)) synced[folder] = error_from([&] { sync_folder(folder); });
      block.error = synced[folder];
    }
    block.done(block.error);
  }
  for (const Unsynced& block : batch) uncache_older_blocks(block.path);
}

// The latest blocks stay in the system's cache, for the depots that copy them. Reusing the memory
// of the others costs less than fresh memory, and leaves in the cache what jobs are reading.
void Depot::uncache_older_blocks(const std::string& newest) {
  constexpr std::size_t most_cached = 128 << 20;
  recent_cost_ +=
      recent_.emplace_back(newest, block_cost(block_file_size(newest).value_or(0))).second;
  for (; recent_cost_ > most_cached; recent_.pop_front()) {
    const auto& [path, cost] = recent_.front();
    const FileHandle file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
    posix_fadvise(file.number(), 0, 0, POSIX_FADV_DONTNEED);
    recent_cost_ -= cost;
  }
}

std::size_t Depot::remove(const DataSetAccess& set) {
  {
    constexpr std::size_t most_remembered = 1024;
    const std::lock_guard lock(removal_mutex_);
    if (removed_.size() == most_remembered) removed_.pop_front();
    removed_.emplace_back(set.owner, set.token);
  }
  std::size_t count = 0;
  for (const Keep keep : {Keep::durable, Keep::cache}) {
    for (const std::string& path : hash_named_entries(folder_.set_path(set, keep))) {
      space_.erase(path, keep);
      ++count;
    }
    rmdir(folder_.set_path(set, keep).c_str());
  }
  if (count > 0) sync_folder(folder_.sets_path(Keep::durable));
  return count;
}

}  // namespace codims
