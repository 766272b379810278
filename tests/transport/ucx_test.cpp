#include "tests/transport/messages.hpp"

namespace mpiemu::tests {
namespace {

const sim::Job inside = job_on("cluster", 2);
const sim::Job between = spread_on("cluster", 2);

TEST(Ucx, StepsThroughItsRanges) {
  EXPECT_EQ(boundary(between, 212), "short | copied");
  EXPECT_EQ(boundary(between, 4095), "copied | zero-copy");
  EXPECT_EQ(boundary(between, 16383), "zero-copy | rendezvous");
  EXPECT_EQ(boundary(inside, 8255), "copied | rendezvous");
}

TEST(Ucx, SendsThesePackets) {
  EXPECT_THAT(packets_of(between, 5000), ElementsAre("> data 5008"));
  EXPECT_THAT(packets_of(between, 5000, Mode::ssend), ElementsAre("> data 5008", "< sync ack 16"));
  EXPECT_THAT(packets_of(between, 20000),
              ElementsAre("> request to send 64", "< get request 0", "> data 20000", "< ack to send 16"));
  EXPECT_THAT(packets_of(inside, 20000), ElementsAre("> request to send 64", "< ack to send 16"));
}

TEST(Ucx, RendezvousStartsAtTheThresholdThatTheVariableGives) {
  EXPECT_EQ(boundary(with(inside, {{"UCX_RNDV_THRESH", "20000"}}), 19999), "copied | rendezvous");
  const Environment scoped = {{"UCX_RNDV_THRESH", "intra:1K,inter:inf"}};
  EXPECT_EQ(boundary(with(inside, scoped), 1023), "copied | rendezvous");
  EXPECT_EQ(protocol_of(with(between, scoped), 1 << 24), "zero-copy");
  EXPECT_EQ(boundary(with(inside, {{"UCX_RNDV_THRESH", "auto"}}), 8255), "copied | rendezvous");
}

TEST(Ucx, BlockingSendsMaySwitchLater) {
  const sim::Job job = job_on("cluster", 2, {"protocols.ucx_shm.blocking_rndv_threshold=256KiB"});
  EXPECT_EQ(boundary(job, 262143, Mode::send), "copied | rendezvous");
  EXPECT_EQ(boundary(job, 8255, Mode::isend), "copied | rendezvous");
}

TEST(Ucx, MalformedAndContradictorySettingsAreNamed) {
  EXPECT_THAT(error_of([] { protocol_of(with(inside, {{"UCX_RNDV_THRESH", "-4"}}), 8); }),
              HasSubstr("UCX_RNDV_THRESH"));
  EXPECT_THAT(error_of([] { protocol_of(job_on("cluster", 2, {"protocols.ucx_net.zcopy_threshold=100"}), 8); }),
              AllOf(HasSubstr("zcopy_threshold"), HasSubstr("max_short")));
}

}  // namespace
}  // namespace mpiemu::tests
