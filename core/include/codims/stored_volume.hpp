#pragma once

#include <codims/block.hpp>
#include <codims/stored_task.hpp>
#include <optional>

namespace codims {

// A Dataset that is already cut into blocks implements this too. The cut of a field is that of its
// values, with an axis of one value counted as two. Safe to use from several threads.
class StoredVolume {
 public:
  struct BlockName {
    const FieldInfo& field;
    std::size_t snapshot;
    std::size_t id;
  };

  virtual ~StoredVolume() = default;

  // The count that the cut was asked for.
  virtual std::size_t block_count() const = 0;
  virtual std::optional<VolumeSummary> summary(const FieldInfo& field) const = 0;

  // The least and the greatest value, or length of a vector, unless all are NaN.
  virtual std::optional<std::array<double, 2>> block_range(const BlockName& block) const = 0;
  virtual StoredReads block_reads(const BlockName& block) const = 0;

  // The only member that fetches. It gives one tuple for each value of the block's extent.
  virtual Array read_block(const BlockName& block) const = 0;
};

}  // namespace codims
