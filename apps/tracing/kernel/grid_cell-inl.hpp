#if defined(CODIMS_TRACING_GRID_CELL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CODIMS_TRACING_GRID_CELL_INL
#undef CODIMS_TRACING_GRID_CELL_INL
#else
#define CODIMS_TRACING_GRID_CELL_INL
#endif

#include "apps/tracing/kernel/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace codims::tracing::HWY_NAMESPACE {

// Gives a lane the polynomial of the grid cell whose first value is at `corner`. The strides are in
// floats. The spare of each quad takes a value of the next point, which nothing depends on.
HWY_INLINE void read_grid_cell(const float* corner, const std::array<std::int64_t, 3>& strides,
                               Lane lane, Trilinear& out) {
  struct Terms {
    Quad constant;
    Quad by_x;
  };
  const auto change = [](Terms from, Terms to) CODIMS_INLINE_LAMBDA {
    return Terms{hn::Sub(to.constant, from.constant), hn::Sub(to.by_x, from.by_x)};
  };
  const auto [x, y, z] = strides;
  const auto along_x = [corner, x = x](std::int64_t shift) CODIMS_INLINE_LAMBDA {
    const Quad low = hn::LoadU(narrow, corner + shift);
    return Terms{low, hn::Sub(hn::LoadU(narrow, corner + shift + x), low)};
  };
  const auto store = [&](int k, Terms terms) CODIMS_INLINE_LAMBDA {
    hn::Store(terms.constant, narrow, out[k][lane]);
    hn::Store(terms.by_x, narrow, out[k + 1][lane]);
  };
  const Terms near = along_x(0);
  const Terms far = along_x(z);
  const Terms near_by_y = change(near, along_x(y));
  const Terms far_by_y = change(far, along_x(y + z));
  store(0, near);
  store(2, near_by_y);
  store(4, change(near, far));
  store(6, change(near_by_y, far_by_y));
}

}  // namespace codims::tracing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
