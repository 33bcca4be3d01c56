#pragma once

#include <codims/runtime.hpp>
#include <memory>
#include <string>

namespace codims {

// Where what is read from a data set outlasts its statement. Control shares one under `key`.
class WarmPlace {
 public:
  static constexpr const char* key = "warm place";

  // Null on a node, whose own runtime outlasts a job.
  static WarmPlace* of(Runtime& runtime) {
    return runtime.shared<WarmPlace>(key, [] { return std::shared_ptr<WarmPlace>(); }).get();
  }

  virtual ~WarmPlace() = default;

  // Null unless the path is that of a regular file or a folder, or a pattern.
  virtual Runtime* claim(const std::string& path) = 0;

  // Null unless the current statement has claimed the path.
  virtual Runtime* claimed(const std::string& path) = 0;
};

// A runtime whose shared objects may be there again for later statements that name the same path,
// for as long as no file that was read has changed. Call it before opening the data set. Its
// objects must not refer to `runtime`.
inline Runtime& warm_runtime(Runtime& runtime, const std::string& path) {
  WarmPlace* const place = WarmPlace::of(runtime);
  Runtime* const warm = place == nullptr ? nullptr : place->claim(path);
  return warm == nullptr ? runtime : *warm;
}

}  // namespace codims
