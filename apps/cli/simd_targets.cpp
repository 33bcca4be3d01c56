// Highway's library measures the timer's resolution when it is loaded, which takes a third of a
// short run. Kernels need only these two of its functions, so with them here the linker leaves it
// out.
#include <hwy/targets.h>

#include <cstdint>
#include <cstdlib>
#include <string_view>

#if HWY_ARCH_X86_64

namespace hwy {

std::int64_t SupportedTargets() {
  std::int64_t targets = HWY_SCALAR | HWY_EMU128;
  if (!__builtin_cpu_supports("ssse3")) return targets;
  targets |= HWY_SSSE3;
  if (!(__builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("aes") &&
        __builtin_cpu_supports("pclmul"))) {
    return targets;
  }
  targets |= HWY_SSE4;
  if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2"))) {
    return targets;
  }
  targets |= HWY_AVX2;
  const char* const widest = std::getenv("CODIMS_SIMD");  // NOLINT(concurrency-mt-unsafe)
  if (widest != nullptr && std::string_view(widest) == "avx2") return targets;
  const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                    __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  return wide ? targets | HWY_AVX3 : targets;
}

ChosenTarget& GetChosenTarget() {
  static ChosenTarget chosen;
  return chosen;
}

}  // namespace hwy

#endif
