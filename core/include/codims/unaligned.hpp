#pragma once

#include <codims/dataset.hpp>

namespace codims {

enum class Alignment : bool { natural, any };

// A Dataset implements this too if it copies values out of a mapped file only to align them.
class UnalignedSource {
 public:
  virtual ~UnalignedSource() = default;
  virtual Array read(const FieldInfo& field, std::size_t snapshot, Alignment alignment) const = 0;
};

// For a caller that passes over the values once, and takes them with memcpy or unaligned loads.
inline Array read_unaligned(const Dataset& dataset, const FieldInfo& field, std::size_t snapshot) {
  const auto* source = dynamic_cast<const UnalignedSource*>(&dataset);
  return source != nullptr ? source->read(field, snapshot, Alignment::any)
                           : dataset.read(field, snapshot);
}

}  // namespace codims
