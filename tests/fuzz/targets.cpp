#include "tests/fuzz/targets.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <sstream>

#include "apps/rendering/vis_spec.hpp"
#include "engine/depot/depot_requests.hpp"
#include "engine/jobs/packet.hpp"
#include "engine/jobs/parcel.hpp"
#include "engine/transport/link.hpp"
#include "optimizer/plan_codec.hpp"
#include "tests/support/session.hpp"
#include "wrappers/exnode/exnode.hpp"
#include "wrappers/exnode/exnode_file.hpp"

namespace codims::testing {
namespace {

using Texts = std::vector<std::string>;

struct Bench {
  Scratch files;
  Session session{1};

  const Registry& registry() { return session.control().registry(); }
};

Texts files_in(const std::string& folder, std::string_view ending) {
  std::map<std::string, std::string> by_name;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(source_path(folder))) {
    if (entry.path().string().ends_with(ending)) by_name[entry.path()] = read_file(entry.path());
  }
  Texts texts;
  for (auto& [name, text] : by_name) texts.push_back(std::move(text));
  return texts;
}

Texts test_queries() {
  Texts queries;
  for (const std::string& file : files_in("tests/sql", ".test")) {
    std::istringstream lines(file);
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("SELECT") || line.starts_with("WITH")) queries.push_back(line);
    }
  }
  return queries;
}

Texts small_volumes() {
  // Two by two by two bytes, placed by a quaternion.
  std::string nifti(360, '\0');
  nifti.replace(0, 2, "\x5c\1").replace(344, 3, "n+1");
  nifti[40] = 3;
  nifti[42] = nifti[44] = nifti[46] = nifti[70] = nifti[252] = 2;
  return {
      nifti,
      "NRRD0004\ntype: short\ndimension: 3\nsizes: 2 2 1\nspace: RAS\nspace directions: (1,0,0) "
      "(0,2,0) (0,0,3)\nendian: big\nencoding: raw\n\n12345678",
      "NDims = 4\nDimSize = 2 1 2 2\nElementSpacing = 1 2 3 4\nElementType = MET_UCHAR\n"
      "HeaderSize = -1\nElementDataFile = LOCAL\n12345678"};
}

Texts test_plans() {
  Texts plans;
  Session session(1, [&](Registry& registry) {
    registry.add(
        Rewrite{"keep", [&](Plan& node, Planner&) { plans.push_back(encode_plan(node)); }});
  });
  session.run(
      "WITH t(k, v) AS (VALUES (1, 'a'), (2, NULL)) "
      "SELECT k, count(DISTINCT v), max(vec3(k, 0.5, -1).y), CASE WHEN k > 1 THEN true END "
      "FROM t LEFT JOIN range(2) r ON r.i = k WHERE k IN (SELECT i FROM range(5)) "
      "GROUP BY k ORDER BY k DESC LIMIT 5");
  return plans;
}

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

struct MessageKind {
  std::string example;
  std::function<void(std::string_view)> read;
};

template <class T>
MessageKind job_message(const T& example) {
  return {jobs::encode(example), [](std::string_view bytes) { jobs::decode<T>(bytes); }};
}

std::vector<MessageKind> message_kinds(Bench& bench) {
  const Result rows =
      bench.session.run("SELECT i, i > 0, 0.5, 'a', vec3(i, 1, 2), NULL FROM range(3)");
  const NodeAddress node{{}, "node:1"};
  return {
      {some_frames(), read_frames},
      {DepotRequest{.blocks = {{}}, .replicas = {node}}.message().head, DepotRequest::decode},
      {jobs::encode_packet({&rows.batch, 1}),
       [&bench](std::string_view bytes) { jobs::decode_packet(bytes, bench.registry()); }},
      job_message(jobs::JobSpec{"1", {"a.so"}, {{"a.vtu"}}, {{}}, {node}}),
      job_message(jobs::Notice{.text = "a"}),
      job_message(jobs::Supply{}),
      job_message(jobs::BlockList{{}, {{{}, 9, {node}}}}),
      job_message(jobs::TaskOrder{.sketched_columns = {1}}),
      job_message(jobs::TaskReport{.counters = {1}, .sketch = ScanSketch{}}),
      job_message(jobs::Manifest{"a", {{1, "b"}}}),
  };
}

}  // namespace

std::map<std::string, FuzzTarget> fuzz_targets() {
  const auto bench = std::make_shared<Bench>();
  std::map<std::string, FuzzTarget> targets;
  const auto add = [&](const std::string& name, Texts seeds, auto read) {
    const auto reads = [bench, read](std::string_view input) {
      try {
        read(*bench, input);
        return true;
      } catch (const Error& error) {
        if (error.kind() == ErrorKind::internal) throw;
        return false;
      }
    };
    targets[name] = {std::move(seeds), reads};
  };

  // Queries are planned and not run, since a good one may take for ever or write a file.
  add("sql", test_queries(), [](Bench& own, std::string_view text) {
    own.session.control().run(text, {.explain = true});
  });
  add("visspec", files_in("examples", ".xml"),
      [](Bench&, std::string_view text) { VisSpec::parse(text, "view.xml"); });
  // Only the text is read, so no address in it is ever called.
  add("exnode", files_in("tests/formats", ".xnd"), [](Bench& own, std::string_view text) {
    exnode::read_exnode(own.files.write("a.xnd", text));
  });
  Texts meshes = files_in("tests/wrappers/data", ".vtu");
  for (std::string& image : files_in("tests/wrappers/data", ".vti")) meshes.push_back(image);
  add("vtk", meshes, [](Bench& own, std::string_view text) {
    const bool is_image = text.find("<ImageData") != std::string_view::npos;
    const std::string path = own.files.write(is_image ? "a.vti" : "a.vtu", text);
    own.session.run(fmt::format("SELECT * FROM info('{}')", path));
  });
  add("volume", small_volumes(), [](Bench& own, std::string_view text) {
    const char* name = text.starts_with("NRRD")    ? "a.nrrd"
                       : text.starts_with("NDims") ? "a.mha"
                                                   : "a.nii";
    own.session.run(fmt::format("SELECT * FROM info('{}')", own.files.write(name, text)));
  });
  add("table",
      {"part_id,x,y,z\n1,0.5,2e-3,-1\n2,1,2,3\n", "Seeds\r\n\r\n\"X\";\"Y\";\"Z\"\r\n0,5;1,5;2\r\n",
       "# x y z\n1.0 2.0 3.0\n4 5 6\n", "\xEF\xBB\xBFx\ty\tz\tnote\n1\t2\t3\t\"a\"\"\nb\"\n"},
      [](Bench& own, std::string_view text) {
        own.session.run(fmt::format("SELECT * FROM '{0}'; SELECT * FROM particles('{0}')",
                                    own.files.write("a.csv", text)));
      });
  add("plan", test_plans(),
      [](Bench& own, std::string_view bytes) { decode_plan(bytes, own.registry()); });

  const std::vector<MessageKind> kinds = message_kinds(*bench);
  Texts messages;
  for (const MessageKind& kind : kinds) {
    messages.push_back(static_cast<char>(messages.size()) + kind.example);
  }
  add("wire", messages, [kinds](Bench&, std::string_view bytes) {
    if (bytes.empty()) return;
    kinds[static_cast<std::uint8_t>(bytes[0]) % kinds.size()].read(bytes.substr(1));
  });
  return targets;
}

}  // namespace codims::testing
