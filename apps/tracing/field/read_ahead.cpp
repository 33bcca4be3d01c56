#include "apps/tracing/field/read_ahead.hpp"

#include <tbb/task_arena.h>

namespace codims::tracing {

ReadAhead::ReadAhead(std::shared_ptr<const FlowField> flow, std::vector<std::size_t> snapshots) {
  if (snapshots.empty()) return;
  reader_ = std::jthread(
      [flow = std::move(flow), snapshots = std::move(snapshots)](const std::stop_token& stop) {
        try {
          // Alone in its arena, so that it takes no threads from tracing.
          tbb::task_arena(1).execute([&] {
            for (const std::size_t snapshot : snapshots) {
              if (!stop.stop_requested()) flow->velocities(snapshot);
            }
          });
        } catch (const std::exception&) {
          // If a particle gets that far, it reads the snapshot again and reports the fault.
          return;
        }
      });
}

}  // namespace codims::tracing
