#include <gmock/gmock.h>

#include "network/node/router.hpp"
#include "tests/network/testbed.hpp"
#include "tests/support/errors.hpp"

namespace mpiemu::network {
namespace {

using testing::ElementsAre;

enum Part : std::uint8_t { socket0, gpu0, gpu1, gpu2, adapter0, a, b, c };
constexpr Rate fast{100e9};

// Every GPU and the adapter have a slow link to the socket, beside these.
std::vector<std::string> way_between_gpus(std::vector<platform::Gpus::Link> links, int from = 0, int to = 1) {
  for (const Part part : {gpu0, gpu1, gpu2, adapter0}) links.push_back({socket0, part, Rate{1e9}});
  platform::Platform platform = platform_of(1);
  platform.node_names = {"n"};
  platform.gpus = {.count = 3,
                   .adapters = 1,
                   .vertices = {"socket0", "gpu0", "gpu1", "gpu2", "adapter0", "a", "b", "c"},
                   .links = std::move(links)};
  return Testbed(platform).route({.device = from}, {.device = to});
}

TEST(GpuWiring, TheQuickestWayWinsOverTheShortest) {
  EXPECT_THAT(way_between_gpus({{gpu0, gpu1, link_rate}, {gpu0, a, fast}, {gpu1, a, fast}}),
              ElementsAre("n gpu0 to a", "n a to gpu1"));
}

TEST(GpuWiring, NoWayPassesThroughAGpuOrAnAdapter) {
  for (const Part via : {gpu2, adapter0}) {
    EXPECT_THAT(way_between_gpus({{gpu0, via, fast}, {via, gpu1, fast}}),
                ElementsAre("n gpu0 to socket0", "n socket0 to gpu1"));
  }
}

TEST(GpuWiring, OfEquallyQuickWaysThatOverTheSwitchNamedFirstIsTaken) {
  std::vector<platform::Gpus::Link> links;
  for (const Part via : {c, a, b}) links.insert(links.end(), {{gpu0, via, fast}, {gpu1, via, fast}});
  EXPECT_THAT(way_between_gpus(links), ElementsAre("n gpu0 to a", "n a to gpu1"));
  EXPECT_THAT(way_between_gpus(links, 1, 0), ElementsAre("n gpu1 to a", "n a to gpu0"));
}

TEST(GpuWiring, AGpuReachesItselfOverNoLink) { EXPECT_THAT(way_between_gpus({}, 0, 0), testing::IsEmpty()); }

TEST(GpuWiring, ASocketThatNoLinkReachesIsAnErrorThoughCoresCanCopyToIt) {
  platform::Platform platform = platform_of(1);
  platform.node.sockets = 2;
  platform.gpus = {.count = 1,
                   .adapters = 1,
                   .vertices = {"socket0", "socket1", "gpu0", "adapter0"},
                   .links = {{0, 2, fast}, {0, 3, fast}}};
  EXPECT_THAT(tests::error_of([&] { Testbed{platform}; }), tests::HasSubstr("no way from socket0 to socket1"));
}

// Two nodes of two sockets, each with eight cores.
platform::Platform with_domains(int numa_domains) {
  platform::Platform platform = platform_of(2);
  platform.node_names = {"a", "b"};
  platform.node = {.sockets = 2,
                   .cores_per_socket = 8,
                   .memory_bandwidth = link_rate,
                   .inter_socket_bandwidth = fast,
                   .numa_domains = numa_domains,
                   .cores_per_l3 = 2};
  return platform;
}

platform::Location core(int number, int node = 0) { return {node, number / 8, number}; }

TEST(NumaDomains, ACopyReadsOneMemoryAndWritesAnother) {
  EXPECT_THAT(Testbed(with_domains(1)).route(core(5), core(12)),
              ElementsAre("a socket 0 memory reads", "a socket 0 to 1", "a socket 1 memory writes"));
  Testbed divided(with_domains(2));
  EXPECT_THAT(divided.route(core(3), core(4)), ElementsAre("a domain 0 memory reads", "a domain 1 memory writes"));
  EXPECT_THAT(divided.route(core(12, 1), core(5, 1)),
              ElementsAre("b domain 3 memory reads", "b socket 1 to 0", "b domain 1 memory writes"));
  EXPECT_THAT(divided.route(core(5), core(8, 1)),
              ElementsAre("a domain 1 memory reads", testing::_, testing::_, "b domain 2 memory writes"));
}

TEST(NumaDomains, EachHasItsShareOfTheSocketsBandwidthToItself) {
  constexpr Bytes bytes = 1'000'000;
  const auto two_copies = [](int second_from) {
    Testbed testbed(with_domains(2));
    for (const int from : {0, second_from}) testbed.send({.from = core(from), .to = core(from + 1), .bytes = bytes});
    return to_seconds(testbed.run());
  };
  const double alone = bytes / (link_rate.bytes_per_second / 2);
  EXPECT_NEAR(two_copies(4), alone, 1e-11);
  EXPECT_NEAR(two_copies(2), 2 * alone, 1e-11);
}

TEST(NumaDomains, TheirMemoryLinksAreThoseThatMessagesCross) {
  platform::Platform platform = with_domains(2);
  Links links;
  const NodeRouter router(platform, links);
  Route route;
  router.extend_within(route, core(13, 1), core(14, 1), Source::shared_buffer);
  const NodeRouter::MemoryLinks memory = router.memory_links(1, platform.node.domain_of(13));
  EXPECT_THAT(route.links, ElementsAre(memory.reads, memory.writes));

  platform.node.memory_bandwidth = Rate{};
  EXPECT_EQ(NodeRouter(platform, links).memory_links(1, 3).reads, std::nullopt);
}

TEST(MessageBandwidth, LimitsASocketsCopiesBesideItsMemory) {
  constexpr Bytes bytes = 1'000'000;
  platform::Platform platform = with_domains(2);
  const double limit = link_rate.bytes_per_second / 10;
  platform.node.message_bandwidth = Rate{limit};
  const auto two_copies = [&](int second_from) {
    Testbed testbed(platform);
    for (const int from : {0, second_from}) testbed.send({.from = core(from), .to = core(from + 1), .bytes = bytes});
    return to_seconds(testbed.run());
  };
  EXPECT_NEAR(two_copies(4), 2 * bytes / limit, 1e-11);
  EXPECT_NEAR(two_copies(8), bytes / limit, 1e-11);
  EXPECT_THAT(Testbed(platform).route(core(5), core(8, 1)),
              ElementsAre("a domain 1 memory reads", "a socket 0 message reads", testing::_, testing::_,
                          "b socket 1 message writes", "b domain 2 memory writes"));

  Links links;
  const NodeRouter router(platform, links);
  links.build();
  EXPECT_NEAR(links[*router.memory_links(0, 0).reads].bandwidth().bytes_per_second, link_rate.bytes_per_second / 2, 1);
}

}  // namespace
}  // namespace mpiemu::network
