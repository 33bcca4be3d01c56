#include <fcntl.h>
#include <fmt/format.h>
#include <linux/landlock.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <codims/confinement.hpp>
#include <codims/error.hpp>
#include <cstring>
#include <filesystem>
#include <optional>

namespace codims {
namespace {

using Path = std::filesystem::path;

struct Confinement {
  std::vector<Path> allowed;
  Path secret;
};

std::optional<Confinement> confinement;

// Empty if a link on the way cannot be followed, or a ".." comes after a part that is missing.
// The kernel would open neither, but SQLite resolves such a path by itself.
Path true_place(const Path& path) {
  std::error_code failure;
  const Path whole = std::filesystem::absolute(path, failure);
  Path passed;
  for (auto part = whole.begin(); part != whole.end(); ++part) {
    if (std::filesystem::exists(passed /= *part, failure)) continue;
    if (std::filesystem::is_symlink(passed, failure) || std::count(part, whole.end(), "..") > 0) {
      return {};
    }
    break;
  }
  return std::filesystem::weakly_canonical(whole, failure);
}

bool lies_under(const Path& place, const Path& folder) {
  return !folder.empty() &&
         std::mismatch(folder.begin(), folder.end(), place.begin(), place.end()).first ==
             folder.end();
}

[[noreturn]] void refuse_outside(const std::string& path) {
  throw Error(ErrorKind::data,
              fmt::format("\"{}\" is no file under the folders that are served", path.c_str()),
              "`codims view --allow DIR` adds a folder");
}

// A rule cannot leave out a part of its folder, so one that holds the secret is listed in parts.
void allow_around_secret(const ReadingRules& rules, const Path& place) {
  if (lies_under(place, confinement->secret)) return;
  if (lies_under(confinement->secret, place)) {
    std::error_code unreadable;
    for (const auto& entry : std::filesystem::directory_iterator(place, unreadable)) {
      allow_around_secret(rules, entry.path());
    }
    return;
  }
  const int file = open(place.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC);
  if (file < 0) return;
  rules.allow(file);
  close(file);
}

// Handles the rights of Landlock's first version.
int new_rules() {
  const landlock_ruleset_attr rights{(LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1};
  const auto rules = syscall(SYS_landlock_create_ruleset, &rights, sizeof rights, 0);
  // A container's own filter may refuse the call.
  if (rules < 0 && errno != ENOSYS && errno != EOPNOTSUPP && errno != EPERM) {
    throw Error(ErrorKind::resource, fmt::format("cannot use Landlock: {}", std::strerror(errno)));
  }
  return static_cast<int>(rules);
}

}  // namespace

void confine_files(const std::vector<std::string>& allowed, const std::string& secret) {
  confinement = {{}, secret.empty() ? Path() : true_place(secret)};
  for (const std::string& path : allowed) confinement->allowed.push_back(true_place(path));
}

bool files_are_confined() { return confinement.has_value(); }

bool within_confinement(const std::string& path) {
  if (!confinement) return true;
  if (path == "-" || path.find('\0') != std::string::npos) return false;
  const Path place = true_place(path);
  std::error_code missing;
  return std::any_of(confinement->allowed.begin(), confinement->allowed.end(),
                     [&](const Path& folder) { return lies_under(place, folder); }) &&
         !lies_under(place, confinement->secret) && !std::filesystem::is_other(place, missing);
}

void check_confinement(const std::string& path) {
  if (!within_confinement(path)) refuse_outside(path);
}

HeldFolder::HeldFolder(const std::string& file) {
  if (!confinement) return;
  descriptor_ = open((Path(file).parent_path() / ".").c_str(), O_PATH | O_CLOEXEC);
  // Without the folder, each use of a path fails as it would have.
  if (descriptor_ < 0 || within_confinement(to(file))) return;
  close(descriptor_);
  refuse_outside(file);
}

HeldFolder::~HeldFolder() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::string HeldFolder::to(const std::string& file) const {
  if (!confinement) return file;
  return fmt::format("/proc/self/fd/{}/{}", descriptor_, Path(file).filename().native());
}

ReadingRules::ReadingRules() : descriptor_(new_rules()) {}

ReadingRules::~ReadingRules() {
  if (descriptor_ >= 0) close(descriptor_);
}

bool ReadingRules::allow(int file) const {
  struct stat status {};
  if (fstat(file, &status) != 0) return false;
  const landlock_path_beneath_attr rule{
      LANDLOCK_ACCESS_FS_READ_FILE | (S_ISDIR(status.st_mode) ? LANDLOCK_ACCESS_FS_READ_DIR : 0),
      file};
  return syscall(SYS_landlock_add_rule, descriptor_, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
}

void ReadingRules::allow_confinement() const {
  for (const Path& place : confinement.value().allowed) allow_around_secret(*this, place);
}

}  // namespace codims
