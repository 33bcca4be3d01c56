#pragma once

#include <codims/value.hpp>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace codims {

// Lines to draw within a volume.
struct PathSet final : Object {
  static constexpr const char* handle_name = "PATH_SET";

  struct Point {
    std::int64_t path;
    double order;
    Vec3 place;
    double value;  // NaN if it has none
  };

  std::string type_name() const override { return handle_name; }
  std::string describe(std::int64_t part) const override;
  std::string encode() const override;
  static std::shared_ptr<const PathSet> decode(std::string_view bytes);

  std::vector<Point> points;  // by path and then in order, once the aggregate has finished
};

}  // namespace codims
