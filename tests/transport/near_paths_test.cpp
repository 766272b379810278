#include "platform/catalog.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/ranks.hpp"
#include "tests/support/temporary_folder.hpp"

namespace mpiemu::tests {
namespace {

// A slice of L3 has 2 cores, a domain 4 and a socket 8.
class NearPaths : public testing::Test {
 protected:
  observe::Result message_to(int rank, const std::vector<std::string>& overrides = {}) {
    return run(job_on(file, 16, overrides), [=](Port& port, int me) {
      if (me == 0) send(port, rank, 0);
      if (me == rank) receive(port, 0, 0);
    });
  }

  TemporaryFolder folder;
  std::string file = folder.write("epyc.json", R"({
    "node": {"sockets": 2, "cores_per_socket": 8, "numa_domains": 2, "cores_per_l3": 2},
    "paths": {"same_l3": {"latency": "1us"},
              "same_numa": {"latency": "2us", "receive_overhead": "20ns"},
              "same_socket": {"latency": "3us", "receive_overhead": "30ns", "send_overhead": "100ns"},
              "same_node": {"latency": "4us"}}})");
};

TEST_F(NearPaths, TellFourDistancesApartAndFallBackKeyByKey) {
  for (int copies = 0; copies < 2; ++copies) {
    EXPECT_EQ(message_to(1).predicted, 100ns + 1us + 20ns);
    EXPECT_EQ(message_to(2).predicted, 100ns + 2us + 20ns);
    EXPECT_EQ(message_to(4).predicted, 100ns + 3us + 30ns);
    EXPECT_EQ(message_to(8).predicted, 4us);
    file = folder.write("copy.json", platform::resolve_platform(file).json);
  }
}

TEST_F(NearPaths, EitherMayBeLeftOut) {
  EXPECT_EQ(message_to(1, {"paths.same_l3=null"}).predicted, 100ns + 2us + 20ns);
  EXPECT_EQ(message_to(1, {"paths.same_numa=null"}).predicted, 100ns + 1us + 30ns);
  EXPECT_EQ(message_to(2, {"paths.same_numa=null"}).predicted, 100ns + 3us + 30ns);
}

TEST_F(NearPaths, MayHaveAProtocolOfTheirOwn) {
  const std::vector<std::string> own = {"paths.same_numa.protocol=near", "protocols.near.model=eager_rendezvous"};
  EXPECT_EQ(messages_by(message_to(1, own), "near eager"), 1);
  EXPECT_EQ(messages_by(message_to(4, own), "in_node eager"), 1);
  EXPECT_THAT(error_of([&] { platform::resolve_platform(file, {"paths.same_numa.protocol=none"}); }),
              HasSubstr("--set paths.same_numa.protocol"));
}

}  // namespace
}  // namespace mpiemu::tests
