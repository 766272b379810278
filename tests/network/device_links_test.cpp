#include <gmock/gmock.h>

#include "tests/network/testbed.hpp"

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

}  // namespace
}  // namespace mpiemu::network
