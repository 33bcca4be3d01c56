#pragma once

#include <array>
#include <codims/array.hpp>
#include <cstdint>
#include <vector>

#include "apps/rendering/vis_spec.hpp"

namespace codims {

// The parts of a visSpec that decide how a value looks, with nothing left open.
struct Appearance {
  double step;
  ValueRange scale;
  std::vector<ColorStop> colors;
  std::vector<OpacityInterval> intervals;
};

// The types that the kernel interpolates as they are stored. Others go through a Rescaling.
constexpr bool is_native(ScalarType type) {
  return type == ScalarType::uint8 || type == ScalarType::uint16 || type == ScalarType::int16 ||
         type == ScalarType::float32;
}

// Brings values to float so that those which the visSpec tells apart stay apart, however far
// from zero or from float's range they are.
struct Rescaling {
  double offset = 0;
  double factor = 1;

  float operator()(double value) const { return static_cast<float>((value - offset) * factor); }
};

// The values that may show: a few spans of rescaled ones, ends included.
struct Visibility {
  struct Span {
    float min;
    float max;
  };

  Rescaling rescaling;
  std::vector<Span> spans;
};

// Gives the colour and the alpha of one sample from its rescaled value. A table answers wherever
// it is accurate. Its other entries, at jumps and at features narrower than a bin, defer to
// `exact`.
class TransferFunction {
 public:
  static constexpr int bins = 2048;
  // Before the bins come entries for NaN, for all lower values, and for one bin's width below
  // them, which keeps a jump at the table's edge from making all lower values defer. Two like
  // entries follow the bins.
  static constexpr int first_bin = 3;
  static constexpr int last_entry = first_bin + bins + 1;

  // One load's worth. Green has to share: it is a fraction in the lowest bits of red.
  struct alignas(16) Entry {
    float alpha;  // at the bin's start, or negative to defer
    float rise;   // of alpha, across the bin
    float red_green;
    float blue;
  };
  static constexpr std::uint32_t green_bits = 2047;

  TransferFunction(const Appearance& appearance, ScalarType type);

  const Rescaling& rescaling() const { return rescaling_; }
  const Entry* table() const { return table_.data(); }
  float table_start() const { return table_start_; }
  float bins_per_unit() const { return bins_per_unit_; }
  Entry exact(float value) const;

  Visibility visibility() const { return {rescaling_, visible_}; }

 private:
  using Span = Visibility::Span;

  // Opacity and colour are linear from `from` up to `to`.
  struct Piece {
    double from;
    double to;
    std::array<double, 2> opacity = {};
    std::array<Vec3, 2> rgb = {};

    bool visible() const { return opacity[0] > 0 || opacity[1] > 0; }
  };
  struct Sample {
    double alpha;
    Vec3 rgb;
  };

  double knot(double value) const;
  void make_pieces(const Appearance& appearance);
  void find_visible_spans();
  void make_table(ValueRange scale);
  Entry fit(double from, double to, bool level) const;
  const Piece* piece_at(double value) const;
  Sample sample(const Piece& piece, double value) const;

  double step_;
  Rescaling rescaling_;
  std::vector<Piece> pieces_;  // ascending, and covering every float
  std::vector<Span> visible_;
  std::vector<Entry> table_;
  float table_start_ = 0;
  float bins_per_unit_ = 1;
};

}  // namespace codims
