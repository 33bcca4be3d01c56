#include <doctest/doctest.h>
#include <fmt/core.h>

#include <cstring>
#include <random>

#include "engine/grid/keys.hpp"
#include "scheduler/placement.hpp"
#include "tests/exnode/fixtures.hpp"
#include "wrappers/exnode/exnode_file.hpp"
#include "wrappers/exnode/pieces.hpp"

namespace codims::testing {
namespace {

using exnode::ExNode;

// With made-up hashes, and sizes and ranges that vary as those of compressed floats do.
ExNode series_on_depots(std::size_t side, std::size_t steps, std::size_t blocks, std::size_t depots,
                        std::size_t piece_bytes) {
  ExNode node{"supernova.pvd", {{hash_block("owner").bytes}, {hash_block("token").bytes}}, 3};
  for (std::size_t i = 0; i < depots; ++i) {
    node.depots.push_back({{hash_block(std::to_string(i)).bytes},
                           fmt::format("depot{}.site{}.example:{}", i, i % 17, 6700 + i)});
  }
  node.fields = {{{"density"}}};
  node.shapes = {UniformGrid{{side, side, side}, {0.1, 0, 0}, {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}}};
  for (std::size_t step = 0; step < steps; ++step) node.snapshots.push_back({0.1 * step, 0});
  node.block_count = blocks;
  node.piece_bytes = piece_bytes;
  node.lay_out("made");
  std::mt19937 random(blocks);
  std::uniform_real_distribution<float> fraction(0, 1);
  for (exnode::Part& part : node.parts) part.range = {fraction(random), 1 + fraction(random)};
  const auto holders = scheduling::place_replicas(node.parts.size(), 3, std::vector(depots, 1.0));
  for (exnode::Piece& piece : node.pieces) {
    piece.hash = hash_block(fmt::format("{} {}", piece.part, piece.offset));
    piece.stored_size = piece.size / 2 + random() % (piece.size / 4);
    piece.depots.assign(holders[piece.part].begin(), holders[piece.part].end());
  }
  return node;
}

std::string small_exnode() {
  return exnode::format_exnode(series_on_depots(9, 2, 4, 5, 400), false);
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  REQUIRE_MESSAGE(mentions(text, from), from);
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

// What the reader makes of the text, written anew, or else its complaint.
std::string reread(const std::string& text) {
  const Scratch scratch;
  try {
    return exnode::format_exnode(exnode::read_exnode(scratch.write("a.xnd", text)), false);
  } catch (const Error& error) {
    return error.what();
  }
}

TEST_CASE("an exNode reads back as it was written, plain or gzipped, with any prefix") {
  const ExNode node = series_on_depots(9, 2, 4, 5, 400);
  const std::string xml = exnode::format_exnode(node, false);
  CHECK(reread(xml) == xml);
  CHECK(reread(exnode::format_exnode(node, true)) == xml);
  CHECK(reread(replaced(replaced(xml, "exnode:", "lors:"), "xmlns:exnode", "xmlns:lors")) == xml);
  CHECK(reread("\xef\xbb\xbf" + replaced(xml, "\n", "\r\n")) == xml);
  CHECK(mentions(xml, "<exnode:write/><exnode:manage/>"));

  const Scratch scratch;
  const exnode::StoredSet set = exnode::list_stored_blocks(scratch.write("a.xnd", xml));
  REQUIRE(set.blocks.size() == node.pieces.size());
  CHECK(set.blocks.back().hash == node.pieces.back().hash);
  CHECK(set.blocks.back().replicas.size() == 3);
}

TEST_CASE("the paper's 1,920 blocks on 100 depots fit in 300 KB" * doctest::test_suite("slow")) {
  const ExNode node = series_on_depots(864, 30, 64, 100, most_block_bytes);
  REQUIRE(node.block_total() == 1920);
  const std::string gzipped = exnode::format_exnode(node, true);
  CHECK(gzipped.size() < 300'000);
  CHECK(reread(gzipped) == exnode::format_exnode(node, false));
}

TEST_CASE("a damaged or hostile exNode is refused with its fault") {
  const std::string xml = small_exnode();
  const auto complaint = [&](const std::string& from, const std::string& to) {
    return reread(replaced(xml, from, to));
  };
  CHECK(mentions(reread(""), "not a whole exNode"));
  CHECK(mentions(reread(xml.substr(0, xml.size() / 2)), "not a whole exNode"));
  CHECK(mentions(reread("<visSpec/>"), "not an exNode"));
  CHECK(mentions(complaint("name=\"codims\"", "name=\"other\""), "not written by CoDIMS"));
  CHECK(mentions(complaint("\"version\" type=\"integer\">1", "\"version\" type=\"integer\">2"),
                 "version 2"));
  CHECK(mentions(complaint(">9 9 9<", ">4000000000 4000000000 4000000000<"), "more values than"));
  CHECK(mentions(complaint(">9 9 9<", ">90000 90000 90000<"), "at most 600000"));
  CHECK(mentions(complaint(">9 9 9<", ">9 0 9<"), "\"size\""));
  CHECK(mentions(complaint(">0.1 0 0<", ">nan 0 0<"), "\"origin\""));
  CHECK(mentions(complaint("\n0.1 0\n", "\n0 0\n"), "\"snapshots\""));
  CHECK(mentions(complaint("\n0.1 0\n", "\n0.1 1\n"), "\"snapshots\""));
  CHECK(mentions(complaint(">float32<", ">float128<"), "\"type\""));
  CHECK(mentions(complaint("/codims/4/READ", "/codims/5/READ"), "\"read\""));
  CHECK(mentions(
      complaint("\"exnode_offset\" type=\"integer\">0", "\"exnode_offset\" type=\"integer\">1"),
      "\"mapping\""));
  CHECK(mentions(complaint("<exnode:write/>", "<exnode:function name=\"des_encrypt\"/>"),
                 "des_encrypt"));
  CHECK(mentions(reread(replaced(xml, "</exnode>", "") + xml.substr(xml.find("<exnode:mapping>"))),
                 "\"mapping\""));

  std::string nested;
  for (int i = 0; i < 200'000; ++i) nested += "<a>";
  for (int i = 0; i < 200'000; ++i) nested += "</a>";
  CHECK(complaint("</exnode>", nested + "</exnode>") == xml);

  std::string gzipped = exnode::format_exnode(series_on_depots(9, 2, 4, 5, 400), true);
  CHECK(mentions(reread(gzipped.substr(0, gzipped.size() - 9)), "truncated or damaged"));
  gzipped[gzipped.size() - 3] = 0;
  CHECK(mentions(reread(gzipped), "truncated or damaged"));
  CHECK(mentions(reread("\x1f\x8b" + std::string(4 << 20, '\x7f')), "at most 512 MiB"));
}

TEST_CASE("a file's name in an exNode cannot lead out of a folder") {
  ExNode node = series_on_depots(9, 1, 1, 3, 400);
  node = {.access = node.access, .depots = node.depots, .files = {{"a b&<\xff%.csv", 0}}};
  const std::string xml = exnode::format_exnode(node, false);
  CHECK(reread(xml) == xml);
  for (const char* name : {"..", "../a", "/a", "a%2Fb", "a%00", ""}) {
    CHECK(mentions(reread(replaced(xml, "a%20b%26%3C%FF%25.csv", name)), "cannot be the name"));
  }
}

TEST_CASE("an exNode with any digit changed is refused, or is consistent") {
  const std::string xml = small_exnode();
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::string changed = xml;
    const std::size_t at = xml.find_first_of("0123456789", random() % (xml.size() / 3));
    changed.replace(at, 1, std::to_string(random() >> (random() % 32)));
    const std::string result = reread(changed);
    CHECK((result.starts_with("<?xml") ? reread(result) == result : mentions(result, "a.xnd: ")));
  }
}

TEST_CASE("the pieces of any cut put the array together again") {
  std::mt19937 random(2);
  for (unsigned round = 0; round < 200; ++round) {
    const auto type = static_cast<ScalarType>(random() % 10);
    const FieldInfo field{"f", static_cast<FieldInfo::Location>(random() % 2), type,
                          1 + random() % 3};
    const UniformGrid grid{{1 + random() % 9, 1 + random() % 9, 1 + random() % 9}};
    ExNode node{.fields = {{field}}, .shapes = {grid}, .snapshots = {{0, 0}}};
    node.block_count = 1 + random() % 20;
    node.piece_bytes = 24 + random() % 500;
    node.lay_out("made");

    const Index3 size = exnode::value_counts(grid, field);
    const std::size_t tuples = size[0] * size[1] * size[2];
    std::string values = random_bytes(tuples * node.parts[0].tuple_bytes(), round);
    for (char& byte : values) byte = static_cast<char>(round % 2 == 0 ? byte : byte & 1);
    const Array whole{type,
                      field.components,
                      tuples,
                      {std::shared_ptr<void>(), reinterpret_cast<std::byte*>(values.data())}};
    std::string joined(values.size(), '?');
    for (const exnode::Piece& piece : node.pieces) {
      const Bytes stored = exnode::encode_piece(exnode::gather_piece(node, piece, whole));
      const Bytes plain = exnode::decode_piece(stored, piece.size, type).value();
      exnode::scatter_piece(node, piece, reinterpret_cast<const std::byte*>(plain.view.data()),
                            reinterpret_cast<std::byte*>(joined.data()), size[2]);
    }
    CHECK(joined == values);
  }
}

TEST_CASE("a piece is compressed only where that pays, and expands only to its stated size") {
  const Buffer<float> values(1 << 17);
  std::fill(values.begin(), values.end(), 1.5F);
  const std::size_t size = values.size() * sizeof(float);
  const Bytes stored = exnode::encode_piece(Array::of(values));
  CHECK(stored.size() < 1000);
  CHECK(!exnode::decode_piece(stored, size / 2, ScalarType::float32));
  CHECK(!exnode::decode_piece(stored, size * 2, ScalarType::float32));
  std::memcpy(values.data(), random_bytes(size, 3).data(), size);
  CHECK(exnode::encode_piece(Array::of(values)).size() == size);
}

}  // namespace
}  // namespace codims::testing
