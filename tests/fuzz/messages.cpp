#include "tests/fuzz/messages.hpp"

#include <fmt/core.h>

#include "engine/depot/depot_requests.hpp"
#include "engine/jobs/packet.hpp"
#include "engine/jobs/parcel.hpp"
#include "engine/node/node_requests.hpp"
#include "engine/transport/link.hpp"

namespace codims::testing {
namespace {

void read_frames(std::string_view bytes) {
  Link link(usual_patience);
  WireReader frames(bytes);
  for (int i = 0; i < 3; ++i) link.receive(frames.read<std::string>());
}

std::string some_frames() {
  const auto frame = [](PacketType type, std::uint32_t body_size, const std::string& body) {
    WireWriter header;
    header.field(type);
    header.field(protocol_version);
    header.field(std::uint64_t{1000});
    header.field(std::uint32_t{0});
    header.field(body_size);
    return jobs::encode(header.take() + body);
  };
  return frame(PacketType::hello, 0, "") + frame(PacketType::request, 4, "ab") +
         jobs::encode(std::string{static_cast<char>(PacketType::more), 'c', 'd'});
}

template <class T>
MessageKind job_message(const T& example) {
  return {jobs::encode(example), [](std::string_view bytes) { jobs::decode<T>(bytes); }};
}

constexpr std::string_view small_view =
    "<visSpec><viewing_parameters><viewport_transform width='12' height='8'/>"
    "</viewing_parameters></visSpec>";

// One query for each type of object that rows can hold.
std::vector<std::string> queries_of_objects(const Registry& registry, const Scratch& files) {
  const std::string blocks =
      fmt::format(" FROM blocks('{}', field => 'U')",
                  source_path("tests/wrappers/data/ascii_none_uint32_littleendian.vti"));
  const std::string view = files.write("view.xml", small_view);
  const std::string partial = fmt::format("raycast(block, visspec('{}'))", view);
  std::vector<std::string> queries{"SELECT block" + blocks,
                                   "SELECT visspec()",
                                   "SELECT " + partial + blocks,
                                   "SELECT composite(" + partial + ")" + blocks,
                                   "SELECT isosurface(block, 40)" + blocks,
                                   "SELECT bin_counts(block, 0, 50, 4)" + blocks,
                                   "SELECT path_set(i % 2, i, vec3(i, 1, 2), i) FROM range(5)"};
  for (const HandleType& type : registry.handle_types()) {
    if (type.name != "FLOW_DATA") continue;
    queries.emplace_back(
        "SELECT * FROM flow((SELECT 0 AS n1, 1 AS n2, 3 AS n3, 2 AS n4, 4 AS n5, 5 AS n6, 7 AS n7, "
        "6 AS n8), (SELECT part_id AS id, point, vec3(3, 0, 0) AS u FROM "
        "seed_lattice(vec3(-1, -1, -1), vec3(1, 1, 1), vec3(2, 2, 2))))");
  }
  return queries;
}

}  // namespace

std::vector<MessageKind> message_kinds(Session& session) {
  const Registry& registry = session.control().registry();
  const auto packet = [&](const std::string& query) {
    const Result rows = session.run(query);
    return MessageKind{jobs::encode_packet({&rows.batch, 1}), [&registry](std::string_view bytes) {
                         jobs::encode_packet(jobs::decode_packet(bytes, registry));
                       }};
  };
  const NodeAddress node{{}, "node:1"};
  std::vector<MessageKind> kinds{
      {some_frames(), read_frames},
      {DepotRequest{.blocks = {{}}, .replicas = {node}}.message().head, DepotRequest::decode},
      {NodeStatus{.name = "a"}.encode(), NodeStatus::decode},
      packet("SELECT i, i > 0, 0.5, 'a', vec3(i, 1, 2), NULL FROM range(3)"),
      job_message(jobs::JobSpec{"1", {"a.so"}, {{"a.vtu"}}, {{}}, {node}}),
      job_message(jobs::WorkerSettings{.listed_folders = {"a"}}),
      job_message(jobs::Notice{.text = "a"}),
      job_message(jobs::Fault{.message = "a"}),
      job_message(jobs::Supply{}),
      job_message(jobs::BlockList{{}, {{{}, 9, {node}}}}),
      job_message(jobs::TaskOrder{.sketched_columns = {1}}),
      job_message(jobs::TaskReport{.counters = {1}, .sketch = ScanSketch{}}),
      job_message(jobs::Manifest{"a", {{1, "b"}}}),
  };
  const Scratch files;
  for (const std::string& query : queries_of_objects(registry, files))
    kinds.push_back(packet(query));
  return kinds;
}

}  // namespace codims::testing
