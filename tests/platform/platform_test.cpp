#include "network/network.hpp"
#include "platform/catalog.hpp"
#include "platform/quantity.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/temporary_folder.hpp"

namespace mpiemu::platform {
namespace {

using namespace std::chrono_literals;
using namespace tests;
using testing::ElementsAre;

Machine machine_for(const MachineRequest& request) { return make_machine(request, network::read_simgrid_hosts); }

std::vector<int> nodes_of(const MachineRequest& request) {
  std::vector<int> nodes;
  for (const Location& location : machine_for(request).ranks) nodes.push_back(location.node);
  return nodes;
}

class PlatformFile : public testing::Test {
 protected:
  Platform read(const std::string& text) { return machine_for({folder.write("my.json", text)}).platform; }
  std::string complaint(const std::string& text) {
    return error_of([&] { read(text); });
  }
  TemporaryFolder folder;
};

TEST(Quantities, HaveUnits) {
  EXPECT_EQ(parse_rate("12.5GB/s"), Rate{12.5e9});
  EXPECT_EQ(parse_rate("100Gbps"), Rate{12.5e9});
  EXPECT_EQ(parse_time("0.5us"), 500ns);
  EXPECT_EQ(parse_bytes("64KiB"), 65536);
  for (const char* bad : {"", "fast", "-1us", "5", "1e400s", "3 GB/s"}) EXPECT_FALSE(parse_time(bad)) << bad;
}

TEST_F(PlatformFile, ExtendsAnotherAndKeepsWhatItDoesNotSay) {
  const Platform platform = read(R"({"extends": "cluster", /* slower */ "network": {"latency": "2us"}} // the end)");
  EXPECT_EQ(platform.name, "my");
  EXPECT_EQ(platform.network.latency, 2us);
  EXPECT_EQ(platform.network.bandwidth, Rate{12.5e9});
  EXPECT_EQ(platform.node.cores(), 32);
}

TEST_F(PlatformFile, MayHaveAByteOrderMarkAndWindowsLineEnds) {
  EXPECT_EQ(read("\xEF\xBB\xBF{\r\n// note\r\n\"network\": {\"latency\": \"3us\"}\r\n}\r\n").network.latency, 3us);
}

TEST_F(PlatformFile, MayBeAsAScriptWritesIt) {
  const Platform platform = read(R"({"name": null, "node": {"sockets": 2.0}})");
  EXPECT_EQ(platform.name, "my");
  EXPECT_EQ(platform.node.sockets, 2);
}

TEST_F(PlatformFile, CostsMayBePiecewise) {
  const Cost cost = read(R"({"paths": {"other_node": {"send_overhead": [
      {"from": 0, "time": "1us"}, {"from": "1KiB", "time": "2us", "rate": "1GB/s"}]}}})")
                        .path(Distance::other_node)
                        .send_overhead;
  EXPECT_EQ(cost(1023), 1us);
  EXPECT_EQ(cost(2000), 4us);
}

TEST_F(PlatformFile, AMistakeNamesTheFileTheKeyAndWhatWasExpected) {
  EXPECT_THAT(complaint(R"({"network": {"bandwidth": "12"}})"),
              AllOf(HasSubstr("my.json"), HasSubstr("network.bandwidth"), HasSubstr("12.5GB/s")));
  EXPECT_THAT(complaint(R"({"network": {"latancy": "1us"}})"),
              AllOf(HasSubstr("latancy"), HasSubstr("did you mean 'latency'")));
  EXPECT_THAT(complaint(R"({"node": {"sockets": 0}})"), HasSubstr("node.sockets"));
  EXPECT_THAT(complaint("{\n\"nodes\": 4,,\n}"), AllOf(HasSubstr("my.json"), HasSubstr("2")));
  EXPECT_THAT(complaint(R"({"version": 2})"), HasSubstr("version"));
  EXPECT_THAT(complaint(R"({"extends": "my.json"})"), HasSubstr("cycle"));
}

TEST_F(PlatformFile, EachShippedOneSurvivesBeingWrittenOut) {
  for (const ShippedPlatform& shipped : shipped_platforms()) {
    const std::string json = resolve_platform(shipped.name).json;
    EXPECT_EQ(resolve_platform(folder.write(shipped.name + ".json", json)).json, json);
  }
}

TEST(Overrides, ReplaceOneValueOrNameTheMistake) {
  EXPECT_EQ(machine_for({"cluster", {"network.bandwidth=25GB/s"}}).platform.network.bandwidth, Rate{25e9});
  EXPECT_THAT(error_of([] { machine_for({"cluster", {"network.bandwith=1GB/s"}}); }),
              HasSubstr("did you mean 'bandwidth'"));
}

TEST(BlueGene, TakesTheSmallestRealPartitionThatFits) {
  const auto shape_for = [](int ranks) {
    return std::get<Torus>(machine_for({.platform = "bgq", .ranks = ranks}).platform.network.topology).dimensions;
  };
  EXPECT_THAT(shape_for(2), ElementsAre(2, 2, 2, 2, 2));
  EXPECT_THAT(shape_for(512 * 16), ElementsAre(4, 4, 4, 4, 2));
  EXPECT_THAT(shape_for(512 * 16 + 1), ElementsAre(4, 4, 4, 8, 2));
  EXPECT_THAT(shape_for(98304 * 16), ElementsAre(16, 12, 16, 16, 2));
}

TEST(Placement, FillsNodesOrDealsRanksRoundThem) {
  EXPECT_THAT(nodes_of({.ranks = 5, .ranks_per_node = 2}), ElementsAre(0, 0, 1, 1, 2));
  EXPECT_THAT(nodes_of({.ranks = 5, .nodes = 2, .map_by = MapBy::node}), ElementsAre(0, 1, 0, 1, 0));
  const Machine by_socket = machine_for({.ranks = 3, .map_by = MapBy::socket});
  EXPECT_EQ(distance_between(by_socket.ranks[0], by_socket.ranks[1]), Distance::same_node);
  EXPECT_EQ(distance_between(by_socket.ranks[0], by_socket.ranks[2]), Distance::same_socket);
}

TEST(Placement, RefusesMoreRanksThanCores) {
  EXPECT_THAT(error_of([] { machine_for({.platform = "openmpi-sm", .ranks = 129}); }), HasSubstr("129"));
}

TEST(Placement, FollowsAHostFileInEitherLibrarysSyntax) {
  const TemporaryFolder folder;
  for (const char* text : {"a slots=2\nb slots=1\n", "a:2\r\n# spare\r\n\r\nb:1", "a\na\nb\n"}) {
    EXPECT_THAT(nodes_of({.ranks = 0, .hostfile = folder.write("hosts", text)}), ElementsAre(0, 0, 1)) << text;
  }
}

TEST(Placement, ExpandsSlurmsRanges) {
  const TemporaryFolder folder;
  const auto nodes_in = [&](const std::string& text) {
    return nodes_of({.ranks = 0, .hostfile = folder.write("hosts", text)});
  };
  EXPECT_THAT(nodes_in("node-[2-4,9],node-7*2\n"), ElementsAre(2, 3, 4, 9, 7, 7));
  EXPECT_THAT(nodes_in("r[1-2]n[08-09]\nr2n08\n"), ElementsAre(0, 1, 2, 3, 2));
  for (const char* text : {"n[4-1]", "n[1-", "n[1-9999]x[1-9999]", "n1,4"})
    EXPECT_THAT(error_of([&] { nodes_in(text); }), HasSubstr("hosts:1")) << text;
}

TEST(Placement, CountsAndKeepsAHostsSlotsTogetherAsOpenMpiDoes) {
  const TemporaryFolder folder;
  const auto nodes_in = [&](const std::string& text, int ranks) {
    return nodes_of({.ranks = ranks, .hostfile = folder.write("hosts", text), .reads_hosts_as_open_mpi = true});
  };
  EXPECT_THAT(nodes_in("a\nb\na\nb\n", 0), ElementsAre(0, 0, 1, 1));
  EXPECT_THAT(nodes_in("a max_slots=2\nme@b slots=1\n", 0), ElementsAre(0, 0, 1));
  EXPECT_THAT(nodes_in("a slots=1\nb slots=1\n", 5), ElementsAre(0, 0, 0, 1, 1));
}

TEST(SimGridFiles, GiveTheirHostsInOrder) {
  const Machine machine = machine_for({.platform = source_path("tests/workloads/cluster.xml"), .ranks = 12});
  EXPECT_EQ(machine.platform.node_name(machine.ranks[11].node), "node-11");
}

TEST(SimGridFiles, AMalformedOneIsAnErrorThatNamesIt) {
  const TemporaryFolder folder;
  const std::string path = folder.write("bad.xml", "<?xml version='1.0'?><platform version=\"4.1\"><clu");
  EXPECT_THAT(error_of([&] { machine_for({path}); }), HasSubstr("bad.xml"));
}

}  // namespace
}  // namespace mpiemu::platform
