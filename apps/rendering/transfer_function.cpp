#include "apps/rendering/transfer_function.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace codims {
namespace {

constexpr double largest = std::numeric_limits<float>::max();
constexpr TransferFunction::Entry deferring = {.alpha = -1};

// Puts the narrowest interval at 0 to about 1, where floats are densest.
Rescaling rescaling_for(const Appearance& appearance) {
  ValueRange finest = appearance.scale;
  for (const OpacityInterval& interval : appearance.intervals) {
    if (interval.to - interval.from < finest.max - finest.min) {
      finest = {interval.from, interval.to};
    }
  }
  const int exponent = std::clamp(std::ilogb(finest.max - finest.min), -1000, 1000);
  return {finest.min, std::ldexp(1.0, -exponent)};
}

double share_of(double value, double from, double to) {
  return std::clamp((value - from) / (to - from), 0.0, 1.0);
}

TransferFunction::Entry entry_of(double alpha, double rise, Vec3 rgb) {
  constexpr std::uint32_t green_bits = TransferFunction::green_bits;
  // A red of zero would make a subnormal number of the green bits, and those are slow.
  const auto red = std::bit_cast<std::uint32_t>(static_cast<float>(rgb.x + 1e-9));
  const auto green = static_cast<std::uint32_t>(std::lrint(rgb.y * green_bits));
  return {static_cast<float>(alpha), static_cast<float>(rise),
          std::bit_cast<float>((red & ~green_bits) | green), static_cast<float>(rgb.z)};
}

}  // namespace

TransferFunction::TransferFunction(const Appearance& appearance, ScalarType type)
    : step_(appearance.step),
      rescaling_(is_native(type) ? Rescaling{} : rescaling_for(appearance)) {
  make_pieces(appearance);
  find_visible_spans();
  make_table({knot(appearance.scale.min), knot(appearance.scale.max)});
}

// Knots are rounded as the values are, so a stored value that equals one still does.
double TransferFunction::knot(double value) const {
  return std::clamp<double>(rescaling_(value), -largest, largest);
}

void TransferFunction::make_pieces(const Appearance& appearance) {
  std::vector<double> knots = {-largest, largest};
  for (const ColorStop& stop : appearance.colors) knots.push_back(knot(stop.value));
  for (const OpacityInterval& interval : appearance.intervals) {
    knots.insert(knots.end(), {knot(interval.from), knot(interval.to)});
  }
  std::sort(knots.begin(), knots.end());
  knots.erase(std::unique(knots.begin(), knots.end()), knots.end());
  for (std::size_t i = 1; i < knots.size(); ++i) pieces_.push_back({knots[i - 1], knots[i]});

  const auto paint = [&](auto member, double from, double to, auto first, auto last) {
    std::size_t i = std::lower_bound(knots.begin(), knots.end(), from) - knots.begin();
    for (; knots[i] < to; ++i) {
      for (const std::size_t end : {0, 1}) {
        (pieces_[i].*member)[end] = first + share_of(knots[i + end], from, to) * (last - first);
      }
    }
  };
  for (const OpacityInterval& interval : appearance.intervals) {
    paint(&Piece::opacity, knot(interval.from), knot(interval.to), interval.opacity,
          interval.opacity_to);
  }
  ColorStop before = {-largest, appearance.colors.front().rgb};
  for (const ColorStop& stop : appearance.colors) {
    paint(&Piece::rgb, before.value, knot(stop.value), before.rgb, stop.rgb);
    before = {knot(stop.value), stop.rgb};
  }
  paint(&Piece::rgb, before.value, largest, before.rgb, before.rgb);
}

void TransferFunction::find_visible_spans() {
  bool continues = false;
  for (const Piece& piece : pieces_) {
    if (piece.visible()) {
      const auto from = static_cast<float>(piece.from);
      const auto to = static_cast<float>(piece.to);
      // A ramp often starts at the very value of the background, which must count as empty.
      if (!continues) visible_.push_back({piece.opacity[0] > 0 ? from : std::nextafter(from, to)});
      visible_.back().max = std::nextafter(to, from);
    }
    continues = piece.visible();
  }
  // Every brick is tested against every span, so the narrowest gaps between many are closed.
  constexpr std::size_t max_spans = 8;
  if (visible_.size() <= max_spans) return;
  std::vector<float> gaps;
  for (std::size_t i = 1; i < visible_.size(); ++i) {
    gaps.push_back(visible_[i].min - visible_[i - 1].max);
  }
  std::sort(gaps.rbegin(), gaps.rend());
  std::vector<Span> joined = {visible_.front()};
  for (const Span& span : visible_) {
    if (span.min - joined.back().max > gaps[max_spans - 1]) joined.push_back(span);
    joined.back().max = span.max;
  }
  visible_ = std::move(joined);
}

void TransferFunction::make_table(ValueRange scale) {
  ValueRange range = {largest, -largest};
  for (const Piece& piece : pieces_) {
    for (const double end : {piece.from, piece.to}) {
      if (!piece.visible() || std::abs(end) == largest) continue;
      range = {std::min(range.min, end), std::max(range.max, end)};
    }
  }
  // An interval that runs far past the data must not leave the data only a few bins.
  const double margin = scale.max - scale.min;
  const ValueRange near = {std::max(range.min, scale.min - margin),
                           std::min(range.max, scale.max + margin)};
  if (near.min < near.max) range = near;
  if (range.min > range.max) range = scale;
  const double length = range.max > range.min ? range.max - range.min : margin;
  table_start_ = static_cast<float>(range.min);
  bins_per_unit_ = static_cast<float>(std::min(bins / length, largest));

  const auto edge = [&](int bin) { return table_start_ + bin / double{bins_per_unit_}; };
  table_ = {Entry{}, fit(-largest, edge(-1), true)};
  for (int bin = -1; bin <= bins; ++bin) table_.push_back(fit(edge(bin), edge(bin + 1), false));
  table_.push_back(fit(edge(bins + 1), largest, true));
}

// The entry for the values between two bounds. A level one may not rise.
TransferFunction::Entry TransferFunction::fit(double from, double to, bool level) const {
  const Sample first = sample(*piece_at(from), from);
  const double rise = level ? 0 : sample(*piece_at(to), to).alpha - first.alpha;
  const Vec3 rgb = sample(*piece_at((from + to) / 2), (from + to) / 2).rgb;
  const auto fits = [&](const Piece& piece, double value) {
    const Sample truth = sample(piece, value);
    const double alpha = first.alpha + rise * (value - from) / (to - from);
    const Vec3 off = truth.rgb - rgb;
    const double color_error = std::max({std::abs(off.x), std::abs(off.y), std::abs(off.z)});
    return std::abs(alpha - truth.alpha) <= 1e-3 * truth.alpha + 1e-6 &&
           (truth.alpha == 0 || color_error <= 0.5 / 255);
  };
  // Rounding in the kernel may send a value this far outside a bin to it.
  const double slack = level ? 0 : 1e-3 * (to - from);
  for (const Piece* piece = piece_at(from - slack); piece <= piece_at(to + slack); ++piece) {
    const double low = std::clamp(piece->from, from, to);
    const double high = std::clamp(piece->to, from, to);
    if (!fits(*piece, low) || !fits(*piece, (low + high) / 2) || !fits(*piece, high)) {
      return deferring;
    }
  }
  return entry_of(first.alpha, rise, rgb);
}

const TransferFunction::Piece* TransferFunction::piece_at(double value) const {
  return &*std::partition_point(pieces_.begin(), pieces_.end() - 1,
                                [&](const Piece& piece) { return piece.to <= value; });
}

TransferFunction::Sample TransferFunction::sample(const Piece& piece, double value) const {
  const double share = share_of(value, piece.from, piece.to);
  const double opacity = piece.opacity[0] + share * (piece.opacity[1] - piece.opacity[0]);
  return {opacity > 0 ? 1 - std::pow(std::max(1 - opacity, 0.0), step_) : 0,
          piece.rgb[0] + share * (piece.rgb[1] - piece.rgb[0])};
}

TransferFunction::Entry TransferFunction::exact(float value) const {
  const Sample result = sample(*piece_at(value), value);
  return entry_of(result.alpha, 0, result.rgb);
}

}  // namespace codims
