#include "apps/tracing/programs/tracer_state.hpp"

#include <numeric>

#include "apps/tracing/field/parallel.hpp"
#include "apps/tracing/programs/trace_node.hpp"

namespace codims::tracing::state {
namespace {

// Calls `visit` with the position, the element type and the member of each column of a Particle.
template <class Visit>
void for_each_member(const Visit& visit) {
  visit(point, Vec3{}, &Particle::point);
  visit(start_time, double{}, &Particle::start_time);
  visit(time, double{}, &Particle::time);
  visit(step, std::int64_t{}, &Particle::step);
  visit(cell, std::int64_t{}, &Particle::cell);
  visit(status, std::int64_t{}, &Particle::status);
}

}  // namespace

Batch of_seeds(const Batch& seeds) {
  const auto all = [&](std::int64_t value) {
    return Column::repeat(Type::integer, value, seeds.rows);
  };
  Column rows(Type::integer, seeds.rows);
  const std::span<std::int64_t> numbers = rows.writable<std::int64_t>();
  std::iota(numbers.begin(), numbers.end(), 0);
  Batch batch{{rows, seeds[0], seeds[2], seeds[1], seeds[1], all(0), all(no_cell),
               all(static_cast<std::int64_t>(Status::moving))},
              seeds.rows};
  batch.columns.insert(batch.columns.end(), seeds.columns.begin() + seed_columns,
                       seeds.columns.end());
  return batch;
}

std::vector<Particle> particles_of(const Batch& rows) {
  std::vector<Particle> particles(rows.rows);
  for_each_member([&]<class T, class Member>(Position position, T, Member Particle::*member) {
    const std::span<const T> values = rows[position].values<T>();
    for (std::size_t i = 0; i < rows.rows; ++i) {
      particles[i].*member = static_cast<Member>(values[i]);
    }
  });
  return particles;
}

Batch with_particles(Batch rows, std::span<const Particle> particles) {
  for_each_member([&]<class T, class Member>(Position position, T, Member Particle::*member) {
    rows.columns[position] = Column(kind_of<T>(), rows.rows);
    const std::span<T> values = rows.columns[position].writable<T>();
    for (std::size_t i = 0; i < rows.rows; ++i) values[i] = static_cast<T>(particles[i].*member);
  });
  return rows;
}

void reorder(Batch& rows, std::span<const Row> order) {
  const std::size_t columns = rows.columns.size();
  for_each_index(columns, rows.rows < batch_rows ? columns : 1,
                 [&](std::size_t i) { rows.columns[i] = rows.columns[i].take(order); });
  rows.rows = order.size();
}

}  // namespace codims::tracing::state
